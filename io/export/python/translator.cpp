#include "io/export/python/translator.h"

#include "engine/base/text.h"
#include "engine/graph/path.h"
#include "io/export/python/emitters/emitter.h"

namespace wick::python {

using layers::LayerError;

namespace {

constexpr size_t mostVisits = 1'000'000;
/// Python's parser takes 200 levels of brackets.
constexpr size_t deepestVisit = 150;
/// How many layers may stand beside a block and still belong to its class.
constexpr size_t mostLayersBeside = 2;

bool isIdentity(const Part& part) {
  return part.type == "nn.Identity";
}

/// "sigmoid" for the result of nn.Sigmoid.
std::string variableFor(const ClassInfo& info) {
  static const std::map<std::string, std::string> better{{"cadd_table", "total"},
                                                         {"cmul_table", "gated"},
                                                         {"split_table", "steps"},
                                                         {"join_table", "joined"},
                                                         {"re_lu", "relu"}};
  const std::string name = identifierOf(classNameOf(info.name));
  const auto found = better.find(name);
  return found == better.end() ? name : found->second;
}

int64_t widthOf(const layers::Types& types) {
  const compute::ValueType* type = firstTypeOf(types);
  if (type == nullptr) return 0;
  const Shape& shape = type->shape;
  return shape.size() < 3 ? shape.back() : shape[shape.size() == 3 ? 0 : 1];
}

}  // namespace

class Translator::Visit {
public:
  Visit(Translator& translator, NodeId module) : translator_(translator) {
    translator.progress_.throwIfCancelled();
    if (translator.depth_ == deepestVisit)
      throw LimitError("modules are nested too deep for Python, or one contains itself");
    if (++translator.visits_ > mostVisits)
      throw LimitError("there are too many modules to write as Python, counting each use of one");
    if (classOf(translator.graph(), module) == nullptr) layers::invalid("a child is no module");
    translator.learnNames(module);
    ++translator.depth_;
  }
  Visit(const Visit&) = delete;
  Visit& operator=(const Visit&) = delete;
  ~Visit() { --translator_.depth_; }

private:
  Translator& translator_;
};

Translator::Translator(const Inventory& inventory, NodeId model, const Observations& observations,
                       TranslationOptions options, const Progress& progress)
    : inventory_(inventory),
      observations_(observations),
      options_(options),
      progress_(progress),
      tensors_(inventory, model) {
  const ModuleIndex first = inventory.moduleAt(model);
  for (ModuleIndex i = first; i < inventory.modules()[first].end; ++i) {
    const Module& module = inventory.modules()[i];
    if (module.info->is(Trait::Unpooling))
      unpooled_.insert(graph().field(module.node, "pooling").id());
  }
}

const Emitter& Translator::emitterOf(NodeId module) const {
  const ClassInfo& info = *classOf(graph(), module);
  if (!info.known) unsupported("Wick does not know this class");
  if (layers::hasOwnForward(graph(), module, info))
    unsupported("its updateOutput is a saved Lua function, which Wick never runs");
  const Emitter* emitter = findEmitter(info.id);
  if (emitter == nullptr) unsupported("Wick cannot run this class");
  return *emitter;
}

bool Translator::isChain(NodeId module) const {
  return emitterOf(module).isChain && graph().field(module, "modules").isTrue();
}

NodeId Translator::innermost(NodeId module) {
  const Emitter& emitter = emitterOf(module);
  Site site(*this, module, nullptr, {});
  const NodeId inner = emitter.inner ? emitter.inner(site) : noNode;
  return inner == noNode ? module : inner;
}

void Translator::learnNames(NodeId module) {
  const ModuleIndex index = inventory_.moduleAt(module);
  if (index == noModule || inventory_.modules()[index].info->is(Trait::Unpooling)) return;
  for (const Mention& mention : inventory_.mentionsIn(index)) {
    if (mention.slot.holder != graph().fieldsOf(module)) continue;
    const std::string name = identifierOf(keyOf(graph(), mention.slot).text());
    if (name.empty() || name == "module" || name == "recurrent_module") continue;
    names_.emplace(inventory_.modules()[mention.module].node, name);
  }
}

size_t Translator::countWeights(NodeId module) const {
  const ModuleIndex index = inventory_.moduleAt(module);
  if (index == noModule) return 0;
  return std::ranges::count(inventory_.viewsUnder(index), Role::Parameter, &View::role);
}

bool Translator::givesTensor(NodeId module) const {
  const std::span<const Use> uses = observations_.usesOf(module);
  if (!uses.empty()) return annotationOf(uses, &Use::output) == "Tensor";
  const ClassInfo* info = classOf(graph(), module);
  return info == nullptr ||
         (info->routing != Routing::ConcatTable && info->routing != Routing::ParallelTable &&
          info->routing != Routing::NarrowTable && info->routing != Routing::FlattenTable);
}

std::vector<std::vector<NodeId>> Translator::segmentsOf(const std::vector<NodeId>& modules) const {
  std::vector<std::vector<NodeId>> segments;
  bool starts = true;
  for (const NodeId module : modules) {
    if (starts) segments.emplace_back();
    segments.back().push_back(module);
    starts = givesTensor(module);
  }
  return segments;
}

void Translator::measure(Part& part, NodeId first, NodeId last) const {
  const std::span<const Use> starts = observations_.usesOf(first);
  const std::span<const Use> ends = observations_.usesOf(last);
  if (starts.empty() || ends.empty()) return;
  part.inputSize = widthOf(starts[0].input);
  part.outputSize = widthOf(ends[0].output);
}

Part Translator::generate(std::string type, NodeId first, NodeId last,
                          const std::vector<std::string>& arguments, const Body& body) {
  Function function;
  const std::span<const Use> uses = observations_.usesOf(first);
  Symbols given;
  for (const std::string& name : arguments) {
    std::vector<Use> own(uses.begin(), uses.end());
    for (Use& use : own) {
      if (arguments.size() > 1 && given.size() < use.input.items().size())
        use.input = layers::Types(use.input.items()[given.size()]);
    }
    given.push_back(function.argument(name, annotationOf(own, &Use::input)));
  }
  const Symbol result =
      current(function, body(function, given.size() == 1 ? given[0] : Symbol::table(given)));
  Part part = std::move(function).finish(std::move(type), textOf(result),
                                         annotationOf(observations_.usesOf(last), &Use::output));
  // A class that would only pass its arguments on is left out.
  if (part.forward.size() == 2 && part.members.size() == 1 &&
      part.forward[1] == fmt::format("return self.{}({})", part.members[0].attribute,
                                     fmt::join(arguments, ", "))) {
    return std::move(part.members[0]);
  }
  if (part.forward.size() == 2 && part.members.empty() && part.forward[1] == "return x" &&
      arguments.size() == 1) {
    return Part("nn.Identity");
  }
  measure(part, first, last);
  return part;
}

Part Translator::stubFor(NodeId module, const LayerError& error) {
  if (error.fault() != layers::Fault::Unsupported) {
    throw RequestError(fmt::format("{}: {}: {}",
                                   inventory_.moduleAt(module) == noModule
                                       ? "a module"
                                       : displayPath(inventory_.pathOf(module)),
                                   printable(graph().className(module)), error.what()));
  }
  stubs_.emplace(module, error.what());
  Site site(*this, module, nullptr, {});
  return stubOf(site, error.what());
}

Part Translator::partOf(NodeId module, const std::vector<std::string>& arguments) {
  const Visit visit(*this, module);
  try {
    if (const NodeId inner = innermost(module); inner != module) return partOf(inner, arguments);
    const ClassInfo& info = *classOf(graph(), module);
    Site site(*this, module, nullptr, {});
    const Emitter& emitter = emitterOf(module);
    if (arguments.size() == 1) {
      if (isChain(module)) {
        Part part = chainOf(site.children());
        if (!info.is(Trait::OnlyChains) && part.kind != Part::Kind::Library)
          part.type = classNameOf(info.name);
        return part;
      }
      std::optional<Part> layer = emitter.layer ? emitter.layer(site) : std::nullopt;
      if (layer) return std::move(*layer);
    }
    const bool isNameless = info.routing == Routing::Graph || info.is(Trait::OnlyChains);
    return generate(isNameless ? "Graph" : classNameOf(info.name), module, module, arguments,
                    [&](Function& function, const Symbol& input) {
                      return runInline(function, module, input, {});
                    });
  } catch (const LayerError& error) {
    return stubFor(module, error);
  }
}

Part Translator::classOfSegment(const std::vector<NodeId>& modules) {
  Part part = generate("Block", modules.front(), modules.back(), {"x"},
                       [&](Function& function, Symbol flowing) {
                         for (const NodeId module : modules)
                           flowing = run(function, module, flowing, {});
                         return flowing;
                       });
  const auto has = [&](std::string_view name) {
    return std::ranges::count(part.members, name, &Part::attribute) > 0;
  };
  const auto writes = [&](std::string_view text) {
    return std::ranges::any_of(part.forward, [&](const std::string& line) {
      return line.find(text) != std::string::npos;
    });
  };
  if (part.type != "Block") return part;
  if (has("branch") && writes(" + ")) part.type = has("shortcut") ? "ShortcutResidual" : "Residual";
  if (writes("torch.cat(")) part.type = "Concat";
  return part;
}

Part Translator::chainOf(const std::vector<NodeId>& modules) {
  const std::vector<std::vector<NodeId>> segments = segmentsOf(modules);
  const auto isBlock = [](const std::vector<NodeId>& segment) { return segment.size() > 1; };
  const auto isLayer = [&](const std::vector<NodeId>& segment) {
    return segment.size() == 1 && !graph().field(segment[0], "modules").isTrue();
  };
  const size_t layers = std::ranges::count_if(segments, isLayer);
  if (std::ranges::count_if(segments, isBlock) == 1 && layers + 1 == segments.size() &&
      layers <= mostLayersBeside) {
    return classOfSegment(modules);
  }

  Part sequence("Block", Part::Kind::Sequence);
  for (const std::vector<NodeId>& segment : segments) {
    Part item = isBlock(segment) ? classOfSegment(segment) : partOf(segment[0]);
    item.attribute.clear();
    if (!isIdentity(item)) sequence.members.push_back(std::move(item));
  }
  if (sequence.members.empty()) return Part("nn.Identity");
  if (sequence.members.size() == 1) return std::move(sequence.members[0]);
  if (attributeFor(sequence.members[0]) == "conv") sequence.type = "ConvBlock";
  measure(sequence, modules.front(), modules.back());
  return sequence;
}

Symbol Translator::runChain(Function& function, const std::vector<NodeId>& modules,
                            const Symbol& input, const std::string& wish) {
  const std::span<const Use> uses =
      modules.empty() ? std::span<const Use>() : observations_.usesOf(modules[0]);
  bool hasTensor =
      !input.isTable() && (uses.empty() || annotationOf(uses, &Use::input) == "Tensor");
  Symbol flowing = input;
  // Layers that take a tensor and give one wait here, to become an nn.Sequential together.
  std::vector<NodeId> waiting;
  const auto flush = [&] {
    const auto weighty = std::ranges::count_if(waiting, [&](NodeId m) { return holdsWeights(m); });
    const bool isWhole = waiting.size() == modules.size();
    if (waiting.size() > 1 && weighty >= (isWhole ? 1 : 2)) {
      Part part = chainOf(waiting);
      const std::string name = wish.empty() ? attributeFor(part) : wish;
      flowing = function.call(std::move(part), {current(function, flowing)}, name);
    } else {
      for (const NodeId module : waiting)
        flowing = run(function, module, flowing, isWhole ? wish : "");
    }
    waiting.clear();
  };
  for (const std::vector<NodeId>& segment : segmentsOf(modules)) {
    const bool writes =
        std::ranges::any_of(segment, [&](NodeId m) { return observations_.writesOutside(m); });
    if (hasTensor && givesTensor(segment.back()) && !writes) {
      waiting.insert(waiting.end(), segment.begin(), segment.end());
      continue;
    }
    flush();
    for (const NodeId module : segment) flowing = run(function, module, flowing, {});
    hasTensor = true;
  }
  flush();
  return flowing;
}

Symbol Translator::current(Function& function, const Symbol& value) {
  return function.current(value, shownWriters_);
}

Symbol Translator::run(Function& function, NodeId module, const Symbol& input,
                       const std::string& wish) {
  const auto known = names_.find(module);
  const std::string& name =
      known != names_.end() && (wish.empty() || holdsWeights(module)) ? known->second : wish;
  const ClassInfo* info = classOf(graph(), module);
  if (info == nullptr || info->routing != Routing::Graph || observations_.writesOutside(module))
    return runInline(function, module, input, name);

  const Symbol seen = current(function, input);
  const Symbols given = seen.items().size() > 1 ? seen.items() : Symbols{seen};
  std::vector<std::string> arguments{"x"};
  if (given.size() > 1) arguments.clear();
  while (arguments.size() < given.size())
    arguments.push_back(fmt::format("x{}", arguments.size() + 1));
  return function.call(partOf(module, arguments), given, name.empty() ? "graph" : name);
}

Symbol Translator::runInline(Function& function, NodeId module, const Symbol& input,
                             const std::string& wish) {
  const Visit visit(*this, module);
  const Symbol seen = current(function, input);
  Site site(*this, module, &function, wish);
  try {
    if (const NodeId inner = innermost(module); inner != module) {
      return function.isEmpty() ? runInline(function, inner, seen, wish)
                                : run(function, inner, seen, wish);
    }
    const Emitter& emitter = emitterOf(module);
    Symbol output;
    if (isChain(module)) {
      output = site.runChain(site.children(), seen);
    } else if (emitter.formula) {
      output = function.let(emitter.formula(site, seen), variableFor(site.info()));
    } else {
      const std::optional<Part> layer = emitter.layer ? emitter.layer(site) : std::nullopt;
      if (!layer) invalid("it holds no module");
      output = isIdentity(*layer) ? seen : site.call(*layer, {seen});
    }
    if (observations_.writers().contains(module))
      function.overwrite(seen.isTable() ? function.item(seen, 0) : seen, output, module);
    return current(function, output);
  } catch (const LayerError& error) {
    return site.call(stubFor(module, error), {seen});
  }
}

void Translator::checkWrites() const {
  for (const NodeId writer : observations_.writers()) {
    if (shownWriters_.contains(writer) && writer != observations_.indirectWriter()) continue;
    throw RequestError(fmt::format(
        "{} works in place on memory that another module reads through a view or at another time "
        "step, and Wick cannot write that as Python",
        displayPath(inventory_.pathOf(writer))));
  }
}

void Translator::note(std::string sentence) {
  if (std::ranges::count(notes_, sentence) == 0) notes_.push_back(std::move(sentence));
}

std::string attributeFor(const Part& part) {
  if (part.kind == Part::Kind::Sequence) return "layers";
  if (part.type == "Batched") return attributeFor(part.members[0]);
  if (part.type.starts_with("nn.Conv")) return "conv";
  if (part.type.ends_with("ReLU"))
    return identifierOf(part.type.substr(3, part.type.size() - 7) + "relu");
  std::string name = identifierOf(classNameOf(part.type));
  if (name.size() > 2 && name.ends_with('d') && name[name.size() - 2] <= '3')
    name.resize(name.size() - 2);
  return name;
}

std::string annotationOf(std::span<const Use> uses, layers::Types Use::* side) {
  const size_t tables =
      std::ranges::count_if(uses, [&](const Use& use) { return (use.*side).isTable(); });
  if (tables == 0) return "Tensor";
  return tables == uses.size() ? "Table" : "Tensor | Table";
}

}  // namespace wick::python

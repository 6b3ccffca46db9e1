#include "io/export/python/model.h"

#include <fmt/ranges.h>

namespace wick::python {

using layers::Types;

namespace {

/// Makes the arguments of `forward`, and puts the model's input together from them.
class Ports {
public:
  Ports(Function& function, const Observations& observations)
      : function_(function),
        growing_(observations.growingTable()),
        count_(observations.example()->flatten().size()) {}

  Symbol inputFor(const Types& types, std::vector<size_t> path = {}) {
    if (path == growing_) return sequenceFor(types);
    if (!types.isTable()) return next();
    Symbols items;
    path.push_back(0);
    for (const Types& item : types.items()) {
      items.push_back(inputFor(item, path));
      ++path.back();
    }
    return Symbol::table(std::move(items));
  }

private:
  Symbol next() {
    ++done_;
    if (rest_) return function_.item(*rest_, static_cast<int64_t>(done_ - 1 - count_));
    return function_.argument(count_ == 1 ? "x" : fmt::format("x{}", done_), "Tensor");
  }

  /// What comes after a table of any length is counted from the end.
  Symbol sequenceFor(const Types& table) {
    rest_ = function_.argument("*inputs", "Tensor");
    done_ += table.flatten().size();
    const size_t after = count_ - done_;
    Symbol steps =
        function_.let(after == 0 ? *rest_ : fmt::format("{}[:-{}]", *rest_, after), "steps");
    const Types& step = table.items().front();
    if (!step.isTable()) return steps;
    size_t width = 0;
    const Symbol layout =
        step.map([&](const auto&) { return fmt::format("{}[item + {}]", steps, width++); });
    return function_.let(
        fmt::format("[{} for item in range(0, len({}), {})]", layout, steps, width), "steps");
  }

  Function& function_;
  std::optional<std::vector<size_t>> growing_;
  size_t count_;
  size_t done_ = 0;
  std::optional<Symbol> rest_;
};

/// For a model that could not be traced: whether its first module takes a table apart.
bool startsWithTable(const Graph& graph, NodeId module) {
  for (size_t depth = 0; depth < layers::maxModuleDepth; ++depth) {
    const ClassInfo* info = classOf(graph, module);
    if (info == nullptr) return false;
    if (info->routing == Routing::Graph) {
      return graph.field(module, "nInputs").toInteger() > 1 ||
             graph.array(graph.field(graph.field(module, "innode").id(), "children").id()).size() >
                 1;
    }
    const std::vector<Value> children = listedChildren(graph, module, *info);
    const bool handsOn = info->routing == Routing::Sequential ||
                         info->routing == Routing::Wrapper || info->routing == Routing::ConcatTable;
    if (!handsOn || children.empty()) {
      return info->routing == Routing::ParallelTable ||
             (info->routing >= Routing::SelectTable && info->routing <= Routing::FlattenTable);
    }
    module = children.front().id();
  }
  return false;
}

/// Whether each expression in the symbol is known to be one tensor.
bool isSpelledOut(const Symbol& symbol, const Types& types) {
  return symbol.isTable() == types.isTable() &&
         std::ranges::equal(symbol.items(), types.items(), isSpelledOut);
}

Part generateModel(Translator& translator, NodeId module, bool takesTable, bool forgets) {
  const Observations& observations = translator.observations();
  Function function;
  const Symbol input = observations.example()
                           ? Ports(function, observations).inputFor(*observations.example())
                           : function.argument(takesTable ? "*inputs" : "x", "Tensor");
  if (forgets) function.perform("if not remember: forget(self)");
  const Symbol output =
      translator.current(function, translator.runInline(function, module, input, {}));

  const std::span<const Use> uses = observations.usesOf(module);
  const bool isKnown = !uses.empty() && std::ranges::all_of(uses, [&](const Use& use) {
    return isSpelledOut(output, use.output);
  });
  const std::vector<std::string> tensors = output.flatten();
  const std::string_view more = !forgets                      ? ""
                                : observations.growingTable() ? ", remember: bool = False"
                                                              : ", *, remember: bool = False";
  if (isKnown && !tensors.empty()) {
    return std::move(function).finish("Model", fmt::to_string(fmt::join(tensors, ", ")),
                                      tensors.size() == 1 ? "Tensor" : "tuple[Tensor, ...]", more);
  }
  return std::move(function).finish(
      "Model", fmt::format("results({})", output), "Tensor | tuple[Tensor, ...]",
      !observations.example() && takesTable && forgets ? more.substr(3) : more);
}

}  // namespace

Part modelOf(Translator& translator, NodeId module) {
  const std::optional<Types>& example = translator.observations().example();
  const bool takesTable =
      example ? example->isTable() : startsWithTable(translator.graph(), module);
  Part model = translator.partOf(module);
  const bool forgets = model.keeps(Part::Memory::Steps);
  const bool isClass = model.kind != Part::Kind::Library;
  if (takesTable || forgets || !isClass || !translator.givesTensor(module))
    model = generateModel(translator, module, takesTable, forgets);
  if (forgets) {
    translator.note(
        "The model takes one time step a call. Pass remember=True to go on from the "
        "state of the last call.");
  }
  model.type = "Model";
  translator.checkWrites();
  return model;
}

}  // namespace wick::python

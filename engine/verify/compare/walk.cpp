#include "engine/verify/compare/walk.h"

#include <fmt/format.h>

#include <algorithm>

#include "engine/base/text.h"
#include "engine/graph/elements.h"
#include "engine/graph/path.h"

namespace wick {
namespace {

using Kind = Difference::Kind;

bool isView(const Graph& graph, NodeId id) {
  return graph.tensor(id) || graph.storage(id);
}

/// Sorts the keys that the walk meets nowhere else in the same way in both files.
std::string signatureOf(const Graph& graph, Slot key) {
  constexpr int64_t mostElements = 16;
  const NodeId id = valueAt(graph, key).id();
  std::string signature = isView(graph, id) ? formatShape(viewOf(graph, id).size)
                                            : describeValue(graph, Value::node(id));
  if (isView(graph, id)) {
    std::vector<float> first(std::min(viewOf(graph, id).count(), mostElements));
    if (!first.empty())
      readElements(graph, viewOf(graph, id), 0, std::ssize(first), Scalar::Float, first.data());
    for (const float value : first) signature += fmt::format(" {:.2g}", value);
  }
  const Value value = valueAt(graph, Slot{key.holder, key.index + 1});
  return value.isNode() ? signature : signature + describeValue(graph, value);
}

}  // namespace

Walk::Walk(Comparison& comparison)
    : c_(comparison),
      ours_(c_.before.graph()),
      theirs_(c_.after.graph()),
      ourViews_(c_.before),
      theirViews_(c_.after),
      forms_(c_),
      forward_(ours_.size()),
      backward_(theirs_.size()),
      compared_(ours_.size()),
      isNodeData_(ours_.size()) {
  for (const Module& module : c_.before.modules()) {
    if (module.info->routing != Routing::Graph) continue;
    for (const NodeId data : graphNodeData(ours_, module.node)) isNodeData_[data] = true;
  }
}

void Walk::run() {
  for (size_t done = 0;; ++done) {
    if (done % 4096 == 0) c_.progress.report("Comparing", 0, 0);
    if (!steps_.empty()) {
      const Step step = steps_.front();
      steps_.pop_front();
      compare(step);
    } else if (!pendingPairs_.empty()) {
      const size_t pair = pendingPairs_.back();
      pendingPairs_.pop_back();
      comparePair(pair);
    } else if (!waiting_.empty()) {
      std::vector<NodeKeys> waiting = std::exchange(waiting_, {});
      for (NodeKeys& keys : waiting) pairKnownKeys(keys);
      for (NodeKeys& keys : waiting) pairOtherKeys(keys);
    } else {
      break;
    }
  }

  std::ranges::stable_sort(c_.matches, {},
                           [](const TensorMatch& match) { return match.before[0]; });
  const auto same = [](const TensorMatch& a, const TensorMatch& b) {
    return a.before == b.before && a.after == b.after;
  };
  c_.matches.erase(std::unique(c_.matches.begin(), c_.matches.end(), same), c_.matches.end());
  std::ranges::stable_sort(c_.result.differences, {}, [&](const Difference& difference) {
    return c_.before.moduleAt(difference.module) + 1;
  });
  if (noted_ > 0) {
    c_.result.notes.push_back(fmt::format("Outside the models the files differ in {}, first at {}",
                                          plural(noted_, "field"), firstNoted_));
  }
}

void Walk::compare(const Step& step) {
  const Value was = valueAt(ours_, step.ours);
  const Value is = valueAt(theirs_, step.theirs);
  const NodeId a = was.id();
  const NodeId b = is.id();
  if (a != noNode && b != noNode) {
    compareNodes(step, a, b);
  } else if (a != b || !isSameScalar(was, is)) {
    reportChange(step);
  }
}

void Walk::compareNodes(const Step& step, NodeId a, NodeId b) {
  const ModuleIndex ourModule = c_.before.moduleAt(a);
  const ModuleIndex theirModule = c_.after.moduleAt(b);
  if (ourModule != noModule && theirModule != noModule) {
    if (step.place.holdsChildren) {
      addChild(step.place.pair, ourModule, theirModule);
    } else {
      pairModules(ourModule, theirModule);
    }
    return;
  }
  if (ourModule != theirModule || ours_.kindOf(a) != theirs_.kindOf(b) ||
      ours_.className(a) != theirs_.className(b)) {
    return reportChange(step);
  }
  if (isView(ours_, a)) return compareTensors(step);
  if (!step.place.isCarried && !identify(a, b, moduleOf(step.place))) return;

  const uint8_t manner = step.place.isCarried ? 4 : step.place.pair == noPair ? 1 : 2;
  if ((compared_[a] & manner) != 0) return;
  compared_[a] |= manner;
  if (ours_.function(a)) return compareFunctions(step, a, b);
  Place inside = step.place;
  inside.isTop = step.ours->holder == noNode && ours_.roots.size() == 1;
  if (ours_.object(a)) {
    if (ours_.object(a)->version != theirs_.object(b)->version)
      differ(Kind::Structure, step, "its class has another version");
    compareHeaders(a, b, inside);
  }
  compareTables(ours_.fieldsOf(a), theirs_.fieldsOf(b), inside);
}

void Walk::compareTables(NodeId a, NodeId b, const Place& place) {
  PairedEntries entries = pairEntries(ours_, a, theirs_, b);
  if (a != noNode && isNodeData_[a]) {
    std::erase_if(entries.plain, [&](const EntryPair& entry) {
      const bool isScratch = kindOfGraphNodeField(entry.key.text()) == FieldKind::Transient;
      if (isScratch &&
          !lookAlike(ours_, valueAt(ours_, entry.ours), theirs_, valueAt(theirs_, entry.theirs))) {
        c_.explain(Rule::Buffers, entry.ours.value_or(c_.before.placeOf(a)));
      }
      return isScratch;
    });
  }
  if (place.pair == noPair) compareBeside(entries, place);
  for (const EntryPair& entry : entries.plain) steps_.push_back({entry.ours, entry.theirs, place});
  if (!entries.ourNodeKeys.empty() || !entries.theirNodeKeys.empty()) {
    waiting_.push_back({std::move(entries.ourNodeKeys), std::move(entries.theirNodeKeys), place});
  }
}

/// What an object writes beside its fields.
void Walk::compareHeaders(NodeId a, NodeId b, const Place& place) {
  const uint32_t ourCount = ours_.object(a) ? slotCount(ours_, a) : 0;
  const uint32_t theirCount = theirs_.object(b) ? slotCount(theirs_, b) : 0;
  for (uint32_t index = 1; index < std::max(ourCount, theirCount); ++index) {
    Step step{.place = place};
    if (index < ourCount) step.ours = Slot{a, index};
    if (index < theirCount) step.theirs = Slot{b, index};
    steps_.push_back(step);
  }
}

void Walk::compareTensors(const Step& step) {
  const NodeId a = valueAt(ours_, step.ours).id();
  const NodeId b = valueAt(theirs_, step.theirs).id();
  if (forward_[a] == noNode && backward_[b] == noNode) identify(a, b, noModule);
  const Tensor was = viewOf(ours_, a);
  const Tensor is = viewOf(theirs_, b);
  const ModulePair* pair = step.place.pair == noPair ? nullptr : &c_.pairs[step.place.pair];
  if (was.size != is.size && !(was.isEmpty() && is.isEmpty())) return reportChange(step);
  if (was.type != is.type) {
    const bool isCast = was.type.scalar == is.type.scalar ||
                        (isFloating(was.type.scalar) && isFloating(is.type.scalar));
    if (!isCast || (pair && ours_.tensor(a) && !keepsItsType(*pair, was.type, is.type)))
      return reportChange(step);
    c_.explain(is.type == TensorType{Scalar::Half} ? Rule::Half : Rule::Cast, *step.ours);
  }
  if (was.isEmpty()) return;
  if (was.stride != is.stride) {
    const bool anyStrides = !pair || c_.after.modules()[pair->after].info->is(Trait::AnyStrides);
    // A stride of 0 makes several elements one.
    const bool repeats = was.count() > was.span() || is.count() > is.span();
    if (repeats || !(is.isContiguous() || anyStrides)) {
      return differ(Kind::Structure, step,
                    fmt::format("its strides were {} and are {}", formatShape(was.stride),
                                formatShape(is.stride)));
    }
    c_.explain(Rule::Layout, *step.ours);
  }
  const std::optional<ViewIndex> ours = ourViews_.at(*step.ours);
  const std::optional<ViewIndex> theirs = theirViews_.at(*step.theirs);
  if (!ours || !theirs) return differ(Kind::Data, step, "this tensor cannot be compared");
  c_.matches.push_back({{*ours}, {*theirs}});
}

void Walk::compareFunctions(const Step& step, NodeId a, NodeId b) {
  const Function& was = *ours_.function(a);
  const Function& is = *theirs_.function(b);
  if (was.bytecode.text() != is.bytecode.text() || was.tag != is.tag) {
    return differ(Kind::Setting, step, "the files hold different saved functions");
  }
  const std::vector<Value> ourList = ours_.array(was.upvalues.id());
  const std::vector<Value> theirList = theirs_.array(is.upvalues.id());
  constexpr int namedUpvalues = 8;
  if (was.tag != namedUpvalues || ourList.size() != theirList.size()) {
    return steps_.push_back({Slot{a, 0}, Slot{b, 0}, step.place});
  }
  // Each is {name, id, value}, and the id only counts the upvalues in the order of the file.
  for (size_t i = 0; i < ourList.size(); ++i) {
    for (const std::string_view field : {"name", "value"}) {
      steps_.push_back({findField(ours_, ourList[i].id(), field),
                        findField(theirs_, theirList[i].id(), field),
                        {step.place.pair}});
    }
  }
}

bool Walk::identify(NodeId a, NodeId b, ModuleIndex module) {
  if (forward_[a] == b) return true;
  if (forward_[a] == noNode && backward_[b] == noNode) {
    forward_.set(a, b);
    backward_.set(b, a);
    return true;
  }
  c_.builtDifferently = true;
  c_.differ(
      Kind::Tie, module, c_.before.pathOf(a),
      forward_[a] != noNode
          ? fmt::format("this one object is two in the second file, {} and {}",
                        displayPath(c_.after.pathOf(forward_[a])), displayPath(c_.after.pathOf(b)))
          : fmt::format("in the second file, this is the same object as {}",
                        displayPath(c_.before.pathOf(backward_[b]))));
  return false;
}

void Walk::pairEntryOf(Slot ourKey, Slot theirKey, const Place& place) {
  const Place inside{place.pair, false, false, place.isCarried};
  steps_.push_back({ourKey, theirKey, inside});
  steps_.push_back(
      {Slot{ourKey.holder, ourKey.index + 1}, Slot{theirKey.holder, theirKey.index + 1}, inside});
}

void Walk::pairKnownKeys(NodeKeys& keys) {
  std::unordered_map<NodeId, Slot> theirs;
  for (const Slot key : keys.theirs) theirs.emplace(valueAt(theirs_, key).id(), key);
  std::erase_if(keys.ours, [&](Slot key) {
    const auto other = theirs.extract(forward_[valueAt(ours_, key).id()]);
    if (other) pairEntryOf(key, other.mapped(), keys.place);
    return !other.empty();
  });
  std::erase_if(keys.theirs,
                [&](Slot key) { return !theirs.contains(valueAt(theirs_, key).id()); });
}

/// A key that the walk has met elsewhere has no other partner: a look-up by it would fail.
void Walk::pairOtherKeys(NodeKeys& keys) {
  const auto sortedStrangers = [&](const Graph& graph, const std::vector<Slot>& slots,
                                   const NodeMap& partners, bool areOurs) {
    std::multimap<std::string, Slot> strangers;
    for (const Slot key : slots) {
      if (partners[valueAt(graph, key).id()] == noNode) {
        strangers.emplace(signatureOf(graph, key), key);
      } else {
        differ(Kind::Data, areOurs ? Step{key, {}, keys.place} : Step{{}, key, keys.place},
               areOurs ? "only the first file has an entry for this key"
                       : "only the second file has an entry for this key");
      }
    }
    return strangers;
  };
  const auto ours = sortedStrangers(ours_, keys.ours, forward_, true);
  const auto theirs = sortedStrangers(theirs_, keys.theirs, backward_, false);
  auto a = ours.begin();
  auto b = theirs.begin();
  for (; a != ours.end() && b != theirs.end(); ++a, ++b)
    pairEntryOf(a->second, b->second, keys.place);
  for (; a != ours.end(); ++a)
    differ(Kind::Data, {a->second, {}, keys.place}, "only the first file has this key");
  for (; b != theirs.end(); ++b)
    differ(Kind::Data, {{}, b->second, keys.place}, "only the second file has this key");
}

void Walk::reportChange(const Step& step) {
  if (step.place.pair == noPair) return reportBeside(step);
  const Value was = valueAt(ours_, step.ours);
  const Value is = valueAt(theirs_, step.theirs);
  const ModulePair pair = c_.pairs[step.place.pair];
  if (step.place.isCarried) return c_.explain(Rule::Buffers, pair.before);
  const ClassInfo& info = *c_.before.modules()[pair.before].info;
  if (info.is(Trait::TypeInHeader) && was.isString() && ruleForPlain(pair, "_type", was, is)) {
    return c_.explain(Rule::Cast, pair.before);
  }
  const std::string place = step.ours ? c_.before.pathWithin(pair.before, *step.ours)
                                      : c_.after.pathWithin(pair.after, *step.theirs);
  if (is.isNil() && ours_.function(was.id())) {
    if (const auto rule = ruleForLostFunction(pair, place)) return c_.explain(*rule, *step.ours);
    return c_.skip(
        pair.before,
        fmt::format("its {} is a saved Lua function, which Wick never runs, and only the first "
                    "file holds it{}",
                    place,
                    place.starts_with("acc") || place == "parameters"
                        ? ": a layer that it froze will now train"
                        : ""));
  }
  const bool isLearned =
      step.ours && info.kindOf(keyOf(ours_, *step.ours).text()) != FieldKind::Unknown;
  if (was.isNode() && !isLearned && !step.place.holdsChildren && wasDropped(step)) {
    return c_.skip(
        pair.before,
        fmt::format("its {} was dropped as asked, and Wick cannot tell whether any code needs it",
                    place));
  }
  c_.builtDifferently = true;
  const bool hasModule =
      c_.before.moduleAt(was.id()) != noModule || c_.after.moduleAt(is.id()) != noModule;
  if (!was.isNode() && !is.isNode()) {
    c_.differ(Kind::Setting, pair.before,
              fmt::format("{} was {} and is {}", place, describeValue(ours_, was),
                          describeValue(theirs_, is)));
    return contrast(step);
  }
  const bool isTensor = isView(ours_, was.id()) || isView(theirs_, is.id());
  differ(hasModule || isTensor ? Kind::Structure : Kind::Setting, step,
         is.isNil() ? fmt::format("the second file lacks this {}",
                                  ours_.tensor(was.id()) ? "tensor" : describeValue(ours_, was))
         : was.isNil()
             ? fmt::format("only the second file has this {}", describeValue(theirs_, is))
             : fmt::format("{} became {}", describeValue(ours_, was), describeValue(theirs_, is)));
  contrast(step);
}

void Walk::contrast(const Step& step) {
  const auto sideOf = [](const Graph& graph, std::optional<Slot> slot) {
    const Value value = valueAt(graph, slot);
    return value.isNil() ? "" : describeValue(graph, value);
  };
  c_.contrast(sideOf(ours_, step.ours), sideOf(theirs_, step.theirs),
              step.ours ? c_.before.pathOf(*step.ours) : c_.after.pathOf(*step.theirs));
}

void Walk::differ(Kind kind, const Step& step, const std::string& message) {
  c_.differ(kind, moduleOf(step.place),
            step.ours ? c_.before.pathOf(*step.ours) : c_.after.pathOf(*step.theirs), message);
}

ModuleIndex Walk::moduleOf(const Place& place) const {
  return place.pair == noPair ? noModule : c_.pairs[place.pair].before;
}

}  // namespace wick

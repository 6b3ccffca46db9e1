#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include "engine/graph/key_groups.h"
#include "engine/graph/path.h"
#include "engine/model/python/kinds.h"
#include "engine/verify/python/steps.h"

namespace wick::python {
namespace {

using Kind = Difference::Kind;

uint64_t pack(uint32_t high, uint32_t low) {
  return uint64_t{high} << 32U | low;
}

/// Equal for values of two graphs that Python would load alike. Not for nodes.
std::pair<Value::Kind, std::string> identityOf(Value value) {
  if (value.isString()) return {Value::Kind::String, std::string(value.text())};
  if (value.kind() == Value::Kind::Global) return {value.kind(), nameOfGlobal(value)};
  return {value.kind(), value.holdsBytes() ? std::string(value.bytes()) : spellPython(value)};
}

Table::Kind kindOf(const Table& table) {
  return table.isDict() ? Table::Kind::Dict : table.kind;
}

std::unordered_map<uint64_t, ViewIndex> viewsBySlot(const Inventory& inventory) {
  std::unordered_map<uint64_t, ViewIndex> views;
  for (const View& view : inventory.views())
    views.emplace(pack(view.slot.holder, view.slot.index), inventory.indexOf(view));
  return views;
}

class Walk {
public:
  explicit Walk(Comparison& comparison)
      : c_(comparison),
        ours_(c_.before.graph()),
        theirs_(c_.after.graph()),
        ourViews_(viewsBySlot(c_.before)),
        theirViews_(viewsBySlot(c_.after)) {}

  void run(Slot ours, Slot theirs, bool isTop) {
    pending_.push_back({ours, theirs, noModule, isTop ? Zone::Top : Zone::Exact});
    for (size_t done = 0; !pending_.empty(); ++done) {
      if (done % 4096 == 0) c_.progress.throwIfCancelled();
      const Step step = pending_.back();
      pending_.pop_back();
      const auto firstInner = std::ssize(pending_);
      compare(step);
      std::reverse(pending_.begin() + firstInner, pending_.end());
    }
  }

private:
  enum class Zone : uint8_t {
    Top,     ///< the root, whose plain values are notes and whose entries may be dropped
    Beside,  ///< outside models, where a whole model or optimiser may be dropped
    Exact,
  };

  struct Step {
    Slot ours;
    Slot theirs;
    ModuleIndex module = noModule;
    Zone zone = Zone::Exact;
  };

  void differ(Kind kind, const Step& step, Slot slot, const std::string& message) {
    c_.differ(kind, step.module, c_.before.pathOf(slot), message);
  }

  std::string describeChange(Value was, Value is) const {
    const std::string before = describeValue(ours_, was);
    const std::string after = describeValue(theirs_, is);
    return before == after ? fmt::format("it is another {}", before)
                           : fmt::format("{} became {}", before, after);
  }

  void reportChange(Kind kind, const Step& step, Value was, Value is) {
    differ(kind, step, step.ours, describeChange(was, is));
    c_.contrast(describeValue(ours_, was), describeValue(theirs_, is));
  }

  void thenCompare(const Step& from, Slot ours, Slot theirs) {
    pending_.push_back(
        {ours, theirs, from.module, from.zone == Zone::Exact ? Zone::Exact : Zone::Beside});
  }

  bool areSameScalars(Value a, Value b) {
    if (a.isNode() || b.isNode()) return false;
    if (!a.holdsBytes()) return isSameScalar(a, b);
    // A long text may be named any number of times, and is compared once.
    if (const auto known = sameTexts_.find(a); known != sameTexts_.end() && known->second == b)
      return true;
    spend(a.bytes().size() / 64);
    if (identityOf(a) != identityOf(b)) return false;
    sameTexts_[a] = b;
    return true;
  }

  void spend(size_t work) {
    spent_ += work;
    if (spent_ > 50'000'000 + 64 * (ours_.size() + theirs_.size()))
      throw LimitError("the two files share values in too many different ways to be compared");
  }

  void compare(Step step) {
    const Value was = valueAt(ours_, step.ours);
    const Value is = valueAt(theirs_, step.theirs);
    const NodeId a = was.id();
    const NodeId b = is.id();
    if (a == noNode || b == noNode) {
      if (is == Value::none() && mayGo(step, was, false)) return noteDropped(step.ours);
      if (!areSameScalars(was, is)) reportChange(Kind::Setting, step, was, is);
      return;
    }
    if ((ours_.tensor(a) && theirs_.tensor(b)) || (ours_.storage(a) && theirs_.storage(b)))
      return match(step, a, b);
    const ModuleIndex module = c_.before.moduleAt(a);
    if (module != noModule) step.module = module;
    if (keyGroupOf(ours_, a) || keyGroupOf(theirs_, b))
      throw RequestError(
          "a part of a state_dict cannot be compared alone: name the whole state_dict");
    if (!identify(step, a, b)) return;

    const bool isStateDict = module != noModule && dictOf(ours_, a);
    if (module != noModule && (step.zone != Zone::Top || !isStateDict)) step.zone = Zone::Exact;
    if (isOptimizer(ours_, a)) step.zone = Zone::Exact;
    if (isPlainDict(ours_, a) && isPlainDict(theirs_, b) &&
        (isStateDict || (step.ours.holder == noNode && holdsSafetensors())))
      return compareStateDicts(step, a, b);
    if (ours_.table(a) && theirs_.table(b) && kindOf(*ours_.table(a)) == kindOf(*theirs_.table(b)))
      return compareTables(step, a, b, false);
    if (ours_.object(a) && theirs_.object(b) && ours_.object(a)->body == theirs_.object(b)->body &&
        ours_.className(a) == theirs_.className(b)) {
      return compareObjects(step, a, b);
    }
    reportChange(Kind::Structure, step, was, is);
  }

  /// False if the two have been compared. What can change must be one object in both files or in
  /// neither.
  bool identify(const Step& step, NodeId a, NodeId b) {
    if (!compared_.insert(pack(a, b)).second) return false;
    spend(slotCount(ours_, a) + slotCount(theirs_, b));
    const Table* table = ours_.table(a);
    const bool canChange =
        table ? table->kind != Table::Kind::Tuple && table->kind != Table::Kind::FrozenSet
              : !ours_.object(a) || ours_.object(a)->fields != noNode ||
                    ours_.object(a)->body != Object::Body::Call;
    if (!canChange) return true;
    const bool wasMet = !metOurs_.insert(a).second;
    const bool isMet = !metTheirs_.insert(b).second;
    if (wasMet || isMet) {
      differ(Kind::Tie, step, step.ours,
             wasMet ? fmt::format("it is no longer the same object as {}",
                                  displayPath(c_.before.pathOf(a)))
                    : "only in the second file is it the same object as another");
    }
    return !wasMet && !isMet;
  }

  void match(const Step& step, NodeId a, NodeId b) {
    const ViewIndex ours = ourViews_.at(pack(step.ours.holder, step.ours.index));
    const ViewIndex theirs = theirViews_.at(pack(step.theirs.holder, step.theirs.index));
    // An optimiser would take two Parameters over one storage for two things to train.
    const Tensor* was = ours_.tensor(a);
    if (was && was->marks.isParameter && theirs_.tensor(b)->marks.isParameter) identify(step, a, b);
    c_.matches.push_back({{ours}, {theirs}});
  }

  static bool isPlainDict(const Graph& graph, NodeId id) {
    const Object* object = graph.object(id);
    if (!object) return graph.table(id) && graph.table(id)->isDict();
    return object->className.text() == "collections.OrderedDict" &&
           object->body == Object::Body::Call &&
           slotCount(graph, object->extra[argumentsSlot].id()) == 0 &&
           object->extra[appendedSlot].isNil() && (object->fields == noNode || dictOf(graph, id));
  }

  bool holdsSafetensors() const {
    return ours_.python->kind == PythonFile::Kind::Safetensors ||
           theirs_.python->kind == PythonFile::Kind::Safetensors;
  }

  void compareStateDicts(const Step& step, NodeId a, NodeId b) {
    const auto stateOf = [](const Graph& graph, NodeId id) {
      return graph.object(id) ? graph.object(id)->extra[stateSlot] : Value();
    };
    const Value was = stateOf(ours_, a);
    const Value is = stateOf(theirs_, b);
    const Slot state{a, stateSlot + 1};
    if (!ours_.object(a) != !theirs_.object(b)) c_.explain(Rule::Container, step.ours);
    compareTables(step, ours_.fieldsOf(a), theirs_.fieldsOf(b), true);
    const bool areLoose = holdsSafetensors() && !c_.options.strict &&
                          (!c_.isEdit || ours_.python->kind != theirs_.python->kind);
    if (areLoose && (!was.isNil() || !is.isNil())) {
      c_.explain(Rule::Container, step.ours);
    } else if (!was.isNil() && !is.isNil()) {
      pending_.push_back({state, {b, stateSlot + 1}, step.module});
    } else if (!was.isNil() || !is.isNil()) {
      differ(Kind::Structure, step, step.ours,
             fmt::format(
                 "only the {} file has its _metadata, which tells a module how to read its keys",
                 is.isNil() ? "first" : "second"));
    }
  }

  void compareObjects(const Step& step, NodeId a, NodeId b) {
    const auto slotOf = [](const Graph& graph, NodeId id, Value part, CallSlot usual) {
      return part.isNode() && part.id() == graph.object(id)->fields &&
                     graph.object(id)->extra[usual].isNil()
                 ? Slot{id, 0}
                 : Slot{id, usual + 1U};
    };
    const CallParts was = partsOf(ours_, *ours_.object(a));
    const CallParts is = partsOf(theirs_, *theirs_.object(b));
    const auto comparePart = [&](Value CallParts::* part, CallSlot usual, Zone zone) {
      pending_.push_back({slotOf(ours_, a, was.*part, usual), slotOf(theirs_, b, is.*part, usual),
                          step.module, zone});
    };
    comparePart(&CallParts::callable, callableSlot, Zone::Exact);
    comparePart(&CallParts::arguments, argumentsSlot, Zone::Exact);
    comparePart(&CallParts::state, stateSlot,
                step.zone == Zone::Exact ? Zone::Exact : Zone::Beside);
    compareTables(step, was.appended.id(), is.appended.id(), false);
    compareTables(step, was.items.id(), is.items.id(), false);
  }

  /// Either may be noNode, which stands for an empty one.
  void compareTables(const Step& step, NodeId a, NodeId b, bool isStateDict) {
    const Table none;
    const Table& was = a == noNode ? none : *ours_.table(a);
    const Table& is = b == noNode ? none : *theirs_.table(b);
    if (was.isDict() || is.isDict() || was.kind == Table::Kind::Set ||
        was.kind == Table::Kind::FrozenSet)
      return compareKeyed(step, {a, was}, {b, is}, isStateDict);
    if (was.entries.size() != is.entries.size()) {
      return differ(
          Kind::Structure, step, step.ours,
          fmt::format("it had {} items and has {}", was.entries.size(), is.entries.size()));
    }
    for (size_t i = 0; i < was.entries.size(); ++i)
      thenCompare(step, Slot::ofEntry(a, i), Slot::ofEntry(b, i));
  }

  struct Side {
    NodeId id;
    const Table& table;

    /// The items of a set are its keys.
    Value keyAt(size_t i) const {
      return table.isDict() ? table.entries[i].key : table.entries[i].value;
    }
  };

  /// For each of our entries, the position of theirs, or SIZE_MAX. Keys that are nodes pair in
  /// their order.
  std::vector<size_t> pairKeys(const Side& was, const Side& is) {
    std::vector<size_t> partners(was.table.entries.size(), SIZE_MAX);
    size_t same = 0;
    for (; same < std::min(partners.size(), is.table.entries.size()) &&
           areSameScalars(was.keyAt(same), is.keyAt(same));
         ++same)
      partners[same] = same;
    const auto identityAt = [&](const Side& side, size_t i) {
      spend(side.keyAt(i).bytes().size() / 64);
      return side.keyAt(i).isNode() ? std::pair(Value::Kind::Node, std::string())
                                    : identityOf(side.keyAt(i));
    };
    std::multimap<std::pair<Value::Kind, std::string>, size_t> rest;
    for (size_t j = same; j < is.table.entries.size(); ++j) rest.emplace(identityAt(is, j), j);
    for (size_t i = same; i < partners.size(); ++i) {
      const auto identity = identityAt(was, i);
      const auto found = rest.lower_bound(identity);
      if (found != rest.end() && found->first == identity)
        partners[i] = rest.extract(found).mapped();
    }
    return partners;
  }

  void compareKeyed(const Step& step, const Side& was, const Side& is, bool isStateDict) {
    const std::vector<size_t> partners = pairKeys(was, is);
    const bool isTop = step.zone == Zone::Top && !c_.options.strict && was.table.isDict();
    const auto isPlain = [](Value value) {
      return !value.isNode() && value.kind() != Value::Kind::Global;
    };
    // A state_dict at the top may have an epoch among its keys, and plain values of its modules
    // too.
    const auto isTopValue = [&](const Entry& entry) {
      const std::string_view key = entry.key.text();
      return isTop && isPlain(entry.key) && isPlain(entry.value) &&
             (!isStateDict || (key.find('.') == key.npos && key != "_extra_state"));
    };
    std::vector<bool> isPaired(is.table.entries.size());
    bool isInOrder = true;
    for (size_t i = 0, last = 0; i < partners.size(); ++i) {
      const Slot slot = Slot::ofEntry(was.id, i);
      const Value value = was.table.entries[i].value;
      if (partners[i] == SIZE_MAX) {
        if (mayGo(step, value, (isTop && !isStateDict) || isTopValue(was.table.entries[i]))) {
          noteDropped(slot);
        } else {
          differ(Kind::Structure, step, slot,
                 "the second file lacks this " + describeValue(ours_, value));
          c_.contrast(describeValue(ours_, value), "");
        }
        continue;
      }
      isPaired[partners[i]] = true;
      isInOrder = isInOrder && partners[i] >= std::exchange(last, partners[i]);
      const Slot other = Slot::ofEntry(is.id, partners[i]);
      const Value now = valueAt(theirs_, other);
      if (was.table.isDict() && was.keyAt(i).isNode())
        pending_.push_back(
            {{slot.holder, slot.index - 1}, {other.holder, other.index - 1}, step.module});
      if (!isTopValue(was.table.entries[i]) || !isPlain(now)) {
        thenCompare(step, slot, other);
      } else if (!areSameScalars(value, now)) {
        c_.explain(Rule::TopValue, slot);
        c_.result.notes.push_back(
            fmt::format("{}: {}", c_.before.pathOf(slot), describeChange(value, now)));
      }
    }
    for (size_t j = 0; j < isPaired.size(); ++j) {
      if (isPaired[j]) continue;
      const std::string path = c_.after.pathOf(Slot::ofEntry(is.id, j));
      if (isTopValue(is.table.entries[j])) {
        c_.explain(Rule::TopValue, step.ours);
        c_.result.notes.push_back(fmt::format("Only the second file has {}", path));
      } else {
        const std::string added = describeValue(theirs_, is.table.entries[j].value);
        c_.differ(Kind::Structure, step.module, path, "only the second file has this " + added);
        c_.contrast("", added);
      }
    }
    if (isInOrder || !was.table.isDict()) return;
    isStateDict || step.zone == Zone::Top || was.table.kind == Table::Kind::Attributes
        ? c_.explain(Rule::KeyOrder, step.ours)
        : differ(Kind::Structure, step, step.ours, "its entries are in another order");
  }

  /// Whether the second file may lack a value of the first.
  bool mayGo(const Step& step, Value value, bool isAnyAllowed) const {
    if (step.zone == Zone::Exact || c_.options.strict) return false;
    return isAnyAllowed || holdsOnlyOptimizers(ours_, value.id()) ||
           c_.before.moduleAt(value.id()) != noModule;
  }

  void noteDropped(Slot slot) {
    c_.explain(Rule::Dropped, slot);
    c_.result.dropped.push_back(c_.before.pathOf(slot));
  }

  Comparison& c_;
  const Graph& ours_;
  const Graph& theirs_;
  std::unordered_map<uint64_t, ViewIndex> ourViews_;
  std::unordered_map<uint64_t, ViewIndex> theirViews_;
  std::vector<Step> pending_;
  std::unordered_set<uint64_t> compared_;
  std::unordered_set<NodeId> metOurs_;
  std::unordered_set<NodeId> metTheirs_;
  std::unordered_map<Value, Value> sameTexts_;
  uint64_t spent_ = 0;
};

}  // namespace

void walkValues(Comparison& comparison, Slot ours, Slot theirs, bool isTop) {
  Walk(comparison).run(ours, theirs, isTop);
}

}  // namespace wick::python

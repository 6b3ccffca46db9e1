#include <fmt/format.h>

#include <algorithm>
#include <unordered_map>

#include "engine/graph/numpy.h"
#include "engine/graph/path.h"
#include "engine/model/python/kinds.h"
#include "engine/model/python/loading.h"
#include "engine/verify/python/steps.h"

namespace wick::python {
namespace {

using enum EditKind;

/// Whether `key` is `name` without some of its first parts and its wrappers.
bool isTailOf(std::string_view key, std::string_view name) {
  return ("." + unwrappedKey(name, "")).ends_with("." + unwrappedKey(key, ""));
}

bool haveSameEntries(const Table& a, const Table& b) {
  return std::ranges::equal(a.entries, b.entries, [](const Entry& x, const Entry& y) {
    return x.key == y.key && x.value == y.value;
  });
}

/// Nodes keep their ids, so each is compared with what it was.
class Audit {
public:
  Audit(Comparison& comparison, const Graph& edited)
      : c_(comparison), original_(c_.before.graph()), edited_(edited) {}

  void run() {
    if (c_.wasAskedFor(StripPrefix)) {
      for (const Module& module : c_.before.modules())
        metadata_.insert(metadataTableOf(original_, module.node));
    }
    checkRoot();
    const std::vector<NodeId> kept = reachable(edited_);
    for (const NodeId id : kept) {
      if (id < original_.size()) checkNode(id);
    }
    checkLostTensors(kept);
  }

private:
  void refuse(Slot slot, const std::string& message) {
    c_.differ(Difference::Kind::Structure, noModule, c_.before.pathOf(slot), message);
  }

  void noteDropped(Slot slot) {
    c_.explain(Rule::Intended, slot);
    c_.result.dropped.push_back(c_.before.pathOf(slot));
    removed_.push_back(valueAt(original_, slot));
  }

  void checkRoot() {
    const NodeId root = edited_.roots[0].id();
    if (edited_.roots[0] == original_.roots[0] || isPlainForm(original_.roots[0], edited_.roots[0]))
      return;
    if (!c_.wasAskedFor(Extract) || root == noNode)
      return refuse({}, "it is another value, and no edit was to extract one");
    removed_.push_back(original_.roots[0]);
    c_.result.notes.emplace_back("The new file holds only the part that was extracted");
    if (root < original_.size()) return;
    std::vector<Entry> named;
    for (const Module& module : c_.before.modules()) {
      if (module.parent == noModule)
        std::ranges::copy(stateDictOf(original_, module.node), std::back_inserter(named));
    }
    checkNames({}, named, root);
  }

  /// Every tensor of a new state_dict must be one of the original's, under the end of its name.
  void checkNames(Slot place, const std::vector<Entry>& named, NodeId dict) {
    std::unordered_multimap<Value, std::string_view> names;
    for (const auto& [key, value] : named) {
      names.emplace(value, key.text());
      if (original_.object(value.id()))
        names.emplace(Value::node(plainTensorOf(original_, value.id())), key.text());
    }
    const Table* table = dictOf(edited_, dict);
    if (!table) return refuse(place, "it has become something that is no state_dict");
    for (const Entry& entry : table->entries) {
      const auto [first, last] = names.equal_range(entry.value);
      if (std::none_of(first, last,
                       [&](const auto& name) { return isTailOf(entry.key.text(), name.second); }))
        refuse(place, fmt::format("{} does not hold what had that name", spellPython(entry.key)));
    }
  }

  void checkNode(NodeId id) {
    const Slot place = c_.before.placeOf(id);
    const Table* table = original_.table(id);
    if (table && edited_.table(id)) {
      if (!metadata_.contains(id) && !haveSameEntries(*table, *edited_.table(id)))
        checkEntries(id, *edited_.table(id));
      return;
    }
    const Object* was = original_.object(id);
    const Object* is = edited_.object(id);
    const bool isSame =
        was && is
            ? was->fields == is->fields && was->body == is->body &&
                  std::ranges::equal(was->extra, is->extra,
                                     [&](Value a, Value b) { return a == b || isPlainForm(a, b); })
            : original_.kindOf(id) == edited_.kindOf(id);
    if (isSame) return;
    if (!was || !c_.wasAskedFor(WeightsOnly) ||
        isAllowedGlobal(nameOfGlobal(was->extra[callableSlot])))
      return refuse(place, fmt::format("{} became {}", describeValue(original_, Value::node(id)),
                                       describeValue(edited_, Value::node(id))));
    c_.explain(Rule::Intended, place);
    if (isPickledModule(original_, id)) return checkNames(place, stateDictOf(original_, id), id);
    if (edited_.table(id) && was->fields != noNode)
      return checkEntries(was->fields, *edited_.table(id));
    if (edited_.tensor(id) && !readNumpy(original_, id))
      refuse(place, "only an array may become a tensor");
  }

  bool isPlainForm(Value was, Value is) const {
    if (!c_.wasAskedFor(WeightsOnly) || is.isNode()) return false;
    if (was.kind() == Value::Kind::OldString) return was.bytes() == is.bytes();
    if (const std::optional<NumpyValue> number = readNumpy(original_, was.id()))
      return number->toValue() == is;
    return original_.className(was.id()).starts_with("pathlib.") && is.isString();
  }

  bool isSameEntry(const Table& table, const Entry& was, const Entry& is) const {
    const bool keepsKey = table.isSequence() || was.key == is.key || isPlainForm(was.key, is.key) ||
                          (c_.wasAskedFor(StripPrefix) && was.key.isString() && is.key.isString() &&
                           isTailOf(is.key.text(), was.key.text()));
    return keepsKey &&
           (was.value == is.value || isPlainForm(was.value, is.value) ||
            (is.value == Value::none() && table.isSequence() && isDroppedOptimizer(was.value)));
  }

  bool isDroppedOptimizer(Value value) const {
    return c_.wasAskedFor(DropOptimizer) && holdsOnlyOptimizers(original_, value.id());
  }

  /// What is left must be what was there, in its order.
  void checkEntries(NodeId id, const Table& now) {
    const Table& table = *original_.table(id);
    size_t next = 0;
    for (size_t i = 0; i < table.entries.size(); ++i) {
      const Entry& entry = table.entries[i];
      const Slot slot = Slot::ofEntry(id, i);
      if (next < now.entries.size() && isSameEntry(table, entry, now.entries[next])) {
        const Entry& is = now.entries[next++];
        if (is.value == Value::none() && entry.value.isNode()) {
          noteDropped(slot);
        } else if (is.value != entry.value || (table.isDict() && is.key != entry.key)) {
          c_.explain(Rule::Intended, slot);
        }
      } else if (c_.wasAskedFor(Drop) || isDroppedOptimizer(entry.value)) {
        noteDropped(slot);
      } else {
        refuse(slot, "it is gone or changed, and no edit was to do that");
      }
    }
    if (next < now.entries.size())
      refuse(c_.before.placeOf(id), "it holds something that the original does not");
  }

  /// Only a module that becomes a state_dict loses tensors that nobody named: its plain attributes.
  void checkLostTensors(const std::vector<NodeId>& kept) {
    std::vector<bool> isAccountedFor(original_.size());
    for (const auto& ids : {kept, reachable(original_, removed_)}) {
      for (const NodeId id : ids) {
        if (id < original_.size()) isAccountedFor[id] = true;
      }
    }
    for (const View& view : c_.before.views()) {
      if (isAccountedFor[view.node]) continue;
      if (c_.wasAskedFor(WeightsOnly) && (view.role != Role::Parameter || c_.wasAskedFor(Drop))) {
        noteDropped(view.slot);
      } else {
        refuse(view.slot, "it is gone, and no edit was to drop it");
      }
    }
  }

  Comparison& c_;
  const Graph& original_;
  const Graph& edited_;
  /// The tables that name keys, and so change with them.
  std::unordered_set<NodeId> metadata_;
  std::vector<Value> removed_;
};

}  // namespace

void auditEdits(Comparison& comparison, const Graph& edited) {
  Audit(comparison, edited).run();
}

}  // namespace wick::python

#include "engine/verify/compare/entries.h"

#include <algorithm>
#include <compare>

#include "engine/verify/compare/comparison.h"

namespace wick {
namespace {

struct Keyed {
  Value key;
  Slot slot;
};

bool comesBefore(Value a, Value b) {
  if (a.kind() != b.kind()) return a.kind() < b.kind();
  if (a.isString()) return a.text() < b.text();
  if (a.isNumber()) return std::weak_order(*a.toNumber(), *b.toNumber()) < 0;
  return !a.isTrue() && b.isTrue();
}

std::vector<Keyed> sortedEntries(const Graph& graph, NodeId id, std::vector<Slot>& nodeKeys) {
  std::vector<Keyed> plain;
  const Table* table = graph.table(id);
  for (uint32_t i = 0; table && i < table->entries.size(); ++i) {
    const Entry& entry = table->entries[i];
    if (entry.value.isNil()) continue;
    if (entry.key.isNode()) {
      nodeKeys.push_back({id, 2 * i});
    } else {
      plain.push_back({entry.key, Slot::ofEntry(id, i)});
    }
  }
  std::ranges::stable_sort(plain, comesBefore, &Keyed::key);
  return plain;
}

}  // namespace

bool lookAlike(const Graph& ours, Value a, const Graph& theirs, Value b) {
  if (!a.isNode() || !b.isNode()) return a.isNode() == b.isNode() && isSameScalar(a, b);
  if (ours.kindOf(a.id()) != theirs.kindOf(b.id())) return false;
  if (const Table* table = ours.table(a.id()))
    return table->entries.size() == theirs.table(b.id())->entries.size();
  const Tensor* tensor = ours.tensor(a.id());
  return !tensor || (tensor->size == theirs.tensor(b.id())->size &&
                     tensor->type == theirs.tensor(b.id())->type);
}

PairedEntries pairEntries(const Graph& ours, NodeId ourTable, const Graph& theirs,
                          NodeId theirTable) {
  PairedEntries paired;
  const std::vector<Keyed> first = sortedEntries(ours, ourTable, paired.ourNodeKeys);
  const std::vector<Keyed> second = sortedEntries(theirs, theirTable, paired.theirNodeKeys);
  paired.plain.reserve(std::max(first.size(), second.size()));
  auto a = first.begin();
  auto b = second.begin();
  while (a != first.end() || b != second.end()) {
    const bool hasOurs = a != first.end() && (b == second.end() || !comesBefore(b->key, a->key));
    const bool hasTheirs = b != second.end() && (a == first.end() || !comesBefore(a->key, b->key));
    EntryPair& pair = paired.plain.emplace_back(EntryPair{hasOurs ? a->key : b->key});
    if (hasOurs) pair.ours = (a++)->slot;
    if (hasTheirs) pair.theirs = (b++)->slot;
  }
  return paired;
}

}  // namespace wick

#include "tests/bench/sequencer.h"

#include <algorithm>
#include <unordered_map>

#include "engine/graph/elements.h"
#include "engine/graph/walk.h"
#include "io/t7/t7.h"
#include "tests/bench/noise.h"

namespace wick::bench {
namespace {

// The sample's sizes. Width and batch are different primes, so every size factors into them.
constexpr int64_t sampleWidth = 5;
constexpr int64_t sampleBatch = 2;
constexpr int64_t sampleSteps = 10;

void replaceNumbers(Graph& graph, NodeId id, std::initializer_list<const char*> fields,
                    int64_t by) {
  for (const char* field : fields) {
    const int64_t old = graph.field(id, field).toInteger().value_or(0);
    if (old >= sampleWidth) {
      graph.setField(id, field, Value::number(static_cast<double>(old + by)));
    }
  }
}

void widen(Graph& graph, int64_t width, int64_t batch) {
  const auto scaled = [&](int64_t size) {
    int64_t factor = 1;
    for (; size > 0 && size % sampleWidth == 0; size /= sampleWidth) factor *= width;
    for (; size > 0 && size % sampleBatch == 0; size /= sampleBatch) factor *= batch;
    return size * factor;
  };
  for (const NodeId id : reachable(graph)) {
    if (graph.tensor(id)) {
      auto& tensor = graph.edit<Tensor>(id);
      for (SharedShape* shared : {&tensor.size, &tensor.stride}) {
        Shape extents = *shared;
        std::ranges::transform(extents, extents.begin(), scaled);
        *shared = extents;
      }
    } else if (graph.object(id)) {
      replaceNumbers(graph, id, {"inputSize", "outputSize"}, width - sampleWidth);
    } else if (const Storage* storage = graph.storage(id)) {
      if (storage->type.scalar == Scalar::Long) {
        Shape sizes = readIntegers(graph, id);
        std::ranges::transform(sizes, sizes.begin(), scaled);
        graph.edit<Storage>(id).data = graph.storage(addLongStorage(graph, sizes))->data;
      } else {
        auto& values = graph.edit<Storage>(id);
        values.count = scaled(values.count);
        values.data = noiseBytes(id, 0, 0.1F);
      }
    }
  }
}

/// Adds time steps by induction: step t + 1 is to step t as that is to step t - 1.
class Lengthener {
public:
  explicit Lengthener(Graph& graph) : graph_(graph) {
    for (const NodeId id : reachable(graph)) {
      if (std::ssize(graph.array(id)) >= sampleSteps - 1) lists_.push_back(id);
      if (graph.object(id) && graph.field(id, "sharedClones").isNode()) recurrent_.push_back(id);
    }
  }

  void lengthen(int64_t steps) {
    for (const NodeId id : recurrent_) {
      next_[id] = id;
      replaceNumbers(graph_, id, {"step", "rho", "nSharedClone"}, steps - sampleSteps);
    }
    // The last step got no gradient from a later one, so the two before it are the pattern.
    for (const NodeId list : lists_) {
      auto& items = graph_.edit<Table>(list).entries;
      std::ranges::sort(items, {}, [](const Entry& item) { return *item.key.toNumber(); });
      items.erase(&items.back());
      pair(items[items.size() - 2].value.id(), items.back().value.id());
    }
    for (int64_t step = sampleSteps; step <= steps; ++step) {
      for (const NodeId list : lists_) {
        const Entry last = graph_.table(list)->entries.back();
        const Entry added{Value::number(*last.key.toNumber() + 1), successor(last.value)};
        graph_.edit<Table>(list).entries.push_back(added);
      }
    }
  }

private:
  void pair(NodeId earlier, NodeId later) {
    if (earlier == noNode || later == noNode || !next_.try_emplace(earlier, later).second) return;
    if (const Table* table = graph_.table(earlier)) {
      for (const Entry& entry : table->entries) {
        pair(entry.value.id(), graph_.table(later)->get(entry.key).id());
      }
    } else if (slotCount(graph_, earlier) > 0) {
      pair(valueAt(graph_, {earlier, 0}).id(), valueAt(graph_, {later, 0}).id());
    }
  }

  Value successor(Value value) {
    if (!value.isNode()) return value;
    if (const auto known = next_.find(value.id()); known != next_.end()) {
      return Value::node(known->second);
    }
    const NodeId copy = next_[value.id()] = graph_.add(graph_.copyOf(value.id()));
    for (uint32_t index = 0; index < slotCount(graph_, copy); ++index) {
      setValueAt(graph_, {copy, index}, successor(valueAt(graph_, {copy, index})));
    }
    return Value::node(copy);
  }

  Graph& graph_;
  /// The tables with an item per step.
  std::vector<NodeId> lists_;
  /// The modules that all steps share.
  std::vector<NodeId> recurrent_;
  /// What stands in a node's place one step later.
  std::unordered_map<NodeId, NodeId> next_;
};

}  // namespace

Graph makeSequencer(int64_t steps, int64_t width, int64_t batch) {
  if (steps < sampleSteps) throw RequestError("the sequencer has at least 10 steps");
  Graph graph = readT7(WICK_BENCH_DIR "/../data/checkpoints/sequencer-lstm.t7").graph;
  widen(graph, width, batch);
  Lengthener(graph).lengthen(steps);
  return graph;
}

}  // namespace wick::bench

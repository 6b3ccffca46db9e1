#include "engine/plan/inference.h"

#include <algorithm>
#include <map>

namespace wick {
namespace {

/// The modules that several others mention. Any of those may run one or read its buffers at a time
/// of its own, as an unpooling reads the indices of its pooling.
std::vector<bool> mentionedBySeveral(const Inventory& inventory) {
  const std::vector<Module>& modules = inventory.modules();
  std::vector<bool> several(modules.size());
  const auto note = [&](ModuleIndex holder) {
    for (const Mention& mention : inventory.mentionsIn(holder)) {
      if (modules[mention.module].parent != holder) several[mention.module] = true;
    }
  };
  note(noModule);
  for (ModuleIndex holder = 0; holder < modules.size(); ++holder) note(holder);
  return several;
}

/// A pool, and when it is in use.
class Schedule {
public:
  explicit Schedule(const Lifetime& largest) : pool{noNode, largest.type, {}, largest.bytes} {}

  bool accepts(const Lifetime& lifetime) const {
    if (lifetime.type != pool.type) return false;
    const auto next = beginsByEnd_.lower_bound(lifetime.begin);
    return next == beginsByEnd_.end() || next->second > lifetime.end;
  }

  void add(const Lifetime& lifetime) {
    beginsByEnd_.emplace(lifetime.end, lifetime.begin);
    pool.places.insert(pool.places.end(), lifetime.places.begin(), lifetime.places.end());
    bytesApart = checkedAdd(bytesApart, checkedMultiply(static_cast<int64_t>(lifetime.bytes),
                                                        std::ssize(lifetime.places)));
  }

  BufferPool pool;
  int64_t bytesApart = 0;

private:
  std::map<uint32_t, uint32_t> beginsByEnd_;
};

/// Largest first, each into the first pool that is free for it, so no pool ever grows. Where sizes
/// are unknown, scratch is taken to be the largest, and the rest go in order of time.
std::vector<Schedule> schedule(std::vector<Lifetime> lifetimes) {
  constexpr ptrdiff_t maxPoolsTried = 256;
  std::stable_sort(lifetimes.begin(), lifetimes.end(), [](const Lifetime& a, const Lifetime& b) {
    return std::tie(b.bytes, b.isScratch, a.begin) < std::tie(a.bytes, a.isScratch, b.begin);
  });
  std::vector<Schedule> schedules;
  for (const Lifetime& lifetime : lifetimes) {
    const auto last = schedules.begin() + std::min(std::ssize(schedules), maxPoolsTried);
    const auto free = std::find_if(schedules.begin(), last,
                                   [&](const Schedule& each) { return each.accepts(lifetime); });
    (free == last ? schedules.emplace_back(lifetime) : *free).add(lifetime);
  }
  return schedules;
}

}  // namespace

size_t InferencePlan::bufferCount() const {
  size_t count = 0;
  for (const BufferPool& pool : pools) count += pool.places.size();
  return count;
}

InferencePlan planInference(const Inventory& inventory, const std::vector<ModuleIndex>& models,
                            const CallShapes& shapes, const Progress& progress) {
  const std::vector<bool> pinned = mentionedBySeveral(inventory);
  InferencePlan plan;
  FlowBudget budget(inventory);
  for (size_t i = 0; i < models.size(); ++i) {
    progress.report("Planning", i, models.size());
    const Dataflow flow = forwardFlow(inventory, models[i]);
    if (!budget.spend(flow.calls.size())) {
      throw LimitError("too many models run the same modules for a plan to be made");
    }
    for (Schedule& each : schedule(findLifetimes(inventory, flow, shapes, pinned))) {
      if (each.pool.places.size() < 2) continue;
      plan.bytesBefore = checkedAdd(static_cast<int64_t>(plan.bytesBefore), each.bytesApart);
      plan.bytesAfter += each.pool.bytes;
      each.pool.model = inventory.modules()[models[i]].node;
      plan.pools.push_back(std::move(each.pool));
    }
  }
  return plan;
}

}  // namespace wick

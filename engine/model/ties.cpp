#include "engine/model/ties.h"

#include <algorithm>
#include <map>
#include <numeric>

#include "engine/model/footprints.h"

namespace wick {
namespace {

struct Run {
  Range range;
  uint32_t footprint = 0;
};

class Groups {
public:
  explicit Groups(size_t count) : leaders_(count) {
    std::iota(leaders_.begin(), leaders_.end(), 0);
  }

  uint32_t leaderOf(uint32_t member) {
    while (leaders_[member] != member) member = leaders_[member] = leaders_[leaders_[member]];
    return member;
  }

  void join(uint32_t a, uint32_t b) { leaders_[leaderOf(a)] = leaderOf(b); }

private:
  std::vector<uint32_t> leaders_;
};

/// Joins the footprints that overlap, and returns the overlaps.
std::vector<Run> sweep(const Footprints& footprints, Groups& groups) {
  std::vector<uint32_t> uses(footprints.ranges.size());
  for (const uint32_t footprint : footprints.ofView) ++uses[footprint];
  std::vector<Run> runs;
  for (uint32_t footprint = 0; footprint < uses.size(); ++footprint) {
    for (const Range& range : footprints.ranges[footprint]) runs.push_back({range, footprint});
  }
  std::sort(runs.begin(), runs.end(),
            [](const Run& a, const Run& b) { return a.range.begin < b.range.begin; });

  std::vector<Run> overlaps;
  Run furthest;
  for (const Run& run : runs) {
    if (uses[run.footprint] > 1) overlaps.push_back(run);
    if (run.range.begin < furthest.range.end) {
      groups.join(run.footprint, furthest.footprint);
      overlaps.push_back(
          {{run.range.begin, std::min(run.range.end, furthest.range.end)}, run.footprint});
    }
    if (run.range.end > furthest.range.end) furthest = run;
  }
  return overlaps;
}

void addTies(const Graph& graph, NodeId storage, const std::vector<ViewIndex>& views,
             const Footprints& footprints, std::vector<Tie>& ties) {
  Groups groups(footprints.ranges.size());
  std::map<uint32_t, std::vector<Range>> overlapsByGroup;
  for (const Run& overlap : sweep(footprints, groups)) {
    overlapsByGroup[groups.leaderOf(overlap.footprint)].push_back(overlap.range);
  }
  std::map<uint32_t, size_t> tieOfGroup;
  for (size_t i = 0; i < views.size(); ++i) {
    const auto overlaps = overlapsByGroup.find(groups.leaderOf(footprints.ofView[i]));
    if (overlaps == overlapsByGroup.end()) continue;
    const auto [tie, isNew] = tieOfGroup.try_emplace(overlaps->first, ties.size());
    if (isNew) {
      const uint64_t elements = total(merged(std::move(overlaps->second)));
      ties.push_back({storage, {}, elements * widthOf(graph.storage(storage)->type.scalar)});
    }
    ties[tie->second].views.push_back(views[i]);
  }
}

bool isAskedFor(const Inventory& inventory, const View& view, const TieQuery& query) {
  return isOfRole(inventory.graph(), view, query.role) &&
         (query.includeClones || view.module == noModule ||
          !inventory.modules()[view.module].inClone);
}

}  // namespace

bool isOfRole(const Graph& graph, const View& view, Role role) {
  if (!graph.isPython()) return view.role == role;
  // An optimiser and an RNN each list the Parameters that they use, which ties nothing.
  const Tensor* tensor = graph.tensor(view.node);
  const bool isMention = view.role > Role::State && tensor && tensor->marks.isParameter;
  return role == Role::Parameter && !isMention;
}

std::vector<Tie> findTies(const Inventory& inventory, const TieQuery& query) {
  // One pass in the order of memory spares the millions of storages that hold only buffers.
  std::vector<bool> mayHoldTie(inventory.graph().size());
  for (const View& view : inventory.views()) {
    if (view.storage != noNode && isAskedFor(inventory, view, query))
      mayHoldTie[view.storage] = true;
  }
  std::vector<NodeId> storages;
  std::ranges::copy_if(inventory.storages(), std::back_inserter(storages),
                       [&](NodeId storage) { return mayHoldTie[storage]; });
  return findTiesIn(inventory, storages, query);
}

std::vector<Tie> findTiesIn(const Inventory& inventory, std::span<const NodeId> storages,
                            const TieQuery& query) {
  FootprintFinder finder(inventory);
  std::vector<Tie> ties;
  std::vector<ViewIndex> views;
  for (const NodeId storage : storages) {
    views.clear();
    for (const ViewIndex index : inventory.viewsOf(storage)) {
      if (isAskedFor(inventory, inventory.views()[index], query)) views.push_back(index);
    }
    if (views.size() > 1) addTies(inventory.graph(), storage, views, finder.find(views), ties);
  }
  return ties;
}

}  // namespace wick

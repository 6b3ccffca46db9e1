#include "engine/views/lanes.h"

#include <algorithm>
#include <map>
#include <tuple>
#include <unordered_set>

#include "engine/graph/elements.h"
#include "engine/model/ties.h"

namespace wick {
namespace {

constexpr size_t mostBars = 2000;
constexpr int64_t mostRuns = 128;

/// Views with equal keys look the same in a lane.
using BarKey = std::tuple<int64_t, Shape, Shape, Role>;

BarKey keyFor(const Tensor& tensor, Role role) {
  if (tensor.isContiguous()) return {tensor.offset, {tensor.count()}, {1}, role};
  return {tensor.offset, tensor.size, tensor.stride, role};
}

bool inClone(const Inventory& inventory, const View& view) {
  return view.module != noModule && inventory.modules()[view.module].inClone;
}

uint64_t unreferencedIn(const Inventory& inventory, const Accounting& accounting, NodeId storage) {
  uint64_t bytes = 0;
  for (const ViewIndex view : inventory.viewsOf(storage)) {
    bytes += accounting.ofView(view)[Role::Unreferenced];
  }
  return bytes;
}

bool holdsOnlyBuffers(const Inventory& inventory, NodeId storage) {
  return std::ranges::all_of(inventory.viewsOf(storage), [&](ViewIndex view) {
    return inventory.views()[view].role == Role::Buffer;
  });
}

LaneBar barFor(ViewIndex view, const Tensor& tensor) {
  LaneBar bar{.view = view, .extent = {tensor.offset, tensor.offset + tensor.span()}};
  // Repeats touch nothing new.
  int64_t distinct = 1;
  int64_t run = 1;
  for (size_t d = 0; d < tensor.size.size(); ++d) {
    if (tensor.stride[d] > 0) distinct *= tensor.size[d];
    if (tensor.stride[d] == 1) run = std::max(run, tensor.size[d]);
  }
  bar.hasGaps = distinct < tensor.span();
  if (bar.hasGaps && distinct / run <= mostRuns) bar.runs = coverage(tensor);
  return bar;
}

/// Gives each bar the first row with room for it.
class Rows {
public:
  bool place(LaneBar& bar) {
    for (bar.row = 0; bar.row < Lane::mostRows; ++bar.row) {
      auto& taken = rows_[bar.row];
      const auto next = taken.upper_bound(bar.extent.begin);
      if (next != taken.end() && next->second < bar.extent.end) continue;
      taken.emplace(bar.extent.end, bar.extent.begin);
      return true;
    }
    return false;
  }

private:
  /// From the end of each extent to its beginning.
  std::array<std::map<int64_t, int64_t>, Lane::mostRows> rows_;
};

/// The views with elements, in the order in which they get bars: by role, and clones last.
std::vector<ViewIndex> orderedViews(const Inventory& inventory, NodeId storage) {
  std::array<std::vector<ViewIndex>, 2 * allRoles.size()> groups;
  for (const ViewIndex index : inventory.viewsOf(storage)) {
    const View& view = inventory.views()[index];
    const Tensor* tensor = inventory.graph().tensor(view.node);
    if (tensor && tensor->isEmpty()) continue;
    groups[inClone(inventory, view) * allRoles.size() + static_cast<size_t>(view.role)].push_back(
        index);
  }
  std::vector<ViewIndex> views;
  for (const auto& group : groups) views.insert(views.end(), group.begin(), group.end());
  return views;
}

bool isFlattened(const Inventory& inventory, const std::vector<LaneBar>& bars) {
  int64_t firstEnd = INT64_MAX;
  int64_t lastBegin = 0;
  for (const LaneBar& bar : bars) {
    const Role role = inventory.views()[bar.view].role;
    if (role != Role::Parameter && role != Role::Gradient) continue;
    firstEnd = std::min(firstEnd, bar.extent.end);
    lastBegin = std::max(lastBegin, bar.extent.begin);
  }
  return firstEnd <= lastBegin;
}

Ranges gapsBetween(const Ranges& ranges, int64_t count) {
  Ranges gaps;
  int64_t at = 0;
  for (const Range& range : ranges) {
    if (range.begin > at && gaps.size() < mostBars) gaps.push_back({at, range.begin});
    at = range.end;
  }
  if (at < count) gaps.push_back({at, count});
  return gaps;
}

Lane describeLane(const Inventory& inventory, NodeId storage) {
  const std::vector<ViewIndex> views = orderedViews(inventory, storage);
  Lane lane{.storage = storage, .views = views.size()};
  lane.first = views.empty() ? inventory.viewsOf(storage).front() : views.front();
  Rows rows;
  std::map<BarKey, size_t> barsByKey;
  std::vector<Range> extents;
  for (const ViewIndex index : views) {
    const View& view = inventory.views()[index];
    const Tensor tensor = viewOf(inventory.graph(), view.node);
    const bool cloned = inClone(inventory, view);
    lane.viewsInClones += cloned;
    BarKey key = keyFor(tensor, view.role);
    const auto twin = barsByKey.find(key);
    const bool hasTwin = twin != barsByKey.end();
    if (!hasTwin) extents.push_back({tensor.offset, tensor.offset + tensor.span()});

    // A tie should be seen as an overlap, but one tensor in many buffers need not be.
    const bool wantsBar = !hasTwin || (!cloned && (view.role != Role::Buffer || views.size() <= 3));
    if (wantsBar && lane.bars.size() < mostBars) {
      if (LaneBar bar = barFor(index, tensor); rows.place(bar)) {
        lane.rows = std::max(lane.rows, bar.row + 1);
        barsByKey.emplace(std::move(key), lane.bars.size());
        lane.bars.push_back(std::move(bar));
        continue;
      }
    }
    ++(hasTwin ? lane.bars[twin->second].count : lane.hiddenViews);
  }
  std::stable_sort(lane.bars.begin(), lane.bars.end(), [](const LaneBar& a, const LaneBar& b) {
    return a.extent.begin < b.extent.begin;
  });
  lane.flattened = isFlattened(inventory, lane.bars);
  lane.unreferenced =
      gapsBetween(merged(std::move(extents)), inventory.graph().storage(storage)->count);
  return lane;
}

std::vector<NodeId> storagesWithin(const Inventory& inventory, ModuleIndex module) {
  if (module == noModule) return inventory.storages();
  std::vector<NodeId> storages;
  std::unordered_set<NodeId> seen{noNode};
  for (const View& view : inventory.viewsUnder(module)) {
    if (seen.insert(view.storage).second) storages.push_back(view.storage);
  }
  return storages;
}

}  // namespace

Lanes listLanes(const Inventory& inventory, const Accounting& accounting, const LaneQuery& query,
                const Progress& progress) {
  const Graph& graph = inventory.graph();
  std::unordered_set<NodeId> tied;
  for (const Role role : {Role::Parameter, Role::State, Role::Gradient}) {
    progress.throwIfCancelled();
    for (const Tie& tie : findTies(inventory, {.role = role})) tied.insert(tie.storage);
  }

  struct Candidate {
    int rank;
    uint64_t bytes;
    NodeId storage;
    size_t position;
  };
  std::vector<Candidate> candidates;
  for (const NodeId storage : storagesWithin(inventory, query.within)) {
    const uint64_t bytes = graph.storage(storage)->bytes();
    const size_t views = inventory.viewsOf(storage).size();
    if (bytes == 0 || views == 0) continue;
    const bool oversized = unreferencedIn(inventory, accounting, storage) > 0;
    const bool shared = views > 1 || oversized;
    const bool notable = oversized || (shared && !holdsOnlyBuffers(inventory, storage));
    if (shared || !query.onlyShared)
      candidates.push_back(
          {tied.contains(storage) + notable + shared, bytes, storage, candidates.size()});
  }
  const auto cut = candidates.begin() + std::min(query.mostLanes, candidates.size());
  std::partial_sort(candidates.begin(), cut, candidates.end(), [](const auto& a, const auto& b) {
    return std::tie(b.rank, b.bytes, a.position) < std::tie(a.rank, a.bytes, b.position);
  });

  Lanes result;
  const auto add = [&](NodeId storage) {
    progress.throwIfCancelled();
    Lane& lane = result.lanes.emplace_back(describeLane(inventory, storage));
    lane.tied = tied.contains(storage);
    lane.unreferencedBytes = unreferencedIn(inventory, accounting, storage);
  };
  const Storage* pinned = graph.storage(query.pinned);
  if (pinned && pinned->count > 0 && !inventory.viewsOf(query.pinned).empty() &&
      std::none_of(candidates.begin(), cut,
                   [&](const Candidate& candidate) { return candidate.storage == query.pinned; })) {
    add(query.pinned);
  }
  std::for_each(candidates.begin(), cut, [&](const Candidate& listed) { add(listed.storage); });
  std::for_each(cut, candidates.end(), [&](const Candidate& omitted) {
    if (omitted.storage == query.pinned) return;
    ++result.omitted;
    result.omittedBytes += omitted.bytes;
  });
  return result;
}

const LaneBar* findBar(const Inventory& inventory, const Lane& lane, ViewIndex view) {
  const auto key = [&](ViewIndex index) {
    const View& entry = inventory.views()[index];
    return keyFor(viewOf(inventory.graph(), entry.node), entry.role);
  };
  for (const LaneBar& bar : lane.bars) {
    if (bar.view == view) return &bar;
  }
  const BarKey wanted = key(view);
  for (const LaneBar& bar : lane.bars) {
    if (bar.count > 1 && bar.extent.begin == std::get<0>(wanted) && key(bar.view) == wanted) {
      return &bar;
    }
  }
  return nullptr;
}

}  // namespace wick

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "engine/base/text.h"
#include "engine/edits/python/steps.h"
#include "engine/graph/elements.h"
#include "engine/model/footprints.h"

namespace wick::python {
namespace {

/// A view's own elements, without its repeats, with its dimensions in the order of memory.
struct Packing {
  Tensor source;
  /// Those of the view once its elements lie end to end.
  Shape strides;
};

Packing packingOf(const Tensor& view) {
  const std::vector<size_t> order = axesInMemoryOrder(view);
  Packing packing{withAxes(view, order), Shape(order.size())};
  for (size_t i = 0; i < order.size(); ++i) {
    if (packing.source.stride[i] == 0) packing.source = withSize(packing.source, i, 1);
  }
  const Shape dense = denseStrides(packing.source.size);
  for (size_t i = 0; i < order.size(); ++i)
    packing.strides[order[i]] = packing.source.stride[i] == 0 ? 0 : dense[i];
  return packing;
}

/// For each footprint, whether it overlaps another.
std::vector<bool> findOverlapping(const Footprints& footprints) {
  std::vector<std::pair<Range, size_t>> runs;
  for (size_t i = 0; i < footprints.ranges.size(); ++i) {
    for (const Range& range : footprints.ranges[i]) runs.emplace_back(range, i);
  }
  std::ranges::sort(runs, {}, [](const auto& run) { return run.first.begin; });
  std::vector<bool> overlaps(footprints.ranges.size());
  for (size_t i = 1, furthest = 0; i < runs.size(); ++i) {
    if (runs[i].first.begin < runs[furthest].first.end)
      overlaps[runs[i].second] = overlaps[runs[furthest].second] = true;
    if (runs[i].first.end > runs[furthest].first.end) furthest = i;
  }
  return overlaps;
}

/// Views that overlap keep their strides and the whole of their spans. One with gaps that overlaps
/// no other is made dense. All stay in one storage.
class Compactor {
public:
  Compactor(Editor& editor, NodeId storage, FootprintFinder& finder)
      : editor_(editor),
        graph_(editor.before()),
        storage_(storage),
        views_(editor.inventory().viewsOf(storage)),
        footprints_(finder.find(views_)) {}

  /// Returns the bytes removed.
  uint64_t run() {
    const Storage& old = *graph_.storage(storage_);
    const uint64_t width = widthOf(old.type.scalar);
    choose();
    std::vector<Piece> pieces;
    int64_t count = 0;
    for (const Range& range : kept_) {
      starts_.push_back(count);
      pieces.push_back({old.data.advanced(range.begin * width), range.size() * width});
      count += range.size();
    }
    for (auto& [footprint, dense] : dense_) {
      dense.offset = count;
      pieces.push_back(
          {denseBytes(graph_, dense.packing.source), dense.packing.source.viewedBytes()});
      count += dense.packing.source.count();
    }
    if (count >= old.count) return 0;
    Storage& smaller = editor_.change().edit<Storage>(storage_);
    smaller.count = count;
    smaller.data = pieces.empty() ? zeroBytes() : joinedBytes(std::move(pieces));
    for (size_t i = 0; i < views_.size(); ++i) move(i);
    return (old.count - count) * width;
  }

private:
  struct Dense {
    Packing packing;
    int64_t offset = 0;
  };

  NodeId nodeAt(size_t i) const { return editor_.inventory().views()[views_[i]].node; }

  /// The kept range that holds a view's span, or the end.
  Ranges::const_iterator rangeOf(const Tensor& view) const {
    const auto range = std::ranges::partition_point(
        kept_, [&](const Range& each) { return each.end <= view.offset; });
    const bool holds = range != kept_.end() && range->begin <= view.offset &&
                       view.offset + view.span() <= range->end;
    return holds ? range : kept_.end();
  }

  void choose() {
    const std::vector<bool> overlaps = findOverlapping(footprints_);
    for (size_t i = 0, next = 0; i < views_.size(); ++i) {
      if (footprints_.ofView[i] != next) continue;
      const Ranges& covered = footprints_.ranges[next];
      const Tensor view = viewOf(graph_, nodeAt(i));
      if (covered.size() > 1 && !overlaps[next] &&
          packingOf(view).source.count() == total(covered)) {
        dense_.emplace(next, Dense{packingOf(view)});
      } else if (!view.isEmpty()) {
        kept_.push_back({view.offset, view.offset + view.span()});
      }
      ++next;
    }
    kept_ = merged(std::move(kept_));
    std::erase_if(dense_, [&](const auto& entry) {
      return rangeOf(entry.second.packing.source) != kept_.end();
    });
  }

  void move(size_t i) {
    const Tensor* view = graph_.tensor(nodeAt(i));
    if (!view) return;
    Tensor& moved = editor_.change().edit<Tensor>(nodeAt(i));
    if (const auto dense = dense_.find(footprints_.ofView[i]); dense != dense_.end()) {
      moved.offset = dense->second.offset;
      moved.stride = dense->second.packing.strides;
    } else if (view->isEmpty()) {
      moved.offset = 0;
    } else {
      const auto range = rangeOf(*view);
      moved.offset = starts_[range - kept_.begin()] + view->offset - range->begin;
    }
  }

  Editor& editor_;
  const Graph& graph_;
  NodeId storage_;
  std::span<const ViewIndex> views_;
  Footprints footprints_;
  Ranges kept_;
  /// Where each kept range starts in the new storage.
  std::vector<int64_t> starts_;
  /// By footprint.
  std::map<size_t, Dense> dense_;
};

}  // namespace

void compact(Editor& editor, const Edit&) {
  const Inventory& inventory = editor.inventory();
  FootprintFinder finder(inventory);
  uint64_t bytes = 0;
  size_t storages = 0;
  for (const NodeId storage : inventory.storages()) {
    const auto isInScope = [&](ViewIndex index) {
      return editor.scope().holds(inventory.views()[index]);
    };
    if (std::ranges::none_of(inventory.viewsOf(storage), isInScope)) continue;
    const uint64_t removed = Compactor(editor, storage, finder).run();
    bytes += removed;
    storages += removed > 0 ? 1 : 0;
  }
  if (bytes == 0) return;
  editor.note(fmt::format("Removed {} that no tensor viewed from {}.", formatBytes(bytes),
                          plural(storages, "storage")));
}

}  // namespace wick::python

#include <fmt/format.h>

#include <algorithm>

#include "engine/base/text.h"
#include "engine/edits/steps.h"
#include "engine/graph/elements.h"
#include "engine/model/coverage.h"

namespace wick {
namespace {

/// Each view keeps its whole span, gaps included, so that its strides stay as they are.
Ranges spannedRanges(const Inventory& inventory, NodeId storage) {
  std::vector<Range> spans;
  for (const ViewIndex index : inventory.viewsOf(storage)) {
    const Tensor view = viewOf(inventory.graph(), inventory.views()[index].node);
    if (!view.isEmpty()) spans.push_back({view.offset, view.offset + view.span()});
  }
  return merged(std::move(spans));
}

}  // namespace

uint64_t compactStorage(Editor& editor, NodeId storage) {
  const Inventory& inventory = editor.inventory();
  const Storage& old = *editor.before().storage(storage);
  const Ranges kept = spannedRanges(inventory, storage);
  if (total(kept) == old.count) return 0;

  const uint64_t width = widthOf(old.type.scalar);
  std::vector<Piece> pieces;
  std::vector<int64_t> starts{0};
  for (const Range& range : kept) {
    pieces.push_back({old.data.advanced(range.begin * width), range.size() * width});
    starts.push_back(starts.back() + range.size());
  }
  Graph& graph = editor.change();
  Storage& smaller = graph.edit<Storage>(storage);
  smaller.count = starts.back();
  smaller.data = pieces.empty() ? zeroBytes() : joinedBytes(std::move(pieces));

  for (const ViewIndex index : inventory.viewsOf(storage)) {
    const NodeId id = inventory.views()[index].node;
    const Tensor* view = editor.before().tensor(id);
    if (!view) continue;
    int64_t offset = 0;
    if (!view->isEmpty()) {
      const auto range = std::partition_point(
          kept.begin(), kept.end(), [&](const Range& r) { return r.end <= view->offset; });
      offset = starts[range - kept.begin()] + view->offset - range->begin;
    }
    if (offset != view->offset) graph.edit<Tensor>(id).offset = offset;
  }
  return (old.count - starts.back()) * width;
}

void compact(Editor& editor, const Edit&) {
  const Inventory& inventory = editor.inventory();
  uint64_t bytes = 0;
  size_t storages = 0;
  for (const NodeId storage : inventory.storages()) {
    const auto views = inventory.viewsOf(storage);
    const bool inScope = std::any_of(views.begin(), views.end(), [&](ViewIndex index) {
      return editor.scope().holds(inventory.views()[index]);
    });
    const uint64_t removed = inScope ? compactStorage(editor, storage) : 0;
    bytes += removed;
    storages += removed > 0 ? 1 : 0;
  }
  if (bytes == 0) return;
  editor.note(fmt::format("Removed {} that no tensor viewed from {}.", formatBytes(bytes),
                          plural(storages, "storage")));
}

}  // namespace wick

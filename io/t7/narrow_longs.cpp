#include "io/t7/narrow_longs.h"

#include <fmt/format.h>

#include <cstring>
#include <utility>

#include "engine/graph/elements.h"
#include "engine/graph/path.h"
#include "engine/model/inventory.h"

namespace wick {
namespace {

int64_t longAt(const std::byte* bytes) {
  int64_t number = 0;
  std::memcpy(&number, bytes, sizeof number);
  return number;
}

/// Longs, with 0 for each that does not fit.
class NarrowedSource : public Source {
public:
  explicit NarrowedSource(Bytes longs) : longs_(std::move(longs)) {}

  void read(uint64_t offset, std::span<std::byte> target) const override {
    constexpr size_t width = sizeof(int64_t);
    const size_t skip = offset % width;
    std::vector<std::byte> whole((skip + target.size() + width - 1) / width * width);
    longs_.read(offset - skip, whole);
    for (size_t at = 0; at < whole.size(); at += width) {
      if (!std::in_range<int32_t>(longAt(&whole[at]))) std::memset(&whole[at], 0, width);
    }
    std::memcpy(target.data(), &whole[skip], target.size());
  }

private:
  Bytes longs_;
};

uint64_t countTooWide(const Graph& graph, NodeId id, const Progress& progress) {
  uint64_t count = 0;
  streamElements(graph, viewOf(graph, id), Scalar::Long, [&](std::span<const std::byte> block) {
    progress.throwIfCancelled();
    for (size_t at = 0; at < block.size(); at += sizeof(int64_t)) {
      count += std::in_range<int32_t>(longAt(&block[at])) ? 0 : 1;
    }
  });
  return count;
}

/// Its module writes it before reading it.
bool isScratch(const Inventory& inventory, const View& view) {
  if (view.role != Role::State) return view.role == Role::Buffer;
  const std::string_view field = keyOf(inventory.graph(), view.slot).text();
  return field == "batchsize" ||
         inventory.modules()[view.module].info->kindOf(field) == FieldKind::CachedSize;
}

}  // namespace

uint64_t narrowLongs(Graph& graph, const Progress& progress) {
  const Inventory inventory(graph, progress);
  const Graph& before = inventory.graph();
  uint64_t total = 0;
  for (const NodeId id : inventory.storages()) {
    const Storage& storage = *before.storage(id);
    const uint64_t count =
        storage.type.scalar == Scalar::Long ? countTooWide(before, id, progress) : 0;
    if (count == 0) continue;
    for (const ViewIndex index : inventory.viewsOf(id)) {
      const View& view = inventory.views()[index];
      if (isScratch(inventory, view) || countTooWide(before, view.node, progress) == 0) continue;
      throw RequestError(fmt::format(
          "{} holds a number too large for the 4-byte longs of binary32: use --format binary",
          displayPath(inventory.pathOf(view.slot))));
    }
    graph.edit<Storage>(id).data = {std::make_shared<const NarrowedSource>(storage.data)};
    total += count;
  }
  return total;
}

}  // namespace wick

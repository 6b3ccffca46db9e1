#include "engine/model/footprints.h"

#include <map>
#include <tuple>

#include "engine/base/error.h"
#include "engine/graph/elements.h"
#include "engine/graph/path.h"

namespace wick {

Footprints FootprintFinder::find(std::span<const ViewIndex> views) {
  constexpr size_t mostExtraRuns = 1 << 24;
  const Graph& graph = inventory_.graph();
  const auto before = [](const Tensor* a, const Tensor* b) {
    return std::tie(a->offset, a->size, a->stride) < std::tie(b->offset, b->size, b->stride);
  };
  std::map<const Tensor*, uint32_t, decltype(before)> known;
  Tensor wholeStorage;
  Footprints footprints;
  for (const ViewIndex index : views) {
    const View& view = inventory_.views()[index];
    const Tensor* tensor = graph.tensor(view.node);
    if (!tensor) tensor = &(wholeStorage = viewOf(graph, view.node));
    const auto [place, isNew] = known.try_emplace(tensor, footprints.ranges.size());
    footprints.ofView.push_back(place->second);
    if (!isNew) continue;
    const size_t runs = footprints.ranges.emplace_back(coverage(*tensor)).size();
    extraRuns_ += runs > 1 ? runs - 1 : 0;
    if (extraRuns_ > mostExtraRuns) {
      throw LimitError("strided views cut their storages into more than 16 million pieces, at " +
                       displayPath(inventory_.pathOf(view.slot)));
    }
  }
  return footprints;
}

}  // namespace wick

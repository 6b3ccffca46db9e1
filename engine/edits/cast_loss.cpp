#include "engine/edits/cast_loss.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "engine/base/text.h"
#include "engine/graph/elements.h"

namespace wick {

std::string CastLoss::describe() const {
  const bool underflows = kind == Kind::Underflow;
  return fmt::format("{} {}{}: {:.9g} becomes {:.9g}",
                     plural(count, underflows ? "value" : "whole number"),
                     underflows ? "underflow" : "change", count == 1 ? "s" : "", was, is);
}

CastLoss measureCastLoss(const Graph& graph, const Tensor& tensor, Scalar cast) {
  CastLoss zeroed{CastLoss::Kind::Underflow};
  CastLoss changed{CastLoss::Kind::WholeNumbers};
  bool allWhole = true;
  bool anyNegative = false;
  std::vector<double> narrow;
  std::vector<double> rounded;
  streamElements(graph, tensor, Scalar::Double, [&](std::span<const std::byte> block) {
    const std::span values(reinterpret_cast<const double*>(block.data()),
                           block.size() / sizeof(double));
    narrow.resize(values.size());
    rounded.resize(values.size());
    convertElements(Scalar::Double, values.data(), cast, narrow.data(), values.size());
    convertElements(cast, narrow.data(), Scalar::Double, rounded.data(), values.size());
    for (size_t i = 0; i < values.size(); ++i) {
      allWhole = allWhole && values[i] == std::floor(values[i]);
      anyNegative = anyNegative || values[i] < 0;
      if (rounded[i] == values[i] || !std::isfinite(rounded[i])) continue;
      CastLoss& loss = rounded[i] == 0 ? zeroed : changed;
      if (loss.count++ == 0) std::tie(loss.was, loss.is) = std::pair(values[i], rounded[i]);
    }
  });
  return allWhole ? changed : anyNegative ? CastLoss() : zeroed;
}

bool isBesideWeights(const Inventory& inventory, const View& view) {
  return view.role == Role::Other &&
         std::ranges::all_of(inventory.viewsOf(view.storage), [&](ViewIndex index) {
           return inventory.views()[index].role == Role::Other;
         });
}

}  // namespace wick

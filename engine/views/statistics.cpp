#include "engine/views/statistics.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "engine/graph/elements.h"

namespace wick {
namespace {

constexpr size_t mostBins = 64;
constexpr size_t fewestBins = 8;

/// Wide enough that the squares of any doubles can be summed.
using Wide = long double;

/// Calls `visit` with each value. `pass` is 0 or 1, for the progress report.
template <typename Visit>
void forEachValue(const Graph& graph, const Tensor& view, int pass, const Progress& progress,
                  Visit visit) {
  const auto count = static_cast<uint64_t>(view.count());
  uint64_t done = pass * count;
  streamElements(graph, view, Scalar::Double, [&](std::span<const std::byte> block) {
    const std::span values(reinterpret_cast<const double*>(block.data()),
                           block.size() / sizeof(double));
    for (const double value : values) visit(value);
    done += values.size();
    progress.report("Reading values", done, 2 * count);
  });
}

Histogram emptyHistogram(const Statistics& statistics, Scalar scalar) {
  const double range = statistics.max - statistics.min;
  size_t bins = 1;
  if (range > 0 && !isFloating(scalar) && !componentOf(scalar) && range < mostBins) {
    bins = static_cast<size_t>(range) + 1;
    return {statistics.min - 0.5, statistics.max + 0.5, std::vector<uint64_t>(bins)};
  }
  if (range > 0) {
    const auto wanted = static_cast<size_t>(2 * std::sqrt(statistics.finite()));
    bins = std::clamp(wanted, fewestBins, mostBins);
  }
  return {statistics.min, statistics.max, std::vector<uint64_t>(bins)};
}

}  // namespace

double Histogram::edge(size_t bin) const {
  return std::lerp(low, high, static_cast<double>(bin) / static_cast<double>(counts.size()));
}

Statistics computeStatistics(const Graph& graph, const Tensor& view, const Progress& progress) {
  Statistics result{.count = static_cast<uint64_t>(view.count())};
  double min = std::numeric_limits<double>::infinity();
  double max = -min;
  Wide sum = 0;
  Wide squares = 0;
  forEachValue(graph, view, 0, progress, [&](double value) {
    if (!std::isfinite(value)) {
      ++(std::isnan(value) ? result.nans : result.infinities);
      return;
    }
    result.zeros += value == 0;
    min = std::min(min, value);
    max = std::max(max, value);
    sum += value;
    squares += Wide{value} * value;
  });
  if (result.finite() == 0) return result;

  result.min = min;
  result.max = max;
  result.mean = std::clamp(static_cast<double>(sum / result.finite()), min, max);
  result.norm = static_cast<double>(std::sqrt(squares));
  result.histogram = emptyHistogram(result, view.type.scalar);

  Histogram& histogram = result.histogram;
  const auto bins = static_cast<double>(histogram.counts.size());
  const Wide range = Wide{histogram.high} - histogram.low;
  Wide spread = 0;
  forEachValue(graph, view, 1, progress, [&](double value) {
    if (!std::isfinite(value)) return;
    spread += (Wide{value} - result.mean) * (Wide{value} - result.mean);
    const auto bin = static_cast<double>((Wide{value} - histogram.low) * bins / range);
    ++histogram.counts[bin > 0 ? static_cast<size_t>(std::min(bin, bins - 1)) : 0];
  });
  if (result.finite() > 1) {
    result.deviation = static_cast<double>(std::sqrt(spread / (result.finite() - 1)));
  }
  return result;
}

}  // namespace wick

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "engine/base/vectors.h"
#include "engine/compute/cpu/kernels.h"
#include "engine/compute/cpu/tiles.h"

namespace wick::compute::cpu {
namespace {

/// How many neighbouring sums are carried at once.
constexpr int64_t sumWidth = 512;

void addRow(double* totals, const double* row, int64_t width) {
#pragma omp simd
  for (int64_t i = 0; i < width; ++i) totals[i] += row[i];
}

WICK_FOR_EACH_VECTOR_WIDTH
void addRow(double* totals, const float* row, int64_t width) {
#pragma omp simd
  for (int64_t i = 0; i < width; ++i) totals[i] += row[i];
}

/// Adds up the rows in double, whatever the element type, and always in the same order.
template <class T>
void sumRows(const T* x, T* y, const AxisSplit& split) {
  const int64_t strips = (split.inner - 1) / sumWidth + 1;
  const int64_t cost = split.size * std::min(split.inner, sumWidth);
  parallelFor(split.outer * strips, cost, [&](int64_t begin, int64_t end) {
    std::array<double, sumWidth> totals;
    for (int64_t task = begin; task < end; ++task) {
      const int64_t block = task / strips;
      const int64_t first = task % strips * sumWidth;
      const int64_t width = std::min(sumWidth, split.inner - first);
      const T* in = x + block * split.size * split.inner + first;
      std::fill_n(totals.begin(), width, 0.0);
      if (split.inner == 1) {
        totals[0] = std::accumulate(in, in + split.size, 0.0);
      } else {
        for (int64_t row = 0; row < split.size; ++row)
          addRow(totals.data(), in + row * split.inner, width);
      }
      std::copy_n(totals.begin(), width, y + block * split.inner + first);
    }
  });
}

/// Sums each run of axes that are neighbours in memory in one pass, innermost run first.
Array sum(Arena& arena, Array x, const std::vector<int>& axes) {
  const auto summed = [&](int axis) {
    return x.shape[axis] == 1 || std::binary_search(axes.begin(), axes.end(), axis);
  };
  for (size_t end = x.layout.size(); end > 0; --end) {
    ValueType type{x.element, x.shape};
    AxisSplit split{1, 1, x.strides[x.layout[end - 1]]};
    for (size_t i = end; i > 0 && summed(x.layout[i - 1]); --i) {
      split.size *= std::exchange(type.shape[x.layout[i - 1]], 1);
    }
    if (split.size == 1) continue;
    split.outer = x.count() / (split.size * split.inner);
    Array y = allocate(arena, type, x.layout);
    withReal(x.element, [&]<class T>(T) { sumRows(x.as<T>(), y.as<T>(), split); });
    x = std::move(y);
  }
  return x;
}

template <class T>
void findExtremes(const Array& x, const Array& y, const AxisSplit& split, bool largest) {
  forEachLine(split, [&](int64_t start, int64_t line) {
    const T* in = x.as<T>() + start;
    T best = in[0];
    int64_t position = 0;
    for (int64_t i = 1; i < split.size && !std::isnan(best); ++i) {
      const T value = in[i * split.inner];
      if (largest ? value <= best : value >= best) continue;
      best = value;
      position = i;
    }
    if (y.element == Element::Index) {
      y.as<int64_t>()[line] = position;
    } else {
      y.as<T>()[line] = best;
    }
  });
}

}  // namespace

Array compute(const Reduce& settings, const KernelCall& call) {
  const Array& x = call.operands[0];
  if (settings.function == ReduceFunction::Sum) return sum(call.arena, x, settings.axes);
  Array y = allocate(call.arena, call.result, x.layout);
  const bool largest =
      settings.function == ReduceFunction::Max || settings.function == ReduceFunction::ArgMax;
  withReal(x.element,
           [&]<class T>(T) { findExtremes<T>(x, y, x.split(settings.axes.front()), largest); });
  return y;
}

}  // namespace wick::compute::cpu

// Softmax and local response normalisation, a line along one axis at a time.

#include <algorithm>
#include <cmath>

#include "engine/compute/cpu/kernels.h"
#include "engine/compute/cpu/tiles.h"

namespace wick::compute::cpu {
namespace {

/// `x` and `y` may be the same.
template <class T>
void softmaxLine(const T* x, T* y, const AxisSplit& split, bool logarithm) {
  const int64_t step = split.inner;
  const int64_t end = split.size * step;
  T largest = x[0];
  for (int64_t i = step; i < end; i += step) largest = std::max(largest, x[i]);
  double total = 0;
  for (int64_t i = 0; i < end; i += step) {
    const T shifted = x[i] - largest;
    const T exponential = std::exp(shifted);
    y[i] = logarithm ? shifted : exponential;
    total += exponential;
  }
  const double logTotal = std::log(total);
  for (int64_t i = 0; i < end; i += step) {
    y[i] = static_cast<T>(logarithm ? y[i] - logTotal : y[i] / total);
  }
}

/// The sum of `term(j)` for the channels j from `before` under `channel` to `after` over it.
template <class Term>
double windowSum(int64_t channel, int64_t channels, std::pair<int64_t, int64_t> reach, Term term) {
  double total = 0;
  const int64_t last = std::min(channel + reach.second, channels - 1);
  for (int64_t j = std::max<int64_t>(channel - reach.first, 0); j <= last; ++j) total += term(j);
  return total;
}

/// k + alpha / size * the window's sum of squares, for each element of x.
template <class T>
Array lrnScales(Arena& arena, const CrossMapLrn& lrn, const Array& x) {
  Array scales = allocateLike(arena, x);
  const AxisSplit split = x.split(1);
  const std::pair reach{(lrn.size - 1) / 2, lrn.size / 2};
  const double factor = lrn.alpha / static_cast<double>(lrn.size);
  forEachLine(split, [&](int64_t start, int64_t) {
    const T* in = x.as<T>() + start;
    const auto square = [&](int64_t j) { return in[j * split.inner] * in[j * split.inner]; };
    for (int64_t c = 0; c < split.size; ++c) {
      scales.as<T>()[start + c * split.inner] =
          static_cast<T>(lrn.k + factor * windowSum(c, split.size, reach, square));
    }
  });
  return scales;
}

/// dx = dy * scale^-beta - 2 alpha beta / size * x * the sum of dy * y / scale over the windows
/// that hold x.
template <class T>
Array lrnGradient(const CrossMapLrn& lrn, const KernelCall& call) {
  const Array& x = call.operands[0];
  const Array y = inLayout(call.arena, call.operands[1], x.layout);
  const Array dy = inLayout(call.arena, call.operands[2], x.layout);
  const Array scales = lrnScales<T>(call.arena, lrn, x);
  Array dx = allocateLike(call.arena, x);
  const AxisSplit split = x.split(1);
  const std::pair reach{lrn.size / 2, (lrn.size - 1) / 2};
  const double factor = 2 * lrn.alpha * lrn.beta / static_cast<double>(lrn.size);
  forEachLine(split, [&](int64_t start, int64_t) {
    const auto at = [&](const Array& array, int64_t c) -> T& {
      return array.as<T>()[start + c * split.inner];
    };
    const auto ratio = [&](int64_t j) { return at(dy, j) * at(y, j) / at(scales, j); };
    for (int64_t c = 0; c < split.size; ++c) {
      at(dx, c) = static_cast<T>(at(dy, c) * std::pow(at(scales, c), static_cast<T>(-lrn.beta)) -
                                 factor * at(x, c) * windowSum(c, split.size, reach, ratio));
    }
  });
  return dx;
}

}  // namespace

Array compute(const Softmax& settings, const KernelCall& call) {
  const Array& x = call.operands[0];
  Array y = reuseOrAllocate(call.arena, x);
  const AxisSplit split = x.split(settings.axis);
  withReal(x.element, [&]<class T>(T) {
    forEachLine(split, [&](int64_t start, int64_t) {
      softmaxLine(x.as<T>() + start, y.as<T>() + start, split, settings.logarithm);
    });
  });
  return y;
}

Array compute(const CrossMapLrn& settings, const KernelCall& call) {
  const Array& x = call.operands[0];
  Array y;
  withReal(x.element, [&]<class T>(T) {
    y = lrnScales<T>(call.arena, settings, x);
    const auto exponent = static_cast<T>(-settings.beta);
    parallelFor(x.count(), 1, [&](int64_t begin, int64_t end) {
      for (int64_t i = begin; i < end; ++i) {
        y.as<T>()[i] = x.as<T>()[i] * std::pow(y.as<T>()[i], exponent);
      }
    });
  });
  return y;
}

Array compute(const CrossMapLrnGradient& settings, const KernelCall& call) {
  return call.operands[0].isFloat() ? lrnGradient<float>(settings.lrn, call)
                                    : lrnGradient<double>(settings.lrn, call);
}

}  // namespace wick::compute::cpu

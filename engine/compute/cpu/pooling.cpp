// Pooling. Float goes to oneDNN where its meaning is Torch7's; the rest is loops, channels-last.

#include <limits>

#include "engine/compute/cpu/geometry.h"
#include "engine/compute/cpu/kernels.h"
#include "engine/compute/cpu/onednn.h"
#include "engine/compute/cpu/tiles.h"

namespace wick::compute::cpu {
namespace {

bool suitsOneDnn(const Pool& settings, const Array& x, const Array& y) {
  for (size_t i = 0; i < settings.window.size(); ++i) {
    const WindowAxis& axis = settings.window[i];
    const int64_t end = (y.shape[i + 2] - 1) * axis.stride - axis.padBefore + axis.span();
    const bool overhangs = end > x.shape[i + 2] + axis.padAfter;
    if (overhangs && settings.function == PoolFunction::AverageCountingPadding) return false;
    if (axis.dilation != 1 || axis.size > x.shape[i + 2]) return false;
  }
  return OneDnn::supports(settings.window, x, y);
}

/// oneDNN's maximum of only -inf and NaN is the lowest finite float, which would pass for a result.
bool holdsLowest(const Array& y) {
  const float* values = y.as<float>();
  const int64_t count = y.count();
  int found = 0;
#pragma omp simd reduction(| : found)
  for (int64_t i = 0; i < count; ++i) found |= values[i] == std::numeric_limits<float>::lowest();
  return found != 0;
}

/// The loops of one pooling. `y` gives the shape of the output.
template <class T>
class Pooling {
public:
  Pooling(const Pool& settings, const Array& x, const Array& y)
      : geometry_(settings.window, x.shape, y.shape),
        countsPadding_(settings.function == PoolFunction::AverageCountingPadding),
        images_(x.shape[0]),
        planes_(x.shape[1]) {}

  /// `positions` may be null.
  void findMaxima(const T* x, T* y, int64_t* positions) const {
    forEachOutput([&](int64_t output) {
      T* best = y + output * planes_;
      int64_t* position = positions ? positions + output * planes_ : nullptr;
      std::fill_n(best, planes_, -std::numeric_limits<T>::infinity());
      if (position) std::fill_n(position, planes_, -1);
      geometry_.forEachTap(output, [&](int64_t, int64_t pixel) {
        const T* in = x + pixel * planes_;
        if (position) {
          const int64_t inPlane = pixel % geometry_.inputPixels();
          for (int64_t c = 0; c < planes_; ++c) {
            position[c] += (inPlane - position[c]) * static_cast<int64_t>(in[c] > best[c]);
          }
        }
#pragma omp simd
        for (int64_t c = 0; c < planes_; ++c) best[c] = in[c] > best[c] ? in[c] : best[c];
      });
    });
  }

  void average(const T* x, T* y) const {
    forEachOutput([&](int64_t output) {
      T* mean = y + output * planes_;
      std::fill_n(mean, planes_, T{0});
      geometry_.forEachTap(output, [&](int64_t, int64_t pixel) {
#pragma omp simd
        for (int64_t c = 0; c < planes_; ++c) mean[c] += x[pixel * planes_ + c];
      });
      const T count = divisor(output);
      for (int64_t c = 0; c < planes_; ++c) mean[c] /= count;
    });
  }

  void addMaxGradient(const T* dy, const int64_t* positions, T* dx) const {
    forEachOutputByImage([&](int64_t output, int64_t image) {
      T* plane = dx + image * geometry_.inputPixels() * planes_;
      for (int64_t c = 0; c < planes_; ++c) {
        const int64_t position = positions[output * planes_ + c];
        if (position >= 0) plane[position * planes_ + c] += dy[output * planes_ + c];
      }
    });
  }

  void addAverageGradient(const T* dy, T* dx) const {
    forEachOutputByImage([&](int64_t output, int64_t) {
      const T count = divisor(output);
      geometry_.forEachTap(output, [&](int64_t, int64_t pixel) {
#pragma omp simd
        for (int64_t c = 0; c < planes_; ++c)
          dx[pixel * planes_ + c] += dy[output * planes_ + c] / count;
      });
    });
  }

private:
  T divisor(int64_t output) const {
    return static_cast<T>(std::max<int64_t>(geometry_.tapsCovered(output, countsPadding_), 1));
  }

  template <class Body>
  void forEachOutput(Body body) const {
    const int64_t cost = planes_ * std::min(geometry_.taps(), geometry_.inputPixels());
    parallelFor(images_ * geometry_.outputPixels(), cost, [&](int64_t begin, int64_t end) {
      for (int64_t output = begin; output < end; ++output) body(output);
    });
  }

  /// Windows overlap, so one thread takes a whole image.
  template <class Body>
  void forEachOutputByImage(Body body) const {
    const int64_t pixels = geometry_.outputPixels();
    parallelFor(images_, pixels * planes_, [&](int64_t begin, int64_t end) {
      for (int64_t output = begin * pixels; output < end * pixels; ++output) {
        body(output, output / pixels);
      }
    });
  }

  Geometry geometry_;
  bool countsPadding_;
  int64_t images_;
  int64_t planes_;
};

Array maxPositions(Arena& arena, const Window& window, const Array& x, const Shape& outputShape) {
  const Array maxima = allocate(arena, {x.element, outputShape}, x.layout);
  Array positions = allocate(arena, {Element::Index, outputShape}, x.layout);
  withReal(x.element, [&]<class T>(T) {
    Pooling<T>({PoolFunction::Max, window}, x, maxima)
        .findMaxima(x.as<T>(), maxima.as<T>(), positions.as<int64_t>());
  });
  return positions;
}

}  // namespace

Array compute(const Pool& settings, const KernelCall& call) {
  const Array x = inChannelsLast(call.arena, call.operands[0]);
  Array y = allocate(call.arena, call.result, x.layout);
  if (suitsOneDnn(settings, x, y)) {
    call.oneDnn.pool(settings, x, y);
    if (settings.function != PoolFunction::Max || !holdsLowest(y)) return y;
  }
  withReal(x.element, [&]<class T>(T) {
    const Pooling<T> pooling(settings, x, y);
    if (settings.function == PoolFunction::Max) {
      pooling.findMaxima(x.as<T>(), y.as<T>(), nullptr);
    } else {
      pooling.average(x.as<T>(), y.as<T>());
    }
  });
  return y;
}

Array compute(const PoolGradient& settings, const KernelCall& call) {
  const Pool& pool = settings.pool;
  const Array x = inChannelsLast(call.arena, call.operands[0]);
  const Array dy = inChannelsLast(call.arena, call.operands[1]);
  Array dx = reuseOrAllocate(call.arena, x);  // x is read in full before dx is written.
  if (suitsOneDnn(pool, x, dy)) {
    call.oneDnn.poolGradient(pool, x, dy, dx);
    return dx;
  }
  const bool isMax = pool.function == PoolFunction::Max;
  const Array positions = isMax ? maxPositions(call.arena, pool.window, x, dy.shape) : Array();
  fill(dx, 0);
  withReal(x.element, [&]<class T>(T) {
    const Pooling<T> pooling(pool, x, dy);
    if (isMax) {
      pooling.addMaxGradient(dy.as<T>(), positions.as<int64_t>(), dx.as<T>());
    } else {
      pooling.addAverageGradient(dy.as<T>(), dx.as<T>());
    }
  });
  return dx;
}

Array compute(const MaxPoolIndices& settings, const KernelCall& call) {
  return maxPositions(call.arena, settings.window, inChannelsLast(call.arena, call.operands[0]),
                      call.result.shape);
}

}  // namespace wick::compute::cpu

#include <array>

#include "engine/compute/cuda/kernels/walk.h"

namespace wick::compute::cuda::kernels {
namespace {

/// A strided part of an array.
struct View {
  const Array& array;
  Shape strides = denseStrides(array.shape);
  int64_t offset = 0;
};

/// The part from `start` on along an axis.
View startingAt(const Array& array, int axis, int64_t start) {
  View view{array};
  view.offset = start * view.strides[axis];
  return view;
}

template <class T>
void copyOf(Stream& stream, const Shape& shape, const View& from, const View& to) {
  const Walk<2> walk(shape, {from.strides, to.strides});
  const T* x = from.array.as<T>() + from.offset;
  T* y = to.array.as<T>() + to.offset;
  forEach(stream, elementCount(shape), [=] WICK_KERNEL(int64_t i) {
    const auto at = walk(i);
    y[at[1]] = x[at[0]];
  });
}

void copyView(Stream& stream, const Shape& shape, const View& from, const View& to) {
  if (from.array.element == Element::Index) return copyOf<int64_t>(stream, shape, from, to);
  withReal(from.array, [&]<class T>(T) { copyOf<T>(stream, shape, from, to); });
}

struct PaddedAxis {
  int64_t input = 1;
  int64_t output = 1;
  int64_t before = 0;

  /// The input coordinate that an output coordinate shows, or -1 for the constant.
  WICK_KERNEL int64_t source(int64_t coordinate, PadMode mode) const {
    const int64_t at = coordinate - before;
    if (at >= 0 && at < input) return at;
    if (mode == PadMode::Constant) return -1;
    const int64_t edge = at < 0 ? 0 : input - 1;
    return mode == PadMode::Edge ? edge : 2 * edge - at;
  }
};

template <class T>
void padOf(Stream& stream, const Pad& settings, const Array& input, const Array& y) {
  const int rank = static_cast<int>(y.shape.size());
  std::array<PaddedAxis, maxRank> axes{};  // Innermost first.
  for (int i = 0; i < rank; ++i)
    axes[rank - 1 - i] = {input.shape[i], y.shape[i], settings.before[i]};
  const PadMode mode = settings.mode;
  const auto value = static_cast<T>(settings.value);
  const T* x = input.as<T>();
  generate<T>(stream, y, [=] WICK_KERNEL(int64_t position) -> T {
    int64_t offset = 0;
    int64_t stride = 1;
    WICK_UNROLL
    for (int i = 0; i < maxRank; ++i) {
      if (i == rank) break;
      const int64_t at = axes[i].source(position % axes[i].output, mode);
      if (at < 0) return value;
      offset += at * stride;
      stride *= axes[i].input;
      position /= axes[i].output;
    }
    return x[offset];
  });
}

}  // namespace

void slice(Stream& stream, const Slice& settings, const Array& x, const Array& y) {
  copyView(stream, y.shape, startingAt(x, settings.axis, settings.start), {y});
}

void concatenate(Stream& stream, const Concatenate& settings, const Arrays& parts, const Array& y) {
  int64_t start = 0;
  for (const Array& part : parts) {
    copyView(stream, part.shape, {part}, startingAt(y, settings.axis, start));
    start += part.shape[settings.axis];
  }
}

void pad(Stream& stream, const Pad& settings, const Array& x, const Array& y) {
  withReal(y, [&]<class T>(T) { padOf<T>(stream, settings, x, y); });
}

void permute(Stream& stream, const Permute& settings, const Array& x, const Array& y) {
  const Shape strides = denseStrides(x.shape);
  View permuted{x};
  for (size_t i = 0; i < strides.size(); ++i) permuted.strides[i] = strides[settings.order[i]];
  copyView(stream, y.shape, permuted, {y});
}

void broadcast(Stream& stream, const Array& x, const Array& y) {
  copyView(stream, y.shape, {x, broadcastStrides(x.shape)}, {y});
}

}  // namespace wick::compute::cuda::kernels

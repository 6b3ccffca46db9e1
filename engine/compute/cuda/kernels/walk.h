#pragma once

#include <array>

#include "engine/compute/cuda/kernels/launch.h"

namespace wick::compute::cuda::kernels {

/// The strides of a dense tensor, but 0 where its size is 1, so that it repeats there.
inline Shape broadcastStrides(const Shape& shape) {
  Shape strides = denseStrides(shape);
  for (size_t i = 0; i < shape.size(); ++i) {
    if (shape[i] == 1) strides[i] = 0;
  }
  return strides;
}

/// Maps a row-major position in a shape to an offset in each of several strided tensors.
template <size_t tensors>
class Walk {
public:
  using Offsets = std::array<int64_t, tensors>;

  /// Joins the axes that every tensor crosses in one stride, since each axis costs a division.
  Walk(const Shape& shape, const std::array<Shape, tensors>& strides) {
    for (size_t axis = shape.size(); axis-- > 0;) {
      if (shape[axis] == 1) continue;
      bool joins = rank_ > 0;
      for (size_t t = 0; t < tensors; ++t) {
        joins = joins && strides[t][axis] == strides_[rank_ - 1][t] * sizes_[rank_ - 1];
      }
      if (joins) {
        sizes_[rank_ - 1] *= shape[axis];
        continue;
      }
      for (size_t t = 0; t < tensors; ++t) strides_[rank_][t] = strides[t][axis];
      sizes_[rank_++] = shape[axis];
    }
  }

  WICK_KERNEL Offsets operator()(int64_t position) const {
    Offsets offsets{};
    WICK_UNROLL
    for (int axis = 0; axis < maxRank; ++axis) {
      if (axis == rank_) break;
      const int64_t rest = axis + 1 < rank_ ? position / sizes_[axis] : 0;
      const int64_t step = position - rest * sizes_[axis];
      for (size_t t = 0; t < tensors; ++t) offsets[t] += step * strides_[axis][t];
      position = rest;
    }
    return offsets;
  }

private:
  int rank_ = 0;
  std::array<int64_t, maxRank> sizes_{};  ///< Innermost first.
  std::array<Offsets, maxRank> strides_{};
};

}  // namespace wick::compute::cuda::kernels

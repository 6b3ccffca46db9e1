#pragma once

// Loops that are shared among the cores. Bodies must not throw. How work is divided depends on its
// size alone and never changes a result.

#include <algorithm>
#include <array>
#include <functional>
#include <vector>

#include "engine/compute/cpu/array.h"

namespace wick::compute::cpu {

/// Calls `body(begin, end)` on ranges that cover [0, count). `cost` is the rough number of
/// elements that one item touches: little work stays on the calling thread.
void parallelFor(int64_t count, int64_t cost, const std::function<void(int64_t, int64_t)>& body);

/// Where one tensor holds a tile.
struct TileSide {
  std::byte* data;
  int64_t rowStride;
  int64_t stride;  ///< Between columns.

  template <class T>
  T* row(int64_t index) const {
    return reinterpret_cast<T*>(data) + index * rowStride;
  }
};

template <class T>
void copyElements(const TileSide& from, const TileSide& to, int64_t rows, int64_t columns) {
  for (int64_t row = 0; row < rows; ++row) {
    T* out = to.row<T>(row);
    const T* in = from.row<T>(row);
    if (to.stride == 1 && from.stride == 1) {
      std::copy_n(in, columns, out);
    } else if (to.stride == 1 && from.stride == 0) {
      const T value = *in;
#pragma omp simd
      for (int64_t i = 0; i < columns; ++i) out[i] = value;
    } else {
      for (int64_t i = 0; i < columns; ++i) out[i * to.stride] = in[i * from.stride];
    }
  }
}

constexpr size_t mostTileSides = 49;

/// The same rectangle of elements in each of several tensors.
struct Tile {
  int64_t rows;
  int64_t columns;
  std::array<TileSide, mostTileSides> sides;
};

/// Covers tensors of one shape with tiles, whose columns run along the first one's innermost axis.
/// `cost` is the work per element.
void forEachTile(const std::vector<Strided>& tensors, const std::function<void(const Tile&)>& body,
                 int64_t cost = 1);

/// Calls `body(start, position)` for each line along an axis: its first element's offset, and the
/// offset of its counterpart in a tensor where that axis has size 1.
template <class Body>
void forEachLine(const AxisSplit& split, Body body) {
  parallelFor(split.outer * split.inner, split.size, [&](int64_t begin, int64_t end) {
    for (int64_t line = begin; line < end; ++line) {
      body(line / split.inner * split.size * split.inner + line % split.inner, line);
    }
  });
}

}  // namespace wick::compute::cpu

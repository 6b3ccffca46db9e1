#include "engine/compute/cpu/kernels.h"
#include "engine/compute/cpu/tiles.h"
#include "engine/compute/indices.h"

namespace wick::compute::cpu {
namespace {

void checkIndices(const Array& index, int64_t size) {
  checkIndexRange(index.as<int64_t>(), index.count(), size);
}

/// Sides: y, the start of each line of x, the index.
template <class T>
void gatherTile(const Tile& tile, int64_t axisStride) {
  const TileSide& lines = tile.sides[1];
  const TileSide& indices = tile.sides[2];
  for (int64_t row = 0; row < tile.rows; ++row) {
    T* y = tile.sides[0].row<T>(row);
    const T* x = lines.row<T>(row);
    const int64_t* index = indices.row<int64_t>(row);
    for (int64_t i = 0; i < tile.columns; ++i) {
      y[i] = x[i * lines.stride + index[i * indices.stride] * axisStride];
    }
  }
}

/// How a scatter steps along its axis in each tensor.
struct ScatterAxis {
  int64_t length, yStride, xStride, indexStride;
  bool accumulate;
};

/// Sides: the start of each line of y, of x and of the index. One thread owns a whole line of y.
template <class T>
void scatterTile(const Tile& tile, const ScatterAxis& axis) {
  const TileSide& ys = tile.sides[0];
  const TileSide& xs = tile.sides[1];
  const TileSide& indices = tile.sides[2];
  for (int64_t row = 0; row < tile.rows; ++row) {
    for (int64_t step = 0; step < axis.length; ++step) {
      T* y = ys.row<T>(row);
      const T* x = xs.row<T>(row) + step * axis.xStride;
      const int64_t* index = indices.row<int64_t>(row) + step * axis.indexStride;
      for (int64_t i = 0; i < tile.columns; ++i) {
        T& target = y[i * ys.stride + index[i * indices.stride] * axis.yStride];
        target = (axis.accumulate ? target : T{0}) + x[i * xs.stride];
      }
    }
  }
}

}  // namespace

Array compute(const Gather& settings, const KernelCall& call) {
  const Array& x = call.operands[0];
  const Array& index = call.operands[1];
  checkIndices(index, x.shape[settings.axis]);
  Array y = allocate(call.arena, call.result, x.layout);
  const int64_t stride = x.strides[settings.axis];
  withReal(x.element, [&]<class T>(T) {
    forEachTile({y, x.narrowed(settings.axis, 0, 1).expanded(y.shape), index.expanded(y.shape)},
                [=](const Tile& tile) { gatherTile<T>(tile, stride); });
  });
  return y;
}

Array compute(const Scatter& settings, const KernelCall& call) {
  const Array& x = call.operands[0];
  const int a = settings.axis;
  checkIndices(call.operands[1], call.result.shape[a]);
  const Strided index = call.operands[1].expanded(x.shape);
  Array y = allocate(call.arena, call.result, x.layout);
  fill(y, 0);
  const ScatterAxis axis{x.shape[a], y.strides[a], x.strides[a], index.strides[a],
                         settings.accumulate};
  withReal(x.element, [&]<class T>(T) {
    forEachTile(
        {y.narrowed(a, 0, 1), x.narrowed(a, 0, 1), index.narrowed(a, 0, 1)},
        [&](const Tile& tile) { scatterTile<T>(tile, axis); }, axis.length);
  });
  return y;
}

Array compute(const Convert& settings, const KernelCall& call) {
  const Array& x = call.operands[0];
  Array y = allocate(call.arena, call.result, x.layout);
  const int64_t offset = settings.offset;
  if (y.element == Element::Index) {
    withElement(x.element, [&]<class T>(T) {
      std::transform(x.as<T>(), x.as<T>() + x.count(), y.as<int64_t>(),
                     [=](T v) { return truncateToIndex(v, offset); });
    });
  } else {
    withReal(y.element, [&]<class T>(T) {
      std::transform(x.as<int64_t>(), x.as<int64_t>() + x.count(), y.as<T>(), [=](int64_t v) {
        return static_cast<T>(static_cast<double>(v) + static_cast<double>(offset));
      });
    });
  }
  return y;
}

}  // namespace wick::compute::cpu

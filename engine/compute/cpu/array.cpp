#include "engine/compute/cpu/array.h"

#include <algorithm>
#include <numeric>

namespace wick::compute::cpu {

Layout rowMajor(size_t rank) {
  Layout layout(rank);
  std::iota(layout.begin(), layout.end(), 0);
  return layout;
}

Layout channelsLast(size_t rank) {
  Layout layout = rowMajor(rank);
  if (rank > 2) std::rotate(layout.begin() + 1, layout.begin() + 2, layout.end());
  return layout;
}

Shape stridesOf(const Shape& shape, const Layout& layout) {
  Shape strides(shape.size());
  int64_t stride = 1;
  for (size_t i = layout.size(); i-- > 0;) {
    strides[layout[i]] = stride;
    stride *= shape[layout[i]];
  }
  return strides;
}

Strided Strided::narrowed(int axis, int64_t start, int64_t length) const {
  Strided part = *this;
  part.data += start * strides[axis] * static_cast<int64_t>(elementBytes(element));
  part.shape[axis] = length;
  return part;
}

Strided Strided::expanded(const Shape& to) const {
  Strided whole{data, element, to, strides};
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] == 1) whole.strides[axis] = 0;
  }
  return whole;
}

bool Array::hasLayout(const Layout& other) const {
  int64_t stride = 1;
  for (size_t i = other.size(); i-- > 0;) {
    if (shape[other[i]] > 1 && strides[other[i]] != stride) return false;
    stride *= shape[other[i]];
  }
  return true;
}

AxisSplit Array::split(int axis) const {
  return {count() / (shape[axis] * strides[axis]), shape[axis], strides[axis]};
}

Array allocate(Arena& arena, const ValueType& type, Layout layout) {
  std::shared_ptr<void> memory = arena.allocate(type.bytes());
  auto* data = static_cast<std::byte*>(memory.get());
  return {{data, type.element, type.shape, stridesOf(type.shape, layout)},
          std::move(layout),
          std::move(memory),
          true};
}

Array allocateLike(Arena& arena, const Array& model) {
  return allocate(arena, {model.element, model.shape}, model.layout);
}

Array reuseOrAllocate(Arena& arena, const Array& model) {
  return model.spare ? model : allocateLike(arena, model);
}

Array inLayout(Arena& arena, const Array& array, const Layout& layout) {
  if (array.hasLayout(layout)) {
    // Axes of size 1 may change places.
    Array same = array;
    same.layout = layout;
    same.strides = stridesOf(array.shape, layout);
    return same;
  }
  Array rearranged = allocate(arena, {array.element, array.shape}, layout);
  copy(array, rearranged);
  return rearranged;
}

Array inRowMajor(Arena& arena, const Array& array) {
  return inLayout(arena, array, rowMajor(array.shape.size()));
}

Array inChannelsLast(Arena& arena, const Array& array) {
  return inLayout(arena, array, channelsLast(array.shape.size()));
}

}  // namespace wick::compute::cpu

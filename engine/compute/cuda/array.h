#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "engine/compute/tensor.h"

namespace wick::compute::cuda {

/// Dense row-major elements in device memory. They always fill an allocation from its start, so
/// the libraries see one alignment and choose the same kernels every time.
struct Array : ValueType {
  std::shared_ptr<void> memory;

  void* data() const { return memory.get(); }
  template <class T>
  T* as() const {
    return static_cast<T*>(data());
  }
  bool isFloat() const { return element == Element::Float; }

  /// The same elements in another shape.
  Array reshaped(Shape other) const { return {{element, std::move(other)}, memory}; }
};

using Arrays = std::vector<Array>;

/// A tensor seen as three dimensions around one of its axes.
struct AxisSplit {
  int64_t outer = 1;
  int64_t size = 1;
  int64_t inner = 1;

  AxisSplit(const Shape& shape, int axis) : size(shape[axis]) {
    for (int i = 0; i < axis; ++i) outer *= shape[i];
    for (size_t i = axis + 1; i < shape.size(); ++i) inner *= shape[i];
  }

  /// The number of lines along the axis.
  constexpr int64_t lines() const { return outer * inner; }
  /// The row-major position of a line's element.
  constexpr int64_t at(int64_t line, int64_t step) const {
    return (line / inner * size + step) * inner + line % inner;
  }
  /// How far along the axis a row-major position lies.
  constexpr int64_t stepOf(int64_t position) const { return position / inner % size; }
};

}  // namespace wick::compute::cuda

#pragma once

#include <memory>
#include <vector>

#include "engine/compute/cpu/arena.h"
#include "engine/compute/tensor.h"

namespace wick::compute::cpu {

/// The axes of a tensor as they lie in memory, outermost first.
using Layout = std::vector<int>;

Layout rowMajor(size_t rank);
/// Axis 1 innermost: NHWC for images, OHWI for weights.
Layout channelsLast(size_t rank);

/// Elements at any strides, which count elements and may be zero or negative.
struct Strided {
  std::byte* data = nullptr;
  Element element = Element::Float;
  Shape shape;
  Shape strides;

  template <class T>
  T* as() const {
    return reinterpret_cast<T*>(data);
  }
  int64_t count() const { return elementCount(shape); }
  bool isFloat() const { return element == Element::Float; }

  Strided narrowed(int axis, int64_t start, int64_t length) const;
  /// Repeats the axes of size 1.
  Strided expanded(const Shape& to) const;
};

/// A dense tensor as `outer` blocks of `size` rows of `inner` elements, where `size` is one axis.
struct AxisSplit {
  int64_t outer, size, inner;
};

/// A dense tensor in some layout. Kernels keep the layout that they are given where they can, so
/// images stay channels-last from one convolution to the next.
struct Array : Strided {
  Layout layout;
  std::shared_ptr<void> memory;
  bool spare = false;  ///< Nothing else needs these elements: a kernel may overwrite them.

  bool hasLayout(const Layout& other) const;
  AxisSplit split(int axis) const;
};

Array allocate(Arena& arena, const ValueType& type, Layout layout);
Array allocateLike(Arena& arena, const Array& model);
/// `model` itself if it is spare, for a kernel that can work in place.
Array reuseOrAllocate(Arena& arena, const Array& model);
/// `array` itself, or a spare copy.
Array inLayout(Arena& arena, const Array& array, const Layout& layout);
Array inRowMajor(Arena& arena, const Array& array);
Array inChannelsLast(Arena& arena, const Array& array);

/// The strides of a dense tensor.
Shape stridesOf(const Shape& shape, const Layout& layout);

/// Between tensors of one shape and element type that do not overlap.
void copy(const Strided& from, const Strided& to);
void fill(const Strided& to, double value);

/// Calls `body` with a zero of the real type that `element` names.
template <class Body>
void withReal(Element element, Body body) {
  if (element == Element::Float) {
    body(0.0F);
  } else {
    body(0.0);
  }
}

template <class Body>
void withElement(Element element, Body body) {
  if (element == Element::Index) {
    body(int64_t{0});
  } else {
    withReal(element, body);
  }
}

}  // namespace wick::compute::cpu

#pragma once

#include <array>
#include <span>

#include "engine/base/shape.h"

namespace wick {

/// A Shape that cannot be changed, in 4 bytes. Millions of tensors have a few shapes between them,
/// so each distinct one is kept once, until the program ends.
class SharedShape {
public:
  using value_type = int64_t;

  SharedShape() = default;
  explicit SharedShape(std::span<const int64_t> extents);
  SharedShape(const Shape& shape) : SharedShape(std::span(shape)) {}
  SharedShape(std::initializer_list<int64_t> extents) : SharedShape(std::span(extents)) {}
  operator const Shape&() const { return get(); }

  const Shape& get() const {
    return number_ == 0 ? none : pages[number_ / pageSize][number_ % pageSize];
  }
  size_t size() const { return get().size(); }
  bool empty() const { return number_ == 0; }
  const int64_t* data() const { return get().data(); }
  auto begin() const { return get().begin(); }
  auto end() const { return get().end(); }
  auto rbegin() const { return get().rbegin(); }
  auto rend() const { return get().rend(); }
  int64_t operator[](size_t axis) const { return get()[axis]; }
  int64_t front() const { return get().front(); }
  int64_t back() const { return get().back(); }

  size_t hash() const { return number_; }
  bool operator==(const SharedShape&) const = default;
  bool operator==(const Shape& shape) const { return get() == shape; }
  std::strong_ordering operator<=>(const SharedShape& other) const {
    return *this == other ? std::strong_ordering::equal : get() <=> other.get();
  }

private:
  static constexpr uint32_t pageSize = 4096;

  static uint32_t numberOf(std::span<const int64_t> extents);

  static const Shape none;
  /// A page never moves, so shapes are read without a lock.
  static std::array<Shape*, 1U << 16U> pages;

  uint32_t number_ = 0;
};

}  // namespace wick

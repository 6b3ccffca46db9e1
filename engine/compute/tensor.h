#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "engine/base/shape.h"

namespace wick::compute {

/// Index is int64_t: positions travel apart from real numbers, so they stay exact past 2^24.
enum class Element : uint8_t { Float, Double, Index };

constexpr size_t elementBytes(Element element) {
  return element == Element::Float ? 4 : 8;
}

constexpr int maxRank = 12;

/// Every size is at least 1. No dimensions means one element.
struct ValueType {
  Element element = Element::Float;
  Shape shape;

  int64_t count() const { return elementCount(shape); }
  uint64_t bytes() const { return static_cast<uint64_t>(count()) * elementBytes(element); }
  bool operator==(const ValueType&) const = default;
};

/// Dense row-major elements in host memory that someone else owns.
struct TensorView {
  const ValueType& type;
  const void* data;

  /// The element at a row-major position.
  double at(int64_t position) const;
};

/// Dense row-major elements in host memory. They never change, so copies share them.
struct HostTensor {
  ValueType type;
  std::span<const std::byte> bytes;

  HostTensor() = default;
  /// With the elements that `fill` writes.
  static HostTensor filled(ValueType type, const std::function<void(void*)>& fill);
  explicit HostTensor(const TensorView& view);
  /// Rounds `values`, of which there must be `type.count()`, to the element type.
  HostTensor(ValueType type, const std::vector<double>& values);

  TensorView view() const { return {type, bytes.data()}; }
  std::vector<double> toDoubles() const;
  bool hasSameBytes(const HostTensor& other) const;

private:
  std::shared_ptr<void> memory_;
};

}  // namespace wick::compute

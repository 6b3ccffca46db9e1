#include "engine/verify/runs/gap.h"

#include <xxhash.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>

namespace wick {
namespace {

using compute::Element;
using compute::HostTensor;

template <typename Visit>
void withElements(Element element, const void* data, Visit visit) {
  if (element == Element::Float) {
    visit(static_cast<const float*>(data));
  } else if (element == Element::Double) {
    visit(static_cast<const double*>(data));
  } else {
    visit(static_cast<const int64_t*>(data));
  }
}

template <typename A, typename B>
void addToGap(const A* first, const B* second, int64_t count, Gap& gap) {
  for (int64_t i = 0; i < count; ++i) {
    const auto a = static_cast<double>(first[i]);
    const auto b = static_cast<double>(second[i]);
    if (std::isfinite(a)) gap.scale = std::max(gap.scale, std::abs(a));
    gap.hasNan = gap.hasNan || std::isnan(a);
    if (a == b || (std::isnan(a) && std::isnan(b))) continue;
    gap.largest = std::isnan(a - b) ? INFINITY : std::max(gap.largest, std::abs(a - b));
  }
}

/// Of floats. NaN if there is one.
float largestMagnitude(const compute::TensorView& value) {
  // Without their signs, floats are ordered as their bits are.
  int32_t largest = 0;
  for (const float item : std::span(static_cast<const float*>(value.data), value.type.count())) {
    largest = std::max(largest, std::bit_cast<int32_t>(item) & INT32_MAX);
  }
  return std::bit_cast<float>(largest);
}

/// The usual case, at the speed of memory: the same finite floats on both sides.
bool addSameFloats(const HostTensor& first, const HostTensor& second, Gap& gap) {
  if (first.type.element != Element::Float || second.type.element != Element::Float ||
      !first.hasSameBytes(second)) {
    return false;
  }
  const float largest = largestMagnitude(first.view());
  if (!std::isfinite(largest)) return false;
  gap.scale = largest;
  return true;
}

}  // namespace

Gap measureGap(std::span<const HostTensor* const> first,
               std::span<const HostTensor* const> second) {
  Gap gap;
  if (first.size() == 1 && second.size() == 1 && addSameFloats(*first[0], *second[0], gap))
    return gap;
  int64_t firstDone = 0;
  int64_t secondDone = 0;
  while (!first.empty() && !second.empty()) {
    const compute::ValueType& a = first[0]->type;
    const compute::ValueType& b = second[0]->type;
    const int64_t count = std::min(a.count() - firstDone, b.count() - secondDone);
    withElements(a.element, first[0]->bytes.data(), [&](const auto* x) {
      withElements(b.element, second[0]->bytes.data(),
                   [&](const auto* y) { addToGap(x + firstDone, y + secondDone, count, gap); });
    });
    firstDone = (firstDone + count) % a.count();
    secondDone = (secondDone + count) % b.count();
    if (firstDone == 0) first = first.subspan(1);
    if (secondDone == 0) second = second.subspan(1);
  }
  if (!first.empty() || !second.empty()) gap.largest = INFINITY;
  return gap;
}

Gap measureGap(const HostTensor& first, const HostTensor& second) {
  const HostTensor* const a = &first;
  const HostTensor* const b = &second;
  return measureGap({&a, 1}, {&b, 1});
}

double rootMeanSquareError(const std::vector<HostTensor>& first,
                           const std::vector<HostTensor>& second) {
  double differences = 0;
  double values = 0;
  for (size_t t = 0; t < first.size(); ++t) {
    const std::vector<double> a = first[t].toDoubles();
    const std::vector<double> b = second.at(t).toDoubles();
    for (size_t i = 0; i < a.size(); ++i) {
      if (!std::isfinite(a[i]) || !std::isfinite(b.at(i))) continue;
      differences += (a[i] - b[i]) * (a[i] - b[i]);
      values += a[i] * a[i];
    }
  }
  return differences == 0 ? 0 : std::sqrt(differences / values);
}

HostTensor digestOf(const compute::TensorView& value) {
  const double largest = value.type.element == Element::Float ? largestMagnitude(value) : NAN;
  if (!std::isfinite(largest)) return HostTensor(value);
  const XXH128_hash_t hash = XXH3_128bits(value.data, value.type.bytes());
  const auto share = [&](uint64_t bits) { return largest * static_cast<double>(bits) * 0x1p-64; };
  return {{Element::Double, {3}}, {largest, share(hash.low64), share(hash.high64)}};
}

HostTensor sketchOf(const compute::TensorView& value, int64_t size) {
  const int64_t count = value.type.count();
  if (count <= size) return HostTensor(value);
  std::vector<double> sums(size);
  withElements(value.type.element, value.data, [&](const auto* elements) {
    for (int64_t begin = 0; begin < count; begin += size) {
      const double sign = std::popcount(static_cast<uint64_t>(begin / size)) % 2 == 0 ? 1 : -1;
      const int64_t length = std::min(size, count - begin);
      for (int64_t i = 0; i < length; ++i)
        sums[i] += sign * static_cast<double>(elements[begin + i]);
    }
  });
  return {{Element::Double, {size}}, sums};
}

}  // namespace wick

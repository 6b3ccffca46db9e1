#include "engine/compute/tensor.h"

#include <fmt/format.h>
#include <sys/mman.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>

#include "engine/compute/errors.h"
#include "engine/compute/indices.h"

namespace wick::compute {

double TensorView::at(int64_t position) const {
  if (type.element == Element::Float) return static_cast<const float*>(data)[position];
  if (type.element == Element::Double) return static_cast<const double*>(data)[position];
  return static_cast<double>(static_cast<const int64_t*>(data)[position]);
}

HostTensor HostTensor::filled(ValueType type, const std::function<void(void*)>& fill) {
  // Faulting in a large tensor by small pages takes several times as long as filling it.
  constexpr size_t hugePage = size_t{2} << 20;
  const size_t size = type.bytes();
  const size_t alignment = size >= 2 * hugePage ? hugePage : alignof(std::max_align_t);
  void* data = std::aligned_alloc(alignment, (size / alignment + 1) * alignment);
  if (!data) throw std::bad_alloc();
  HostTensor tensor;
  tensor.memory_ = {data, [](void* memory) { std::free(memory); }};
  if (alignment == hugePage) madvise(data, size, MADV_HUGEPAGE);
  fill(data);
  tensor.type = std::move(type);
  tensor.bytes = {static_cast<const std::byte*>(data), size};
  return tensor;
}

HostTensor::HostTensor(const TensorView& view)
    : HostTensor(filled(view.type,
                        [&](void* data) { std::memcpy(data, view.data, view.type.bytes()); })) {}

HostTensor::HostTensor(ValueType tensorType, const std::vector<double>& values) {
  if (std::ssize(values) != tensorType.count()) {
    throw ShapeError(fmt::format("{} values do not fill a tensor of shape {}", values.size(),
                                 formatShape(tensorType.shape)));
  }
  const Element element = tensorType.element;
  *this = filled(std::move(tensorType), [&](void* data) {
    if (element == Element::Float) {
      std::copy(values.begin(), values.end(), static_cast<float*>(data));
    } else if (element == Element::Double) {
      std::copy(values.begin(), values.end(), static_cast<double*>(data));
    } else {
      std::transform(values.begin(), values.end(), static_cast<int64_t*>(data),
                     [](double value) { return truncateToIndex(value); });
    }
  });
}

bool HostTensor::hasSameBytes(const HostTensor& other) const {
  return bytes.size() == other.bytes.size() &&
         (bytes.empty() || std::memcmp(bytes.data(), other.bytes.data(), bytes.size()) == 0);
}

std::vector<double> HostTensor::toDoubles() const {
  std::vector<double> values(bytes.size() / elementBytes(type.element));
  const TensorView elements = view();
  for (size_t i = 0; i < values.size(); ++i) values[i] = elements.at(static_cast<int64_t>(i));
  return values;
}

}  // namespace wick::compute

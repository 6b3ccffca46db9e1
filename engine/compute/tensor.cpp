#include "engine/compute/tensor.h"

#include <fmt/format.h>

#include <algorithm>

#include "engine/compute/errors.h"
#include "engine/compute/indices.h"

namespace wick::compute {

double TensorView::at(int64_t position) const {
  if (type.element == Element::Float) return static_cast<const float*>(data)[position];
  if (type.element == Element::Double) return static_cast<const double*>(data)[position];
  return static_cast<double>(static_cast<const int64_t*>(data)[position]);
}

HostTensor::HostTensor(const TensorView& view) : type(view.type) {
  const auto* begin = static_cast<const std::byte*>(view.data);
  bytes.assign(begin, begin + type.bytes());
}

HostTensor::HostTensor(ValueType tensorType, const std::vector<double>& values)
    : type(std::move(tensorType)) {
  if (static_cast<int64_t>(values.size()) != type.count()) {
    throw ShapeError(fmt::format("{} values do not fill a tensor of shape {}", values.size(),
                                 formatShape(type.shape)));
  }
  bytes.resize(type.bytes());
  void* data = bytes.data();
  if (type.element == Element::Float) {
    std::copy(values.begin(), values.end(), static_cast<float*>(data));
  } else if (type.element == Element::Double) {
    std::copy(values.begin(), values.end(), static_cast<double*>(data));
  } else {
    std::transform(values.begin(), values.end(), static_cast<int64_t*>(data),
                   [](double value) { return truncateToIndex(value); });
  }
}

std::vector<double> HostTensor::toDoubles() const {
  std::vector<double> values(bytes.size() / elementBytes(type.element));
  const TensorView elements = view();
  for (size_t i = 0; i < values.size(); ++i) values[i] = elements.at(static_cast<int64_t>(i));
  return values;
}

}  // namespace wick::compute

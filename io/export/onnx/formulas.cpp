#include "io/export/onnx/formulas.h"

#include <algorithm>
#include <cmath>

namespace wick::onnx {
namespace {

/// The slope and intercept of `y` over `x`, if they are whole and hold in every sample.
std::optional<std::pair<int64_t, int64_t>> fitLine(const Size& x, const Size& y) {
  const size_t other =
      std::find_if(x.begin(), x.end(), [&](int64_t item) { return item != x[0]; }) - x.begin();
  const int64_t slope = (y[other] - y[0]) / (x[other] - x[0]);
  const int64_t intercept = y[0] - checkedMultiply(slope, x[0]);
  for (size_t i = 0; i < x.size(); ++i) {
    if (checkedMultiply(slope, x[i]) + intercept != y[i]) return std::nullopt;
  }
  return std::pair(slope, intercept);
}

/// What the product of the sizes must be multiplied by, if that is the same in every sample.
std::optional<double> fitFactor(const std::vector<const Size*>& sizes,
                                const std::vector<double>& values, double tolerance) {
  double factor = 0;
  for (size_t i = 0; i < values.size(); ++i) {
    double ratio = values[i];
    for (const Size* size : sizes) ratio /= static_cast<double>((*size)[i]);
    if (i == 0) factor = ratio;
    if (!(std::abs(ratio - factor) <= tolerance * std::abs(factor))) return std::nullopt;
  }
  return factor;
}

}  // namespace

void Formulas::learn(const std::string& value, const Sizes& shape) {
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (isFixed(shape[axis])) continue;
    const Source source{value, static_cast<int64_t>(axis)};
    const Size* size = &sources_.insert_or_assign(shape[axis], source).first->first;
    std::erase(known_, size);
    known_.push_back(size);
  }
}

std::string Formulas::read(const Size& known) {
  const Source& source = sources_.at(known);
  return builder_.node("Gather",
                       {builder_.node("Shape", {source.value}), builder_.integers({source.axis})});
}

std::string Formulas::multiply(const std::vector<const Size*>& sizes) {
  std::string product = read(*sizes.front());
  for (size_t i = 1; i < sizes.size(); ++i) {
    product = builder_.node("Mul", {product, read(*sizes[i])});
  }
  return product;
}

std::optional<Formulas::Product> Formulas::findProduct(const std::vector<double>& values,
                                                       double tolerance) const {
  constexpr size_t mostCandidates = 32;
  constexpr size_t mostFactors = 4;
  std::vector<const Size*> candidates(known_.rbegin(), known_.rend());
  candidates.resize(std::min(candidates.size(), mostCandidates));
  std::vector<const Size*> chosen;
  const auto search = [&](const auto& self, size_t from, size_t left) -> std::optional<double> {
    if (left == 0) return fitFactor(chosen, values, tolerance);
    for (size_t i = from; i < candidates.size(); ++i) {
      chosen.push_back(candidates[i]);
      if (const auto factor = self(self, i, left - 1)) return factor;
      chosen.pop_back();
    }
    return std::nullopt;
  };
  for (size_t count = 1; count <= mostFactors; ++count) {
    if (const auto factor = search(search, 0, count)) return Product{*factor, chosen};
  }
  return std::nullopt;
}

std::optional<std::string> Formulas::linear(const Size& size) {
  for (auto known = known_.rbegin(); known != known_.rend(); ++known) {
    const auto line = fitLine(**known, size);
    if (!line) continue;
    std::string value = read(**known);
    if (line->first != 1) value = builder_.node("Mul", {value, builder_.integers({line->first})});
    if (line->second != 0) value = builder_.node("Add", {value, builder_.integers({line->second})});
    return value;
  }
  return std::nullopt;
}

std::optional<std::string> Formulas::integer(const Size& size) {
  if (isFixed(size)) return builder_.integers({size.front()});
  if (sources_.contains(size)) return read(size);
  if (auto value = linear(size)) return value;
  const std::optional<Product> product = findProduct({size.begin(), size.end()}, 0);
  if (!product || product->factor != std::trunc(product->factor)) return std::nullopt;
  std::string value = multiply(product->sizes);
  if (product->factor == 1) return value;
  return builder_.node("Mul", {value, builder_.integers({static_cast<int64_t>(product->factor)})});
}

std::optional<std::string> Formulas::integers(const Sizes& sizes) {
  if (std::all_of(sizes.begin(), sizes.end(), isFixed)) {
    Shape values;
    for (const Size& size : sizes) values.push_back(size.front());
    return builder_.integers(values);
  }
  Names parts;
  for (const Size& size : sizes) {
    const std::optional<std::string> part = integer(size);
    if (!part) return std::nullopt;
    parts.push_back(*part);
  }
  return parts.size() == 1 ? parts.front() : builder_.node("Concat", parts, {{"axis", int64_t{0}}});
}

std::optional<std::string> Formulas::real(const std::vector<double>& values) {
  if (std::all_of(values.begin(), values.end(), [&](double value) {
        return value == values.front() || std::isnan(values.front());
      })) {
    return builder_.real(values.front());
  }
  // The numbers may have been rounded to float.
  constexpr double tolerance = 3e-7;
  const auto asReal = [&](const Product& product) {
    return builder_.cast(builder_.node("Squeeze", {multiply(product.sizes)}),
                         builder_.realElement());
  };
  if (const auto product = findProduct(values, tolerance)) {
    return builder_.node("Mul", {builder_.real(product->factor), asReal(*product)});
  }
  std::vector<double> inverses = values;
  for (double& value : inverses) value = 1 / value;
  if (const auto product = findProduct(inverses, tolerance)) {
    return builder_.node("Div", {builder_.real(1 / product->factor), asReal(*product)});
  }
  return std::nullopt;
}

}  // namespace wick::onnx

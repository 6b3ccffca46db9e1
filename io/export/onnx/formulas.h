#pragma once

#include <map>
#include <optional>

#include "io/export/onnx/builder.h"
#include "io/export/onnx/samples.h"

namespace wick::onnx {

/// Makes the graph compute, from the shapes of its earlier values, a number that differs between
/// the samples. It knows two forms: a d + b, and a constant times or over a product of sizes.
class Formulas {
public:
  explicit Formulas(Builder& builder) : builder_(builder) {}

  /// Offers the sizes of a value that the graph now has.
  void learn(const std::string& value, const Sizes& shape);

  /// A vector of integers. Nothing if no formula gives one of them in every sample.
  std::optional<std::string> integers(const Sizes& sizes);
  /// A real scalar, likewise.
  std::optional<std::string> real(const std::vector<double>& values);

private:
  struct Source {
    std::string value;
    int64_t axis = 0;
  };
  struct Product {
    double factor = 1;
    std::vector<const Size*> sizes;
  };

  std::optional<std::string> integer(const Size& size);
  std::optional<std::string> linear(const Size& size);
  std::optional<Product> findProduct(const std::vector<double>& values, double tolerance) const;
  std::string read(const Size& known);
  std::string multiply(const std::vector<const Size*>& sizes);

  Builder& builder_;
  /// The latest value with each size that is not fixed: the nearer, the less likely by chance.
  std::map<Size, Source> sources_;
  /// Its keys, the most recently met last.
  std::vector<const Size*> known_;
};

}  // namespace wick::onnx

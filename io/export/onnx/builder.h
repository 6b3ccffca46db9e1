#pragma once

#include <map>
#include <string>
#include <unordered_map>

#include "engine/compute/tensor.h"
#include "io/export/onnx/model.h"

namespace wick::onnx {

Type typeOf(compute::Element element);

/// Puts a model together. Values are known by their names, which it keeps unique. What is asked for
/// twice is made once, and what no output needs is dropped at the end.
class Builder {
public:
  /// `real` is Float or Double.
  explicit Builder(compute::Element real) : real_(real) {}

  compute::Element realElement() const { return real_; }
  /// New nodes are named after this module: "/5.1/Conv".
  void setScope(std::string module) { scope_ = std::move(module); }
  void requireOpset(int64_t version) { model_.opset = std::max(model_.opset, version); }

  // Each returns the name of a value.

  std::string input(Port port);
  std::string node(const std::string& op, const Names& inputs, const Attributes& attributes = {});
  /// A node that is never merged with an equal one, as a random draw must not be.
  std::string distinctNode(const std::string& op, const Names& inputs,
                           const Attributes& attributes = {});
  /// Gives the node that makes `first` a second output.
  std::string secondOutput(const std::string& first);
  std::string cast(const std::string& value, compute::Element element);

  std::string initializer(Initializer initializer);
  std::string constant(const compute::HostTensor& tensor);
  /// Of rank 0, or filling `shape`.
  std::string real(double value, const Shape& shape = {});
  /// Of rank 1.
  std::string integers(const Shape& values);

  void output(const std::string& value, Port port);

  Model finish() &&;

private:
  std::string unique(const std::string& name);
  void nameOutputs();
  void prune();

  compute::Element real_;
  std::string scope_;
  Model model_;
  /// What each of the model's outputs is called until `finish`.
  Names outputValues_;
  /// How often each name was asked for.
  std::unordered_map<std::string, size_t> uses_;
  std::unordered_map<std::string, size_t> producers_;
  std::map<std::tuple<std::string, Names, Attributes>, std::string> nodes_;
  std::map<std::tuple<Type, Shape, std::vector<std::byte>>, std::string> constants_;
};

}  // namespace wick::onnx

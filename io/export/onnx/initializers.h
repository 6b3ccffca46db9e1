#pragma once

#include <map>
#include <unordered_map>

#include "io/export/onnx/builder.h"
#include "io/export/weights.h"

namespace wick::onnx {

/// The tensors of the file as initializers, with the names and shapes that the other formats give
/// them. Tied tensors are one initializer, and the graph rearranges it for each.
class Initializers {
public:
  /// The weights must outlive the model.
  Initializers(const Weights& weights, Builder& builder, const Progress& progress);

  /// The value of the tensor in a module's field, viewed in `shape`.
  std::string field(NodeId module, std::string_view name, const Shape& shape);
  /// The running_var of a batch normalisation that keeps running_std. Otherwise empty.
  std::string computedVariance(NodeId module);

  /// The first name of a module.
  std::string nameOf(NodeId module) const;

  /// The ties that the model uses, and the first names of those that took several initializers.
  size_t tieCount() const;
  Names splitTies() const;

private:
  std::string valueOf(size_t position, const Shape& shape);
  std::string whole(size_t position);
  std::string add(const Weight& weight);
  std::string reshaped(const std::string& value, const Shape& from, const Shape& to);
  /// Empty unless `part` is a dense range of `base`, with its axes in any order.
  std::string cutFrom(size_t base, const Tensor& part);

  const Weights& weights_;
  Builder& builder_;
  const Progress& progress_;
  std::unordered_map<NodeId, std::string> moduleNames_;
  // All the rest are positions in `weights_.tensors`.
  std::unordered_map<NodeId, size_t> bySource_;
  std::unordered_map<NodeId, size_t> varianceByModule_;
  /// For a tied weight, the member of its tie that the others are cut from.
  std::unordered_map<size_t, size_t> bases_;
  std::unordered_map<size_t, std::string> added_;
  /// Tensors in fields that are not exported as weights, by node.
  std::unordered_map<NodeId, std::string> unlisted_;
};

}  // namespace wick::onnx

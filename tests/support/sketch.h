#pragma once

#include <string_view>
#include <utility>
#include <vector>

#include "engine/graph/graph.h"

namespace wick::test {

/// Builds small graphs for tests, a node to a call.
class Sketch {
public:
  using Fields = std::vector<std::pair<std::string_view, NodeId>>;

  virtual ~Sketch() = default;

  NodeId table(const Fields& fields = {});
  NodeId list(const std::vector<NodeId>& items);
  NodeId object(std::string_view className, const Fields& fields = {});
  /// An nn.Sequential.
  virtual NodeId sequence(const std::vector<NodeId>& modules);
  /// An nn.Linear with a weight and its gradient.
  virtual NodeId linear(int64_t inputs, int64_t outputs);
  /// Holds 0, 1, 2, ... in a storage of its own.
  NodeId tensor(const Shape& size, TensorType type = {Scalar::Float});
  /// Another view of the storage of `tensor`.
  NodeId view(NodeId tensor, int64_t offset, const Shape& size, const Shape& stride);

  void set(NodeId holder, std::string_view name, NodeId node);
  void setNumbers(NodeId holder, const std::vector<std::pair<std::string_view, double>>& numbers);

  /// The graph with this one root.
  Graph rootedAt(NodeId root) const;

  Graph graph;
};

}  // namespace wick::test

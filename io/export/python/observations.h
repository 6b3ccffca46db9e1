#pragma once

#include <map>
#include <set>
#include <span>
#include <vector>

#include "engine/layers/trace.h"

namespace wick::python {

/// What one call of a module took and gave.
struct Use {
  layers::Types input;
  layers::Types output;
  /// The model had the example's own shape.
  bool isExample = false;
};

/// What traces tell of a model. The source needs none of it, but is plainer where it can rely on
/// them. An example does not show that the model takes nothing else, so it is also traced with more
/// and fewer dimensions, and in both modes.
class Observations {
public:
  /// Of a model that cannot be traced.
  Observations() = default;
  /// Throws LayerError if the example does not fit.
  Observations(const Graph& graph, NodeId model, const layers::Types& example,
               const Progress& progress);

  const std::optional<layers::Types>& example() const { return example_; }
  /// The example's come first. Empty for a module that was never called.
  std::span<const Use> usesOf(NodeId module) const;

  /// The steps to the table of the input that may have any number of items, if there is one.
  const std::optional<std::vector<size_t>>& growingTable() const { return growingTable_; }

  /// The in-place modules whose effect on their input is seen by another module.
  const std::set<NodeId>& writers() const { return writers_; }
  /// One of those whose reader has another view of the memory, or noNode.
  NodeId indirectWriter() const { return indirectWriter_; }
  /// Whether it is or holds such a module, and a reader is outside it.
  bool writesOutside(NodeId module) const { return writingOutside_.contains(module); }

private:
  void record(const layers::Trace& trace, bool isExample);
  void recordWrites(const layers::Trace& trace);

  std::optional<layers::Types> example_;
  std::map<NodeId, std::vector<Use>> uses_;
  std::optional<std::vector<size_t>> growingTable_;
  std::set<NodeId> writers_;
  std::set<NodeId> writingOutside_;
  NodeId indirectWriter_ = noNode;
};

/// The type of the tensor that comes first. Null for tables without one.
const compute::ValueType* firstTypeOf(const layers::Types& types);

}  // namespace wick::python

#pragma once

#include <optional>
#include <span>
#include <vector>

#include "engine/model/dataflow/composition.h"

namespace wick {

/// Names what a module takes or gives. Each kind of Router has its own numbering.
using FlowId = uint32_t;

/// The one reading of what containers do with their input. A subclass says what a value is: a piece
/// of memory for the dataflow, an arrow for the diagram.
class Router {
public:
  virtual ~Router() = default;

protected:
  /// Runs the children one after another, or as the nodes of a Graph say.
  FlowId runThrough(const Composition& parts, FlowId input);

  /// Runs each child on the input, or in a ParallelTable on its own item, and gives their outputs.
  std::vector<FlowId> runBranches(const Composition& parts, FlowId input);

  /// What a SelectTable or a NarrowTable takes of its input. None where that cannot be told.
  std::optional<FlowId> selectFrom(const Graph& graph, NodeId module, Routing routing,
                                   FlowId input);

private:
  /// `graphNode` is the `data` of the child's nngraph node, or noNode.
  virtual FlowId runChild(ModuleIndex child, FlowId input, NodeId graphNode) = 0;

  virtual FlowId tableOf(std::vector<FlowId> items) = 0;
  /// From 0. Where the items are not known apart, all of them.
  virtual FlowId itemOf(FlowId table, size_t index) = 0;
  /// Empty unless the value is a table whose items are known apart.
  virtual std::span<const FlowId> itemsOf(FlowId value) const = 0;

  /// Asked before each child. A value stands for the output of the children that are left, which
  /// then do not run.
  virtual std::optional<FlowId> cutShort(FlowId /*input*/, size_t /*childrenLeft*/) { return {}; }

  FlowId runGraph(const Composition& parts, FlowId input);
};

}  // namespace wick

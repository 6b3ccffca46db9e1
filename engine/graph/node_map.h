#pragma once

#include "engine/base/large_memory.h"
#include "engine/graph/value.h"

namespace wick {

/// An id or an index for each node of a graph. It is UINT32_MAX until it is set.
class NodeMap {
public:
  explicit NodeMap(size_t nodes) : successors_(nodes) {}

  uint32_t operator[](NodeId node) const { return successors_[node] - 1; }
  void set(NodeId node, uint32_t value) { successors_[node] = value + 1; }

private:
  SparseArray<uint32_t> successors_;
};

}  // namespace wick

#pragma once

#include <string_view>
#include <unordered_map>
#include <vector>

#include "engine/model/inventory.h"

namespace wick {

/// Where the sizes of a plan come from.
enum class SizeSource : uint8_t {
  Traced,   ///< the model was traced on an input shape
  Cached,   ///< the buffers that the file holds, from its last pass
  Partial,  ///< the trace stopped early and nothing is cached: later buffers count as 0
  None,     ///< neither: every size is 0
};

/// "traced", "cached", "partial" or "none".
std::string_view nameOf(SizeSource source);

/// The shapes of the tensors that one module takes and gives, with tables flattened.
struct CallShape {
  std::vector<Shape> inputs;
  std::vector<Shape> outputs;
};

/// By module. Where they do not cover a model, its cached buffers stand in.
using CallShapes = std::unordered_map<NodeId, CallShape>;

/// The tensors in a field of a module, however its tables nest.
std::vector<NodeId> tensorsIn(const Graph& graph, NodeId module, std::string_view field);

/// What those tensors view: the size of a buffer after the last pass before the file was saved.
uint64_t cachedBytes(const Graph& graph, NodeId module, std::string_view field);

/// The shapes of the outputs that modules have cached in `graph`, which may be an earlier snapshot.
CallShapes cachedShapes(const Graph& graph, std::span<const Module> modules);

/// The size of tensors of these shapes, in the type that `module` computes in.
uint64_t tracedBytes(const Graph& graph, NodeId module, const std::vector<Shape>& shapes);

}  // namespace wick

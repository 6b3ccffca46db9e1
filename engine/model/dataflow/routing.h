#pragma once

#include "engine/model/inventory.h"

// What the catalog says of a class, narrowed by the fields of one module.

namespace wick {

/// What is certain of the module's use of memory: Opaque in doubt.
Routing routingOf(const Graph& graph, NodeId module, const ClassInfo& info);

/// Whether data passes through children, in a known way.
bool routesToChildren(Routing routing);

/// The catalog's answer, but for the classes whose GPU kernels read more.
Reads backwardReadsOf(const Graph& graph, NodeId module, const ClassInfo& info);

/// What a forward pass leaves for its own module's backward pass, apart from the output.
std::vector<std::string_view> memosOf(const Graph& graph, const Module& module);

/// True if slices along the dimension in this field are not contiguous. None for dimension 1, whose
/// slices are laid out as the whole is.
std::optional<bool> cutsAcross(const Graph& graph, NodeId module, std::string_view field);

/// Whether the class keeps a clone of a child for each time step.
bool keepsClones(const ClassInfo& info);

}  // namespace wick

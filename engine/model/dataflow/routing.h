#pragma once

#include "engine/catalog/catalog.h"

// What the catalog says of a class, narrowed by the fields of one module.

namespace wick {

/// What is certain of the module's use of memory: Opaque in doubt.
Routing routingOf(const Graph& graph, NodeId module, const ClassInfo& info);

/// Whether data passes through children, in a known way.
bool routesToChildren(Routing routing);

/// The catalog's answer, but for the classes whose GPU kernels read more.
Reads backwardReadsOf(const Graph& graph, NodeId module, const ClassInfo& info);

/// Whether the class keeps a clone of a child for each time step.
bool keepsClones(const ClassInfo& info);

}  // namespace wick

#pragma once

#include <string>

#include "engine/graph/walk.h"

// stepTo and resolvePath for Python: `["model"]["fc.weight"]`, `.features[0].bias`, and `["fc.*"]`
// for the keys that start so. A user may leave out the brackets and quotes: `model.fc.weight`.

namespace wick {

std::string pythonStepTo(const Graph& graph, Slot slot);
Slot resolvePythonPath(const Graph& graph, std::string_view path);

}  // namespace wick

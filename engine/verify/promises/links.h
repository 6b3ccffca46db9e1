#pragma once

#include "engine/verify/promises/promise.h"

namespace wick {

/// Wick's engine runs an nngraph by the sources of its nodes alone. Torch7 also follows the
/// children of the forward and of the backward nodes, and the list of modules. Checks that after
/// the edit all of them say what `nodes` do, and allows their changes.
void checkLinks(Promise& promise, ModuleIndex gModule, const std::vector<WiredNode>& nodes);

}  // namespace wick

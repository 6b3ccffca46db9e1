#pragma once

#include "io/pytorch/calls.h"

namespace wick::pytorch {

/// Gives the value that a persistent id stands for.
using PersistentLoad = std::function<Value(Value id)>;

/// Reads one pickle as data, up to its STOP. Nothing is imported or called, and nothing recurses on
/// the depth of the values. docs/limits.md lists what it refuses. Throws FormatError.
Value unpickle(Calls& calls, Input& input, const PersistentLoad& loadPersistent = {});

}  // namespace wick::pytorch

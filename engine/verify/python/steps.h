#pragma once

#include "engine/verify/compare/comparison.h"

// The steps of a verification of PyTorch's files, in their order.

namespace wick::python {

/// Holds the dicts, lists and objects of an edited graph to the edits that were asked for, and
/// names what they have removed. `comparison.before` is the original.
void auditEdits(Comparison& comparison, const Graph& edited);

/// Compares two values and all that they reach, but for the elements of tensors, and fills in
/// `matches`. With `isTop`, the rules for the top of a file apply to them.
void walkValues(Comparison& comparison, Slot ours, Slot theirs, bool isTop);

/// Compares what the files hold beside their values.
void compareFiles(Comparison& comparison);

/// Compares the types, tags and elements of every match.
void compareTensors(Comparison& comparison);

}  // namespace wick::python

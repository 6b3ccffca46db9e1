#pragma once

#include "engine/edits/editor.h"

// The edits of PyTorch's files. Each keeps the id of every tensor and storage, on which the
// verification relies.

namespace wick::python {

void drop(Editor& editor, const Edit& edit);
void extract(Editor& editor, const Edit& edit);
void dropOptimizer(Editor& editor, const Edit& edit);
void makeWeightsOnly(Editor& editor, const Edit& edit);
void stripPrefix(Editor& editor, const Edit& edit);
void tagForCpu(Editor& editor, const Edit& edit);
void castType(Editor& editor, const Edit& edit);
void compact(Editor& editor, const Edit& edit);

/// Says what else changes because the file is written anew.
void finishEditing(Editor& editor);

/// Whether a view is a counter or another single number beside the models, which no cast may round.
bool mustStayExact(const Inventory& inventory, const View& view);

}  // namespace wick::python

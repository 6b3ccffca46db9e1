#pragma once

#include "engine/edits/editor.h"

// The edits, each in a file of its name. table.cpp gives each its row.

namespace wick {

void drop(Editor& editor, const Edit& edit);
void extract(Editor& editor, const Edit& edit);
void setMode(Editor& editor, const Edit& edit);
void setFields(Editor& editor, const Edit& edit);
void cutAfter(Editor& editor, const Edit& edit);
void removeModules(Editor& editor, const Edit& edit);
void removeDropout(Editor& editor, const Edit& edit);
void foldBatchNorm(Editor& editor, const Edit& edit);
void clearState(Editor& editor, const Edit& edit);
void dropFunctions(Editor& editor, const Edit& edit);
void unwrapParallel(Editor& editor, const Edit& edit);
void convertToCpu(Editor& editor, const Edit& edit);
void convertToGpu(Editor& editor, const Edit& edit);
void convertBackend(Editor& editor, const Edit& edit);
void castType(Editor& editor, const Edit& edit);
void stripGradients(Editor& editor, const Edit& edit);
void restoreGradients(Editor& editor, const Edit& edit);
void tieDuplicates(Editor& editor, const Edit& edit);
void tieGradients(Editor& editor, const Edit& edit);
void shareBetweenClones(Editor& editor, const Edit& edit);
void shareForInference(Editor& editor, const Edit& edit);
void compact(Editor& editor, const Edit& edit);

// Parts that other edits use.

/// Empties the buffers of some modules, and leaves their clones in place. Returns how many.
size_t emptyBuffers(Editor& editor, const std::vector<Module>& modules);
/// The same, with a note.
void clearBuffers(Editor& editor, const std::vector<Module>& modules);

/// Cuts what no view spans out of one storage of the inventory. Returns the bytes removed.
uint64_t compactStorage(Editor& editor, NodeId storage);

}  // namespace wick

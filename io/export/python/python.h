#pragma once

#include "io/export/files.h"

namespace wick {

/// Writes the source of a PyTorch model. Its weights go beside it, and so does an example that
/// Wick's engine computed, if the model can be run.
ExportReport exportPython(const Inventory& inventory, const ExportRequest& request,
                          ExportFiles& files, const Progress& progress);

/// Whether this ClassInfo::id becomes more than a stub.
bool hasPythonEmitter(std::string_view classId);

}  // namespace wick

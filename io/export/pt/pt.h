#pragma once

#include "io/export/files.h"

namespace wick {

/// Writes a state_dict that keeps its ties, loads on the CPU, and needs no more than weights_only.
ExportReport exportStateDict(const Inventory& inventory, const ExportRequest& request,
                             ExportFiles& files, const Progress& progress);

}  // namespace wick

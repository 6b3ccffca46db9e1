#pragma once

#include "io/export/request.h"
#include "io/file/atomic_file.h"

namespace wick {

/// Writes a state_dict that keeps its ties, loads on the CPU, and needs no more than weights_only.
ExportReport exportStateDict(const Inventory& inventory, const ExportRequest& request,
                             AtomicFile& file, const Progress& progress);

}  // namespace wick

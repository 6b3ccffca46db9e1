#pragma once

#include "io/export/request.h"
#include "io/file/atomic_file.h"

namespace wick {

/// Streams the weights to `file`, with a group for each module, and checks that they all read back.
ExportReport exportHdf5(const Inventory& inventory, const ExportRequest& request, AtomicFile& file,
                        const Progress& progress);

}  // namespace wick

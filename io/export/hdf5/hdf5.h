#pragma once

#include "io/export/files.h"

namespace wick {

/// Streams the weights to the target, with a group for each module, and checks that they all read
/// back.
ExportReport exportHdf5(const Inventory& inventory, const ExportRequest& request,
                        ExportFiles& files, const Progress& progress);

}  // namespace wick

#pragma once

#include "io/export/request.h"
#include "io/file/atomic_file.h"

namespace wick {

/// Streams each weight's own copy of its data to `file`, and checks that it all reads back.
/// The caller commits.
ExportReport exportSafetensors(const Inventory& inventory, const ExportRequest& request,
                               AtomicFile& file, const Progress& progress);

}  // namespace wick

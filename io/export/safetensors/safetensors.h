#pragma once

#include "io/export/files.h"
#include "io/export/weights.h"

namespace wick {

/// Streams each weight's own copy of its data to `file`, and checks that it all reads back.
void writeSafetensors(const Weights& weights, AtomicFile& file, const Progress& progress);

ExportReport exportSafetensors(const Inventory& inventory, const ExportRequest& request,
                               ExportFiles& files, const Progress& progress);

}  // namespace wick

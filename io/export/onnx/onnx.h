#pragma once

#include "io/export/request.h"
#include "io/file/atomic_file.h"

namespace wick {

/// Traces the request's module, writes it to `path` as ONNX, and checks what reads back.
/// The report lacks only `fileBytes`.
ExportReport exportOnnx(const Inventory& inventory, const ExportRequest& request, AtomicFile& file,
                        const Progress& progress);

}  // namespace wick

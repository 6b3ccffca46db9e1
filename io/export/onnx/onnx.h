#pragma once

#include "io/export/files.h"

namespace wick {

/// Traces the request's module, writes it as ONNX, and checks what reads back.
/// The report lacks only `fileBytes`.
ExportReport exportOnnx(const Inventory& inventory, const ExportRequest& request,
                        ExportFiles& files, const Progress& progress);

}  // namespace wick

#pragma once

#include "io/export/onnx/model.h"
#include "io/file/atomic_file.h"

namespace wick::onnx {

/// Protobuf holds 2 GiB.
bool fitsInOneFile(const Model& model);

/// Writes the large weights to `file`, one at a time, checks that they read back, and makes the
/// model refer to them under `name`.
void moveDataOut(Model& model, AtomicFile& file, const std::string& name, const Progress& progress);

}  // namespace wick::onnx

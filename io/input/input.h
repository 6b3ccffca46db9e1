#pragma once

#include <string>

#include "engine/base/progress.h"
#include "engine/run/input.h"

namespace wick {

/// Data to run a model on. Both values belong to `graph`.
struct InputFile {
  Graph graph;
  /// A tensor with elements, or arrays of them, nested to a bounded depth and free of cycles.
  Value input;
  /// Likewise, or nil unless the file is a case table that has one.
  Value gradOutput;
  /// For a PNG or a JPEG, which has neither of the others.
  std::shared_ptr<const Bitmap> picture;
};

/// Reads what `--input` names: a Torch7 file (a tensor, a table of tensors, or a case table with
/// `input` and perhaps `gradOutput`), a .npy file, a picture, or `data.h5:/dataset`. An HDF5 file
/// with one dataset needs no name. Formats are told by content. Throws FileError, FormatError or
/// RequestError.
InputFile readInput(const std::string& source, const Progress& progress = {});

/// The same, into the settings of a run.
void readInputInto(RunSettings& settings, const std::string& source, const Progress& progress = {});

}  // namespace wick

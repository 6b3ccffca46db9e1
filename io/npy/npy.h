#pragma once

#include <filesystem>
#include <string_view>

#include "engine/base/progress.h"
#include "engine/graph/graph.h"

// NumPy's .npy files, versions 1 to 3.

namespace wick {

/// Adds the array as a tensor, and returns it. Takes booleans, integers and floats of up to 8
/// bytes, in either byte order and in C or Fortran order. Unsigned types that Torch7 lacks become
/// Long, and a 0-D array has one element. Throws FileError, or a FormatError that names the cause.
NodeId readNpy(Graph& graph, const std::filesystem::path& path);
NodeId readNpyFromMemory(Graph& graph, std::string_view content);

/// Streams a view, in C order and its own element type, to a file that appears under `path` only
/// when it is whole. See AtomicFile for `replace`. For a node, pass `viewOf(graph, id)`.
void writeNpy(const Graph& graph, const Tensor& view, const std::filesystem::path& path,
              const Progress& progress = {}, bool replace = true);

}  // namespace wick

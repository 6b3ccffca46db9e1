#pragma once

#include "io/format/output.h"
#include "io/format/reading.h"

// The length of a header in 8 bytes, that header in JSON, and the tensors end to end. As a graph it
// is an OrderedDict of tensors, with the attribute `__metadata__` if the header has that.

namespace wick::safetensors {

bool recognises(std::string_view head);

/// Gives the root. Throws FormatError.
Value read(Reading& reading, const Piece& content);

/// Throws RequestError unless the root is a dict of plain tensors that do not overlap.
void write(const Graph& graph, Output& output, const Progress& progress);

struct Record {
  std::string name;
  Scalar scalar = Scalar::Float;
  Shape shape;
  /// The position of the caller's tensor.
  size_t origin = 0;
};

/// All that comes before the data. Sorts the records into the order in which their data must
/// follow. Throws RequestError for a type or a name that the format cannot hold.
std::string preambleOf(std::vector<Record>& records,
                       const std::map<std::string, std::string>& metadata);

/// The `__metadata__` of a graph that was read from safetensors.
std::map<std::string, std::string> metadataOf(const Graph& graph);

}  // namespace wick::safetensors

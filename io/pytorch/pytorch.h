#pragma once

#include "io/format/output.h"
#include "io/format/reading.h"

// The containers that torch.save has written over the years. A reader gives the root, and throws
// FormatError. Tensor data stays in `content`.

namespace wick::pytorch {

/// Also TorchScript, which the reading's file then says.
Value readZip(Reading& reading, const Piece& content);
void writeZip(const Graph& graph, Output& output, const Progress& progress);

/// Whether a pickle is the first of a legacy file, and not one that pickle.dump wrote.
bool startsAsLegacy(std::string_view head);
Value readLegacy(Reading& reading, const Piece& content);
void writeLegacy(const Graph& graph, Output& output, const Progress& progress);

Value readPlainPickle(Reading& reading, const Piece& content);

Value readTar(Reading& reading, const Piece& content);

}  // namespace wick::pytorch

#pragma once

#include <bit>
#include <string>
#include <string_view>
#include <vector>

#include "io/t7/t7.h"

// Facts of the format that the reader and the writer share. docs/format.md describes it.

namespace wick::t7 {

static_assert(std::endian::native == std::endian::little, "numbers are copied as they are stored");

enum Tag : int32_t {
  nilTag = 0,
  numberTag = 1,
  stringTag = 2,
  tableTag = 3,
  objectTag = 4,
  booleanTag = 5,
  plainFunctionTag = 6,
  legacyFunctionTag = 7,
  functionTag = 8,
};

Tag tagOf(const Graph& graph, NodeId id);

/// The type in which a format stores elements: Binary32 narrows longs.
inline Scalar storedScalar(Scalar scalar, T7Format format) {
  return scalar == Scalar::Long && format == T7Format::Binary32 ? Scalar::Int : scalar;
}

/// torch.Generator is a C struct of longs, ints and doubles. With 4-byte longs it ends in 4 bytes
/// of padding, except on i386.
inline constexpr size_t generatorBytes = 5048;
inline constexpr size_t generator32Bytes = 2544;
inline constexpr size_t packedGenerator32Bytes = 2540;

/// A generator's state in the layout that goes with `format`.
std::string generatorFor(T7Format format, std::string_view state);

/// What a copy of an unusual file needs in order to have the same bytes.
struct Verbatim {
  /// The graph as it was read.
  Graph graph;
  T7Format format = T7Format::Binary;
  /// By node. Empty if the file numbers its objects as Torch7 does.
  std::vector<int32_t> ids;
  /// A last top-level value that is cut off.
  Piece tail;
};

}  // namespace wick::t7

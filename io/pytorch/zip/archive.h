#pragma once

#include <map>
#include <optional>
#include <string>

#include "engine/base/progress.h"
#include "engine/graph/source.h"

namespace wick::pytorch {

struct ZipRecord {
  /// Inflated as it is read, if need be.
  Piece content;
  uint64_t storedBytes = 0;
  uint32_t crc = 0;
  bool isDeflated = false;
};

using ZipRecords = std::map<std::string, ZipRecord, std::less<>>;

/// The files in a zip archive, by name. None if it has no directory at its end, as when it is cut
/// off. Throws FormatError for other damage, and for records that claim more than they can hold.
std::optional<ZipRecords> listZip(const Piece& archive, const Progress& progress);

}  // namespace wick::pytorch

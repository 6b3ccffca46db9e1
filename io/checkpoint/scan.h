#pragma once

#include <filesystem>

#include "engine/model/accounting.h"
#include "io/checkpoint/checkpoint.h"

// The checkpoints beneath a folder.

namespace wick {

struct ScannedFile {
  std::filesystem::path path;
  uint64_t bytes = 0;
  /// Why it cannot be read, in which case the rest is not known. Usually empty.
  std::string error;
  std::string format;
  RoleBytes roles;
  /// What cleaning it saves.
  uint64_t reclaimable = 0;
  std::optional<double> epoch;
  std::optional<double> loss;
  /// The first file of the list with the very same bytes, if that is another.
  std::optional<size_t> copyOf;
};

struct Scan {
  /// By path.
  std::vector<ScannedFile> files;
  /// Sums over them.
  uint64_t bytes = 0;
  RoleBytes roles;
  uint64_t reclaimable = 0;
  uint64_t copiedBytes = 0;

  /// "3 checkpoints, 1.2 GB. Cleaning saves 800 MB. ..."
  std::string summary() const;
};

/// Finds checkpoints by their content, and lists a file that cannot be read if its name or its
/// start is that of one. Links to folders are not followed. Throws FileError for no folder.
Scan scanFolder(const std::filesystem::path& folder, const Progress& progress = {});

/// Clearing state, where the file has any, and compacting.
std::vector<Edit> cleaningEdits(const Checkpoint& checkpoint);

/// How many files to work on at once, so that they fit in memory together.
size_t filesAtOnce(uint64_t largestBytes);

}  // namespace wick

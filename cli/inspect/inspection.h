#pragma once

#include "engine/model/accounting.h"
#include "engine/model/ties.h"
#include "io/checkpoint/checkpoint.h"

namespace wick::cli {

/// All that `wick inspect` shows of a file.
struct Inspection {
  Inspection(Checkpoint opened, const Progress& progress);

  /// What the file holds besides its storages. Negative where its format spends fewer bytes on an
  /// element than memory does, as ASCII and 4-byte longs may.
  int64_t structureBytes() const {
    return static_cast<int64_t>(file.bytes - accounting.file().total());
  }

  Checkpoint checkpoint;
  const StoredFile& file;
  const Inventory& inventory;
  Accounting accounting;
  std::vector<uint64_t> keptAlive;
  std::vector<Tie> ties;
};

/// Modules down to `depth` levels below the top, with their tensors.
void printTree(const Inspection& inspection, uint64_t depth);
void printSummary(const Inspection& inspection);
void printInspectionJson(const Inspection& inspection, uint64_t depth);

}  // namespace wick::cli

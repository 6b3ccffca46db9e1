#pragma once

#include <memory>

#include "engine/model/accounting.h"
#include "io/checkpoint/checkpoint.h"

namespace wick::gui {

/// One state of an open file. It never changes, so views and jobs share it freely.
struct Snapshot {
  explicit Snapshot(Checkpoint state, const Progress& progress = {})
      : checkpoint(std::move(state)),
        inventory(checkpoint.inventory()),
        accounting(inventory, progress) {}

  const Graph& graph() const { return inventory.graph(); }

  Checkpoint checkpoint;
  const Inventory& inventory;
  Accounting accounting;
};

using SnapshotPtr = std::shared_ptr<const Snapshot>;

/// From the file of a snapshot to another.
using DiffPtr = std::shared_ptr<const Diff>;

/// Takes time in proportion to the file's structure, so it belongs in a job. Whichever thread lets
/// go of the result last, it is freed off the UI thread.
SnapshotPtr makeSnapshot(Checkpoint checkpoint, const Progress& progress = {});

}  // namespace wick::gui

#include "gui/core/snapshot.h"

#include "gui/core/job.h"

namespace wick::gui {

SnapshotPtr makeSnapshot(Checkpoint checkpoint, const Progress& progress) {
  return makeLarge<Snapshot>(std::move(checkpoint), progress);
}

}  // namespace wick::gui

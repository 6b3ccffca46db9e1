#include "tests/gui/support/snapshots.h"

#include "io/t7/t7.h"
#include "tests/support/files.h"

namespace wick::test {

gui::SnapshotPtr snapshotOf(std::string_view checkpoint) {
  return makeSnapshot(readT7(checkpointFile(checkpoint)).graph);
}

gui::SnapshotPtr makeSnapshot(Graph graph) {
  return gui::makeSnapshot(Checkpoint::ofGraph(std::move(graph)));
}

}  // namespace wick::test

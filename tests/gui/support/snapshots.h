#pragma once

#include <string_view>

#include "gui/core/snapshot.h"

namespace wick::test {

/// tests/data/checkpoints/NAME.t7, as the window would hold it.
gui::SnapshotPtr snapshotOf(std::string_view checkpoint);

gui::SnapshotPtr makeSnapshot(Graph graph);

}  // namespace wick::test

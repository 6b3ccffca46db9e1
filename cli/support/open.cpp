#include "cli/support/open.h"

#include "cli/support/terminal.h"

namespace wick::cli {

Checkpoint openCheckpoint(const std::string& path) {
  Checkpoint checkpoint = Checkpoint::open(path, terminalProgress());
  if (!checkpoint.file().warning.empty()) printNote("warning: " + checkpoint.file().warning);
  return checkpoint;
}

}  // namespace wick::cli

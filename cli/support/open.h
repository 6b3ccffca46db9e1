#pragma once

#include <string>

#include "io/checkpoint/checkpoint.h"

namespace wick::cli {

/// Reads a file with progress, and prints its warning if it has one.
Checkpoint openCheckpoint(const std::string& path);

}  // namespace wick::cli

#pragma once

#include "cli/command.h"
#include "engine/run/input.h"

namespace wick::cli {

/// `options`, and after them --module, --input, --shape, --device and --seed.
std::vector<Option> withRunOptions(std::vector<Option> options);

/// Reads those options, and the file that --input names.
RunSettings readRunSettings(const Arguments& arguments);

}  // namespace wick::cli

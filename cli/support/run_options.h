#pragma once

#include "cli/command.h"
#include "cli/support/json.h"
#include "engine/compute/backend.h"
#include "engine/run/input.h"

namespace wick::cli {

/// `options`, and after them --module, --input, --shape, --device and --seed.
std::vector<Option> withRunOptions(std::vector<Option> options);

/// Reads those options, and the file that --input names.
RunSettings readRunSettings(const Arguments& arguments);

Json toJson(const compute::Routes& routes);

}  // namespace wick::cli

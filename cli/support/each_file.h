#pragma once

#include "cli/command.h"

namespace wick::cli {

/// Calls `report` for each FILE. With several, each report stands under its file's name, or as the
/// `report` of one of `files` in JSON. A bad file does not stop the rest, and the status is the
/// highest. `report` must print nothing before it can fail.
Status reportEachFile(const Arguments& arguments,
                      const std::function<Status(const std::string&)>& report);

}  // namespace wick::cli

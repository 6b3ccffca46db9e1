#pragma once

#include "cli/command.h"
#include "engine/edits/edit.h"

namespace wick::cli {

/// The options that ask for an edit of the whole file: "--clear-state", "--type float".
std::string flagsFor(const Edit& edit);

/// An option for each edit, and --within.
std::vector<Option> editOptions();

/// The edits that were asked for and those `implied` by the command, in the order in which they
/// run. Throws RequestError if two options contradict each other.
std::vector<Edit> readEdits(const Arguments& arguments, const std::vector<EditKind>& implied,
                            Dialect dialect);

}  // namespace wick::cli

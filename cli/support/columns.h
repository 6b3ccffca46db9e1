#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace wick::cli {

using Cells = std::vector<std::string>;

/// Prints rows in aligned columns. `alignment` has an 'l' or an 'r' for each column.
/// One very wide cell pushes its own row along, and does not widen the column.
void printColumns(const std::vector<Cells>& rows, std::string_view alignment,
                  std::string_view indent = "");

}  // namespace wick::cli

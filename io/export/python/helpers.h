#pragma once

// The definitions in helpers/, which an export holds if it uses them.

#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace wick::python {

/// Those that `code` needs, and those that they need, each after what it relies on when it is
/// defined.
std::vector<std::string_view> helpersFor(std::string_view code);

/// What no generated class or variable may be called: the reserved words and all the helpers.
const std::set<std::string>& takenNames();

}  // namespace wick::python

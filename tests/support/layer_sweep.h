#pragma once

// The cases of tests/lua/layer_cases.lua, which a real Torch7 computed.

#include <functional>

#include "tests/support/cases.h"

namespace wick::test {

/// The body of a `_data` function: a row for each group of layers.
void addLayerGroups();

/// The recorded cases of a group: a list of tables, as `readCase` takes them, each with a `name`.
Graph recordedLayerCases(const std::string& group);

/// The body of its test: fails unless `problemWith` is empty for every `step`-th recorded case.
void sweepLayerGroup(const std::function<std::string(const Case&)>& problemWith, size_t step = 1);

/// The same for cases that WICK_TORCH7 computes as the test runs.
void sweepFreshLayerGroup(const std::function<std::string(const Case&)>& problemWith);

}  // namespace wick::test

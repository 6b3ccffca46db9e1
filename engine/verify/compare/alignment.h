#pragma once

#include <cstdint>
#include <functional>
#include <vector>

namespace wick {

inline constexpr size_t noPartner = SIZE_MAX;

/// Pairs the items of two lists in their order, so that the likenesses add up to the most. Items
/// with a likeness of 0 are never paired. Gives each of the first list its partner in the second.
/// Lists that are too long for that are paired by position.
std::vector<size_t> align(size_t ours, size_t theirs,
                          const std::function<int(size_t, size_t)>& likeness);

}  // namespace wick

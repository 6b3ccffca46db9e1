#pragma once

#include <cstddef>
#include <functional>

#include "engine/base/progress.h"

namespace wick {

/// Calls `work(i, progress)` for each i below `count`, on up to `mostThreads` of the cores, and
/// `done(i)` in order on this thread. The first exception stops the rest, and is thrown here.
/// `progress` is told how many are done, as the stage `stage`.
void forEachInParallel(size_t count, size_t mostThreads, std::string_view stage,
                       const Progress& progress,
                       const std::function<void(size_t, const Progress&)>& work,
                       const std::function<void(size_t)>& done = {});

}  // namespace wick

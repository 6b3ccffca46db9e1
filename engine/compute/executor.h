#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "engine/base/progress.h"
#include "engine/compute/backend.h"
#include "engine/compute/program.h"

namespace wick::compute {

struct RunOptions {
  Progress progress;  ///< Told of each operation, as the stage "running".
  /// In bytes. The device's free memory is always a cap too.
  uint64_t memoryCap = UINT64_MAX;
  /// If set, gets the seconds that each operation took. The device then finishes each in turn.
  std::function<void(const Operation&, double)> onTimed;
};

/// Receives `wanted[position]`. The data is valid during the call only.
using Observer = std::function<void(size_t position, const TensorView& value)>;

/// Runs the operations that the wanted values need, in the program's order, and hands each of
/// those values to `observer` as it is made. A value is freed once nothing needs it. Empty Vars
/// are skipped. Throws MemoryError before it starts if the run would not fit.
void run(Backend& backend, const std::vector<Var>& wanted, const Observer& observer,
         const RunOptions& options = {});

/// Runs, and keeps a copy of each wanted value. An empty Var gives a tensor with no bytes.
std::vector<HostTensor> evaluate(Backend& backend, const std::vector<Var>& wanted,
                                 const RunOptions& options = {});

/// The most bytes that `run` would hold at once, with room for a backend's temporary copies.
uint64_t estimatePeakBytes(const std::vector<Var>& wanted);

}  // namespace wick::compute

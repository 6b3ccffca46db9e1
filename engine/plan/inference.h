#pragma once

#include <vector>

#include "engine/plan/liveness.h"

// Which outputs and scratch buffers may use one storage when a model only runs forward.

namespace wick {

/// Buffers that are never needed at the same time. Each starts at the start of the storage, and
/// Torch7 grows that to the largest, so a pool is right for any input: sizes only guide the choice.
struct BufferPool {
  NodeId model = noNode;
  TensorType type;
  /// At least two.
  std::vector<BufferPlace> places;
  uint64_t bytes = 0;
};

struct InferencePlan {
  std::vector<BufferPool> pools;
  /// Of the pooled buffers, with a storage each and with the pools. 0 where no size is known.
  uint64_t bytesBefore = 0;
  uint64_t bytesAfter = 0;

  size_t bufferCount() const;
};

/// Plans each model apart, so that running one leaves the others' buffers alone.
InferencePlan planInference(const Inventory& inventory, const std::vector<ModuleIndex>& models,
                            const CallShapes& shapes = {}, const Progress& progress = {});

}  // namespace wick

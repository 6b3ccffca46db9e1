#pragma once

#include "engine/cost/cost.h"

namespace wick {

/// An input, and which of its dimensions counts the samples.
class Batching {
public:
  /// None if the model takes no other number of samples.
  static std::optional<Batching> find(const Inventory& inventory, ModuleIndex model,
                                      const layers::Types& input);

  int64_t batch() const;
  layers::Types withBatch(int64_t batch) const;

private:
  Batching(layers::Types input, size_t axis) : input_(std::move(input)), axis_(axis) {}

  layers::Types input_;
  size_t axis_;
};

/// Each is 0 if not even one sample fits.
struct LargestBatches {
  int64_t training = 0;
  int64_t inference = 0;
  int64_t sharedTraining = 0;
  int64_t sharedInference = 0;
};

/// Throws RequestError if the input has no batch.
LargestBatches findLargestBatches(const Inventory& inventory, const Cost& cost, uint64_t budget,
                                  const Progress& progress = {});

/// "8GB", "1.5 GiB", "500m", or a number of bytes. Throws RequestError.
uint64_t parseBytes(std::string_view text);

}  // namespace wick

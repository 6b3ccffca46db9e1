#pragma once

#include <optional>

#include "engine/compute/executor.h"

// A batch of large images runs faster one sample at a time, and in a fraction of the memory: a
// sample's values stay in the processor's cache, and the next sample reuses their pages.

namespace wick::compute {

/// A computation whose samples cannot affect each other, rebuilt for one sample.
class SampleProgram {
public:
  /// Null unless each operation from `inputs` to `wanted` is known to keep apart the items of axis
  /// 0, of which there must be several. `inputs` are leaves.
  static std::unique_ptr<SampleProgram> of(const std::vector<Var>& inputs, Var wanted);

  /// The weights are loaded again for each sample, so they must be small beside its values.
  bool isWorthwhile() const;

  /// `inputs` have the types of those that it was made from.
  HostTensor evaluate(Backend& backend, const std::vector<HostTensor>& inputs,
                      const RunOptions& options = {});

private:
  explicit SampleProgram(Element real) : program_(real) {}

  Program program_;
  Var wanted_;
  ValueType whole_;
  /// The elements of the sample that is being run, by input.
  std::vector<std::span<const std::byte>> samples_;
  uint64_t largestValue_ = 0;
  uint64_t sharedBytes_ = 0;
};

}  // namespace wick::compute

#pragma once

#include <map>
#include <optional>
#include <vector>

#include "engine/compute/executor.h"
#include "engine/layers/trace.h"

namespace wick {

/// The same for both models of a pair.
struct PassSettings {
  layers::Tensors input;
  /// Without one, it is drawn from the seed.
  std::optional<layers::Tensors> gradOutput;
  layers::TraceOptions trace;
  compute::RunOptions run;
  bool backward = true;
  /// Above 0, every call's outputs and input gradients are kept as sketches of this size.
  int64_t sketchSize = 0;
  /// The parameters' gradients are kept as digests, which spares a copy of each.
  bool digests = false;
};

/// What one forward and backward pass gave. A gradient that does not flow is zeros.
struct Pass {
  struct CallSketches {
    std::vector<compute::HostTensor> outputs;
    std::vector<compute::HostTensor> inputGradients;
  };

  layers::Trace trace;
  std::vector<compute::HostTensor> outputs;
  std::vector<compute::HostTensor> inputGradients;
  /// By module and tensor. Each is that module's own share, not the sum over a tie, so it is the
  /// same whether the file's gradients are tied, untied or stripped.
  std::map<std::pair<NodeId, NodeId>, compute::HostTensor> parameterGradients;
  /// One for each of the trace's calls, if sketches were asked for.
  std::vector<CallSketches> calls;
};

Pass runPass(compute::Backend& backend, const Graph& graph, NodeId module,
             const PassSettings& settings);

}  // namespace wick

#pragma once

#include <optional>
#include <vector>

#include "engine/compute/backend.h"
#include "engine/layers/trace.h"

namespace wick::layers {

struct RunRequest {
  Tensors input;
  /// With one, the model runs backward too.
  std::optional<Tensors> gradOutput;
  /// Its `progress` is told of the run.
  TraceOptions options;
  uint64_t memoryCap = UINT64_MAX;
  /// A module of the model whose output is wanted too, and perhaps the gradient that arrives there.
  /// Without a gradOutput, that is the gradient of the sum of the model's outputs.
  NodeId layer = noNode;
  bool wantsLayerGradient = false;
};

/// The gradients are those of backward.h, and absent after a forward run.
struct RunResult {
  Tensors output;
  std::optional<Tensors> gradInput;
  std::vector<compute::HostTensor> gradParameters;
  /// A table with an item for each call, if the layer has several.
  std::optional<Tensors> layerOutput;
  std::optional<Tensors> layerGradient;
};

/// Traces and runs. Throws LayerError, for an index out of range too, and what compute::run does.
RunResult runModel(compute::Backend& backend, const Graph& graph, NodeId module,
                   const RunRequest& request);

/// The first module to return a NaN in a forward pass, or noNode.
NodeId findFirstNan(compute::Backend& backend, const Graph& graph, NodeId module,
                    const RunRequest& request);

}  // namespace wick::layers

// OpenNMT. Most of its classes wrap a graph, as their only child.

#include <algorithm>

#include "engine/layers/families/layer.h"

namespace wick::layers {

using namespace compute;

namespace {

Values generatorLayer(Call& call, const Values& input) {
  return decoratorLayer(call, input.isTable() ? itemsOf(input, 1).front() : input);
}

/// As JoinTable, after expanding the tensors that have size 1 along `dimensionReplicate`.
Var joinReplicateLayer(Call& call, const Values& input) {
  std::vector<Var> parts = tensorsOf(input, 1);
  const auto axisIn = [&](std::string_view field) {
    return sampleAxisOf(call, parts.front(), call.integer(field), "nInputDims");
  };
  const int replicated = axisIn("dimensionReplicate");
  int64_t size = 1;
  for (const Var part : parts) size = std::max(size, part.size(replicated));
  for (Var& part : parts) {
    Shape shape = part.shape();
    shape[replicated] = size;
    part = broadcast(part, shape);
  }
  return concatenate(parts, axisIn("dimensionJoin"));
}

}  // namespace

Layers opennmtLayers() {
  return {
      {"onmt.Bridge", decoratorLayer},
      {"onmt.FeaturesEmbedding", decoratorLayer},
      {"onmt.FeaturesGenerator", generatorLayer},
      {"onmt.GRU", decoratorLayer},
      {"onmt.Generator", generatorLayer},
      {"onmt.GlobalAttention", decoratorLayer},
      {"onmt.JoinReplicateTable", joinReplicateLayer},
      {"onmt.LSTM", decoratorLayer},
      {"onmt.MaskedSoftmax", decoratorLayer},
      {"onmt.Network", decoratorLayer},
      {"onmt.NoAttention", decoratorLayer},
      {"onmt.WordEmbedding", decoratorLayer},
      // In Lua these take a Batch object. Here they run their network for one time step.
      {"onmt.Decoder", decoratorLayer},
      {"onmt.Encoder", decoratorLayer},
      {"onmt.Sequencer", decoratorLayer},
  };
}

}  // namespace wick::layers

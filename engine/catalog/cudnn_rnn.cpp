#include "engine/catalog/cudnn_rnn.h"

#include <fmt/format.h>

#include <map>

namespace wick {

std::optional<CudnnRnn> cudnnRnnOf(const Graph& graph, NodeId module) {
  using Cell = CudnnRnn::Cell;
  static const std::map<std::string_view, Cell> cells{{"CUDNN_RNN_RELU", Cell::Relu},
                                                      {"CUDNN_RNN_TANH", Cell::Tanh},
                                                      {"CUDNN_GRU", Cell::Gru},
                                                      {"CUDNN_LSTM", Cell::Lstm}};
  const auto size = [&](std::string_view name, int64_t most) {
    const int64_t value = graph.field(module, name).toInteger().value_or(0);
    return value > 0 && value <= most ? value : 0;
  };
  const auto cell = cells.find(graph.field(module, "mode").text());
  const Tensor* weight = graph.tensor(graph.field(module, "weight").id());
  if (cell == cells.end() || weight == nullptr) return std::nullopt;
  // The bounds keep the sum of all sizes within 64 bits.
  CudnnRnn rnn{
      .cell = cell->second,
      .inputs = size("inputSize", 1 << 22),
      .hidden = size("hiddenSize", 1 << 22),
      .layers = size("numLayers", 1 << 12),
      .directions = graph.field(module, "bidirectional").text() == "CUDNN_BIDIRECTIONAL" ? 2 : 1};
  if (rnn.inputs == 0 || rnn.hidden == 0 || rnn.layers == 0) return std::nullopt;

  // All the matrices come first, and then all the biases in the same order.
  int64_t next = 0;
  for (int64_t layer = 0; layer < rnn.layers; ++layer) {
    for (int64_t direction = 0; direction < rnn.directions; ++direction) {
      const int64_t inputs = layer == 0 ? rnn.inputs : rnn.hidden * rnn.directions;
      for (const auto& [source, columns] : {std::pair('i', inputs), {'h', rnn.hidden}}) {
        rnn.projections.push_back(
            {fmt::format("{}h_l{}{}", source, layer, direction == 0 ? "" : "_reverse"), columns,
             next});
        next += rnn.rows() * columns;
      }
    }
  }
  for (CudnnRnn::Projection& projection : rnn.projections) {
    projection.bias = next;
    next += rnn.rows();
  }
  return next == weight->count() ? std::optional(std::move(rnn)) : std::nullopt;
}

bool startsFrom(const Graph& graph, NodeId module, std::string_view field) {
  const Tensor* state = graph.tensor(graph.field(module, field).id());
  return state != nullptr && !state->isEmpty() && !graph.field(module, "rememberStates").isTrue();
}

}  // namespace wick

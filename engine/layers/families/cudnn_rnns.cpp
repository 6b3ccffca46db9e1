// cuDNN's recurrent networks.

#include <algorithm>

#include "engine/catalog/cudnn_rnn.h"
#include "engine/layers/families/layer.h"

namespace wick::layers {

using namespace compute;

namespace {

using Cell = CudnnRnn::Cell;

struct State {
  Var output;
  Var cell;
};

State advance(Cell cell, Var fromInput, Var fromState, const State& state) {
  const int64_t width = state.output.size(1);
  const auto block = [&](Var gates, int64_t index) {
    return slice(gates, 1, index * width, width);
  };
  const Var sums = fromInput + fromState;
  if (cell == Cell::Relu) return {relu(sums)};
  if (cell == Cell::Tanh) return {tanh(sums)};
  if (cell == Cell::Gru) {
    const Var candidate = tanh(block(fromInput, 2) + sigmoid(block(sums, 0)) * block(fromState, 2));
    return {candidate + sigmoid(block(sums, 1)) * (state.output - candidate)};
  }
  const Var kept = sigmoid(block(sums, 1)) * state.cell;
  const Var next = kept + sigmoid(block(sums, 0)) * tanh(block(sums, 2));
  return {sigmoid(block(sums, 3)) * tanh(next), next};
}

/// The layer and direction number `index`: T x N x features -> T x N x hidden
Var runDirection(Call& call, const CudnnRnn& rnn, int64_t index, Var x) {
  const Var flat = reshape(call.tensor("weight"), {-1});
  const auto projection = [&](const CudnnRnn::Projection& place) {
    const Var matrix = slice(flat, 0, place.matrix, rnn.rows() * place.columns);
    return [weight = reshape(matrix, {rnn.rows(), -1}),
            bias = slice(flat, 0, place.bias, rnn.rows())](Var rows) {
      return linear(rows, weight, bias);
    };
  };
  const auto start = [&](std::string_view field) {
    if (!startsFrom(call.graph(), call.module(), field))
      return full(x.program(), {x.size(1), rnn.hidden}, 0);
    const Shape shape{rnn.layers * rnn.directions, x.size(1), rnn.hidden};
    return sliceAt(givenOrZeros(call, field, shape), 0, index);
  };
  const auto ofInput = projection(rnn.projections[2 * index]);
  const auto ofState = projection(rnn.projections[2 * index + 1]);
  const bool backwards = index % rnn.directions == 1;
  const int64_t steps = x.size(0);
  const Var projected = reshape(ofInput(reshape(x, {-1, x.size(2)})), {steps, x.size(1), -1});
  State state{start("hiddenInput"), rnn.cell == Cell::Lstm ? start("cellInput") : Var()};
  std::vector<Var> outputs;
  for (int64_t i = 0; i < steps; ++i) {
    const Var fromInput = sliceAt(projected, 0, backwards ? steps - 1 - i : i);
    state = advance(rnn.cell, fromInput, ofState(state.output), state);
    outputs.push_back(state.output);
  }
  if (backwards) std::reverse(outputs.begin(), outputs.end());
  return stack(outputs, 0);
}

Var rnnLayer(Call& call, Var x) {
  const CudnnRnn rnn = checkedCudnnRnn(call);
  expectRank(x, 3);
  expectSize(x, 2, rnn.inputs);

  if (call.has("batchFirst")) x = transpose(x, 0, 1);
  for (int64_t layer = 0; layer < rnn.layers; ++layer) {
    if (layer > 0 && call.training(false)) x = dropOut(call, x, call.number("dropout", 0));
    std::vector<Var> halves;
    halves.reserve(rnn.directions);
    for (int64_t direction = 0; direction < rnn.directions; ++direction)
      halves.push_back(runDirection(call, rnn, layer * rnn.directions + direction, x));
    x = concatenate(halves, 2);
  }
  return call.has("batchFirst") ? transpose(x, 0, 1) : x;
}

}  // namespace

CudnnRnn checkedCudnnRnn(const Settings& module) {
  if (module.text("inputMode") == "CUDNN_SKIP_INPUT")
    unsupported("CUDNN_SKIP_INPUT is not supported");
  std::optional<CudnnRnn> rnn = cudnnRnnOf(module.graph(), module.module());
  if (!rnn) invalid("its weight does not suit its mode and sizes");
  return std::move(*rnn);
}

Layers cudnnRnnLayers() {
  return {
      {"cudnn.BGRU", rnnLayer},    {"cudnn.BLSTM", rnnLayer}, {"cudnn.GRU", rnnLayer},
      {"cudnn.LSTM", rnnLayer},    {"cudnn.RNN", rnnLayer},   {"cudnn.RNNReLU", rnnLayer},
      {"cudnn.RNNTanh", rnnLayer},
  };
}

}  // namespace wick::layers

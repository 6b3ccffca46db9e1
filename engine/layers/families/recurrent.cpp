// The rnn package: modules that take one time step per call, and the sequencers that call them.
// Clones share their parameters with the first step's module, so that serves for every step.

#include <algorithm>

#include "engine/layers/families/layer.h"

namespace wick::layers {

using namespace compute;

namespace {

Values step(Call& call, const Values& input) {
  return call.run(call.has("recurrentModule") ? call.child("recurrentModule") : call.firstChild(),
                  input);
}

Var firstState(Call& call, const Values& input, std::string_view sizeField,
               std::string_view userField) {
  const Var x = tensorOf(input);
  expectRank(x, 1, 2);
  const int64_t size = call.positive(sizeField);
  return givenOrZeros(call, userField, x.rank() == 2 ? Shape{x.size(0), size} : Shape{size});
}

/// {x, output, cell} -> {output, cell}
Values feedBackWithCell(Call& call, const Values& input, std::string_view outputSize,
                        std::string_view cellSize) {
  std::optional<Values> state = call.state();
  if (!state)
    state = call.table({firstState(call, input, outputSize, "userPrevOutput"),
                        firstState(call, input, cellSize, "userPrevCell")});
  const Values next = step(call, call.table({input, state->items()[0], state->items()[1]}));
  const Values output = itemsOf(next, 2).front();
  call.setState(next);
  return output;
}

Values lstmLayer(Call& call, const Values& input) {
  return feedBackWithCell(call, input, "outputSize", "outputSize");
}

Values recLstmLayer(Call& call, const Values& input) {
  return feedBackWithCell(call, input, "outputsize", "hiddensize");
}

/// {x, previous output} -> output
Values feedBack(Call& call, const Values& input, const Values& previous) {
  Values output = step(call, call.table({input, previous}));
  call.setState(output);
  return output;
}

Values feedBackFromStart(Call& call, const Values& input, std::string_view outputSize) {
  const std::optional<Values> state = call.state();
  return feedBack(call, input,
                  state ? *state : firstState(call, input, outputSize, "userPrevOutput"));
}

Values gruLayer(Call& call, const Values& input) {
  return feedBackFromStart(call, input, "outputSize");
}

Values recGruLayer(Call& call, const Values& input) {
  return feedBackFromStart(call, input, "outputsize");
}

/// Whether `x` has a dimension more than the `nInputDim` of a sample.
bool isBatch(const Call& call, Var x) {
  const auto sampleRank =
      static_cast<int>(std::min<int64_t>(call.nonNegative("nInputDim"), maxRank));
  expectRank(x, sampleRank, sampleRank + 1);
  return x.rank() > sampleRank;
}

/// Zeros for a size, or for nested tables of sizes. `batch` is empty or one size.
Values zerosOfSize(Call& call, Value size, const Shape& batch, size_t depth) {
  const std::vector<Value> items = call.graph().array(size.id());
  if (items.empty() || items.front().isNumber()) {
    Shape shape = call.sizesIn(size, "outputSize");
    shape.insert(shape.begin(), batch.begin(), batch.end());
    return full(call.program(), shape, 0);
  }
  if (depth == maxTableDepth) invalid("outputSize is nested too deep");
  std::vector<Values> parts;
  parts.reserve(items.size());
  for (const Value item : items) parts.push_back(zerosOfSize(call, item, batch, depth + 1));
  return call.table(std::move(parts));
}

Values recurrenceLayer(Call& call, const Values& input) {
  if (const std::optional<Values> state = call.state()) return feedBack(call, input, *state);
  if (holdsElements(call, "userPrevOutput"))
    return feedBack(call, input, call.tensor("userPrevOutput"));
  if (call.graph().table(call.field("userPrevOutput").id()))
    unsupported("its first state is a table");
  const Var x = firstTensor(input);
  const Shape batch = isBatch(call, x) ? Shape{x.size(0)} : Shape{};
  return feedBack(call, input, zerosOfSize(call, call.field("outputSize"), batch, 0));
}

/// The first step has a module of its own.
Values recurrentLayer(Call& call, const Values& input) {
  if (const std::optional<Values> state = call.state()) return feedBack(call, input, *state);
  Values output = call.run(call.child("initialModule"), input);
  call.setState(output);
  return output;
}

Values runSteps(Call& call, const std::vector<Values>& steps) {
  // Repeater once called its module `rnn`, and the later Sequencer gives it no name.
  const std::string_view name = call.has("module") ? "module" : "rnn";
  const NodeId module = call.has(name) ? call.child(name) : call.firstChild();
  std::vector<Values> outputs;
  call.inNewSequence([&] {
    for (const Values& input : steps) outputs.push_back(call.run(module, input));
  });
  return call.current(call.table(std::move(outputs)));
}

/// The steps are the items of a table, or the slices of a tensor along its first dimension.
Values sequencerLayer(Call& call, const Values& input) {
  if (input.isTable()) return runSteps(call, itemsOf(input, 1));
  expectRank(input.tensor(), 2, maxRank);
  const Values outputs = runSteps(call, sliceViews(call, input.tensor(), 0).items());
  return stack(tensorsOf(outputs, 1), 0);
}

Values repeaterLayer(Call& call, const Values& input) {
  const int64_t steps = call.positive(call.has("seqlen") ? "seqlen" : "rho");
  call.spend(itemCost * steps);
  return runSteps(call, std::vector<Values>(steps, input));
}

/// Step t merges what the forward module has seen before t with what the backward one has after.
Values biSequencerLmLayer(Call& call, const Values& input) {
  const std::vector<Values>& steps = itemsOf(input, 2);
  const auto runOver = [&](std::string_view child, auto first, auto last) {
    return itemsOf(call.run(call.child(child), call.table({first, last})), 1);
  };
  std::vector<Values> past = runOver("_fwd", steps.begin(), steps.end() - 1);
  std::vector<Values> future = runOver("_bwd", steps.begin() + 1, steps.end());
  past.insert(past.begin(), past.front().map(zerosLike));
  future.push_back(future.front().map(zerosLike));
  return call.run(call.child("_merge"), call.table({call.table(past), call.table(future)}));
}

bool isLaterMaskZero(const Call& call) {
  return call.field("v2").isBoolean();
}

/// 1 for each sample whose first input is not all zeros.
Var sampleMask(const Call& call, const Values& input) {
  const Var x = firstTensor(input);
  return nonZeroRows(isLaterMaskZero(call) || isBatch(call, x) ? x : reshape(x, {1, -1}));
}

Var masked(Var y, Var mask) {
  if (mask.count() > 1) expectSize(y, 0, mask.count());
  return gate(y, alongAxis(mask, y, 0));
}

/// Leaves masked samples out of the batch, which is the same as zeroing their outputs unless its
/// module mixes samples.
Values trimZeroLayer(Call& call, const Values& input) {
  const Var mask = sampleMask(call, input);
  return decoratorLayer(call, input).map([&](Var y) { return masked(y, mask); });
}

/// MaskZero does not mask the gradOutput of accGradParameters, so a Linear at the end of its module
/// learns from masked samples too.
Values maskOutput(Call& call, const Values& input) {
  Values output = trimZeroLayer(call, input);
  const NodeId last = finalLinear(call.graph(), call.firstChild());
  const std::optional<Values> features = call.lastInputOf(last);
  if (!features) return output;
  const Var again = batched(stopGradient(features->tensor()), 2, [&](Var rows) {
    const Var weight = call.tensorOfChild(last, "weight");
    const Var bias = call.tensorOfChild(last, "bias");
    return linear(rows, weight, bias ? reshape(bias, {-1}) : bias);
  });
  const Var y = output.tensor();
  return withGradient(y, {y, again}, [mask = sampleMask(call, input)](Var gradient) {
    return std::vector{gradient, masked(gradient, 1 - mask)};
  });
}

/// With `v2`, the mask is not the model's: the caller sets one for each batch.
Values maskZeroLayer(Call& call, const Values& input) {
  if (!isLaterMaskZero(call)) return maskOutput(call, input);
  if (call.has("v2")) return decoratorLayer(call, input);
  const Var mask = sampleMask(call, input);
  const Values given =
      call.has("maskinput") ? input.map([&](Var x) { return masked(x, mask); }) : input;
  return call.has("maskoutput") ? maskOutput(call, given) : decoratorLayer(call, given);
}

}  // namespace

NodeId finalLinear(const Graph& graph, NodeId module) {
  while (graph.className(module) == "nn.Sequential") {
    const std::vector<Value> children = graph.array(graph.field(module, "modules").id());
    module = children.empty() ? noNode : children.back().id();
  }
  return graph.className(module) == "nn.Linear" ? module : noNode;
}

Layers recurrentLayers() {
  return {
      {"nn.BiSequencer", decoratorLayer},
      {"nn.BiSequencerLM", biSequencerLmLayer},
      {"nn.FastLSTM", lstmLayer},
      {"nn.GRU", gruLayer},
      {"nn.LSTM@rnn", lstmLayer},
      {"nn.LinearRNN", recurrenceLayer},
      {"nn.LookupRNN", recurrenceLayer},
      {"nn.MaskZero", maskZeroLayer},
      {"nn.MuFuRu", gruLayer},
      {"nn.RecGRU", recGruLayer},
      {"nn.RecLSTM", recLstmLayer},
      {"nn.Recurrence", recurrenceLayer},
      {"nn.Recurrent", recurrentLayer},
      {"nn.Recursor", step},
      {"nn.Repeater", repeaterLayer},
      {"nn.ReverseUnreverse", decoratorLayer},
      {"nn.SeqBGRU", decoratorLayer},
      {"nn.SeqBLSTM", decoratorLayer},
      {"nn.SeqBRNN", decoratorLayer},
      {"nn.Sequencer", sequencerLayer},
      {"nn.TrimZero", trimZeroLayer},
  };
}

}  // namespace wick::layers

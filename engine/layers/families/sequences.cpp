// Recurrent layers that take a whole sequence: torch-rnn's, and rnn's copies of them. The weight
// stacks the input's rows on the state's, with a block of columns for each gate.

#include <algorithm>

#include "engine/layers/families/layer.h"

namespace wick::layers {

using namespace compute;

namespace {

/// The input {[[cell,] output,] x}, with the weight split to match.
class Sequence {
public:
  struct Layout {
    int64_t gates;
    /// How many of the output and the cell the input may give.
    size_t states;
    bool batchFirst;
    /// Of the output, where that is not the size of a gate.
    std::optional<int64_t> outputSize;
  };

  Sequence(Call& call, const Values& input, Layout layout)
      : call_(call),
        timeAxis_(layout.batchFirst ? 1 : 0),
        masks_(call.has("maskzero") && !call.has("v2")) {
    const Var weight = call.tensorOfRank("weight", 2);
    width_ = weight.size(1) / layout.gates;
    const int64_t outputSize = layout.outputSize.value_or(width_);
    const int64_t features = weight.size(0) - outputSize;
    if (features < 1 || weight.size(1) % layout.gates != 0) invalid("weight has the wrong shape");
    const Var bias = call.tensor("bias", {weight.size(1)});

    given_ = input.isTable() ? tensorsOf(input, 2) : std::vector{input.tensor()};
    if (given_.size() > layout.states + 1) badInput("the table has too many items");
    x_ = given_.back();
    expectRank(x_, 3);
    expectSize(x_, 2, features);
    const Var products = matmul(reshape(x_, {-1, features}), slice(weight, 0, 0, features));
    projected_ = reshape(products + bias, {x_.size(0), x_.size(1), -1});
    recurrent_ = slice(weight, 0, features, outputSize);
  }

  int64_t steps() const { return x_.size(timeAxis_); }
  int64_t width() const { return width_; }
  /// The rows of the weight that the previous output multiplies.
  Var recurrent() const { return recurrent_; }
  /// What the input adds to all gates at a step, bias included.
  Var inputAt(int64_t step) const { return sliceAt(projected_, timeAxis_, step); }
  Var block(Var gates, int64_t first, int64_t count = 1) const {
    return slice(gates, 1, first * width_, count * width_);
  }

  Var firstOutput() const { return initial(1, recurrent_.size(0), "userPrevOutput"); }
  Var firstCell() const { return initial(2, width_, "userPrevCell"); }

  /// With `maskzero`, a state is reset wherever the input is all zeros. With `v2` as well, the
  /// mask is not the model's: the caller sets one for each batch.
  Var masked(Var state, int64_t step) const {
    return masks_ ? gate(state, nonZeroRows(sliceAt(x_, timeAxis_, step))) : state;
  }
  Var join(const std::vector<Var>& outputs) const { return stack(outputs, timeAxis_); }

private:
  /// The item `before` places before x, or else what the user left in a field, or else zeros.
  Var initial(size_t before, int64_t size, std::string_view userField) const {
    const Shape shape{x_.size(1 - timeAxis_), size};
    if (before >= given_.size()) return givenOrZeros(call_, userField, shape);
    const Var state = given_[given_.size() - 1 - before];
    expectShape(state, shape);
    return state;
  }

  Call& call_;
  int timeAxis_;
  bool masks_;
  int64_t width_ = 0;
  std::vector<Var> given_;
  Var x_;
  Var projected_;
  Var recurrent_;
};

struct LstmResult {
  Var outputs;
  Var lastCell;
};

/// The gates are input, forget, output and candidate. `projection` may be empty.
LstmResult lstm(const Sequence& sequence, Var projection) {
  Var output = sequence.firstOutput();
  Var cell = sequence.firstCell();
  std::vector<Var> outputs;
  for (int64_t t = 0; t < sequence.steps(); ++t) {
    const Var input = sequence.inputAt(t);
    const Var sums = input + matmul(output, sequence.recurrent());
    // Gate by gate, all of it has one shape, and so can run as one chain.
    const Var kept = sigmoid(sequence.block(sums, 1)) * cell;
    const Var admitted = sigmoid(sequence.block(sums, 0));
    const Var candidate = tanh(sequence.block(sums, 3));
    cell = sequence.masked(kept + admitted * candidate, t);
    const Var squashed = tanh(cell);
    output = sigmoid(sequence.block(sums, 2)) * squashed;
    if (projection) output = matmul(output, projection);
    outputs.push_back(output);
  }
  return {sequence.join(outputs), cell};
}

Var torchRnnLstmLayer(Call& call, const Values& input) {
  return lstm({call, input, {.gates = 4, .states = 2, .batchFirst = true}}, {}).outputs;
}

/// `weightO`, where there is one, projects the output.
LstmResult rnnLstm(Call& call, const Values& input) {
  Sequence::Layout layout{.gates = 4, .states = 2, .batchFirst = call.has("batchfirst")};
  if (!call.has("weightO")) return lstm({call, input, layout}, {});
  const int64_t outputSize = call.positive("outputsize");
  layout.outputSize = outputSize;
  const Sequence sequence(call, input, layout);
  return lstm(sequence, call.tensor("weightO", {sequence.width(), outputSize}));
}

Var seqLstmLayer(Call& call, const Values& input) {
  return rnnLstm(call, input).outputs;
}

/// One step's {x, output[, cell]} as a sequence of length 1.
Values asSequence(Call& call, const Values& step, size_t items) {
  std::vector<Var> given = tensorsOf(step, items);
  given.resize(items);
  expectRank(given[0], 2);
  given[0] = unsqueeze(given[0], 0);
  return call.table({given.rbegin(), given.rend()});
}

/// {x, output, cell} -> {output, cell}
Values stepLstmLayer(Call& call, const Values& input) {
  const LstmResult result = rnnLstm(call, asSequence(call, input, 3));
  return call.table({sliceAt(result.outputs, 0, 0), result.lastCell});
}

/// The gates are reset, update and candidate. The reset applies before the candidate's weights.
Var seqGruLayer(Call& call, const Values& input) {
  const Sequence sequence(call, input,
                          {.gates = 3, .states = 1, .batchFirst = call.has("batchfirst")});
  const Var gateWeight = sequence.block(sequence.recurrent(), 0, 2);
  const Var candidateWeight = sequence.block(sequence.recurrent(), 2);
  Var output = sequence.firstOutput();
  std::vector<Var> outputs;
  for (int64_t t = 0; t < sequence.steps(); ++t) {
    const Var sums = sequence.inputAt(t);
    const Var gates = sigmoid(sequence.block(sums, 0, 2) + matmul(output, gateWeight));
    const Var recalled = matmul(sequence.block(gates, 0) * output, candidateWeight);
    const Var candidate = tanh(sequence.block(sums, 2) + recalled);
    output = sequence.masked(candidate + sequence.block(gates, 1) * (output - candidate), t);
    outputs.push_back(output);
  }
  return sequence.join(outputs);
}

/// {x, output} -> output
Var stepGruLayer(Call& call, const Values& input) {
  return sliceAt(seqGruLayer(call, asSequence(call, input, 2)), 0, 0);
}

Var vanillaRnnLayer(Call& call, const Values& input) {
  const Sequence sequence(call, input, {.gates = 1, .states = 1, .batchFirst = true});
  Var output = sequence.firstOutput();
  std::vector<Var> outputs;
  for (int64_t t = 0; t < sequence.steps(); ++t) {
    output = tanh(sequence.inputAt(t) + matmul(output, sequence.recurrent()));
    outputs.push_back(output);
  }
  return sequence.join(outputs);
}

/// torch-rnn resizes its Views on each call, to fold N x T into one dimension and to unfold it.
void resizeViews(Call& call, Var x, const std::vector<Value>& folding,
                 const std::vector<Value>& unfolding) {
  call.spend(folding.size() + unfolding.size());
  for (const Value view : folding) call.assignSize(view.id(), {x.size(0) * x.size(1), -1});
  for (const Value view : unfolding) call.assignSize(view.id(), {x.size(0), x.size(1), -1});
}

/// N x T indices -> N x T x vocabulary scores
Values languageModelLayer(Call& call, const Values& input) {
  const Var x = tensorOf(input);
  expectRank(x, 2);
  resizeViews(call, x, {call.field("view1")}, {call.field("view2")});
  resizeViews(call, x, call.graph().array(call.field("bn_view_in").id()),
              call.graph().array(call.field("bn_view_out").id()));
  return call.run(call.child("net"), x);
}

Values temporalAdapterLayer(Call& call, const Values& input) {
  const Var x = tensorOf(input);
  expectRank(x, 3);
  resizeViews(call, x, {call.field("view_in")}, {call.field("view_out")});
  return call.run(call.child("net"), x);
}

/// neuraltalk2: {N x features, T x N words} -> (T + 2) x N x scores. Its `core` sees the image, a
/// start token, and then each word. The padding, 0, is looked up as word 1.
Var captionLayer(Call& call, const Values& input) {
  const std::vector<Var> pair = tensorsOf(input, 2);
  const int64_t steps = call.positive("seq_length");
  const int64_t batch = pair[0].size(0);
  const int64_t vocabulary = call.positive("vocab_size");
  expectShape(pair[0], {batch, call.positive("input_encoding_size")});
  expectShape(pair[1], {steps, batch});
  const Var padded = toReal(call.indices(pair[1], 0, vocabulary));
  const Var words = maximum(padded, scalarLike(padded, 1));
  const Var start = full(call.program(), {batch}, static_cast<double>(vocabulary + 1));

  const int64_t states = 2 * call.positive("num_layers", 1);
  call.spend(itemCost * states);
  std::vector<Values> items(states + 1,
                            full(call.program(), {batch, call.positive("rnn_size")}, 0));
  std::vector<Var> scores;
  for (int64_t t = -2; t < steps; ++t) {
    items[0] = t == -2
                   ? pair[0]
                   : call.run(call.child("lookup_table"), t == -1 ? start : sliceAt(words, 0, t));
    const std::vector<Var> outputs =
        tensorsOf(call.run(call.child("core"), call.table(items)), states + 1);
    std::copy_n(outputs.begin(), states, items.begin() + 1);
    scores.push_back(outputs[states]);
  }
  return stack(scores, 0);
}

/// neuraltalk2: repeats each row `n` times.
Var featExpanderLayer(Call& call, Var x) {
  const int64_t copies = call.positive("n");
  if (copies == 1) return call.viewOf(x, x);
  expectRank(x, 2);
  return reshape(broadcast(unsqueeze(x, 1), {x.size(0), copies, x.size(1)}), {-1, x.size(1)});
}

}  // namespace

Layers sequenceLayers() {
  return {
      {"nn.FeatExpander", featExpanderLayer},
      {"nn.LSTM@torch-rnn", torchRnnLstmLayer},
      {"nn.LanguageModel@neuraltalk2", captionLayer},
      {"nn.LanguageModel@torch-rnn", languageModelLayer},
      {"nn.SeqGRU", seqGruLayer},
      {"nn.SeqLSTM", seqLstmLayer},
      {"nn.SeqLSTMP", seqLstmLayer},
      {"nn.StepGRU", stepGruLayer},
      {"nn.StepLSTM", stepLstmLayer},
      {"nn.TemporalAdapter", temporalAdapterLayer},
      {"nn.VanillaRNN", vanillaRnnLayer},
  };
}

}  // namespace wick::layers

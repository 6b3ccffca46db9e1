// cudnn's recurrent networks, as Sequencers of the rnn package. Each matrix becomes a Linear that
// views its part of the flat weight, so no value moves and every tie holds.

#include <fmt/format.h>

#include "engine/base/text.h"
#include "engine/catalog/cudnn_rnn.h"
#include "engine/edits/backend/conversion.h"
#include "engine/graph/elements.h"

namespace wick {

namespace {

using Cell = CudnnRnn::Cell;
using Modules = std::vector<NodeId>;

class Unpacker {
public:
  Unpacker(Conversion& module, const CudnnRnn& rnn) : module_(module), rnn_(rnn) {}

  Modules layers() {
    const bool isBatchFirst = module_.field("batchFirst").isTrue();
    const double dropout = module_.number("dropout");
    Modules layers;
    if (isBatchFirst) layers.push_back(transpose());
    for (int64_t layer = 0; layer < rnn_.layers; ++layer) {
      if (layer > 0 && dropout > 0) layers.push_back(dropOut(dropout));
      const NodeId forwards = sequencer(layer * rnn_.directions);
      layers.push_back(rnn_.directions == 1 ? forwards
                                            : joined(forwards, sequencer(2 * layer + 1)));
    }
    if (isBatchFirst) layers.push_back(transpose());
    return layers;
  }

private:
  void set(NodeId holder, std::string_view field, Value value) {
    module_.change().setField(holder, field, value);
  }
  Value list(const std::vector<Value>& items = {}) {
    return Value::node(module_.change().addArray(items));
  }

  NodeId withTables(NodeId holder, std::initializer_list<std::string_view> fields) {
    for (const std::string_view field : fields) set(holder, field, list());
    return holder;
  }

  NodeId container(std::string_view className, const Modules& children) {
    const NodeId made = module_.addModule(className);
    module_.setModules(made, children);
    return made;
  }

  /// In the order of the arguments, which braces guarantee.
  NodeId chain(const Modules& children) { return container("nn.Sequential", children); }
  NodeId fork(const Modules& children) {
    return withTables(container("nn.ConcatTable", children), {"output"});
  }
  NodeId item(double index) {
    return withTables(module_.addModule("nn.SelectTable", {{"index", index}}), {"gradInput"});
  }
  NodeId ofTable(std::string_view className) {
    return withTables(module_.addModule(className), {"gradInput"});
  }
  NodeId sum(const Modules& terms) { return chain({fork(terms), ofTable("nn.CAddTable")}); }
  NodeId product(const Modules& factors) { return chain({fork(factors), ofTable("nn.CMulTable")}); }
  NodeId sigmoid(NodeId value) { return chain({value, module_.addModule("nn.Sigmoid")}); }
  NodeId tanh(NodeId value) { return chain({value, module_.addModule("nn.Tanh")}); }

  /// The columns of one gate, in an item of the input.
  NodeId gate(double index, int64_t position) {
    return chain(
        {item(index), module_.addModule("nn.Narrow", {{"dimension", 2},
                                                      {"index", position * rnn_.hidden + 1},
                                                      {"length", rnn_.hidden}})});
  }

  /// Nil and empty stay so.
  Value partOf(std::string_view field, int64_t offset, const Shape& size) {
    const Tensor* whole = module_.tensor(field);
    if (!whole) return {};
    if (whole->isEmpty()) return Value::node(module_.change().addTensor(whole->type));
    Tensor part = *whole;
    part.offset += offset;
    part.size = size;
    part.stride = denseStrides(size);
    return Value::node(module_.change().add(part));
  }

  /// Of the input for `index` 1, and of the last output for 2.
  NodeId projection(int64_t direction, int index) {
    const CudnnRnn::Projection& place = rnn_.projections[2 * direction + index - 1];
    const NodeId linear = module_.addModule("nn.Linear");
    set(linear, "weight", partOf("weight", place.matrix, {rnn_.rows(), place.columns}));
    set(linear, "bias", partOf("weight", place.bias, {rnn_.rows()}));
    set(linear, "gradWeight", partOf("gradWeight", place.matrix, {rnn_.rows(), place.columns}));
    set(linear, "gradBias", partOf("gradWeight", place.bias, {rnn_.rows()}));
    return chain({item(index), linear});
  }

  /// {x, h, c} -> {sums, c} -> {output gate, c} -> {h, c}
  NodeId lstmStep(const Modules& projections) {
    return chain(
        {fork({sum(projections), item(3)}),
         fork({sigmoid(gate(1, 3)), sum({product({sigmoid(gate(1, 1)), item(2)}),
                                         product({sigmoid(gate(1, 0)), tanh(gate(1, 2))})})}),
         fork({product({item(1), tanh(item(2))}), item(2)})});
  }

  /// {x, h} -> {of x, of h, h} -> {candidate, update gate, h} -> h
  NodeId gruStep(const Modules& projections) {
    const NodeId reset = sigmoid(sum({gate(1, 0), gate(2, 0)}));
    return chain(
        {fork({projections[0], projections[1], item(2)}),
         fork({tanh(sum({gate(1, 2), product({reset, gate(2, 2)})})),
               sigmoid(sum({gate(1, 1), gate(2, 1)})), item(3)}),
         sum({item(1),
              product({item(2), chain({fork({item(3), item(1)}), ofTable("nn.CSubTable")})})})});
  }

  NodeId step(int64_t direction) {
    const Modules projections{projection(direction, 1), projection(direction, 2)};
    if (rnn_.cell == Cell::Lstm) return lstmStep(projections);
    if (rnn_.cell == Cell::Gru) return gruStep(projections);
    if (rnn_.cell == Cell::Tanh) return tanh(sum(projections));
    const NodeId relu = module_.addModule("nn.ReLU", {{"threshold", 0}, {"val", 0}});
    set(relu, "inplace", Value::boolean(false));
    return chain({sum(projections), relu});
  }

  NodeId recurrence(int64_t direction) {
    constexpr double anyLength = 9999;
    const bool isLstm = rnn_.cell == Cell::Lstm;
    const Value once = Value::node(step(direction));
    const Value width = Value::number(static_cast<double>(rnn_.hidden));
    const NodeId made =
        module_.addModule(isLstm ? "nn.LSTM" : "nn.Recurrence", {{"rho", anyLength}, {"step", 1}});
    withTables(made, {"outputs", "gradInputs", "gradOutputs", "_gradOutputs"});
    set(made, "recurrentModule", once);
    set(made, "modules", list({once}));
    set(made, "sharedClones", list({once}));
    set(made, "outputSize", isLstm ? width : list({width}));
    if (isLstm) {
      withTables(made, {"cells", "gradCells"});
      set(made, "inputSize",
          Value::number(static_cast<double>(rnn_.projections[2 * direction].columns)));
      set(made, "zeroTensor", module_.addEmptyTensor());
    } else {
      set(made, "module", once);
      set(made, "nInputDim", Value::number(1));
      set(made, "typeTensor", module_.addEmptyTensor());
    }
    for (const auto& [field, name] : cudnnRnnStates) {
      if (!startsFrom(module_.graph(), module_.node(), field)) continue;
      const Shape size{module_.tensor(field)->size[1], rnn_.hidden};
      set(made, name, partOf(field, direction * elementCount(size), size));
    }
    return made;
  }

  NodeId sequencer(int64_t direction) {
    const NodeId inner = recurrence(direction);
    const NodeId made = withTables(container("nn.Sequencer", {inner}),
                                   {"tableoutput", "tablegradInput", "_output"});
    set(made, "module", Value::node(inner));
    set(made, "_remember",
        module_.graph().string(module_.field("rememberStates").isTrue() ? "both" : "neither"));
    return made;
  }

  NodeId joined(NodeId forwards, NodeId backwards) {
    const auto reverse = [&] { return module_.addModule("nn.SeqReverseSequence", {{"dim", 1}}); };
    const NodeId made =
        container("nn.Concat", {forwards, chain({reverse(), backwards, reverse()})});
    set(made, "dimension", Value::number(3));
    // The second is the name that nn used until 2016.
    for (const std::string_view field : {"outputSize", "size"})
      set(made, field, Value::node(addLongStorage(module_.change(), {})));
    return made;
  }

  NodeId transpose() {
    const NodeId made = module_.addModule("nn.Transpose");
    set(made, "permutations", list({list({Value::number(1), Value::number(2)})}));
    return made;
  }

  NodeId dropOut(double p) {
    const NodeId made = module_.addModule("nn.Dropout", {{"p", p}});
    set(made, "v2", Value::boolean(true));
    set(made, "train", Value::boolean(module_.field("train").isTrue()));
    set(made, "noise", module_.addEmptyTensor());
    return made;
  }

  Conversion& module_;
  const CudnnRnn& rnn_;
};

Refusal check(const Conversion& module, const std::optional<CudnnRnn>& rnn) {
  if (module.field("inputMode").text() == "CUDNN_SKIP_INPUT") return "it has CUDNN_SKIP_INPUT";
  if (module.field("inputPacked").isTrue()) return "it takes packed sequences";
  if (!rnn) return "its weight does not suit its mode and sizes";
  for (const std::string_view field : {"weight", "gradWeight"}) {
    const Tensor* tensor = module.tensor(field);
    if (tensor && !tensor->isEmpty() &&
        (!tensor->isContiguous() || tensor->count() != module.tensor("weight")->count()))
      return fmt::format("its {} is not flat", field);
  }
  for (const auto& [field, name] : cudnnRnnStates) {
    if (!startsFrom(module.graph(), module.node(), field)) continue;
    const Tensor& state = *module.tensor(field);
    const bool isUsed = rnn->cell == Cell::Lstm || !name.ends_with("Cell");
    if (!isUsed || !state.isContiguous() || state.size.size() != 3 ||
        state.size[0] != rnn->layers * rnn->directions || state.size[2] != rnn->hidden) {
      return fmt::format("its {} does not suit its mode and sizes", field);
    }
  }
  return std::nullopt;
}

}  // namespace

Refusal convertRecurrent(Conversion& module) {
  const std::optional<CudnnRnn> rnn = cudnnRnnOf(module.graph(), module.node());
  if (Refusal refusal = check(module, rnn)) return refusal;
  module.spendParts(rnn->layers * rnn->directions * 16);

  module.become(module.twin());
  module.remove({"weight",     "gradWeight",  "datatype",  "inputSize",     "hiddenSize",
                 "seqLength",  "miniBatch",   "numLayers", "bidirectional", "numDirections",
                 "inputMode",  "dropout",     "seed",      "batchFirst",    "rememberStates",
                 "sync",       "inputPacked", "xDescs",    "yDescs",        "workspaceSize",
                 "reserveSize"});
  for (const auto& [field, name] : cudnnRnnStates) module.set(field, {});
  if (!module.tensor("gradInput")) module.set("gradInput", module.addEmptyTensor());
  module.setModules(module.node(), Unpacker(module, *rnn).layers());

  std::set<std::string>& notes = module.pass().notes;
  notes.insert(
      "Each of cudnn's recurrent networks became Sequencers of the rnn package. They have no "
      "hiddenOutput or cellOutput.");
  if (module.field("rememberStates").isTrue())
    notes.insert("A network that remembers its state between calls starts again from zeros.");
  if (module.info().is(Trait::KnownByFields)) {
    notes.insert(fmt::format(
        "{} was converted as the cudnn.RNN whose fields it has, without any method of its own.",
        printable(module.graph().className(module.node()))));
  }
  return std::nullopt;
}

}  // namespace wick

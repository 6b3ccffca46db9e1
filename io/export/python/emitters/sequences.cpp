// Recurrent layers that take a whole sequence, and the language models made of them.

#include "engine/layers/families/layer.h"
#include "io/export/python/emitters/emitter.h"

namespace wick::python {
namespace {

/// All that FastLSTM builds for one step, as `outlineOf` gives it. H is the width.
constexpr std::string_view fastLstmStep =
    "Sequential(ConcatTable(Sequential(NarrowTable 1 2,ParallelTable(Linear,Linear,),CAddTable,"
    "Reshape 4xH,SplitTable 1 2,ParallelTable(Sigmoid,Tanh,Sigmoid,Sigmoid,),),SelectTable 3,),"
    "FlattenTable,ConcatTable(Sequential(ConcatTable(Sequential(NarrowTable 1 2,CMulTable,),"
    "Sequential(ConcatTable(SelectTable 3,SelectTable 5,),CMulTable,),),CAddTable,),SelectTable "
    "4,),"
    "FlattenTable,ConcatTable(Sequential(ConcatTable(Sequential(SelectTable 1,Tanh,),SelectTable "
    "2,),"
    "CMulTable,),SelectTable 1,),),";

/// Appends the classes and the settings of a tree, as long as it is no longer than that step.
void addOutline(const Graph& graph, NodeId module, std::string& text,
                std::vector<NodeId>& linears) {
  const ClassInfo* info = classOf(graph, module);
  const layers::Settings settings(graph, module);
  if (!info || !info->name.starts_with("nn.") || layers::hasOwnForward(graph, module, *info) ||
      text.size() > 2 * fastLstmStep.size()) {
    text += '?';
    return;
  }
  const bool isLinear = info->id == "nn.Linear" || info->id == "nn.LinearNoBias";
  if (isLinear) linears.push_back(module);
  text += isLinear ? "Linear" : info->name.substr(3);
  for (const char* field : {"index", "offset", "length", "dimension", "nInputDims"}) {
    if (const auto number = settings.field(field).toNumber()) text += fmt::format(" {}", *number);
  }
  if (info->id == "nn.Reshape")
    text += " " + formatShape(settings.sizes("size")) +
            (settings.field("batchMode").isNil() ? "" : "?");
  if (settings.has("modules")) {
    text += '(';
    for (const NodeId child : settings.children()) addOutline(graph, child, text, linears);
    text += ')';
  }
  text += ',';
}

/// The weights of one layer, with a block of rows for each gate.
struct Gates {
  Binding ofInput;
  Binding ofState;
  std::optional<Binding> inputBias;
  std::optional<Binding> stateBias;
  /// Where each of PyTorch's gates is.
  Shape order;
};

/// A bias that Torch7 lacks is zero and frozen, so that training takes the same steps.
Part torchLayer(Site& site, const std::string& type, const Gates& gates) {
  const int64_t hidden = gates.ofState.shape[1];
  const int64_t rows = hidden * std::ssize(gates.order);
  Shape starts;
  for (const int64_t gate : gates.order) starts.push_back(gate * hidden);
  const char* suffix = type.ends_with("Cell") ? "" : "_l0";
  Part layer = Part(type).sized("features", gates.ofInput.shape[1]).sized("features", hidden);
  const auto add = [&](const char* name, const std::optional<Binding>& tensor) {
    Binding sorted = tensor ? site.tensors().rowsOf(*tensor, starts, hidden)
                            : site.tensors().filled("", {rows}, 0);
    layer.tensors.push_back(std::move(sorted).as(fmt::format("{}{}", name, suffix)));
  };
  add("weight_ih", gates.ofInput);
  add("weight_hh", gates.ofState);
  add("bias_ih", gates.inputBias);
  add("bias_hh", gates.stateBias);
  return layer;
}

struct StackedSizes {
  int64_t inputs;
  int64_t hidden;
  int64_t outputs;
};

/// The weight stacks the input's rows on the state's, with a block of columns for each gate.
StackedSizes stackedSizes(const layers::Settings& module, int64_t gates) {
  const Shape& size = module.storedTensor("weight").size;
  if (size.size() != 2 || size[1] % gates != 0) invalid("weight has the wrong shape");
  const int64_t outputs = module.has("weightO") ? module.positive("outputsize") : size[1] / gates;
  if (size[0] <= outputs) invalid("weight has the wrong shape");
  return {size[0] - outputs, size[1] / gates, outputs};
}

Gates stackedGates(Site& site, const layers::Settings& module, const Shape& order) {
  const StackedSizes sizes = stackedSizes(module, std::ssize(order));
  TensorSource& tensors = site.tensors();
  const Binding weight = tensors.field(module, "weight", module.storedTensor("weight").size);
  return {.ofInput = tensors.permuted(tensors.rowsOf(weight, {0}, sizes.inputs), {1, 0}),
          .ofState = tensors.permuted(tensors.rowsOf(weight, {sizes.inputs}, sizes.hidden), {1, 0}),
          .inputBias = tensors.field(module, "bias", {weight.shape[1]}),
          .order = order};
}

const Shape stackedLstmOrder{0, 1, 3, 2};

bool masks(const layers::Settings& module) {
  return module.has("maskzero") && !module.has("v2");
}

bool isPlain(const layers::Settings& module) {
  return !masks(module) && !module.has("weightO");
}

Part loopingLayer(Site& site, const char* type, int64_t gates) {
  const StackedSizes sizes = stackedSizes(site, gates);
  const bool projects = gates == 4 && site.has("weightO");
  Part layer = Part(type)
                   .sized("features", sizes.inputs)
                   .sized("features", sizes.hidden)
                   .named("projection", projects ? sizes.outputs : 0, 0)
                   .named("masks", masks(site), false)
                   .with(site.tensor("weight"))
                   .with(site.tensor("bias", {gates * sizes.hidden}));
  if (projects)
    layer.tensors.push_back(site.tensor("weightO", {sizes.hidden, sizes.outputs}).as("projection"));
  return layer;
}

/// The input {[[cell,] output,] x}. A state that it lacks is the one that the user left, or empty.
struct Sequence {
  Symbol x;
  std::string output;
  std::string cell;

  Sequence(Site& site, const Symbol& input) : x(input) {
    const size_t count = input.isTable()             ? input.items().size()
                         : site.takesTable() == true ? site.uses()[0].input.items().size()
                                                     : 0;
    const Symbols given = count == 0 ? Symbols{input} : site.items(input, count);
    const auto state = [&](size_t before, const char* field) -> std::string {
      if (before < given.size()) return textOf(given[given.size() - 1 - before]);
      return site.holdsElements(field) ? site.own(site.tensor(field)) : "";
    };
    x = given.back();
    output = state(1, "userPrevOutput");
    cell = state(2, "userPrevCell");
  }
};

bool isBatchFirst(const Site& site) {
  return site.has("batchfirst") || site.info().package == "torch-rnn";
}

/// Calls nn.LSTM or one of its kin, whose states have a leading dimension for the layers.
Symbol callTorchLayer(Site& site, Part layer, const Symbol& x, std::string output,
                      std::string cell) {
  if (output.empty() && cell.empty()) return code("{}[0]", site.call(std::move(layer), {x}));
  if (output.empty()) output = fmt::format("torch.zeros_like({})", cell);
  if (cell.empty()) cell = fmt::format("torch.zeros_like({})", output);
  const Symbol state = layer.type == "nn.LSTM" ? code("({}, {})", output, cell) : Symbol(output);
  return code("{}[0]", site.call(std::move(layer), {x, state}));
}

Symbol callStacked(Site& site, const char* type, const Shape& order, const Sequence& sequence) {
  const auto lifted = [](const std::string& state) {
    return state.empty() ? state : state + "[None]";
  };
  return callTorchLayer(site,
                        torchLayer(site, type, stackedGates(site, site, order))
                            .named("batch_first", isBatchFirst(site), false),
                        sequence.x, lifted(sequence.output), lifted(sequence.cell));
}

Symbol callLooping(Site& site, const char* type, int64_t gates, const Sequence& sequence) {
  const char* swap = isBatchFirst(site) ? ".transpose(0, 1)" : "";
  Symbols arguments{code("{}{}", sequence.x, swap)};
  if (!sequence.output.empty()) arguments.push_back(code("h={}", sequence.output));
  if (!sequence.cell.empty() && gates == 4) arguments.push_back(code("c={}", sequence.cell));
  return code("{}{}{}", site.call(loopingLayer(site, type, gates), arguments),
              gates == 4 ? "[0]" : "", swap);
}

Symbol lstmFormula(Site& site, const Symbol& input) {
  const Sequence sequence(site, input);
  return isPlain(site) ? callStacked(site, "nn.LSTM", stackedLstmOrder, sequence)
                       : callLooping(site, "SeqLSTM", 4, sequence);
}

Symbol stepLstmFormula(Site& site, const Symbol& input) {
  const Symbols given = site.items(input, 3);
  if (isPlain(site)) {
    return site.call(torchLayer(site, "nn.LSTMCell", stackedGates(site, site, stackedLstmOrder)),
                     {given[0], code("({}, {})", given[1], given[2])});
  }
  const Symbols results = site.function().unpack(
      site.call(loopingLayer(site, "SeqLSTM", 4), {code("{}[None]", given[0]), given[1], given[2]}),
      2);
  return Symbol::table({code("{}[0]", results[0]), results[1]});
}

Symbol stepGruFormula(Site& site, const Symbol& input) {
  const Symbols given = site.items(input, 2);
  return code("{}[0]",
              site.call(loopingLayer(site, "SeqGRU", 3), {code("{}[None]", given[0]), given[1]}));
}

Symbol cudnnFormula(Site& site, const Symbol& x) {
  using Cell = CudnnRnn::Cell;
  const CudnnRnn rnn = layers::checkedCudnnRnn(site);
  if (site.info().is(Trait::KnownByFields))
    site.note("A subclass of cudnn.RNN is exported as that class, without any method of its own.");
  if (site.has("rememberStates"))
    site.note(
        "A recurrent network remembered its state between calls. Here each call starts anew.");
  Part layer = Part(rnn.cell == Cell::Lstm  ? "nn.LSTM"
                    : rnn.cell == Cell::Gru ? "nn.GRU"
                                            : "nn.RNN")
                   .sized("features", rnn.inputs)
                   .sized("features", rnn.hidden)
                   .named("num_layers", rnn.layers, 1)
                   .named("nonlinearity",
                          Literal::code(stringLiteral(rnn.cell == Cell::Relu ? "relu" : "tanh")),
                          Literal::code(stringLiteral("tanh")))
                   .named("batch_first", site.has("batchFirst"), false)
                   .named("dropout", rnn.layers > 1 ? site.number("dropout", 0) : 0, 0)
                   .named("bidirectional", rnn.directions == 2, false)
                   .inMode(site.flag("train", false));
  const Binding flat = site.tensor("weight", {site.storedTensor("weight").count()});
  for (const CudnnRnn::Projection& place : rnn.projections) {
    layer.tensors.push_back(site.tensors()
                                .rowsOf(flat, {place.matrix}, rnn.rows() * place.columns)
                                .as("weight_" + place.name));
    layer.tensors.back().shape = {rnn.rows(), place.columns};
    layer.tensors.push_back(
        site.tensors().rowsOf(flat, {place.bias}, rnn.rows()).as("bias_" + place.name));
  }
  const auto state = [&](const char* field) {
    return startsFrom(site.graph(), site.module(), field) ? site.own(site.tensor(field)) : "";
  };
  const std::string output = state("hiddenInput");
  return callTorchLayer(site, std::move(layer), x, output,
                        rnn.cell == Cell::Lstm ? state("cellInput") : "");
}

/// torch-rnn folds batch and time into one dimension with a View, and unfolds them with another.
Part withViewsFolded(Site& site, const std::vector<Value>& folding,
                     const std::vector<Value>& unfolding) {
  const auto isAmong = [](NodeId module, const std::vector<Value>& views) {
    return std::ranges::count(views, Value::node(module)) > 0;
  };
  const std::vector<NodeId> modules = layers::Settings(site.graph(), site.child("net")).children();
  Part net("Block", Part::Kind::Sequence);
  for (auto next = modules.begin(); next != modules.end(); ++next) {
    if (!isAmong(*next, folding)) {
      net.members.push_back(site.partOf(*next));
      continue;
    }
    const auto end = std::find_if(next, modules.end(),
                                  [&](NodeId module) { return isAmong(module, unfolding); });
    if (end == modules.end()) unsupported("its time steps are folded and never unfolded");
    Part inner = site.chainOf({next + 1, end});
    net.members.push_back(inner.type == "nn.Linear"
                              ? inner
                              : Part("Bottle").holding("layer", inner).given("rank", 2));
    next = end;
  }
  return net;
}

Part languageModelLayer(Site& site) {
  std::vector<Value> folding = site.graph().array(site.field("bn_view_in").id());
  std::vector<Value> unfolding = site.graph().array(site.field("bn_view_out").id());
  folding.push_back(site.field("view1"));
  unfolding.push_back(site.field("view2"));
  return withViewsFolded(site, folding, unfolding);
}

Symbol captionFormula(Site& site, const Symbol& input) {
  return site.call(Part("Captioner")
                       .holding("embedding", site.partOf(site.child("lookup_table")))
                       .holding("core", site.partOf(site.child("core")))
                       .given("start", site.positive("vocab_size") + 1)
                       .given("states", 2 * site.positive("num_layers", 1))
                       .given("size", site.positive("rnn_size")),
                   site.items(input, 2));
}

}  // namespace

std::optional<Part> lstmOfStep(Site& site, NodeId step, bool isCell) {
  const Graph& graph = site.graph();
  const char* type = isCell ? "nn.LSTMCell" : "nn.LSTM";
  const ClassInfo* info = classOf(graph, step);
  const layers::Settings settings(graph, step);
  if (info == nullptr || layers::hasOwnForward(graph, step, *info)) return std::nullopt;
  if (info->id == "nn.StepLSTM" && isPlain(settings))
    return torchLayer(site, type, stackedGates(site, settings, stackedLstmOrder));

  std::string outline;
  std::vector<NodeId> linears;
  addOutline(graph, step, outline, linears);
  if (linears.size() != 2) return std::nullopt;
  const layers::Settings ofInput(graph, linears[0]);
  const layers::Settings ofState(graph, linears[1]);
  const int64_t hidden = ofState.storedTensor("weight").size.back();
  std::string expected(fastLstmStep);
  if (outline != expected.replace(expected.find("xH") + 1, 1, std::to_string(hidden)))
    return std::nullopt;
  TensorSource& tensors = site.tensors();
  const auto biasOf = [&](const layers::Settings& linear) {
    return linear.has("bias") ? std::optional(tensors.field(linear, "bias", {4 * hidden}))
                              : std::nullopt;
  };
  return torchLayer(
      site, type,
      {.ofInput = tensors.field(ofInput, "weight",
                                {4 * hidden, ofInput.storedTensor("weight").size.back()}),
       .ofState = tensors.field(ofState, "weight", {4 * hidden, hidden}),
       .inputBias = biasOf(ofInput),
       .stateBias = biasOf(ofState),
       .order = {0, 2, 1, 3}});
}

Emitters sequenceEmitters() {
  return {
      {"nn.LSTM@torch-rnn nn.SeqLSTM nn.SeqLSTMP", {}, lstmFormula},
      {"nn.LanguageModel@neuraltalk2", {}, captionFormula},
      {"nn.LanguageModel@torch-rnn", languageModelLayer},
      {"nn.SeqGRU",
       {},
       [](Site& site, const Symbol& input) {
         return callLooping(site, "SeqGRU", 3, {site, input});
       }},
      {"nn.StepGRU", {}, stepGruFormula},
      {"nn.StepLSTM", {}, stepLstmFormula},
      {"nn.TemporalAdapter",
       [](Site& site) {
         return withViewsFolded(site, {site.field("view_in")}, {site.field("view_out")});
       }},
      {"nn.VanillaRNN",
       {},
       [](Site& site, const Symbol& input) {
         return callStacked(site, "nn.RNN", {0}, {site, input});
       }},
      {"cudnn.BGRU cudnn.BLSTM cudnn.GRU cudnn.LSTM cudnn.RNN cudnn.RNNReLU cudnn.RNNTanh",
       {},
       cudnnFormula},
  };
}

}  // namespace wick::python

// Containers, decorators and nngraph.

#include "io/export/python/emitters/emitter.h"
#include "io/export/python/translator.h"

namespace wick::python {
namespace {

/// A branch without a convolution, or the shorter of two, is the shortcut.
std::vector<std::string> branchNames(const Site& site, const std::vector<NodeId>& children) {
  std::vector<std::string> names;
  std::vector<size_t> weights;
  for (const NodeId child : children) {
    weights.push_back(site.translator().countWeights(child));
    names.push_back(fmt::format("branch{}", names.size() + 1));
  }
  if (children.size() != 2 || weights[0] == weights[1]) return names;
  if (weights[0] > weights[1]) return {"branch", "shortcut"};
  return {"shortcut", "branch"};
}

Symbol concatTableFormula(Site& site, const Symbol& input) {
  const std::vector<NodeId> children = site.children();
  const std::vector<std::string> names = branchNames(site, children);
  const bool takesTable = input.isTable() || site.takesTable() == true;
  Symbols outputs;
  for (const NodeId child : children)
    outputs.push_back(site.run(child, input, takesTable ? "" : names[outputs.size()]));
  return site.current(Symbol::table(std::move(outputs)));
}

Symbol parallelTableFormula(Site& site, const Symbol& input) {
  const std::vector<NodeId> children = site.children();
  Symbols items = site.items(input, children.size());
  for (size_t i = 0; i < items.size(); ++i) items[i] = site.run(children[i], items[i]);
  return Symbol::table(std::move(items));
}

Symbol mapTableFormula(Site& site, const Symbol& input) {
  const NodeId module = site.child("module");
  const std::vector<NodeId> clones = site.has("shared") ? std::vector{module} : site.children();
  const bool areOwn = clones.size() > 1 && site.translator().countWeights(module) > 0;
  if (!input.isTable() && !areOwn)
    return code("[{}(item) for item in {}]", site.function().hold(site.partOf(module), "layer"),
                input);
  const size_t count = input.isTable()       ? input.items().size()
                       : site.uses().empty() ? clones.size()
                                             : site.uses()[0].input.items().size();
  Symbols items = site.items(input, count);
  for (size_t i = 0; i < count; ++i)
    items[i] = site.run(i > 0 && i < clones.size() ? clones[i] : module, items[i]);
  return Symbol::table(std::move(items));
}

Emitter::Formula joinedBy(const char* function) {
  return [=](Site& site, const Symbol& input) {
    return code("{}({}, {})", function, concatTableFormula(site, input),
                site.positive("dimension") - 1);
  };
}

Symbol parallelFormula(Site& site, const Symbol& x) {
  std::vector<NodeId> children = site.children();
  const int64_t axis = site.positive("inputDimension") - 1;
  if (!site.uses().empty()) children.resize(site.uses()[0].input.tensor().shape.at(axis));
  Symbols parts =
      site.function().unpack(site.let(code("{}.unbind({})", x, axis), "slices"), children.size());
  for (size_t i = 0; i < parts.size(); ++i) parts[i] = site.run(children[i], parts[i]);
  return code("torch.cat({}, {})", Symbol::table(parts), site.positive("outputDimension") - 1);
}

Symbol sourcesOf(const Site& site, const layers::Settings& node,
                 const std::map<NodeId, Symbol>& outputs) {
  const Table* map = site.graph().table(node.field("mapindex").id());
  if (map == nullptr) invalid("a node has no mapindex");
  std::map<int64_t, Symbol> sources;
  for (const Entry& entry : map->entries) {
    if (!entry.key.isNode()) continue;
    if (!outputs.contains(entry.key.id())) invalid("a node comes before one of its sources");
    sources.emplace(entry.value.toInteger().value_or(0), outputs.at(entry.key.id()));
  }
  Symbols items;
  for (auto& [position, value] : sources) items.push_back(std::move(value));
  return items.size() == 1 ? items[0] : Symbol::table(std::move(items));
}

Symbol graphFormula(Site& site, const Symbol& input) {
  const Graph& graph = site.graph();
  const NodeId entry = graph.field(site.field("innode").id(), "data").id();
  const NodeId exit = graph.field(site.field("outnode").id(), "data").id();
  std::map<NodeId, Symbol> outputs;
  for (const NodeId data : graphNodeData(graph, site.module())) {
    const layers::Settings node(graph, data);
    const std::string name =
        identifierOf(graph.field(node.field("annotations").id(), "name").text());
    Symbol value = data == entry ? input : sourcesOf(site, node, outputs);
    if (node.has("selectindex")) {
      value = site.item(value, node.positive("selectindex") - 1);
    } else {
      if (node.has("module")) value = site.run(node.child("module"), value, name);
      const int64_t split = node.nonNegative("nSplitOutputs", 0);
      if (split > int64_t{layers::maxTableItems}) invalid("a node is split into too many items");
      if (split > 0) value = Symbol::table(site.function().unpack(value, split));
    }
    if (!name.empty()) site.function().name(value, name);
    outputs[data] = value;
  }
  if (!outputs.contains(exit)) invalid("its output node is not among its forward nodes");
  return outputs[exit];
}

Part bottleLayer(Site& site) {
  return Part("Bottle")
      .holding("layer", site.partOf(site.firstChild()))
      .given("rank", site.positive("nInputDim"));
}

Symbol convertFormula(Site& site, const Symbol& x) {
  if (site.text("inputShape") == site.text("outputShape")) return x;
  if (!site.has("converter"))
    unsupported("it was saved before its first call, without a converter");
  if (!site.exampleHasRank(static_cast<int>(site.integer("nInputDim") - 1)))
    return site.run(site.child("converter"), x);
  const Symbol batch =
      site.let(code("{}.unsqueeze({})", x, site.positive("inputBatchDim") - 1), "batch");
  return code("{}.squeeze({})", site.run(site.child("converter"), batch),
              site.positive("outputBatchDim") - 1);
}

Part weightNormLayer(Site& site) {
  Part layer = site.partOf(site.firstChild());
  const Shape size =
      site.has("weightSize") ? site.sizes("weightSize") : site.storedTensor("weight").size.get();
  const int64_t axis = site.positive("outputDim", 1) - 1;
  if (axis >= std::ssize(size)) invalid("outputDim is past the weight's dimensions");
  const auto weight = std::ranges::find(layer.tensors, "weight", &Binding::name);
  if (weight == layer.tensors.end() || !weight->pieces[0].isContiguous() ||
      elementCount(weight->shape) != elementCount(size) || weight->shape.at(axis) != size[axis]) {
    unsupported("PyTorch keeps the weight of its child in another layout");
  }
  layer.tensors.erase(weight);
  for (Binding& bias : layer.tensors) {
    if (bias.name == "bias" && site.has("bias")) bias = site.tensor("bias", bias.shape);
  }
  return Part("WeightNorm")
      .holding("layer", std::move(layer))
      .named("dim", axis, 0)
      .with(site.tensor("v", {size[axis], elementCount(size) / size[axis]}))
      .with(site.tensor("g", {size[axis], 1}));
}

Symbol spatialClassifierFormula(Site& site, const Symbol& x) {
  Symbol scores =
      site.run(site.child("classifier"), site.let(code("{}.flatten(1).T", x), "pixels"));
  if (!site.flag("spatialOutput", true)) return scores;
  return code("{}.T.unflatten(1, {}.shape[1:])", scores, x);
}

Symbol generatorFormula(Site& site, const Symbol& input) {
  const bool takesTable = input.isTable() || site.takesTable() == true;
  if (takesTable) return site.run(site.firstChild(), site.item(input, 0));
  return site.run(site.firstChild(),
                  site.takesTable() ? input : site.let(code("flatten({})[0]", input), "x"));
}

}  // namespace

Emitters containerEmitters() {
  return {
      {.classes = "nn.LayerNormalization nn.Maxout nn.Sequential nn.SpatialLPPooling",
       .isChain = true},
      {"nn.Concat nn.ModelParallel", {}, joinedBy("torch.cat")},
      {"nn.ConcatTable", {}, concatTableFormula},
      {"nn.DepthConcat", {}, joinedBy("depth_concat")},
      {"nn.MapTable", {}, mapTableFormula},
      {"nn.Parallel", {}, parallelFormula},
      {"nn.ParallelTable", {}, parallelTableFormula},
      {"nn.gModule", {}, graphFormula},

      {.classes =
           "nn.DataParallel nn.DataParallelTable nn.Decorator nn.DontCast nn.FireModule nn.GPU "
           "nn.NaN nn.Profile nn.Serial onmt.Bridge onmt.Decoder onmt.Encoder "
           "onmt.FeaturesEmbedding onmt.GRU onmt.GlobalAttention onmt.LSTM onmt.MaskedSoftmax "
           "onmt.Network onmt.NoAttention onmt.Sequencer onmt.WordEmbedding",
       .inner = firstChildOf},
      {"nn.Bottle", bottleLayer},
      {"nn.Convert", {}, convertFormula},
      {"nn.Inception",
       [](Site& site) { return forBatches(site, site.partOf(site.firstChild()), 4); }},
      {"nn.SpatialClassifier", {}, spatialClassifierFormula},
      {"nn.WeightNorm", weightNormLayer},
      {"onmt.FeaturesGenerator onmt.Generator", {}, generatorFormula},
  };
}

}  // namespace wick::python

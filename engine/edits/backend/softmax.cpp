#include <algorithm>

#include "engine/edits/backend/conversion.h"
#include "engine/graph/elements.h"
#include "engine/model/dataflow/composition.h"

// nn normalises over the planes at each pixel. So does cudnn.SpatialSoftMax, but cudnn.SoftMax
// normalises over a whole sample, which is the same only if the input has no pixels.

namespace wick {
namespace {

constexpr std::string_view logAlgorithm = "CUDNN_SOFTMAX_LOG";
constexpr std::string_view wholeSampleMode = "CUDNN_SOFTMAX_MODE_INSTANCE";

/// Records what feeds each module of a Sequential or a gModule. A module with two feeders has none.
void findFeeders(BackendPass& pass) {
  const Inventory& inventory = pass.editor.inventory();
  const auto record = [&](NodeId module, NodeId feeder) {
    const auto [entry, isNew] = pass.feeders.emplace(module, feeder);
    if (!isNew && entry->second != feeder) entry->second = noNode;
  };
  record(noNode, noNode);
  for (ModuleIndex index = 0; index < inventory.modules().size(); ++index) {
    const Module& module = inventory.modules()[index];
    const Composition parts = compositionOf(inventory, index);
    if (!parts.isCertain) continue;
    for (const WiredNode& node : parts.nodes) {
      record(node.module, node.sources.size() == 1 ? parts.nodes[node.sources[0]].module : noNode);
    }
    if (!module.info->is(Trait::OnlyChains)) continue;
    NodeId feeder = pass.feeders.contains(module.node) ? pass.feeders.at(module.node) : noNode;
    for (const ModuleIndex child : parts.children) {
      record(inventory.modules()[child].node, feeder);
      feeder = inventory.modules()[child].node;
    }
  }
}

bool isOrTwins(const ClassInfo& info, std::initializer_list<std::string_view> ids) {
  return std::any_of(ids.begin(), ids.end(),
                     [&](std::string_view id) { return info.id == id || info.twin == id; });
}

bool makesVectors(const Graph& graph, NodeId module, const ClassInfo& info) {
  if (info.isA("nn.Linear") ||
      isOrTwins(info, {"nn.BatchNormalization", "nn.Bilinear", "nn.Cosine", "nn.Euclidean",
                       "nn.Normalize", "nn.MV", "nn.DotProduct"}))
    return true;
  const NodeId size = graph.field(module, "size").id();
  if (!isOrTwins(info, {"nn.View", "nn.Reshape"}) || !graph.storage(size)) return false;
  if (graph.storage(size)->count != 2) return graph.storage(size)->count == 1;
  // View(-1, n) takes in the whole batch, unless it has been told which dimensions are a sample's.
  return graph.field(module, "numInputDims").isNil() && readIntegers(graph, size)[0] == -1;
}

/// The module that decides the rank of this one's output, or noNode.
NodeId rankSource(const BackendPass& pass, NodeId module, const ClassInfo& info) {
  if (info.is(Trait::OnlyChains) || info.is(Trait::ParallelWrapper)) {
    const Inventory& inventory = pass.editor.inventory();
    const std::vector<ModuleIndex> children =
        compositionOf(inventory, inventory.moduleAt(module)).children;
    return children.empty() ? noNode : inventory.modules()[children.back()].node;
  }
  const bool keepsRank = isOrTwins(
      info, {"nn.Identity", "nn.Dropout", "nn.ReLU", "nn.Threshold", "nn.LeakyReLU", "nn.PReLU",
             "nn.ELU", "nn.Tanh", "nn.Sigmoid", "nn.MulConstant", "nn.AddConstant", "nn.Copy",
             "nn.Contiguous", "nn.SoftMax", "nn.LogSoftMax"});
  return keepsRank && pass.feeders.contains(module) ? pass.feeders.at(module) : noNode;
}

/// Whether the modules before a softmax show that it gets a vector or a batch of vectors.
bool isFedVectors(BackendPass& pass, NodeId softMax) {
  if (pass.feeders.empty()) findFeeders(pass);
  const Graph& graph = pass.editor.before();
  std::vector<NodeId> chain;
  bool vectors = false;
  for (NodeId module = softMax; const ClassInfo* info = classOf(graph, module);) {
    const auto [known, isNew] = pass.givesVectors.emplace(module, false);
    if (isNew) chain.push_back(module);
    vectors = isNew ? makesVectors(graph, module, *info) : known->second;
    if (vectors || !isNew) break;
    module = rankSource(pass, module, *info);
  }
  for (const NodeId module : chain) pass.givesVectors[module] = vectors;
  return vectors;
}

/// Whether the last input had more than one pixel, if the module has run.
std::optional<bool> lastInputHadPixels(const Graph& graph, NodeId module) {
  Shape size;
  const NodeId cached = graph.field(module, "iSize").id();
  if (graph.storage(cached) && graph.storage(cached)->count == 4)
    size = readIntegers(graph, cached);
  if (size.empty() || size[0] == 0) {
    const Tensor* output = graph.tensor(graph.field(module, "output").id());
    // optnet leaves outputs as flat views of shared storages, so one dimension shows nothing.
    if (!output || output->isEmpty() || output->size.size() < 2) return std::nullopt;
    size = output->size;
  }
  return size.size() > 2 && (size.back() != 1 || size[size.size() - 2] != 1);
}

Refusal checkWholeSample(Conversion& module) {
  if (isFedVectors(module.pass(), module.node())) return std::nullopt;
  const auto hadPixels = lastInputHadPixels(module.pass().editor.original(), module.node());
  if (hadPixels == false) {
    module.pass().notes.insert(
        "A softmax was converted because its last input had one pixel. On larger images, nn's "
        "normalises each pixel by itself, and cudnn's the whole sample.");
    return std::nullopt;
  }
  return std::string("it normalises over planes and pixels together, which nn cannot, and ") +
         (hadPixels ? "its last input was an image" : "nothing shows that its input is a vector");
}

}  // namespace

Refusal convertSoftMax(Conversion& module) {
  const std::string_view name = module.info().name;
  if (!module.toNn()) {
    const bool isLog = name.ends_with("LogSoftMax");
    // cudnn.SoftMax sets its mode at every call, so an image needs the spatial class.
    const bool isPerPixel =
        name.starts_with("nn.Spatial") || !isFedVectors(module.pass(), module.node());
    const std::string_view perPixel = isLog ? "cudnn.SpatialLogSoftMax" : "cudnn.SpatialSoftMax";
    module.become(isPerPixel ? perPixel : module.twin());
    module.setText("mode", isPerPixel ? "CUDNN_SOFTMAX_MODE_CHANNEL" : wholeSampleMode);
    module.setText("algorithm", isLog ? logAlgorithm : "CUDNN_SOFTMAX_ACCURATE");
    return std::nullopt;
  }
  const bool isWholeSample = name == "cudnn.SoftMax" || name == "cudnn.LogSoftMax" ||
                             module.field("mode").text() == wholeSampleMode;
  if (Refusal refusal = isWholeSample ? checkWholeSample(module) : std::nullopt) return refusal;
  // The algorithm can make any of the classes a log softmax.
  const std::string_view logTwin =
      name.starts_with("cudnn.Spatial") ? "nn.SpatialLogSoftMax" : "nn.LogSoftMax";
  module.become(module.field("algorithm").text() == logAlgorithm ? logTwin : module.twin());
  return std::nullopt;
}

Refusal convertCrossEntropy(Conversion& module) {
  // nn.CrossEntropyCriterion squeezes its input, which loses a batch of one image.
  const Value nll = module.field("nll");
  if (!module.graph().object(nll.id()) || !module.graph().object(module.field("slsm").id())) {
    return "it lacks its softmax or its criterion";
  }
  module.become(module.twin());
  module.remove({"slsm", "nll", "sizeAverage"});
  module.set("inputModule", module.field("slsm"));
  module.set("criterion", nll);
  module.setFlag("castTarget", true);
  module.change().setField(nll.id(), "sizeAverage",
                           Value::boolean(module.field("sizeAverage").isTrue()));
  return std::nullopt;
}

}  // namespace wick

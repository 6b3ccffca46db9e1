#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "engine/edits/backend/conversion.h"
#include "engine/graph/elements.h"

namespace wick {
namespace {

constexpr std::array<std::string_view, 4> tensorFields{"weight", "gradWeight", "bias", "gradBias"};
constexpr std::array<std::string_view, 18> settingFields{
    "kT",        "kW",        "kH",        "dT",     "dW",          "dH",
    "padT",      "padW",      "padH",      "adjT",   "adjW",        "adjH",
    "dilationT", "dilationW", "dilationH", "shared", "nInputPlane", "nOutputPlane"};

struct Convolution {
  bool isVolumetric = false;
  bool isFull = false;
  int64_t inputs = 0;
  int64_t outputs = 0;
  int64_t groups = 1;

  explicit Convolution(const Conversion& module)
      : isVolumetric(module.twin().find("Volumetric") != std::string_view::npos),
        isFull(module.twin().find("Full") != std::string_view::npos),
        inputs(module.integer("nInputPlane")),
        outputs(module.integer("nOutputPlane")),
        groups(module.toNn() ? module.integer("groups", 1) : 1) {}
};

/// Planes first, then the kernel. The first dimension covers all groups, and the second one group.
Shape weightShape(const Conversion& module, const Convolution& conv) {
  Shape size = conv.isFull ? Shape{conv.inputs, conv.outputs / conv.groups}
                           : Shape{conv.outputs, conv.inputs / conv.groups};
  if (conv.isVolumetric) size.push_back(module.integer("kT"));
  size.push_back(module.integer("kH"));
  size.push_back(module.integer("kW"));
  return size;
}

bool isDense(const Tensor* tensor, const Shape& size) {
  // In floating point, since the settings of a damaged file may overflow.
  double count = 1;
  for (const int64_t extent : size) count *= static_cast<double>(std::max<int64_t>(extent, 0));
  return tensor && !tensor->isEmpty() && tensor->isContiguous() &&
         static_cast<double>(tensor->count()) == count;
}

/// Whether a field that holds `size` elements, unless it is absent or stripped, can be re-viewed.
bool isDenseOrEmpty(const Conversion& module, std::string_view field, const Shape& size) {
  const Tensor* tensor = module.tensor(field);
  return !tensor || tensor->isEmpty() || isDense(tensor, size);
}

Refusal check(const Conversion& module, const Convolution& conv) {
  if (conv.groups < 1 || conv.inputs % conv.groups != 0 || conv.outputs % conv.groups != 0) {
    return fmt::format("its planes do not divide into {} groups", conv.groups);
  }
  if (conv.isFull && conv.isVolumetric && module.field("adjW").isNil()) {
    return "it has the weight layout of an early nn";
  }
  const Tensor* weight = module.tensor("weight");
  // nn.WeightNorm saves its module without a weight, and rebuilds it in the shape that it had.
  if (!weight && module.info().name == "nn.SpatialConvolutionMM") return "it has no weight";
  const Shape size = weightShape(module, conv);
  const bool needsNewViews = conv.groups > 1 || (weight && weight->size.size() != size.size());
  const bool canBeViewed = isDense(weight, size) && isDenseOrEmpty(module, "gradWeight", size) &&
                           isDenseOrEmpty(module, "bias", {conv.outputs}) &&
                           isDenseOrEmpty(module, "gradBias", {conv.outputs});
  if (needsNewViews && !canBeViewed)
    return "its parameters do not have the layout that its settings give";
  if (!module.toNn() && weight && !weight->isContiguous()) return "cuDNN needs a contiguous weight";
  return std::nullopt;
}

/// Part `group` of `groups` of a dense tensor, viewed as `size`. Empty and nil stay so.
Value sliceOf(Conversion& module, std::string_view field, Shape size, int64_t group,
              int64_t groups) {
  const Tensor* whole = module.tensor(field);
  if (!whole) return {};
  if (whole->isEmpty()) return Value::node(module.change().addTensor(whole->type));
  size.front() /= groups;
  Tensor slice = *whole;
  slice.offset += group * elementCount(size);
  slice.stride = denseStrides(size);
  slice.size = size;
  return Value::node(module.change().add(slice));
}

/// nn.SpatialConvolutionMM has a 2-D weight, and cudnn.convert leaves it so.
void unfoldWeight(Conversion& module, const Shape& size) {
  for (const std::string_view field : {"weight", "gradWeight"}) {
    const Tensor* tensor = module.tensor(field);
    if (!tensor || tensor->size.size() == size.size() || !isDense(tensor, size)) continue;
    const auto [entry, isNew] =
        module.pass().reshaped.try_emplace({module.field(field).id(), size});
    if (isNew) entry->second = sliceOf(module, field, size, 0, 1).id();
    module.set(field, Value::node(entry->second));
  }
}

/// Writes out the defaults of early files, which the two backends fill in differently.
void completeSettings(Conversion& module, const Convolution& conv) {
  const Value padding = module.toNn() ? Value() : module.field("padding");
  for (const char letter : std::string_view(conv.isVolumetric ? "TWH" : "WH")) {
    const std::string pad = "pad" + std::string{letter};
    module.setNumber(pad, padding.toNumber().value_or(module.number(pad)));
    const std::string adj = "adj" + std::string{letter};
    if (conv.isFull) module.setNumber(adj, module.number(adj));
  }
  module.remove({"padding", "alpha"});
}

void addNnBuffers(Conversion& module, NodeId convolution) {
  for (const std::string_view field : {"finput", "fgradInput", "ones"}) {
    module.change().setField(convolution, field, module.addEmptyTensor());
  }
}

/// Turns a module that has just become a container into one with no settings of its own.
void giveUpSettings(Conversion& module) {
  for (const std::string_view field : tensorFields) module.set(field, {});
  for (const std::string_view field : settingFields) module.set(field, {});
  // A first layer may have had none, but a container writes to it.
  if (!module.tensor("gradInput")) module.set("gradInput", module.addEmptyTensor());
}

NodeId addGroup(Conversion& module, const Convolution& conv, int64_t group) {
  const NodeId part = module.addModule(module.twin());
  Graph& graph = module.change();
  for (const std::string_view field : settingFields) {
    graph.setField(part, field, graph.field(module.node(), field));
  }
  const int64_t inputs = conv.inputs / conv.groups;
  const int64_t outputs = conv.outputs / conv.groups;
  graph.setField(part, "nInputPlane", Value::number(static_cast<double>(inputs)));
  graph.setField(part, "nOutputPlane", Value::number(static_cast<double>(outputs)));
  for (const std::string_view field : tensorFields) {
    const Shape size = field.ends_with("eight") ? weightShape(module, conv) : Shape{conv.outputs};
    graph.setField(part, field, sliceOf(module, field, size, group, conv.groups));
  }
  if (conv.isFull) addNnBuffers(module, part);
  const NodeId narrow = module.addModule(
      "nn.Narrow", {{"dimension", 2}, {"index", group * inputs + 1}, {"length", inputs}});
  return module.addSequential({narrow, part});
}

/// nn has no groups: each gets a convolution of its own planes, over a slice of the parameters.
void splitGroups(Conversion& module, const Convolution& conv) {
  module.spendParts(conv.groups);
  module.become("nn.Concat");
  completeSettings(module, conv);
  std::vector<NodeId> branches;
  branches.reserve(conv.groups);
  for (int64_t group = 0; group < conv.groups; ++group) {
    branches.push_back(addGroup(module, conv, group));
  }
  giveUpSettings(module);
  module.setModules(module.node(), branches);
  module.setNumber("dimension", 2);
  // The second is the name that nn used until 2016.
  for (const std::string_view field : {"outputSize", "size"}) {
    module.set(field, Value::node(addLongStorage(module.change(), {})));
  }
  module.pass().notes.insert(
      "Each grouped convolution became a Concat of its groups, which takes only batches.");
}

NodeId addFramePadding(Conversion& module, int64_t frames) {
  const NodeId padding = module.addModule(
      "nn.Padding", {{"dim", 1}, {"pad", frames}, {"nInputDim", 2}, {"value", 0}, {"index", 1}});
  module.change().setField(padding, "outputSize", Value::node(addLongStorage(module.change(), {})));
  return padding;
}

/// cudnn keeps a temporal convolution as a spatial one whose rows are the frames.
void temporalToNn(Conversion& module) {
  const int64_t pad = module.integer("padH");
  module.become(pad > 0 ? "nn.Sequential" : module.twin());
  NodeId convolution = module.node();
  if (pad > 0) {
    convolution = module.addModule(module.twin());
    giveUpSettings(module);
    module.remove({"inputFrameSize", "outputFrameSize"});
    module.setModules(module.node(),
                      {addFramePadding(module, -pad), addFramePadding(module, pad), convolution});
  }
  module.remove({"nInputPlane", "nOutputPlane", "kH", "dH", "padW", "padH"});
  Graph& graph = module.change();
  for (const std::string_view field : tensorFields)
    graph.setField(convolution, field, module.field(field));
  for (const std::string_view field : {"inputFrameSize", "outputFrameSize", "shared"}) {
    graph.setField(convolution, field, module.field(field));
  }
  graph.setField(convolution, "kW", module.field("kH"));
  graph.setField(convolution, "dW", module.field("dH"));
}

void temporalToCudnn(Conversion& module) {
  module.become(module.twin());
  module.set("nOutputPlane", module.field("outputFrameSize"));
  module.set("kW", module.field("inputFrameSize"));
  module.set("kH", module.field("kW"));
  module.set("dH", module.field("dW"));
  for (const std::string_view field : {"nInputPlane", "dW", "groups"}) module.setNumber(field, 1);
  for (const std::string_view field : {"padW", "padH"}) module.setNumber(field, 0);
  module.addCachedSize(4);
}

}  // namespace

Refusal convertConvolution(Conversion& module) {
  const Convolution conv(module);
  if (Refusal refusal = check(module, conv)) return refusal;
  if (conv.groups > 1) {
    splitGroups(module, conv);
    return std::nullopt;
  }
  module.become(module.twin());
  completeSettings(module, conv);
  unfoldWeight(module, weightShape(module, conv));
  if (!module.toNn()) {
    module.setNumber("groups", 1);
    module.addCachedSize(conv.isVolumetric ? 5 : 4);
  } else if (conv.isFull) {
    addNnBuffers(module, module.node());
  }
  return std::nullopt;
}

Refusal convertTemporalConvolution(Conversion& module) {
  if (!module.toNn()) {
    temporalToCudnn(module);
    return std::nullopt;
  }
  if (!module.tensor("bias")) return "nn's temporal convolution needs a bias";
  temporalToNn(module);
  return std::nullopt;
}

}  // namespace wick

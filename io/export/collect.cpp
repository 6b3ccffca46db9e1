// Chooses the tensors to export, and gives them PyTorch's names and layouts.

#include <fmt/format.h>

#include <cmath>
#include <unordered_map>
#include <unordered_set>

#include "engine/base/text.h"
#include "engine/catalog/cudnn_rnn.h"
#include "engine/graph/elements.h"
#include "engine/graph/path.h"
#include "engine/model/unfolding.h"
#include "io/export/names.h"
#include "io/export/weights.h"

namespace wick {
namespace {

constexpr size_t deepestModule = 1000;
constexpr size_t mostNames = 2'000'000;
constexpr size_t mostNameBytes = 256 << 20;

/// The shape of a convolution's weight, which SpatialConvolutionMM and old files keep as a matrix.
Shape kernelShapeOf(const Graph& graph, const Module& module, const Shape& stored) {
  const bool mayBeFlat =
      module.info->is(Trait::Convolution) && !module.info->is(Trait::LocallyConnected);
  if (stored.size() != 2 || !mayBeFlat) return stored;
  Shape shape = stored;
  for (const char* field : {"kT", "kH", "kW"}) {
    const std::optional<int64_t> size = graph.field(module.node, field).toInteger();
    if (!size) continue;
    if (*size < 1 || shape[1] % *size != 0) return stored;
    shape[1] /= *size;
    shape.push_back(*size);
  }
  return shape;
}

/// Before version 2, batch normalisation kept 1 / sqrt(variance + eps), and Torch7 reads only that.
bool keepsRunningStd(const Graph& graph, const Module& module) {
  const Object* object = graph.object(module.node);
  return object && object->version < 2 && module.info->kindOf("running_std") == FieldKind::State &&
         graph.tensor(graph.field(module.node, "running_std").id());
}

/// Counts the tensors of one kind for a note.
struct Tally {
  std::unordered_set<NodeId> nodes;
  uint64_t bytes = 0;
  Slot first;

  void add(const Graph& graph, const View& view) {
    if (nodes.empty()) first = view.slot;
    if (nodes.insert(view.node).second) bytes += viewOf(graph, view.node).viewedBytes();
  }
  std::string describe(const Inventory& inventory, std::string_view noun) const {
    return fmt::format("{} of {} ({}{})", plural(nodes.size(), noun), formatBytes(bytes),
                       displayPath(inventory.pathOf(first)), nodes.size() > 1 ? ", ..." : "");
  }
};

class Collector {
public:
  Collector(const Inventory& inventory, const ExportRequest& request, const Progress& progress)
      : inventory_(inventory),
        graph_(inventory.graph()),
        request_(request),
        progress_(progress),
        lastNamed_(inventory.modules().size()),
        isOpen_(inventory.modules().size()) {
    out_.graph = graph_;
  }

  Weights collect() && {
    std::span<const View> scope = inventory_.views();
    if (request_.module) {
      const ModuleIndex module = inventory_.chooseModule(request_.module);
      addModule(module, "", 0);
      scope = inventory_.viewsUnder(module);
    } else {
      addFile();
    }
    findWeightTies(inventory_, out_);
    addNotes(scope);
    return std::move(out_);
  }

private:
  void addFile() {
    const std::vector<ModuleIndex> models = inventory_.models();
    const bool takesAll = request_.extras || models.empty();
    if (models.size() == 1 && !takesAll) return addModule(models.front(), "", 0);
    for (const Mention& mention : inventory_.mentionsIn(noModule)) {
      if (mention.isLink || (isCriterion(mention.module) && !takesAll)) continue;
      addModule(mention.module, nameWithin(inventory_, noModule, mention.slot), 0);
    }
    if (!takesAll) return;
    for (const View& view : inventory_.viewsIn(noModule)) {
      const std::string name = nameWithin(inventory_, noModule, view.slot);
      addTensor(name.empty() ? "tensor" : name, view);
    }
  }

  bool isCriterion(ModuleIndex module) const {
    return inventory_.modules()[module].info->isCriterion;
  }

  void addModule(ModuleIndex index, const std::string& name, size_t depth) {
    if (index == noModule || isOpen_[index]) return;
    if (depth > deepestModule) throw LimitError("modules are nested too deep to name them");
    if (depth == 0) checkUnfolding(inventory_, index, mostNames, Cycles::Skip);
    claim(name);
    const Module& module = inventory_.modules()[index];
    out_.modules.push_back({name, module.node});
    const size_t ordinal = lastNamed_[index] = out_.modules.size();
    for (const View& view : inventory_.viewsIn(index)) {
      if (isWanted(view)) addField(name, view);
    }

    isOpen_[index] = true;
    size_t position = 0;
    for (const Value child : listedChildren(graph_, module.node, *module.info)) {
      const ModuleIndex inner = child.isNode() ? inventory_.moduleAt(child.id()) : noModule;
      addModule(inner, joinName(name, std::to_string(position++)), depth + 1);
    }
    // Other fields often point at modules that already have a name inside this one.
    for (const Mention& mention : inventory_.mentionsIn(index)) {
      const bool isOwn = mention.kind == Mention::Kind::Child ||
                         (mention.kind == Mention::Kind::Reference && !mention.isLink);
      if (!isOwn || lastNamed_[mention.module] >= ordinal) continue;
      addModule(mention.module, joinName(name, nameWithin(inventory_, index, mention.slot)),
                depth + 1);
    }
    isOpen_[index] = false;
  }

  /// A module's bare storages are sizes, and its empty tensors are placeholders.
  bool holdsData(const View& view) const {
    const Tensor* tensor = graph_.tensor(view.node);
    return tensor ? !tensor->isEmpty() : view.module == noModule;
  }

  bool isOfUnknownClass(const View& view) const {
    return view.role == Role::Other && !inventory_.modules()[view.module].info->known;
  }

  bool isWanted(const View& view) const {
    if (!holdsData(view)) return false;
    if (view.role == Role::Gradient) return request_.gradients;
    if (view.role == Role::Other) return request_.extras || isOfUnknownClass(view);
    return view.role == Role::Parameter || view.role == Role::State;
  }

  void addField(const std::string& prefix, const View& view) {
    const Module& module = inventory_.modules()[view.module];
    const std::string field = nameWithin(inventory_, view.module, view.slot);
    exported_.insert(view.node);
    if (field.starts_with("running_") && keepsRunningStd(graph_, module)) {
      if (field == "running_var") return;
      if (field == "running_std") {
        addTensor(joinName(prefix, "running_var"), view).view = varianceOf(module, view.node);
        return;
      }
    }
    if (field == "weight" && request_.format != ExportFormat::Onnx &&
        splitFlatWeight(prefix, view) && request_.format == ExportFormat::StateDict) {
      return;
    }
    Weight& weight = addTensor(joinName(prefix, field), view);
    if (field == "weight" || field == "gradWeight") {
      weight.shape = kernelShapeOf(graph_, module, weight.shape);
    }
    if (isOfUnknownClass(view)) unknown_.add(graph_, view);
  }

  /// Adds the parts of a cudnn RNN's weight under the names that torch.nn.LSTM and its kin load.
  bool splitFlatWeight(const std::string& prefix, const View& view) {
    const std::optional<CudnnRnn> rnn = cudnnRnnOf(graph_, inventory_.modules()[view.module].node);
    if (!rnn || !graph_.tensor(view.node)->isContiguous()) return false;
    const auto addPart = [&](const std::string& name, int64_t offset, const Shape& shape) {
      Weight& part = addTensor(joinName(prefix, name), view);
      part.isPart = true;
      part.view.offset += offset;
      part.view.size = part.shape = shape;
      part.view.stride = denseStrides(shape);
    };
    for (const CudnnRnn::Projection& place : rnn->projections) {
      addPart("weight_" + place.name, place.matrix, {rnn->rows(), place.columns});
      addPart("bias_" + place.name, place.bias, {rnn->rows()});
    }
    hasSplit_ = true;
    return true;
  }

  Tensor varianceOf(const Module& module, NodeId runningStd) {
    const auto [known, isNew] = variances_.try_emplace(module.node);
    if (isNew) {
      const double epsilon = graph_.field(module.node, "eps").toNumber().value_or(1e-5);
      std::vector<double> values = readDoubles(graph_, runningStd);
      for (double& value : values) value = std::pow(value, -2) - epsilon;
      const Shape& size = graph_.tensor(runningStd)->size;
      known->second = addTensorOf(out_.graph, {Scalar::Double}, size, values);
    }
    return *out_.graph.tensor(known->second);
  }

  Weight& addTensor(const std::string& name, const View& view) {
    claim(name);
    exported_.insert(view.node);
    const Tensor tensor = viewOf(graph_, view.node);
    checkExpansion(tensor);
    const Scalar stored = tensor.type.scalar;
    return out_.tensors.emplace_back(Weight{
        .name = name,
        .view = tensor,
        .shape = tensor.size.empty() ? Shape{0} : tensor.size.get(),
        .scalar = isFloating(stored) ? request_.type.value_or(stored) : stored,
        .source = view.node,
        .module = view.module == noModule ? noNode : inventory_.modules()[view.module].node});
  }

  void claim(const std::string& name) {
    progress_.throwIfCancelled();
    nameBytes_ += name.size();
    if (names_.size() >= mostNames || nameBytes_ > mostNameBytes) {
      throw LimitError("there are too many modules and tensors to name, counting each use of one");
    }
    if (!names_.insert(name).second) {
      throw RequestError(fmt::format("two things would be named {}: a table repeats a key", name));
    }
  }

  void addNotes(std::span<const View> scope) {
    Tally gradients;
    Tally others;
    for (const View& view : scope) {
      const bool inClone = view.module != noModule && inventory_.modules()[view.module].inClone;
      if (inClone || view.role == Role::Buffer || exported_.contains(view.node)) continue;
      if (!holdsData(view) || viewOf(graph_, view.node).isEmpty()) continue;
      (view.role == Role::Gradient ? gradients : others).add(graph_, view);
    }
    const auto note = [&](const Tally& tally, std::string_view verb, std::string_view noun,
                          std::string_view rest) {
      if (tally.nodes.empty()) return;
      out_.notes.push_back(fmt::format("{} {}{}", verb, tally.describe(inventory_, noun), rest));
    };
    note(gradients, "Left out", "gradient", ". Pass --gradients to export them.");
    note(others, "Left out", "tensor",
         " outside the model's parameters and state. Pass --extras to export them.");
    note(unknown_, "Kept", "tensor",
         " in unknown classes, where a weight cannot be told from a buffer.");
    if (hasSplit_ && request_.format != ExportFormat::StateDict) {
      out_.notes.emplace_back(
          "A cudnn RNN has its flat weight, and the same values again as PyTorch's weight_ih_l0 "
          "and the rest.");
    }
    if (!variances_.empty()) {
      out_.notes.push_back(fmt::format("Computed running_var from running_std in {}.",
                                       plural(variances_.size(), "batch normalisation")));
    }
  }

  const Inventory& inventory_;
  const Graph& graph_;
  const ExportRequest& request_;
  const Progress& progress_;
  Weights out_;
  /// By module: how many modules had been named when it got its latest name.
  std::vector<size_t> lastNamed_;
  std::vector<bool> isOpen_;
  std::unordered_set<std::string> names_;
  size_t nameBytes_ = 0;
  std::unordered_set<NodeId> exported_;
  /// By the node of the module.
  std::unordered_map<NodeId, NodeId> variances_;
  Tally unknown_;
  bool hasSplit_ = false;
};

}  // namespace

Weights collectWeights(const Inventory& inventory, const ExportRequest& request,
                       const Progress& progress) {
  return Collector(inventory, request, progress).collect();
}

}  // namespace wick

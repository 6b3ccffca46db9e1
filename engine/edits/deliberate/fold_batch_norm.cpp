#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "engine/base/text.h"
#include "engine/catalog/conventions.h"
#include "engine/edits/deliberate/scaled_planes.h"
#include "engine/edits/deliberate/surgery.h"
#include "engine/edits/steps.h"
#include "engine/graph/elements.h"
#include "engine/layers/trace.h"
#include "engine/model/ties.h"

namespace wick {
namespace {

/// What a batch normalisation does to each plane in evaluation.
struct Affine {
  std::vector<double> scale;
  std::vector<double> shift;

  bool operator==(const Affine&) const = default;
};

/// `fallback` for each plane where the field is absent or empty. Nothing for another size.
std::vector<double> planesOf(const Graph& graph, NodeId module, std::string_view field,
                             int64_t planes, double fallback) {
  const NodeId id = graph.field(module, field).id();
  if (!graph.tensor(id) || graph.tensor(id)->isEmpty()) return std::vector(planes, fallback);
  return graph.tensor(id)->count() == planes ? readDoubles(graph, id) : std::vector<double>();
}

/// None if its tensors have different sizes or give values that are not finite.
std::optional<Affine> affineOf(const Graph& graph, NodeId norm) {
  const Tensor* stored = graph.tensor(graph.field(norm, "running_mean").id());
  if (!stored || stored->isEmpty() || stored->count() > stored->span()) return std::nullopt;
  const int64_t planes = stored->count();
  // Before version 2, a file holds 1 / sqrt(variance + eps).
  const bool isOld = graph.field(norm, "running_std").isNode() &&
                     (!graph.object(norm) || graph.object(norm)->version < 2);
  const double eps = graph.field(norm, "eps").toNumber().value_or(1e-5);
  const std::vector<double> mean = planesOf(graph, norm, "running_mean", planes, NAN);
  const std::vector<double> spread =
      planesOf(graph, norm, isOld ? "running_std" : "running_var", planes, NAN);
  Affine affine{planesOf(graph, norm, "weight", planes, 1),
                planesOf(graph, norm, "bias", planes, 0)};
  if (spread.empty() || affine.scale.empty() || affine.shift.empty()) return std::nullopt;
  for (int64_t plane = 0; plane < planes; ++plane) {
    affine.scale[plane] *= isOld ? spread[plane] : 1 / std::sqrt(spread[plane] + eps);
    affine.shift[plane] -= mean[plane] * affine.scale[plane];
    if (!std::isfinite(affine.scale[plane] + affine.shift[plane])) return std::nullopt;
  }
  return affine;
}

/// None unless the layer gives that many planes.
std::optional<PlaneLayout> layoutOf(const Graph& graph, const Module& layer, int64_t planes) {
  const Tensor* weight = graph.tensor(graph.field(layer.node, "weight").id());
  if (!weight || weight->isEmpty() || weight->size.size() < 2) return std::nullopt;
  const int64_t count = weight->count();
  // The first volumetric version put the output planes first.
  const bool isTransposed =
      layer.info->is(Trait::Transposed) &&
      (weight->size.size() != 5 || graph.field(layer.node, "adjW").isNumber());
  if (!isTransposed) {
    return weight->size[0] == planes ? std::optional(PlaneLayout{count / planes, planes, count})
                                     : std::nullopt;
  }
  const int64_t groups = layer.info->is(Trait::OnlyOnCuda)
                             ? graph.field(layer.node, "groups").toInteger().value_or(1)
                             : 1;
  if (groups < 1 || planes % groups != 0 || weight->size[0] % groups != 0) return std::nullopt;
  const int64_t columns = planes / groups;
  const int64_t row = count / weight->size[0];
  if (weight->size.size() > 2 ? weight->size[1] != columns : row % columns != 0)
    return std::nullopt;
  return PlaneLayout{row / columns, columns, count / groups};
}

class Folder {
public:
  explicit Folder(Editor& editor)
      : editor_(editor),
        surgery_(editor),
        inventory_(surgery_.inventory()),
        graph_(inventory_.graph()),
        ties_(findTies(inventory_, {.includeClones = true})) {
    for (const Tie& tie : ties_) {
      for (const ViewIndex view : tie.views) tiesOf_.emplace(inventory_.views()[view].module, &tie);
    }
  }

  void run(const std::vector<Module>& norms) {
    const std::vector<bool> inClone = markClones(inventory_, findCloneSets(inventory_));
    std::set<ModuleIndex> seen;
    size_t count = 0;
    for (const Module& norm : norms) {
      editor_.progress().throwIfCancelled();
      const ModuleIndex index = inventory_.moduleAt(norm.node);
      if (inClone[index] || seen.contains(index)) continue;
      const std::vector<ModuleIndex> copies = surgery_.clones().withCopiesOfModule(index);
      seen.insert(copies.begin(), copies.end());
      if (const std::string refusal = fold(copies); !refusal.empty()) {
        editor_.leave(norm, refusal);
      } else {
        ++count;
      }
    }
    if (count == 0) return;
    surgery_.neutralize(folded_);
    editor_.note(fmt::format(
        "Folded {}. The model computes the same in evaluation, and would train without {}.",
        plural(count, "batch normalisation"), count == 1 ? "it" : "them"));
    surgery_.checkBreaches("fold batch normalisation");
    surgery_.finish();
  }

private:
  /// `norms` is one batch normalisation and its copies. Returns why it is left, or nothing.
  std::string fold(const std::vector<ModuleIndex>& norms) {
    const Module& norm = inventory_.modules()[norms[0]];
    std::vector<ModuleIndex> layers;
    for (const ModuleIndex each : norms) {
      const Feeder feeder = surgery_.seating().feederOf(each);
      const Module* layer =
          feeder.module == noModule ? nullptr : &inventory_.modules()[feeder.module];
      if (!layer || !layer->info->is(Trait::WeightedSum) ||
          usualInputOf(layer->info->name).rank != usualInputOf(norm.info->name).rank)
        return "no convolution or Linear comes right before it";
      if (!feeder.isSole)
        return "others read the output of " + describeModule(inventory_, feeder.module) +
               " too, or run one of the two elsewhere";
      layers.push_back(feeder.module);
    }
    const Module& layer = inventory_.modules()[layers[0]];
    const std::string name = describeModule(inventory_, layers[0]);
    if (!editor_.scope().holds(layer.node)) return name + " is outside the part to edit";
    if (layers::hasOwnForward(graph_, layer.node, *layer.info) ||
        layers::hasOwnForward(graph_, norm.node, *norm.info))
      return "a saved Lua function replaces its forward pass, or that of the layer before it";
    if (isTiedBeyond(layers)) return name + " has a tied weight or bias";

    const std::optional<Affine> affine = affineOf(graph_, norm.node);
    if (!affine) return "its statistics are missing or not finite";
    const auto planes = std::ssize(affine->scale);
    const std::optional<PlaneLayout> layout = layoutOf(graph_, layer, planes);
    std::vector<double> bias = planesOf(graph_, layer.node, "bias", planes, 0);
    if (!layout || bias.empty()) return name + " gives another number of planes";
    for (size_t i = 1; i < norms.size(); ++i) {
      if (affineOf(graph_, surgery_.nodeOf(norms[i])) != affine ||
          !hasSameParameters(layers[i], layers[0]))
        return "its clones have values of their own, and clearing state may drop them";
    }

    for (int64_t plane = 0; plane < planes; ++plane)
      bias[plane] = bias[plane] * affine->scale[plane] + affine->shift[plane];
    const Tensor& weight = *graph_.tensor(graph_.field(layer.node, "weight").id());
    Graph& graph = editor_.change();
    replace(layers, "weight", "gradWeight",
            graph.addTensor(weight.type, weight.size,
                            scaledBytes(graph_, weight, *layout, affine->scale)));
    replace(layers, "bias", "gradBias", addTensorOf(graph, weight.type, {planes}, bias));
    folded_.insert(folded_.end(), norms.begin(), norms.end());
    return "";
  }

  bool isTiedBeyond(const std::vector<ModuleIndex>& layers) const {
    const std::set<ModuleIndex> own(layers.begin(), layers.end());
    for (auto [tie, end] = tiesOf_.equal_range(layers[0]); tie != end; ++tie) {
      if (std::ranges::any_of(tie->second->views, [&](ViewIndex view) {
            return !own.contains(inventory_.views()[view].module);
          }))
        return true;
    }
    return false;
  }

  bool hasSameParameters(ModuleIndex a, ModuleIndex b) const {
    const auto placeOf = [&](ModuleIndex module, std::string_view field) {
      const Tensor* tensor = graph_.tensor(graph_.field(surgery_.nodeOf(module), field).id());
      return tensor ? std::tuple(tensor->storage, tensor->offset, tensor->size)
                    : std::tuple(noNode, int64_t{0}, SharedShape());
    };
    return placeOf(a, "weight") == placeOf(b, "weight") && placeOf(a, "bias") == placeOf(b, "bias");
  }

  /// The gradient leaves its old storage too, or getParameters() would find the two misaligned.
  /// A new bias trains if the weight does.
  void replace(const std::vector<ModuleIndex>& layers, std::string_view field,
               std::string_view gradientField, NodeId value) {
    Graph& graph = editor_.change();
    const Tensor tensor = *graph.tensor(value);
    std::map<std::pair<NodeId, int64_t>, NodeId> gradients;
    for (const ModuleIndex layer : layers) {
      const NodeId node = surgery_.nodeOf(layer);
      const bool isNew = !graph_.field(node, field).isNode();
      const Tensor* old =
          graph_.tensor(graph_.field(node, isNew ? "gradWeight" : gradientField).id());
      graph.setField(node, field, Value::node(graph.add(tensor)));
      if (!old) continue;
      const auto [zeros, isFirst] = gradients.try_emplace({old->storage, old->offset});
      if (isFirst)
        zeros->second = graph.addTensor(tensor.type, old->isEmpty() ? Shape() : tensor.size.get());
      graph.setField(node, gradientField,
                     Value::node(graph.add(Tensor(*graph.tensor(zeros->second)))));
    }
  }

  Editor& editor_;
  Surgery surgery_;
  const Inventory& inventory_;
  const Graph& graph_;
  std::vector<Tie> ties_;
  std::unordered_multimap<ModuleIndex, const Tie*> tiesOf_;
  std::vector<ModuleIndex> folded_;
};

}  // namespace

void foldBatchNorm(Editor& editor, const Edit&) {
  std::vector<Module> norms = editor.modules();
  std::erase_if(norms, [](const Module& module) { return !module.info->is(Trait::BatchNorm); });
  if (!norms.empty()) Folder(editor).run(norms);
}

}  // namespace wick

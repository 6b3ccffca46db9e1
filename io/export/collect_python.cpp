// Chooses the tensors of a PyTorch file to export. Their keys stay exactly as they are.

#include <fmt/format.h>

#include <unordered_set>

#include "engine/base/text.h"
#include "engine/graph/elements.h"
#include "engine/graph/path.h"
#include "engine/model/accounting.h"
#include "engine/model/python/kinds.h"
#include "engine/model/python/loading.h"
#include "io/export/names.h"
#include "io/export/weights.h"

namespace wick {
namespace {

class Collector {
public:
  Collector(const Inventory& inventory, const ExportRequest& request)
      : inventory_(inventory), graph_(inventory.graph()), request_(request) {
    out_.graph = graph_;
  }

  Weights collect() && {
    const std::vector<ModuleIndex> models =
        request_.module ? std::vector{inventory_.chooseModule(request_.module)}
                        : inventory_.models();
    const bool takesAll = (request_.extras && !request_.module) || models.empty();
    const bool isOne = models.size() == 1 && !takesAll;
    for (const ModuleIndex model : models) {
      const NodeId node = inventory_.modules()[model].node;
      const std::string prefix = isOne ? "" : nameOf(inventory_.placeOf(node));
      for (const auto& [key, value] : stateDictOf(graph_, node))
        add(joinName(prefix, key.text()), value, node);
      if (isOne && graph_.object(node))
        out_.metadata = graph_.field(graph_.object(node)->extra[stateSlot].id(), "_metadata");
    }
    if (models.size() > 1) {
      out_.notes.push_back(
          fmt::format("The file holds {} models, so each key starts with the place of its model. "
                      "Pass --module to export one under its own keys.",
                      models.size()));
    }
    addOthers(request_.module ? inventory_.viewsUnder(models[0]) : inventory_.viewsUnder(noModule),
              takesAll);
    findWeightTies(inventory_, out_);
    return std::move(out_);
  }

private:
  /// The keys and positions on the way to a slot, joined by dots.
  std::string nameOf(Slot slot) const {
    constexpr size_t longest = 4096;
    std::string name;
    for (; slot.holder != noNode; slot = inventory_.placeOf(slot.holder)) {
      if (name.size() > longest) throw LimitError("a tensor lies too deep in the file to be named");
      const Value key = keyOf(graph_, slot);
      if (!graph_.table(slot.holder) || stepTo(graph_, slot).empty()) continue;
      name = joinName(key.isString()                ? std::string(key.text())
                      : key.isNode() || key.isNil() ? std::to_string(slot.index / 2)
                                                    : spellPython(key),
                      name);
    }
    return name;
  }

  void add(const std::string& name, Value value, NodeId module) {
    if (!names_.insert(name).second)
      throw RequestError(fmt::format("two tensors would be named {}", printable(name)));
    const NodeId plain = plainTensorOf(graph_, value.id());
    if (plain == noNode) return addOther(name, value);
    exported_.insert(plain);
    const Tensor& tensor = *graph_.tensor(plain);
    checkExpansion(tensor);
    const bool isCast = isCastable(tensor.type.scalar) && !namesCount(name);
    out_.tensors.push_back(
        {.name = name,
         .view = tensor,
         .shape = tensor.shape(),
         .scalar = isCast ? request_.type.value_or(tensor.type.scalar) : tensor.type.scalar,
         .source = plain,
         .module = module});
  }

  void addOther(const std::string& name, Value value) {
    if (request_.format == ExportFormat::StateDict) {
      out_.others.emplace_back(name, value);
      for (const NodeId id : value.isNode() ? reachable(graph_, {value}) : std::vector<NodeId>())
        exported_.insert(id);
    } else if (isTensorLike(graph_, value.id()) || name.ends_with("._packed_params")) {
      throw RequestError(fmt::format(
          "{} is more than an array of values ({}), and only an export to .pt can hold it",
          printable(name), describeValue(graph_, value)));
    } else if (!hasSkippedValue_) {
      hasSkippedValue_ = true;
      out_.notes.push_back(
          fmt::format("Left out the entries that are no tensors, such as {}.", printable(name)));
    }
  }

  /// The call around a view that makes a sparse or a quantized tensor of it, or else its own slot.
  Slot wholeOf(const View& view) const {
    constexpr int deepestPart = 6;
    Slot whole = view.slot;
    Slot slot = view.slot;
    for (int depth = 0; depth < deepestPart && slot.holder != noNode; ++depth) {
      const bool isCall = isTensorLike(graph_, slot.holder);
      if (!isCall &&
          !(graph_.table(slot.holder) && graph_.table(slot.holder)->kind == Table::Kind::Tuple))
        break;
      slot = inventory_.placeOf(slot.holder);
      if (isCall) whole = slot;
    }
    return whole;
  }

  void addOthers(std::span<const View> views, bool takesAll) {
    std::vector<const View*> left;
    uint64_t bytes = 0;
    const std::unordered_set<NodeId> ofModels = exported_;
    for (const View& view : views) {
      if (ofModels.contains(view.node) && view.module != noModule) continue;
      if (takesAll && graph_.tensor(view.node)) {
        const Slot whole = wholeOf(view);
        const std::string name = nameOf(whole);
        if (whole == view.slot || !names_.contains(name))
          add(name.empty() ? "tensor" : name, valueAt(graph_, whole), noNode);
      } else if (!ofModels.contains(view.node)) {
        left.push_back(&view);
        bytes = saturatingAdd(bytes, viewedBytes(graph_, view));
      }
    }
    if (left.empty()) return;
    out_.notes.push_back(
        fmt::format("Left out {} of {} ({}{}) outside the state_dict.{}",
                    plural(left.size(), "tensor"), formatBytes(bytes),
                    displayPath(inventory_.pathOf(left[0]->slot)), left.size() > 1 ? ", ..." : "",
                    takesAll || request_.module ? "" : " Pass --extras to export them."));
  }

  const Inventory& inventory_;
  const Graph& graph_;
  const ExportRequest& request_;
  Weights out_;
  std::unordered_set<std::string> names_;
  std::unordered_set<NodeId> exported_;
  bool hasSkippedValue_ = false;
};

}  // namespace

Weights collectPythonWeights(const Inventory& inventory, const ExportRequest& request,
                             const Progress& progress) {
  refuseIncomplete(inventory.graph());
  Weights weights = Collector(inventory, request).collect();
  for (const PythonFile::Checksum* damaged : findDamage(inventory, progress))
    weights.notes.push_back(
        fmt::format("Warning: {} fails its CRC in the source, so its values may be damaged.",
                    printable(damaged->name)));
  return weights;
}

}  // namespace wick

#include "engine/views/diagram_labels.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <utility>

#include "engine/base/text.h"
#include "engine/model/ties.h"
#include "engine/views/blocks.h"
#include "engine/views/names.h"

namespace wick {
namespace {

constexpr size_t mostListedShapes = 3;
constexpr size_t mostTiedFields = 4;

std::string formatShapes(const std::vector<Shape>& shapes) {
  if (shapes.empty()) return {};
  if (shapes.size() == 1) return formatShape(shapes[0]);
  if (shapes.size() > 2 && std::equal(shapes.begin() + 1, shapes.end(), shapes.begin())) {
    return fmt::format("{{{} of {}}}", shapes.size(), formatShape(shapes[0]));
  }
  std::string text;
  for (size_t i = 0; i < std::min(shapes.size(), mostListedShapes); ++i) {
    text += (i == 0 ? "{" : ", ") + formatShape(shapes[i]);
  }
  return text + (shapes.size() > mostListedShapes ? ", ...}" : "}");
}

/// The shapes of the tensors in `module.output`, through a few levels of tables.
std::vector<Shape> cachedOutputs(const Graph& graph, NodeId module) {
  constexpr int mostSteps = 4096;
  std::vector<Shape> shapes;
  std::vector<Value> pending{graph.field(module, "output")};
  for (int step = 0; !pending.empty(); ++step) {
    const NodeId id = pending.back().id();
    pending.pop_back();
    if (const Tensor* tensor = graph.tensor(id); tensor && !tensor->isEmpty()) {
      shapes.push_back(tensor->size);
    } else if (const Table* table = graph.table(id)) {
      if (step + pending.size() + table->entries.size() > mostSteps) return {};
      const std::vector<Value> items = table->array();
      pending.insert(pending.end(), items.rbegin(), items.rend());
    }
  }
  return shapes;
}

/// Tables are flattened in a trace, so an item is known only if each before it is one tensor.
std::string inputShape(const Diagram& diagram, const std::vector<Shape>& inputs, int64_t item) {
  if (item == 0) return formatShapes(inputs);
  int64_t items = 0;
  for (const DiagramBox& box : diagram.boxes) items = std::max(items, box.inputItem.value_or(0));
  return items == std::ssize(inputs) ? formatShape(inputs[item - 1]) : std::string();
}

}  // namespace

bool holdsParameters(std::span<const View> views) {
  return std::any_of(views.begin(), views.end(),
                     [](const View& view) { return view.role == Role::Parameter; });
}

void labelBoxes(const Inventory& inventory, const CallShapes& shapes, Diagram& diagram) {
  using enum DiagramBox::Kind;
  for (DiagramBox& box : diagram.boxes) {
    const Module& module = inventory.modules()[box.module];
    const auto traced = shapes.find(module.node);
    if (box.inputItem && traced != shapes.end())
      box.shape = inputShape(diagram, traced->second.inputs, *box.inputItem);
    if (box.kind == Port || box.kind == Omitted) continue;
    if (shapes.empty()) {
      box.shape = formatShapes(cachedOutputs(inventory.graph(), module.node));
    } else if (traced != shapes.end()) {
      box.shape = formatShapes(traced->second.outputs);
    }
    if (box.kind == Join) continue;
    const BlockName block = nameBlock(inventory, box.module);
    box.title = block.replacesClass() ? block.text : shortClassName(inventory, box.module);
    if (box.kind == Folded && !block.replacesClass() && box.detail.empty()) box.detail = block.text;
    if (box.repeats > 1) box.title += "  ×" + std::to_string(box.repeats);
    const std::string settings = describeSettings(inventory.graph(), module.node);
    if (!settings.empty()) box.detail += (box.detail.empty() ? "(" : " (") + settings + ")";
    box.hasParameters = holdsParameters(box.kind == Folded ? inventory.viewsUnder(box.module)
                                                           : inventory.viewsIn(box.module));
  }
}

void tieBoxes(const Inventory& inventory, Diagram& diagram) {
  std::map<std::pair<BoxIndex, BoxIndex>, std::vector<std::string>> fieldsByPair;
  const auto tie = [&](BoxIndex first, BoxIndex second, std::string field) {
    if (fieldsByPair.size() >= Diagram::mostEdges) return;
    auto& fields = fieldsByPair[{first, second}];
    if (fields.size() < mostTiedFields && std::count(fields.begin(), fields.end(), field) == 0) {
      fields.push_back(std::move(field));
    }
  };

  // Each box is tied to the one before, so n tied boxes give n - 1 lines.
  for (const Tie& found : findTies(inventory)) {
    std::map<BoxIndex, ViewIndex> boxes;
    for (const ViewIndex view : found.views) {
      boxes.emplace(diagram.boxOf(inventory, inventory.views()[view].module), view);
    }
    boxes.erase(noBox);
    BoxIndex previous = noBox;
    for (const auto& [box, view] : boxes) {
      if (previous != noBox) tie(previous, box, viewLabel(inventory, inventory.views()[view]));
      previous = box;
    }
  }

  std::unordered_map<ModuleIndex, BoxIndex> lastUses;
  for (BoxIndex index = 0; index < diagram.boxes.size(); ++index) {
    if (!diagram.boxes[index].hasParameters) continue;
    const auto [use, isFirst] = lastUses.emplace(diagram.boxes[index].module, index);
    if (!isFirst) tie(std::exchange(use->second, index), index, "same module");
  }

  for (const auto& [pair, fields] : fieldsByPair) {
    diagram.ties.push_back({pair.first, pair.second, fmt::format("{}", fmt::join(fields, ", "))});
  }
}

}  // namespace wick

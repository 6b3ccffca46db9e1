#include <fmt/format.h>

#include <algorithm>

#include "engine/base/text.h"
#include "engine/catalog/packages.h"
#include "engine/edits/steps.h"
#include "engine/graph/path.h"

namespace wick {
namespace {

/// A line for each object in scope that only a GPU package defines.
std::vector<std::string> gpuObjects(const Editor& editor) {
  const Inventory& inventory = editor.inventory();
  if (editor.left().empty() && std::ranges::none_of(inventory.packages(), needsGpu)) return {};
  std::unordered_map<NodeId, std::string_view> reasons;
  for (const LeftModule& module : editor.left()) reasons[module.node] = module.reason;

  const Graph& graph = editor.before();
  std::vector<std::string> lines;
  for (const NodeId id : reachable(graph)) {
    const bool isObject = graph.object(id) || inventory.moduleAt(id) != noModule;
    if (!isObject || !editor.scope().holds(id)) continue;
    const ClassInfo* info = classOf(graph, id);
    if (!needsGpu(packageOf(graph, id)) && !(info && needsGpu(info->package))) continue;
    const ModuleIndex module = inventory.moduleAt(id);
    if (module != noModule && inventory.modules()[module].inClone && !lines.empty()) continue;
    lines.push_back(fmt::format(
        "{} ({}): {}", displayPath(inventory.pathOf(id)), printable(graph.className(id)),
        reasons.contains(id) ? std::string(reasons.at(id))
                             : fmt::format("only {} has this class", packageOf(graph, id))));
  }
  return lines;
}

}  // namespace

void convertToCpu(Editor& editor, const Edit& edit) {
  constexpr size_t mostLines = 20;
  if (edit.type.residence != Residence::Host) {
    throw RequestError(fmt::format("{} is not a CPU type", nameOfCastType(edit.type)));
  }
  unwrapParallel(editor, edit);
  editor.refresh();
  convertBackend(editor, {.kind = EditKind::Backend, .backend = LayerBackend::Nn});
  editor.refresh();
  castType(editor, edit);
  editor.refresh();

  const std::vector<std::string> lines = gpuObjects(editor);
  if (lines.empty()) return;
  std::string message = fmt::format("the result would not load without a GPU, because of {}:",
                                    plural(lines.size(), "object"));
  for (size_t i = 0; i < std::min(lines.size(), mostLines); ++i) message += "\n  " + lines[i];
  if (lines.size() > mostLines) message += "\n  ...";
  throw RequestError(message);
}

}  // namespace wick

#include <fmt/format.h>

#include <set>

#include "engine/catalog/conventions.h"
#include "engine/edits/deliberate/aims.h"
#include "engine/edits/deliberate/settings.h"
#include "engine/edits/steps.h"
#include "engine/findings/breaches/breaches.h"
#include "engine/graph/path.h"
#include "engine/run/probe.h"
#include "engine/run/run_model.h"

namespace wick {
namespace {

/// The nearest module that holds a node, or noModule.
ModuleIndex moduleAround(const Inventory& inventory, NodeId node) {
  while (node != noNode && inventory.moduleAt(node) == noModule)
    node = inventory.placeOf(node).holder;
  return inventory.moduleAt(node);
}

/// Returns the note, or nothing if the field has that value already.
std::string setOne(Editor& editor, const CloneMap& clones, const Aim& aim) {
  const Inventory& inventory = editor.inventory();
  if (const std::string refusal = whyNotSettable(inventory, aim.slot.holder, aim.key);
      !refusal.empty())
    throw RequestError(refusal);
  const Value old = editor.graph().table(aim.slot.holder)->get(aim.key);
  Graph trial = editor.graph();
  const Value parsed = parseSetting(trial, old, aim.edit.value);
  if (parsed.isNumber() && !parsed.toInteger() && isWholeSetting(aim.key.text()) &&
      moduleWithFields(inventory, aim.slot.holder) != noModule)
    throw RequestError("it takes a whole number");
  const std::string was = *spellSetting(trial, old);
  const std::string is = *spellSetting(trial, parsed);
  if (was == is) return "";
  for (const NodeId table : clones.withCopies(aim.slot.holder)) {
    Graph& graph = editor.change();
    const Value value = parseSetting(graph, old, aim.edit.value);
    std::vector<Entry> entries = entriesFollowing(graph, table, aim.key, value);
    entries.push_back({aim.key, value});
    for (const Entry& entry : entries) graph.edit<Table>(table).set(entry.key, entry.value);
  }
  return fmt::format("Set {} to {}; it was {}.", displayPath(*aim.edit.path), is, was);
}

/// A model that took an input must still take one, though it may be another.
void checkStillRuns(Editor& editor, const Inventory& before, ModuleIndex module) {
  const Inventory& now = editor.inventory();
  const std::optional<Probe> was =
      probeAround(before, module, editor.progress(), &editor.originalInventory());
  if (!was) return;
  const layers::Trace trace = layers::tryTrace(now.graph(), was->module, was->input.types,
                                               {.mode = layers::Mode::Training});
  if (!trace.error) return;
  const std::optional<Probe> is = probeAround(now, now.moduleAt(was->module), editor.progress());
  if (!is || is->module != was->module)
    throw RequestError("with that value the model takes no input: " +
                       describeError(now, *trace.error));
  editor.note(fmt::format("It no longer takes an input of {}, but takes one of {}.",
                          formatTypes(was->input.types), formatTypes(is->input.types)));
}

}  // namespace

void setFields(Editor& editor, const Edit&) {
  const std::shared_ptr<const Inventory> before = editor.keepInventory();
  const CloneMap clones(*before);
  const std::vector<NodeId> held = reachable(before->graph());
  std::set<ModuleIndex> modules;
  for (const Aim& aim : editor.aims()) {
    try {
      if (std::ranges::count(held, aim.slot.holder) == 0)
        throw RequestError("it is no longer in the file, after the edits before this one");
      std::string note = setOne(editor, clones, aim);
      if (note.empty()) continue;
      editor.note(std::move(note));
      modules.insert(moduleAround(*before, aim.slot.holder));
    } catch (const RequestError& error) {
      throw RequestError(
          fmt::format("cannot set {}: {}", displayPath(*aim.edit.path), error.what()));
    }
  }
  editor.declareIntent();
  modules.erase(noModule);
  if (modules.empty()) return;
  editor.refresh();
  for (const Breach& breach : findNewBreaches(*before, editor.inventory(), editor.progress())) {
    throw RequestError(fmt::format("with that value, {} {}",
                                   describeModule(editor.inventory(), breach.module),
                                   breach.message));
  }
  for (const ModuleIndex module : modules) checkStillRuns(editor, *before, module);
}

}  // namespace wick

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <map>

#include "engine/edits/deliberate/surgery.h"
#include "engine/edits/steps.h"
#include "engine/run/probe.h"
#include "engine/run/run_model.h"

namespace wick {
namespace {

using layers::ModuleCall;

std::string shapeOf(const layers::Values& values) {
  return formatTypes(layers::typesOf(values));
}

const ModuleCall* firstCallOf(const layers::Trace& trace, NodeId module) {
  const auto found = std::ranges::find(trace.calls, module, &ModuleCall::module);
  return found == trace.calls.end() || !found->returned ? nullptr : &*found;
}

/// Why the model no longer takes the input of `was`, or nothing. A View takes a wrong number of
/// values for another number of samples, which is no error until a criterion meets it.
std::string findMisfit(const Inventory& inventory, const layers::Trace& was,
                       const layers::Trace& is) {
  if (is.error) return "the model would fail at " + describeError(inventory, *is.error);
  for (const ModuleCall& call : is.calls) {
    if (!classOf(*is.graph, call.module)->is(Trait::InfersBatch)) continue;
    const ModuleCall* old = firstCallOf(was, call.module);
    const ModuleCall* now = firstCallOf(is, call.module);
    if (old && old->output.tensor().size(0) != now->output.tensor().size(0)) {
      return fmt::format("{} would get {} and give {} in place of {}, and so mix up the samples",
                         describeModule(inventory, inventory.moduleAt(call.module)),
                         shapeOf(now->input), shapeOf(now->output), shapeOf(old->output));
    }
  }
  return "";
}

void checkFit(Editor& editor, const Inventory& inventory, const std::vector<Seat>& seats,
              const Seating& seating) {
  const std::optional<Probe> probe =
      probeAround(inventory, seats[0].container, editor.progress(), &editor.originalInventory());
  if (!probe)
    return editor.note("Wick cannot run the modules around it, so their shapes were not checked.");
  const layers::TraceOptions options{.mode = layers::Mode::Training, .progress = editor.progress()};
  const layers::Trace was =
      layers::trace(inventory.graph(), probe->module, probe->input.types, options);
  const layers::Trace is =
      layers::tryTrace(editor.graph(), probe->module, probe->input.types, options);
  const std::string misfit = findMisfit(inventory, was, is);
  if (misfit.empty()) {
    if (shapeOf(was.output) == shapeOf(is.output)) return;
    return editor.note(fmt::format("For an input of {} it now gives {}, where it gave {}.",
                                   shapeOf(was.input), shapeOf(is.output), shapeOf(was.output)));
  }
  std::vector<std::string> names;
  for (const Seat seat : seats) {
    const ModuleIndex module = seating.moduleIn(seat);
    names.push_back(describeModule(inventory, module));
    if (const ModuleCall* call = firstCallOf(was, inventory.modules()[module].node))
      names.back() +=
          fmt::format(", which takes {} and gives {}", shapeOf(call->input), shapeOf(call->output));
  }
  throw RequestError(fmt::format("cannot remove {}: {}", fmt::join(names, ", and "), misfit));
}

}  // namespace

void removeModules(Editor& editor, const Edit&) {
  Surgery surgery(editor);
  const Inventory& inventory = surgery.inventory();
  std::set<Seat> seats;
  std::map<ModuleIndex, std::vector<Seat>> byModel;
  for (const Aim& aim : editor.aims()) {
    const std::string name = describeModule(inventory, moduleOf(inventory, aim));
    const std::optional<Seat> seat = seatOf(surgery.seating(), aim);
    if (!seat)
      throw RequestError(
          fmt::format("cannot remove {}: no container runs it. Drop it instead", name));
    // In evaluation a step writes over the last one's results, so its layers must stay apart.
    const ModuleIndex needing = surgery.seating().goesByList(seat->container)
                                    ? surgery.seating().feedbackAround(seat->container)
                                    : seat->container;
    if (needing != noModule) {
      throw RequestError(fmt::format("cannot remove {}: the code of {} relies on it", name,
                                     describeModule(inventory, needing)));
    }
    if (seats.contains(*seat)) continue;
    for (const Seat each : withCopies(surgery.seating(), surgery.clones(), *seat))
      seats.insert(each);
    byModel[inventory.modelAround(seat->container)].push_back(*seat);
    const Routing routing = surgery.seating().partsOf(seat->container).routing;
    editor.note(fmt::format("Removed {}{}.", name,
                            routing == Routing::Sequential || routing == Routing::Graph
                                ? ""
                                : ": its branch now hands its input on"));
  }
  surgery.takeOut(seats);
  for (const auto& [model, own] : byModel) checkFit(editor, inventory, own, surgery.seating());
  surgery.checkBreaches("remove it");
  surgery.finish();
}

}  // namespace wick

#include <fmt/format.h>

#include "engine/base/text.h"
#include "engine/edits/deliberate/surgery.h"
#include "engine/edits/steps.h"
#include "engine/run/probe.h"

namespace wick {
namespace {

/// nngraph needs a gradient for every part of a split. So the parts that nothing reads any more go
/// to a last node with the result, which selects that and gives them zeros. The graph then also
/// keeps taking the same input.
void cutGraph(Surgery& surgery, Seat seat) {
  std::vector<WiredNode> nodes = surgery.seating().partsOf(seat.container).nodes;
  const size_t last = surgery.seating().nodeOf(seat);
  if (nodes.back().sources == std::vector{last}) return;
  std::vector<bool> isKept = markNeededBy(nodes, last);
  const std::vector<size_t> idle = findIdleParts(nodes, isKept);
  nodes.back().sources = {last};
  isKept.back() = true;
  if (!idle.empty()) {
    WiredNode selector{.module = surgery.stockLike(seat.container).addSelectTable(1),
                       .sources = {last}};
    for (const size_t part : idle) {
      isKept[part] = true;
      selector.sources.push_back(part);
    }
    nodes.back().sources = {nodes.size() - 1};
    nodes.insert(nodes.end() - 1, std::move(selector));
    isKept.push_back(true);
  }
  surgery.setWiring(seat.container, nodes, isKept);
}

/// The container becomes a chain of that one branch.
void cutBranches(Surgery& surgery, Seat seat) {
  const Routing routing = surgery.seating().partsOf(seat.container).routing;
  const auto position = static_cast<int64_t>(seat.position) + 1;
  Stock stock = surgery.stockLike(seat.container);
  std::vector<NodeId> chain;
  if (routing == Routing::ParallelTable) chain.push_back(stock.addSelectTable(position));
  if (routing == Routing::Parallel) {
    const Value dimension =
        surgery.inventory().graph().field(surgery.nodeOf(seat.container), "inputDimension");
    chain.push_back(stock.addSelect(dimension.toInteger().value_or(1), position));
  }
  chain.push_back(surgery.nodeOf(surgery.seating().moduleIn(seat)));
  stock.becomeSequential(chain);
  surgery.touch(seat.container);
}

void cutAt(Surgery& surgery, Seat seat) {
  const Composition& parts = surgery.seating().partsOf(seat.container);
  if (parts.routing == Routing::Graph) return cutGraph(surgery, seat);
  if (parts.routing != Routing::Sequential) return cutBranches(surgery, seat);
  std::set<Seat> later;
  for (size_t position = seat.position + 1; position < parts.children.size(); ++position)
    later.insert({seat.container, position});
  surgery.takeOut(later);
}

size_t countOriginals(const Inventory& inventory, const Inventory& goneFrom) {
  return std::ranges::count_if(inventory.modules(), [&](const Module& module) {
    return !module.inClone && goneFrom.moduleAt(module.node) == noModule;
  });
}

/// A sentence on what the model now gives, if it can be traced. Throws RequestError if that is not
/// what the module gives, because a module around it computes with that or never runs it.
std::string describeEnd(const Editor& editor, const Inventory& inventory, ModuleIndex model,
                        ModuleIndex last) {
  const std::optional<Probe> probe =
      probeAround(inventory, model, editor.progress(), &editor.originalInventory());
  if (!probe) return "";
  const layers::Trace trace = layers::tryTrace(editor.graph(), probe->module, probe->input.types);
  int64_t given = 0;
  for (const layers::ModuleCall& call : trace.calls) {
    if (call.module == inventory.modules()[last].node && call.returned)
      given += countOf(call.output);
  }
  if (trace.error || given == 0 || given % std::max<int64_t>(countOf(trace.output), 1) != 0) {
    throw RequestError(
        fmt::format("cannot cut after {}: a module around it does not hand its output on. Cut "
                    "after that one instead",
                    describeModule(inventory, last)));
  }
  return fmt::format("For an input of {} it now gives {}.", formatTypes(probe->input.types),
                     formatTypes(layers::typesOf(trace.output)));
}

}  // namespace

void cutAfter(Editor& editor, const Edit&) {
  Surgery surgery(editor);
  const Inventory& inventory = surgery.inventory();
  const ModuleIndex module = moduleOf(inventory, editor.target());
  const std::string name = describeModule(inventory, module);
  const std::vector<Seat> seats = seatsAround(surgery.seating(), editor.target());
  const ModuleIndex top = seats.empty() ? module : seats.back().container;
  if (inventory.modules()[top].parent != noModule) {
    throw RequestError(fmt::format("cannot cut after {}: Wick does not see how {} runs it", name,
                                   describeModule(inventory, inventory.modules()[top].parent)));
  }
  for (const Seat seat : seats) {
    const Composition& parts = surgery.seating().partsOf(seat.container);
    if (surgery.seating().goesByList(seat.container)) {
      for (const Seat each : withCopies(surgery.seating(), surgery.clones(), seat))
        cutAt(surgery, each);
    } else if (parts.states > 0 || parts.routing == Routing::Opaque || parts.children.size() > 1) {
      throw RequestError(
          fmt::format("cannot cut after {}: the code of {} needs what follows it. Cut after that "
                      "module instead",
                      name, describeModule(inventory, seat.container)));
    }
  }
  const std::string shapes = describeEnd(editor, inventory, top, module);
  if (editor.graph().isSameSnapshot(inventory.graph()))
    return editor.note(fmt::format("The model already ends at {}.", name));

  surgery.checkBreaches("cut after " + name);
  editor.note(fmt::format("Cut after {}, and removed {}.", name,
                          plural(countOriginals(inventory, editor.inventory()), "module")));
  if (!shapes.empty()) editor.note(shapes);
  surgery.finish();
}

}  // namespace wick

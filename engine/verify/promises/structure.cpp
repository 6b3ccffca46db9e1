// The promises of the edits that name a module: cutting after it, and removing it.

#include "engine/catalog/stock.h"
#include "engine/verify/promises/outcomes.h"
#include "engine/verify/promises/skeleton.h"

namespace wick {
namespace {

/// Puts an Identity in a seat, and leaves all links as they are.
void fillWithIdentity(const Promise& p, Graph& graph, Seat seat) {
  const NodeId container = p.moduleBefore(seat.container).node;
  const Value identity = Value::node(Stock(graph, noNode, {}).addIdentity());
  const Composition& parts = p.seating.partsOf(seat.container);
  if (parts.routing == Routing::Graph)
    return graph.setField(parts.nodes[p.seating.nodeOf(seat)].data, "module", identity);
  std::vector<Value> modules = graph.array(graph.field(container, "modules").id());
  modules.at(seat.position) = identity;
  graph.setField(container, "modules", Value::node(graph.addArray(modules)));
}

}  // namespace

void checkCut(Promise& p) {
  const std::vector<Seat> seats = seatsAround(p.seating, p.intent.aims.front());
  for (const Seat seat : seats) {
    for (const Seat each : withCopies(p.seating, p.clones, seat)) checkEndsAt(p, each);
  }
  if (seats.empty()) return;
  // Modules that have gone would shift the random draws of the others, so no dropout is drawn.
  expectOutputs(p, {.reference = p.was,
                    .places = {seats[0].container},
                    .modes = {layers::Mode::Evaluation, layers::Mode::BatchStatistics},
                    .tap = seats[0]});
}

void checkRemove(Promise& p) {
  std::set<Seat> seats;
  Expectation expectation{.reference = p.was,
                          .modes = {layers::Mode::Evaluation, layers::Mode::Training}};
  for (const Aim& aim : p.intent.aims) {
    const Seat seat = seatOf(p.seating, aim).value();
    for (const Seat each : withCopies(p.seating, p.clones, seat)) {
      seats.insert(each);
      fillWithIdentity(p, expectation.reference, each);
      expectation.places.push_back(each.container);
    }
  }
  // The module that has gone may have shielded its input from one that works in place.
  for (const Module& module : p.c.before.modules()) {
    if (p.is.field(module.node, "inplace") == Value::boolean(false))
      expectation.reference.setField(module.node, "inplace", Value::boolean(false));
  }
  checkSeatsGone(p, seats);
  expectOutputs(p, expectation);
}

}  // namespace wick

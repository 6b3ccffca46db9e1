#include "engine/edits/deliberate/aims.h"

#include <fmt/format.h>

#include "engine/base/text.h"
#include "engine/graph/path.h"
#include "engine/layers/trace.h"

namespace wick {

ModuleIndex moduleOf(const Inventory& inventory, const Aim& aim) {
  const ModuleIndex module = inventory.moduleAt(aim.value.id());
  const std::string path = displayPath(*aim.edit.path);
  if (module == noModule) {
    throw RequestError(classOf(inventory.graph(), aim.value.id())
                           ? path + " is no longer in the file, after the edits before this one"
                           : fmt::format("{} is {}, not a module", path,
                                         describeValue(inventory.graph(), aim.value)));
  }
  if (inventory.modules()[module].inClone)
    throw RequestError(path + " is in a time-step clone: name its original, and the clones follow");
  return module;
}

std::optional<Seat> seatOf(const Seating& seating, const Aim& aim) {
  const Inventory& inventory = seating.inventory();
  const ModuleIndex module = moduleOf(inventory, aim);
  // One module may have several seats.
  for (const Seat seat : seating.seatsOf(module)) {
    const Composition& parts = seating.partsOf(seat.container);
    const Value list = inventory.graph().field(inventory.modules()[seat.container].node, "modules");
    const bool isListed = list.id() == aim.slot.holder && aim.key.toInteger() == seat.position + 1;
    if (isListed || (parts.routing == Routing::Graph &&
                     parts.nodes[seating.nodeOf(seat)].data == aim.slot.holder)) {
      return seat;
    }
  }
  return seating.homeOf(module);
}

std::vector<Seat> withCopies(const Seating& seating, const CloneMap& clones, Seat seat) {
  const std::vector<Module>& modules = seating.inventory().modules();
  std::vector<Seat> seats;
  for (const ModuleIndex container : clones.withCopiesOfModule(seat.container)) {
    const Seat copy{container, seat.position};
    if (seating.partsOf(container).children.size() ==
            seating.partsOf(seat.container).children.size() &&
        modules[seating.moduleIn(copy)].info == modules[seating.moduleIn(seat)].info) {
      seats.push_back(copy);
    }
  }
  return seats;
}

std::vector<Seat> seatsAround(const Seating& seating, const Aim& aim) {
  std::vector<Seat> seats;
  for (std::optional<Seat> seat = seatOf(seating, aim); seat;) {
    if (seats.size() == layers::maxModuleDepth)
      throw LimitError("its containers are nested too deeply, or one contains itself");
    seats.push_back(*seat);
    const bool isModel = seating.inventory().modules()[seat->container].parent == noModule;
    seat = isModel ? std::nullopt : seating.homeOf(seat->container);
  }
  return seats;
}

std::string describeModule(const Inventory& inventory, ModuleIndex module) {
  return fmt::format("{} ({})", displayPath(inventory.pathOf(inventory.modules()[module].node)),
                     printable(inventory.classNameOf(module)));
}

}  // namespace wick

#include "engine/verify/compare/view_finder.h"

#include <algorithm>

namespace wick {
namespace {

uint64_t orderOf(Slot slot) {
  return uint64_t{slot.holder} << 32U | slot.index;
}

}  // namespace

ViewFinder::ViewFinder(const Inventory& inventory)
    : inventory_(inventory), isOutsideClones_(inventory.graph().size()) {
  for (ModuleIndex index = 0; index < inventory.modules().size();) {
    if (inventory.modules()[index].inClone) {
      index = inventory.modules()[index].end;
      continue;
    }
    for (const View& view : inventory.viewsIn(index++)) isOutsideClones_[view.slot.holder] = true;
  }
  for (const View& view : inventory.viewsIn(noModule)) {
    if (view.slot.holder != noNode) isOutsideClones_[view.slot.holder] = true;
  }
  others_ = listSorted(false);
}

std::optional<ViewIndex> ViewFinder::at(Slot slot) const {
  if (!isOfClones(slot)) return findIn(others_, slot);
  if (!ofClones_) ofClones_ = listSorted(true);
  return findIn(*ofClones_, slot);
}

bool ViewFinder::isOfClones(Slot slot) const {
  return slot.holder != noNode && !isOutsideClones_[slot.holder];
}

std::vector<ViewIndex> ViewFinder::listSorted(bool ofClones) const {
  std::vector<std::tuple<uint64_t, Role, ViewIndex>> keyed;
  for (const View& view : inventory_.views()) {
    if (isOfClones(view.slot) == ofClones)
      keyed.emplace_back(orderOf(view.slot), view.role, inventory_.indexOf(view));
  }
  std::ranges::sort(keyed);
  std::vector<ViewIndex> sorted;
  sorted.reserve(keyed.size());
  for (const auto& [order, role, view] : keyed) sorted.push_back(view);
  return sorted;
}

std::optional<ViewIndex> ViewFinder::findIn(const std::vector<ViewIndex>& sorted, Slot slot) const {
  const auto orderOfView = [&](ViewIndex view) { return orderOf(inventory_.views()[view].slot); };
  const auto found = std::ranges::lower_bound(sorted, orderOf(slot), {}, orderOfView);
  if (found == sorted.end() || orderOfView(*found) != orderOf(slot)) return std::nullopt;
  return *found;
}

}  // namespace wick

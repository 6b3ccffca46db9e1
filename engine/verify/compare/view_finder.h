#pragma once

#include <optional>
#include <vector>

#include "engine/model/inventory.h"

namespace wick {

/// The views of one file, by their slots. The inventory must outlive it.
class ViewFinder {
public:
  explicit ViewFinder(const Inventory& inventory);

  /// The one in the first role, where a slot has several.
  std::optional<ViewIndex> at(Slot slot) const;

private:
  bool isOfClones(Slot slot) const;
  /// By slot, then by role.
  std::vector<ViewIndex> listSorted(bool ofClones) const;
  std::optional<ViewIndex> findIn(const std::vector<ViewIndex>& sorted, Slot slot) const;

  const Inventory& inventory_;
  /// By node: it holds a view of a module that is in no clone.
  std::vector<bool> isOutsideClones_;
  std::vector<ViewIndex> others_;
  /// The views that only clones hold. They may be millions, and are sorted only if they are asked
  /// for.
  mutable std::optional<std::vector<ViewIndex>> ofClones_;
};

}  // namespace wick

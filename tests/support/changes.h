#pragma once

// Every way to change one thing in a file.

#include <functional>
#include <string>
#include <vector>

#include "engine/model/inventory.h"

namespace wick::test {

struct Change {
  enum class Kind { Value, Presence, Size, Type, Link, Overlap };

  Kind kind = Kind::Value;
  /// The slot whose value it replaces.
  Slot slot;
  /// "modules[1].kW: plus one".
  std::string description;
  /// Makes the new value in the graph that it is given. Nil removes the entry.
  std::function<Value(Graph&)> make;

  Graph appliedTo(Graph graph) const;
};

/// For each entry of each table that the roots reach.
std::vector<Change> singleChanges(const Inventory& inventory);

}  // namespace wick::test

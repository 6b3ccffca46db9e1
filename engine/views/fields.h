#pragma once

#include <string>
#include <vector>

#include "engine/model/inventory.h"

// The whole object graph as a tree of named values. A node has children at its one place, and is a
// link wherever else it is held.

namespace wick {

/// How many entries a node has, or for noNode the file. An object has those of its fields, and
/// then the other values that it writes.
size_t entryCount(const Graph& graph, NodeId node);

/// The values of `count` entries from `first`, and those of their keys that are nodes.
/// Numbers come first, in their order, and then names. Python's keep the order of the file.
std::vector<Slot> entrySlots(const Graph& graph, NodeId node, size_t first, size_t count);

/// The entry of `ownerOf(slot)` that a slot belongs to.
size_t entryOf(const Inventory& inventory, Slot slot);

/// The node whose entries include a slot: the object rather than its table of fields.
NodeId ownerOf(const Inventory& inventory, Slot slot);

/// "weight", "[3]". Printable.
std::string fieldName(const Graph& graph, Slot slot);

/// What the catalog says of a module's field, such as "parameter". Empty if it says nothing.
std::string_view fieldUse(const Inventory& inventory, Slot slot);

/// describeValue, with the items of a short storage or list.
std::string summariseValue(const Graph& graph, Value value);

/// More about a value, in several printable lines: all of a string, or the layout of a tensor.
std::string detailValue(const Graph& graph, Value value);

}  // namespace wick

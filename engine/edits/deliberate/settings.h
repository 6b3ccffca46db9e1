#pragma once

#include "engine/edits/edit.h"
#include "engine/model/inventory.h"

// Which fields can be set, and the text of their values.

namespace wick {

/// For Set, whose field may be absent. `slot.holder` is the table that is to hold it. Throws
/// RequestError.
Aim aimAtSetting(const Graph& graph, const Edit& edit);

/// The module whose table of fields this is, or noModule.
ModuleIndex moduleWithFields(const Inventory& inventory, NodeId table);

/// Why the entry of a table cannot be set, or nothing.
std::string whyNotSettable(const Inventory& inventory, NodeId table, Value key);

/// As it would be typed: 0.5, true, "text", {1, 2}. None for what cannot be set.
std::optional<std::string> spellSetting(const Graph& graph, Value value);

/// The value that `text` gives a field that now holds `old`, of the same kind. Throws RequestError.
Value parseSetting(Graph& graph, Value old, std::string_view text);

/// The entries of a table that must change when `key` is set to `value`, and their new values.
std::vector<Entry> entriesFollowing(Graph& graph, NodeId table, Value key, Value value);

/// Splits PATH=VALUE at the first = outside quotes. Throws RequestError if there is none.
Edit parseAssignment(std::string_view text);

}  // namespace wick

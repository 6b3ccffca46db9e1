#pragma once

#include "gui/core/selection.h"

namespace wick::gui {

/// The model that a view runs or measures: the one around the selection, or else `previous` if it
/// is still a model, or else the file's first. noNode if the file has none.
NodeId modelFor(const Inventory& inventory, const Item& selected, NodeId previous);

}  // namespace wick::gui

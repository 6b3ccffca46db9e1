#pragma once

#include "engine/views/diagram.h"

// What describeDiagram adds once the boxes are wired.

namespace wick {

bool holdsParameters(std::span<const View> views);

/// Fills in the shapes, and the texts of the boxes that stand for modules.
void labelBoxes(const Inventory& inventory, const CallShapes& shapes, Diagram& diagram);

/// Ties the boxes whose parameters overlap, and the several uses of one module.
void tieBoxes(const Inventory& inventory, Diagram& diagram);

}  // namespace wick

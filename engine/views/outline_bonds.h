#pragma once

#include "engine/views/outline.h"

namespace wick {

/// Finds what the rows of an outline under construction share, and sets `sharing` and `bond` in
/// each that shares something itself. A view in a tie has the tie for its bond, and any other view
/// its storage.
std::vector<Bond> bindRows(const Outline& outline, std::vector<Row>& rows,
                           const Progress& progress);

}  // namespace wick

#pragma once

#include <QString>

#include "engine/views/outline.h"

// Plain text for the tree's tooltips. Columns are those of TreeModel.

namespace wick::gui {

/// Defines the figures of a column.
QString describeColumn(int column);

/// The full path, exact bytes, or what a row shares and with which others.
QString describeCell(const Outline& outline, RowIndex row, int column);

/// What a bond is, and the paths of a few of its rows other than `from`.
QString describeBond(const Outline& outline, BondIndex bond, RowIndex from = noRow);

}  // namespace wick::gui

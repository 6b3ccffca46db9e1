#pragma once

#include <QString>

#include "engine/model/inventory.h"

class QLabel;

// Plain text for captions, tooltips and assistive technology.

namespace wick::gui {

/// The path, and on a second line the class and its settings.
QString describeModule(const Inventory& inventory, ModuleIndex module);

/// The path, and on a second line the role, type and shape.
QString describeView(const Inventory& inventory, ViewIndex view);

/// The Lua path of a view.
QString pathText(const Inventory& inventory, ViewIndex view);

/// With × between sizes and → for "->".
QString typeset(std::string_view text);

QString countText(uint64_t count);

/// "37%", "0.4%", "99.7%". Only all is 100% and only nothing is 0%.
QString shareText(uint64_t part, uint64_t whole);

/// A plain label for hints and captions, which wraps and never widens the window.
QLabel* mutedLabel(const QString& accessibleDescription, int margin);

}  // namespace wick::gui

#pragma once

#include <QStringList>

class QWidget;

namespace wick::gui {

/// Shows more notes than a notice has room for.
void showNotes(const QStringList& notes, QWidget* parent);

}  // namespace wick::gui

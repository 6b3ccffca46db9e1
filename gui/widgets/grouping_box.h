#pragma once

#include <QComboBox>

#include "engine/views/categories.h"

namespace wick::gui {

/// Chooses whether bytes are shown by module, by class or by field.
class GroupingBox : public QComboBox {
  Q_OBJECT

public:
  explicit GroupingBox(const QString& accessibleName, QWidget* parent = nullptr);

  Grouping grouping() const { return static_cast<Grouping>(currentIndex()); }
  /// From now on, a choice in either box is made in both.
  void keepInStepWith(GroupingBox& other);
};

}  // namespace wick::gui

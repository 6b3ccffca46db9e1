#include "gui/widgets/grouping_box.h"

namespace wick::gui {

GroupingBox::GroupingBox(const QString& accessibleName, QWidget* parent) : QComboBox(parent) {
  setAccessibleName(accessibleName);
  setToolTip(tr("Follow the model's structure, or add up the tensors of each class or field"));
  addItems({tr("By module"), tr("By class"), tr("By field")});
}

void GroupingBox::keepInStepWith(GroupingBox& other) {
  connect(this, &QComboBox::currentIndexChanged, &other, &QComboBox::setCurrentIndex);
  connect(&other, &QComboBox::currentIndexChanged, this, &QComboBox::setCurrentIndex);
}

}  // namespace wick::gui

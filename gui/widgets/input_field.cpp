#include "gui/widgets/input_field.h"

#include <QBoxLayout>
#include <QComboBox>
#include <QLineEdit>

#include "gui/core/text.h"
#include "gui/widgets/parts.h"
#include "gui/widgets/path_field.h"

namespace wick::gui {
namespace {

enum Kind : uint8_t { Inferred, FromShape, FromFile };

}  // namespace

InputField::InputField(QWidget* parent)
    : QWidget(parent),
      kind_(named(new QComboBox, tr("Input"))),
      shape_(named(new QLineEdit, tr("Input shape"))),
      file_(new PathField(
          tr("Input file"), QFileDialog::AcceptOpen,
          {tr("Data (*.t7 *.npy *.h5 *.hdf5 *.png *.jpg *.jpeg)"), tr("All files (*)")})) {
  kind_->addItems({tr("Inferred"), tr("Shape"), tr("File")});
  kind_->setToolTip(tr("Random data of a shape that Wick infers or that you give, or your data"));
  shape_->setPlaceholderText("1x3x224x224");
  shape_->setToolTip(tr("Such as 1x3x224x224, or 2x3,2x4 for a table of tensors"));
  file_->setPlaceholder(tr("A picture, .t7, .npy or data.h5:/set"));

  auto* layout = new QHBoxLayout(this);
  layout->setContentsMargins({});
  layout->addWidget(kind_);
  layout->addWidget(shape_, 1);
  layout->addWidget(file_, 1);
  setFocusProxy(kind_);

  const auto follow = [this] {
    shape_->setVisible(kind_->currentIndex() == FromShape);
    file_->setVisible(kind_->currentIndex() == FromFile);
  };
  follow();
  connect(kind_, &QComboBox::currentIndexChanged, this, follow);
  connect(shape_, &QLineEdit::returnPressed, this, &InputField::returnPressed);
  connect(file_, &PathField::returnPressed, this, &InputField::returnPressed);
  connect(this, &InputField::returnPressed, this, &InputField::entered);
  connect(file_, &PathField::chosen, this, &InputField::entered);
  connect(kind_, &QComboBox::currentIndexChanged, this, [this](int kind) {
    if (kind == Inferred) Q_EMIT entered();
  });
}

void InputField::setFile(const QString& path) {
  kind_->setCurrentIndex(FromFile);
  file_->setPath(path);
}

InputChoice InputField::choice() const {
  const QString shape = shape_->text().trimmed();
  if (kind_->currentIndex() == FromShape && !shape.isEmpty()) return {.shape = shape.toStdString()};
  if (kind_->currentIndex() == FromFile && !file_->path().isEmpty()) {
    return {.file = toPath(file_->path()).string()};
  }
  return {};
}

}  // namespace wick::gui

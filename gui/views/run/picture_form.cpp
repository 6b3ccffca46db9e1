#include "gui/views/run/picture_form.h"

#include <QBoxLayout>
#include <QCheckBox>
#include <QComboBox>
#include <QLineEdit>

#include "engine/run/picture.h"
#include "gui/core/text.h"
#include "gui/widgets/parts.h"

namespace wick::gui {
namespace {

/// Empty for what the field means when it is empty.
QString textOf(const std::vector<double>& numbers, const std::vector<double>& usual) {
  QStringList parts;
  for (const double number : numbers) parts << QString::number(number);
  return numbers == usual ? QString() : parts.join(',');
}

}  // namespace

PictureForm::PictureForm(QWidget* parent)
    : QWidget(parent),
      preset_(named(new QComboBox, tr("Preset"))),
      isBgr_(new QCheckBox(tr("BGR"))),
      usesHeldMean_(new QCheckBox(tr("File's mean"))) {
  auto* layout = new QHBoxLayout(this);
  layout->setContentsMargins(6, 2, 6, 1);
  layout->setSpacing(4);
  layout->addWidget(preset_);
  for (const PicturePreset& preset : picturePresets()) {
    preset_->addItem(toQt(preset.name));
    preset_->setItemData(preset_->count() - 1, toQt(preset.families), Qt::ToolTipRole);
  }
  size_ = addField(tr("Size"), tr("Height and width to scale the picture to, such as 360x640"));
  range_ = addField(tr("Range"), tr("What black and white become: 0,1 unless you give another"));
  mean_ = addField(tr("Mean"), tr("To subtract: one number, or three for red, green and blue"));
  deviation_ = addField(tr("Deviation"), tr("To divide by: one number, or three"));
  isBgr_->setToolTip(tr("The model takes blue first"));
  usesHeldMean_->setToolTip(tr("Use the mean and the deviation that the checkpoint holds"));
  for (QCheckBox* box : {isBgr_, usesHeldMean_}) {
    layout->addWidget(box);
    connect(box, &QCheckBox::clicked, this, &PictureForm::entered);
  }
  connect(usesHeldMean_, &QCheckBox::toggled, mean_, &QWidget::setDisabled);
  connect(usesHeldMean_, &QCheckBox::toggled, deviation_, &QWidget::setDisabled);
  connect(preset_, &QComboBox::currentIndexChanged, this, [this] {
    showPreset();
    Q_EMIT entered();
  });
  showPreset();
}

QLineEdit* PictureForm::addField(const QString& name, const QString& tip) {
  auto* field = named(new QLineEdit, name);
  field->setPlaceholderText(name);
  field->setToolTip(tip);
  layout()->addWidget(field);
  connect(field, &QLineEdit::returnPressed, this, &PictureForm::entered);
  return field;
}

void PictureForm::showPreset() {
  const PicturePreset& preset = picturePresets()[preset_->currentIndex()];
  const PictureOptions& options = preset.options;
  preset_->setToolTip(toQt(preset.families));
  range_->setText(textOf({options.low, options.high}, {0, 1}));
  mean_->setText(textOf(options.mean, {0}));
  deviation_->setText(textOf(options.deviation, {1}));
  for (QLineEdit* field : {mean_, deviation_}) field->setCursorPosition(0);
  isBgr_->setChecked(options.isBgr);
}

PictureOptions PictureForm::options() const {
  const auto typed = [](const QLineEdit* field) {
    return field->text().trimmed().replace(u'×', 'x').toStdString();
  };
  PictureOptions options{.isBgr = isBgr_->isChecked(), .usesHeldMean = usesHeldMean_->isChecked()};
  if (!typed(size_).empty()) options.size = parsePictureSize(typed(size_));
  if (!typed(range_).empty()) parseRange(typed(range_), options);
  if (!typed(mean_).empty()) options.mean = parseChannels(typed(mean_));
  if (!typed(deviation_).empty()) options.deviation = parseChannels(typed(deviation_));
  return options;
}

void PictureForm::offerHeldMean(bool isHeld) {
  usesHeldMean_->setVisible(isHeld);
  if (!isHeld) usesHeldMean_->setChecked(false);
}

}  // namespace wick::gui

#include "gui/panels/run_form.h"

#include <QAbstractItemView>
#include <QComboBox>
#include <QFormLayout>
#include <QSpinBox>
#include <QStandardItemModel>

#include "engine/compute/device.h"
#include "gui/core/text.h"
#include "gui/widgets/parts.h"
#include "io/input/input.h"

namespace wick::gui {
namespace {

QComboBox* narrowBox(const QString& accessibleName) {
  auto* box = named(new QComboBox, accessibleName);
  box->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
  box->setMinimumContentsLength(9);
  box->setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Fixed);
  return box;
}

void addDevice(QComboBox& box, const compute::DeviceInfo& device) {
  const bool works = device.problem.empty();
  const QString name = toQt(device.name);
  box.addItem(
      works ? name + ": " + toQt(device.description) : RunForm::tr("%1: not available").arg(name),
      name);
  QStandardItem* item = static_cast<QStandardItemModel*>(box.model())->item(box.count() - 1);
  item->setEnabled(works);
  const QString about = works ? toQt(device.description) : sentence(device.problem);
  item->setToolTip(plainTip(about));
  item->setAccessibleDescription(about);
}

}  // namespace

VerifyOptions RunChoice::toOptions(const Progress& progress) const {
  RunSettings run{.module = module, .device = device, .seed = seed};
  if (input.shape) run.shape = parseTypes(*input.shape);
  if (input.file) readInputInto(run, *input.file, progress);
  return {.run = std::move(run)};
}

void listModels(QComboBox& box, const QString& everything, const Inventory& inventory) {
  constexpr int most = 100;
  box.clear();
  box.addItem(everything);
  for (const ModuleIndex model : inventory.models()) {
    if (box.count() > most) break;
    const NodeId node = inventory.modules()[model].node;
    const QString path = QString::fromStdString(inventory.pathOf(node));
    if (path.isEmpty()) continue;
    box.addItem(QStringLiteral("%1 (%2)").arg(path, toQt(inventory.classNameOf(model))), path);
  }
}

std::optional<std::string> chosenModel(const QComboBox& box) {
  const QVariant path = box.currentData();
  return path.isValid() ? std::optional(path.toString().toStdString()) : std::nullopt;
}

RunForm::RunForm(QFormLayout* form)
    : QObject(form),
      model_(narrowBox(tr("Model"))),
      input_(new InputField),
      device_(narrowBox(tr("Device"))),
      seed_(named(new QSpinBox, tr("Seed"))) {
  device_->addItem(tr("Automatic"), "auto");
  device_->setToolTip(tr("Automatic prefers a GPU, and falls back to the CPU"));
  device_->installEventFilter(this);
  seed_->setRange(0, 99999);
  seed_->setPrefix(tr("Seed "));
  seed_->setToolTip(tr("For random inputs and dropout"));

  auto* deviceRow = new QHBoxLayout;
  deviceRow->setSpacing(6);
  deviceRow->addWidget(device_, 1);
  deviceRow->addWidget(seed_);
  form->addRow(tr("Model"), model_);
  form->addRow(tr("Input"), input_);
  form->addRow(tr("Device"), deviceRow);
  connect(input_, &InputField::returnPressed, this, &RunForm::returnPressed);
}

void RunForm::setModels(const Inventory& inventory) {
  listModels(*model_, tr("Every model"), inventory);
  // Nothing of a PyTorch file is run. The first of these rows is the input's.
  const auto* form = static_cast<QFormLayout*>(parent());
  int row = 0;
  QFormLayout::ItemRole role{};
  form->getWidgetPosition(input_, &row, &role);
  const auto labelOf = [&](int at) { return form->itemAt(at, QFormLayout::LabelRole)->widget(); };
  for (QWidget* widget :
       std::array<QWidget*, 5>{labelOf(row), input_, labelOf(row + 1), device_, seed_})
    widget->setHidden(inventory.graph().isPython());
}

RunChoice RunForm::choice() const {
  return {chosenModel(*model_), input_->choice(), device_->currentData().toString().toStdString(),
          uint64_t(seed_->value())};
}

bool RunForm::eventFilter(QObject* /*watched*/, QEvent* event) {
  // Loading CUDA can take seconds, so it waits until someone can see the result.
  if (event->type() == QEvent::Show) {
    device_->removeEventFilter(this);
    listDevices();
  }
  return false;
}

void RunForm::listDevices() {
  listing_.start([](const Progress& /*progress*/) { return compute::listDevices(); },
                 [this](const std::vector<compute::DeviceInfo>& devices) {
                   for (const compute::DeviceInfo& device : devices) addDevice(*device_, device);
                   device_->view()->setMinimumWidth(device_->view()->sizeHintForColumn(0) + 32);
                 });
}

}  // namespace wick::gui

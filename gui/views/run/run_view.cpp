#include "gui/views/run/run_view.h"

#include <QBoxLayout>
#include <QComboBox>
#include <QFileInfo>
#include <QToolButton>

#include "gui/core/text.h"
#include "gui/views/common/canvas.h"
#include "gui/views/common/chosen_model.h"
#include "gui/views/common/descriptions.h"
#include "gui/views/run/picture_form.h"
#include "gui/views/run/run_painter.h"
#include "gui/widgets/notice.h"
#include "gui/widgets/parts.h"

namespace wick::gui {
namespace {

bool hasSuffix(const QString& file, const QStringList& suffixes) {
  return suffixes.contains(QFileInfo(file).suffix(), Qt::CaseInsensitive);
}

}  // namespace

RunView::RunView(Selection* selection, QWidget* parent)
    : DetailView(selection, parent),
      input_(new InputField),
      mode_(named(new QComboBox, tr("Mode"))),
      form_(new PictureForm),
      notice_(new Notice) {
  for (const auto& [title, mode] : {std::pair(tr("Mode as saved"), layers::Mode::AsSaved),
                                    {tr("Evaluation"), layers::Mode::Evaluation},
                                    {tr("Training"), layers::Mode::Training}})
    mode_->addItem(title, static_cast<int>(mode));
  bar().addWidget(input_, 1);
  bar().addWidget(mode_);
  QToolButton* button = addButton(tr("Run"), tr("Run the model on this input"));
  button->setAccessibleName(tr("Run the model"));
  addRow(form_);
  addRow(notice_);
  form_->hide();
  const auto paint = [this](QPainter& painter, const QRectF& /*exposed*/) {
    if (scene_) paintPanels(painter, scene_->panels, canvas_->viewport()->size(), Ink(*this));
  };
  canvas_ = new Canvas(tr("Results of the run"),
                       {.paint = paint, .tip = [this](QPointF at) { return tipAt(at); }});
  setContent(canvas_);
  setFocusProxy(input_);

  connect(button, &QToolButton::clicked, this, &RunView::start);
  connect(input_, &InputField::entered, this, &RunView::start);
  connect(form_, &PictureForm::entered, this, &RunView::start);
  connect(mode_, &QComboBox::currentIndexChanged, this, &RunView::start);
  connect(&job(), &Job::failed, this, [this] { markNan(noNode); });
}

bool RunView::isInputName(const QString& file) {
  return hasSuffix(file, {"png", "jpg", "jpeg", "npy"});
}

void RunView::runOn(const QString& file) {
  input_->setFile(file);
  start();
}

void RunView::start() {
  isStarted_ = true;
  if (snapshot()) rebuild();
}

std::pair<NodeId, NodeId> RunView::focus() const {
  const Inventory& inventory = snapshot()->inventory;
  const NodeId model = modelFor(inventory, selection().current(), query_.model);
  const ModuleIndex selected = moduleOf(inventory, selection().current());
  const NodeId layer = selected == noModule ? noNode : inventory.modules()[selected].node;
  return {model, layer == model ? noNode : layer};
}

void RunView::rebuild() {
  job().cancel();
  std::tie(query_.model, query_.layer) = focus();
  if (snapshot()->graph().isPython() || query_.model == noNode)
    return showHint(tr("This file holds no Torch7 model, so there is nothing to run."));
  if (!isStarted_)
    return showHint(
        tr("Drop a PNG, a JPEG or a .npy array on the window, or press Run for random data."));
  query_.run = runChoice_ ? runChoice_() : RunChoice();
  query_.run.input = input_->choice();
  query_.mode = static_cast<layers::Mode>(mode_->currentData().toInt());
  const bool isPicture =
      hasSuffix(QString::fromStdString(query_.run.input.file.value_or("")), {"png", "jpg", "jpeg"});
  form_->setVisible(isPicture);
  try {
    query_.picture = isPicture ? form_->options() : PictureOptions();
  } catch (const RequestError& error) {
    return showHint(sentence(error.what()));
  }
  if (!hint().isEmpty()) showHint(tr("Running…"));
  job().start(
      [file = snapshot(), original = original_ ? original_ : snapshot(),
       query = query_](const Progress& progress) {
        return makeLarge<RunScene>(file, original, query, progress);
      },
      [this](std::shared_ptr<const RunScene> scene) { present(std::move(scene)); });
}

void RunView::follow() {
  if (focus() != std::pair(query_.model, query_.layer)) rebuild();
}

void RunView::present(std::shared_ptr<const RunScene> scene) {
  scene_ = std::move(scene);
  form_->offerHeldMean(scene_->holdsMean);
  markNan(scene_->firstNan);
  QStringList descriptions;
  for (const RunPanel& panel : scene_->panels) descriptions << panel.describe();
  canvas_->announce(descriptions.join("\n\n"));
  canvas_->repaintContent();
  showContent();
  setCaption(scene_->caption);
}

void RunView::markNan(NodeId module) {
  Q_EMIT firstNanChanged(module);
  if (module == noNode) return notice_->dismiss();
  const Inventory& inventory = scene_->file->inventory;
  const ModuleIndex index = inventory.moduleAt(module);
  notice_->say(
      Tone::Bad,
      tr("The first NaN comes from %1.").arg(describeModule(inventory, index).replace('\n', ", ")));
  notice_->offer(tr("Select it"),
                 [this, item = Item::ofModule(inventory, index)] { selection().select(item); });
}

QString RunView::tipAt(QPointF position) const {
  if (!scene_) return {};
  const std::vector<QRectF> rects =
      layOutPanels(scene_->panels, canvas_->viewport()->size(), Ink(*this));
  for (size_t i = 0; i < rects.size(); ++i) {
    if (rects[i].contains(position)) return scene_->panels[i].describe();
  }
  return {};
}

Picture RunView::makePicture() const {
  const Ink ink(*this);
  const QSizeF size = canvas_->viewport()->size();
  return {size, ink.base, [scene = scene_, size, ink](QPainter& painter) {
            paintPanels(painter, scene->panels, size, ink);
          }};
}

}  // namespace wick::gui

#include "gui/views/graph/graph_view.h"

#include <QBoxLayout>
#include <QComboBox>
#include <QLineEdit>
#include <QPainter>
#include <QTimer>
#include <QToolButton>

#include "engine/graph/path.h"
#include "engine/views/blocks.h"
#include "engine/views/names.h"
#include "engine/views/shapes.h"
#include "gui/core/text.h"
#include "gui/views/common/canvas.h"
#include "gui/views/common/descriptions.h"
#include "gui/views/graph/graph_painter.h"
#include "gui/views/graph/minimap.h"

namespace wick::gui {
namespace {

constexpr int mostListedModels = 100;
constexpr double leastOpeningZoom = 0.65;

QString planNote(const SharingPlan& plan) {
  uint64_t buffers = 0;
  uint64_t shareable = 0;
  uint64_t bytes = 0;
  uint64_t shareableBytes = 0;
  for (const StepPlan& step : plan.steps) {
    buffers += step.countBuffers();
    shareable += step.countShareable();
    bytes += step.totalBytes();
    shareableBytes += step.shareableBytes();
  }
  QString note = GraphView::tr("Clones may share %1 of %2 buffers")
                     .arg(countText(shareable), countText(buffers));
  if (bytes > 0) {
    note += GraphView::tr(", %1 of %2 a step").arg(bytesText(shareableBytes), bytesText(bytes));
  }
  return note + GraphView::tr(". Select a module for the reason.");
}

/// Where to centre a screen of the given size to see the most of a graph's first layers.
double middleOfTop(const GraphScene& scene, QSizeF screen) {
  std::vector<double> middles;
  for (BoxIndex box = 0; box < scene.diagram.boxes.size(); ++box) {
    const QRectF& rect = scene.layout.boxes[box];
    if (scene.diagram.boxes[box].kind != DiagramBox::Kind::Frame && rect.top() < screen.height())
      middles.push_back(rect.center().x());
  }
  std::sort(middles.begin(), middles.end());
  double best = scene.layout.size.width() / 2;
  ptrdiff_t most = 0;
  for (auto first = middles.begin(); first != middles.end(); ++first) {
    const auto end = std::upper_bound(first, middles.end(), *first + 0.8 * screen.width());
    if (end - first > most) std::tie(most, best) = std::pair(end - first, (*first + end[-1]) / 2);
  }
  return best;
}

QString flowNote(const Diagram& diagram, const ModelShapes& shapes) {
  QStringList notes{sentence(shapes.note)};
  if (shapes.calls.empty() &&
      std::any_of(diagram.boxes.begin(), diagram.boxes.end(),
                  [](const DiagramBox& box) { return !box.shape.empty(); })) {
    notes << GraphView::tr("Shapes are those of the saved outputs.");
  }
  const auto has = [&](DiagramEdge::Kind kind) {
    return std::any_of(diagram.edges.begin(), diagram.edges.end(),
                       [kind](const DiagramEdge& edge) { return edge.kind == kind; });
  };
  if (!diagram.ties.empty()) notes << GraphView::tr("Blue dashes are ties.");
  if (has(DiagramEdge::Kind::Feedback))
    notes << GraphView::tr("Long dashes lead to the next step.");
  if (has(DiagramEdge::Kind::Assumed)) notes << GraphView::tr("Dotted wiring is assumed.");
  if (diagram.truncated) notes << GraphView::tr("Too large to draw whole: fold some containers.");
  return notes.join(' ');
}

}  // namespace

struct GraphView::Result {
  std::shared_ptr<const ModelShapes> shapes;
  GraphScene scene;
  QString note;
};

GraphView::GraphView(Selection* selection, QWidget* parent)
    : DetailView(selection, parent), models_(new QComboBox), input_(new QLineEdit) {
  const auto paint = [this](QPainter& painter, const QRectF& exposed) {
    paintGraph(painter, *scene_, exposed, Ink(*this), {current_, boxOfFirstNan()});
    QTimer::singleShot(0, minimap_, &Minimap::followCanvas);
  };
  canvas_ = new Canvas(tr("Data diagram"),
                       {.paint = paint,
                        .tip = [this](QPointF at) { return scene_->describe(scene_->boxAt(at)); },
                        .key = [this](int key) { return handleKey(key); }});
  canvas_->setZoomable(true);
  minimap_ = new Minimap(canvas_);
  makeControls();
  setContent(canvas_);

  connect(canvas_, &Canvas::clicked, this, [this](QPointF at, Qt::MouseButton button) {
    const BoxIndex box = scene_->boxAt(at);
    choose(box);
    if (box != noBox && button == Qt::LeftButton && scene_->foldRect(box).contains(at)) toggle(box);
  });
  connect(canvas_, &Canvas::doubleClicked, this, [this](QPointF at) {
    const BoxIndex box = scene_->boxAt(at);
    // The first click on the sign has folded it already.
    if (box != noBox && !scene_->foldRect(box).contains(at)) toggle(box);
  });
  connect(canvas_, &Canvas::menuRequested, selection, &Selection::menuRequested);
}

void GraphView::makeControls() {
  models_->setAccessibleName(tr("Model"));
  models_->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
  models_->setMinimumContentsLength(6);
  models_->setMaximumWidth(280);
  models_->hide();
  input_->setAccessibleName(tr("Input shape"));
  input_->setPlaceholderText(tr("Shape"));
  input_->setToolTip(tr("The shape of an input, such as 1x3x224x224. Empty lets Wick infer one."));
  input_->setMaximumWidth(140);
  bar().addWidget(models_, 6);
  bar().addWidget(input_, 4);
  auto* search = new QLineEdit;
  search->setAccessibleName(tr("Find in the graph"));
  search->setPlaceholderText(tr("Find"));
  search->setToolTip(tr("A class or a setting, such as dropout or 3x3. Enter goes to the next."));
  search->setMaximumWidth(180);
  connect(search, &QLineEdit::returnPressed, this,
          [this, search] { findNext(search->text().trimmed()); });
  bar().addWidget(search, 4);
  bar().addStretch(1);
  connect(models_, &QComboBox::activated, this, [this] {
    setModel(models_->currentData().toUInt());
    layOut();
  });
  connect(input_, &QLineEdit::editingFinished, this, [this] {
    if (!input_->isModified()) return;
    input_->setModified(false);
    shapes_.reset();
    layOut();
  });

  plan_ = addButton(tr("Buffer reuse"), tr("Show which buffers time-step clones may share"));
  plan_->setCheckable(true);
  connect(plan_, &QToolButton::toggled, this, &GraphView::layOutAfresh);
  const auto add = [this](const QString& text, const QString& tip, auto action) {
    connect(addButton(text, tip), &QToolButton::clicked, this, action);
  };
  add(tr("Fold"), tr("Fold every container in the model"), [this] { foldTo(1); });
  add(tr("Unfold"), tr("Unfold every container"), [this] { foldTo(Diagram::mostLevels); });
  add("−", tr("Zoom out"), [this] { canvas_->zoomBy(-1); });
  add("+", tr("Zoom in"), [this] { canvas_->zoomBy(1); });
  add(tr("Fit"), tr("Show the whole graph"), [this] { canvas_->zoomToFit(); });
}

void GraphView::showPlan() {
  plan_->setChecked(true);
}

void GraphView::markNan(NodeId module) {
  firstNan_ = module;
  ranSnapshot_ = snapshot();
  canvas_->repaintContent();
}

BoxIndex GraphView::boxOfFirstNan() const {
  if (!scene_ || scene_->snapshot != ranSnapshot_.lock()) return noBox;
  const Inventory& inventory = scene_->snapshot->inventory;
  return scene_->diagram.boxOf(inventory, moduleOf(inventory, {Item::Kind::Module, firstNan_}));
}

void GraphView::rebuild() {
  const Inventory& inventory = snapshot()->inventory;
  shapes_.reset();
  if (moduleOf(inventory, {Item::Kind::Module, model_}) == noModule) {
    setModel(Item::ofModule(inventory, principalModel(inventory)).node);
  }
  takeModelOfSelection();
  listModels();
  layOut();
}

void GraphView::follow() {
  if (takeModelOfSelection()) {
    listModels();
    layOut();
  } else if (scene_) {
    mark();
    if (current_ != noBox) canvas_->reveal(scene_->titleRect(current_));
  }
}

bool GraphView::takeModelOfSelection() {
  const Inventory& inventory = snapshot()->inventory;
  ModuleIndex module = moduleOf(inventory, selection().current());
  if (module == noModule) return false;
  // A module that two models use belongs to one of them, but is drawn in both.
  if (scene_ && scene_->snapshot == snapshot() && scene_->diagram.firstBoxes.contains(module) &&
      inventory.modules()[scene_->model].node == model_) {
    return false;
  }
  module = inventory.modelAround(module);
  if (inventory.modules()[module].node == model_) return false;
  setModel(inventory.modules()[module].node);
  return true;
}

void GraphView::setModel(NodeId model) {
  if (model == model_) return;
  model_ = model;
  shapes_.reset();
  input_->clear();
}

void GraphView::listModels() {
  const Inventory& inventory = snapshot()->inventory;
  const std::vector<Module>& modules = inventory.modules();
  models_->clear();
  for (ModuleIndex module = 0; module < modules.size(); module = modules[module].end) {
    if (models_->count() >= mostListedModels && modules[module].node != model_) continue;
    models_->addItem(toQt(displayPath(inventory.pathOf(modules[module].node))),
                     modules[module].node);
    models_->setItemData(models_->count() - 1, plainTip(toQt(moduleLabel(inventory, module))),
                         Qt::ToolTipRole);
  }
  models_->setCurrentIndex(models_->findData(model_));
  models_->setVisible(models_->count() > 1);
}

void GraphView::layOut() {
  if (!snapshot()) return;
  const ModuleIndex model = moduleOf(snapshot()->inventory, {Item::Kind::Module, model_});
  const bool isPython = snapshot()->graph().isPython();
  if (model == noModule || isPython) {
    job().cancel();
    return showHint(isPython ? tr("A PyTorch checkpoint does not say how data flows.\nThat is in "
                                  "the model's Python code.")
                             : tr("This file holds no modules, so there is no data flow to draw."));
  }
  job().start(
      [snapshot = snapshot(), query = GraphQuery{model, folding_}, shapes = shapes_,
       input = input_->text().trimmed().toStdString(), planned = plan_->isChecked(),
       ink = Ink(*this)](const Progress& progress) mutable {
        const Inventory& inventory = snapshot->inventory;
        if (!shapes)
          shapes = makeLarge<ModelShapes>(findShapes(inventory, query.model, input, progress,
                                                     &snapshot->checkpoint.original()));
        const SharingPlan plan =
            planned ? planSharing(inventory, query.model, shapes->calls, progress) : SharingPlan();
        query.shapes = &shapes->calls;
        query.plan = planned ? &plan : nullptr;
        GraphScene scene = makeGraphScene(snapshot, query, ink, progress);
        const QString note = planned ? planNote(plan) : flowNote(scene.diagram, *shapes);
        return Result{shapes, std::move(scene), note};
      },
      [this](Result result) { present(std::move(result)); });
}

void GraphView::present(Result result) {
  const auto previous =
      std::exchange(scene_, std::make_shared<const GraphScene>(std::move(result.scene)));
  minimap_->setScene(scene_);
  shapes_ = std::move(result.shapes);
  note_ = result.note;
  current_ = noBox;
  showContent();
  mark();
  const bool isSameModel =
      previous && previous->snapshot->inventory.modules()[previous->model].node == model_;
  place(!std::exchange(startsAfresh_, false) && isSameModel ? previous.get() : nullptr);
  if (std::exchange(revealsCurrent_, false) && current_ != noBox)
    canvas_->reveal(scene_->titleRect(current_));
}

void GraphView::place(const GraphScene* previous) {
  const Item anchor = anchor_ != noNode ? Item{Item::Kind::Module, std::exchange(anchor_, noNode)}
                                        : selection().current();
  const auto boxIn = [&](const GraphScene& scene) {
    const Inventory& inventory = scene.snapshot->inventory;
    return scene.diagram.boxOf(inventory, moduleOf(inventory, anchor));
  };
  const QSizeF size = scene_->layout.size;
  const QPointF top(canvas_->viewport()->width() / 2.0, 0);
  if (previous == nullptr) {
    canvas_->setContentSize(size);
    // The whole graph if it stays readable, and otherwise its width.
    canvas_->zoomToFit();
    if (canvas_->zoom() < leastOpeningZoom)
      canvas_->setZoom(std::clamp((2 * top.x() - 20) / size.width(), leastOpeningZoom, 1.0));
    canvas_->scrollTo({middleOfTop(*scene_, canvas_->visibleRect().size()), 0}, top);
    if (current_ != noBox) canvas_->reveal(scene_->titleRect(current_));
    return;
  }
  // The anchor stays where it is on the screen. Without one in sight, the middle does.
  const BoxIndex before = boxIn(*previous);
  const BoxIndex after = boxIn(*scene_);
  const QRectF visible = canvas_->visibleRect();
  QPointF from(visible.center().x(), visible.top());
  QPointF to(from.x() * size.width() / previous->layout.size.width(),
             from.y() * size.height() / previous->layout.size.height());
  if (before != noBox && after != noBox && visible.intersects(previous->titleRect(before))) {
    from = previous->titleRect(before).center();
    to = scene_->titleRect(after).center();
  }
  const QPointF onScreen = canvas_->toViewport(from);
  canvas_->setContentSize(size);
  canvas_->scrollTo(to, onScreen);
}

void GraphView::mark() {
  const Inventory& inventory = scene_->snapshot->inventory;
  const ModuleIndex module = moduleOf(inventory, selection().current());
  // A module may have several boxes, and the one that was clicked should keep the mark.
  if (current_ == noBox || scene_->diagram.boxes[current_].module != module) {
    current_ = scene_->diagram.boxOf(inventory, module);
  }
  const QStringList verdicts = scene_->verdicts(current_);
  if (hint().isEmpty()) setCaption(verdicts.isEmpty() ? note_ : verdicts.join('\n'));
  canvas_->announce(scene_->describe(current_));
  canvas_->repaintContent();
}

void GraphView::choose(BoxIndex box) {
  if (box == noBox) return;
  current_ = box;
  selection().select(
      Item::ofModule(scene_->snapshot->inventory, scene_->diagram.boxes[box].module));
  mark();
}

void GraphView::toggle(BoxIndex box) {
  const DiagramBox& chosen = scene_->diagram.boxes[box];
  if (chosen.kind == DiagramBox::Kind::Layer && chosen.hasParameters) Q_EMIT tensorRequested();
  if (scene_->foldRect(box).isNull()) return;
  anchor_ = scene_->snapshot->inventory.modules()[chosen.module].node;
  folding_.open[anchor_] = chosen.kind == DiagramBox::Kind::Folded;
  layOut();
}

void GraphView::findNext(const QString& text) {
  if (!scene_ || scene_->snapshot != snapshot() || text.isEmpty()) return;
  const Inventory& inventory = snapshot()->inventory;
  const std::vector<Module>& modules = inventory.modules();
  const ModuleIndex model = scene_->model;
  const ModuleIndex count = modules[model].end - model;
  const ModuleIndex selected = moduleOf(inventory, selection().current());
  const ModuleIndex from = selected - model < count ? selected - model : 0;
  for (ModuleIndex step = 1; step <= count; ++step) {
    const ModuleIndex module = model + (from + step) % count;
    if (modules[module].inClone) continue;
    const std::string words = blockLabel(inventory, module) + ' ' +
                              describeSettings(inventory.graph(), modules[module].node);
    if (!toQt(words).contains(text, Qt::CaseInsensitive)) continue;
    for (ModuleIndex outer = module; outer != model;) {
      outer = modules[outer].parent;
      folding_.open[modules[outer].node] = true;
    }
    selection().select(Item::ofModule(inventory, module));
    revealsCurrent_ = true;
    return layOut();
  }
  setCaption(tr("No module matches “%1”.").arg(text));
}

void GraphView::foldTo(int levels) {
  folding_ = {.levels = levels};
  layOutAfresh();
}

void GraphView::layOutAfresh() {
  startsAfresh_ = true;
  layOut();
}

bool GraphView::handleKey(int key) {
  const Diagram& diagram = scene_->diagram;
  if (isEnterKey(key) || key == Qt::Key_Space) {
    if (current_ != noBox) toggle(current_);
    return true;
  }
  BoxIndex next = current_;
  if (key == Qt::Key_Backspace) {
    if (current_ != noBox) next = diagram.boxes[current_].frame;
  } else if (key == Qt::Key_Home || (isArrowKey(key) && current_ == noBox)) {
    next = diagram.boxOf(scene_->snapshot->inventory, scene_->model);
  } else if (isArrowKey(key)) {
    // Frames are reached with Backspace, and left from their titles.
    std::vector<QRectF> stops = scene_->layout.boxes;
    for (BoxIndex box = 0; box < stops.size(); ++box) {
      if (diagram.boxes[box].kind == DiagramBox::Kind::Frame) stops[box] = {};
    }
    const QRectF from = stops[current_].isNull() ? scene_->titleRect(current_) : stops[current_];
    next = nearestToward(stops, from, key).value_or(current_);
  } else {
    return false;
  }
  choose(next);
  if (next != noBox) canvas_->reveal(scene_->titleRect(next));
  return true;
}

Picture GraphView::makePicture() const {
  const Ink ink(*this);
  return {scene_->layout.size, ink.base, [scene = scene_, ink](QPainter& painter) {
            paintGraph(painter, *scene, QRectF({}, scene->layout.size), ink);
          }};
}

}  // namespace wick::gui

#include "gui/views/tensor/tensor_view.h"

#include <QBoxLayout>
#include <QComboBox>
#include <QLabel>
#include <QPainter>
#include <QScopedValueRollback>
#include <QStackedLayout>
#include <QToolButton>

#include "engine/graph/elements.h"
#include "engine/graph/path.h"
#include "engine/views/names.h"
#include "gui/core/text.h"
#include "gui/views/common/canvas.h"
#include "gui/views/common/descriptions.h"
#include "gui/views/tensor/pager.h"
#include "gui/views/tensor/plane_painter.h"
#include "gui/views/tensor/summary_painter.h"
#include "gui/views/tensor/value_table.h"

namespace wick::gui {
namespace {

/// The first tensors with elements in a module, by role.
std::vector<ViewIndex> tensorsToOffer(const Inventory& inventory, ModuleIndex module) {
  constexpr size_t mostOffered = 200;
  constexpr size_t mostTried = 50'000;
  const auto views =
      module == noModule ? std::span(inventory.views()) : inventory.viewsUnder(module);
  std::vector<ViewIndex> found;
  for (const View& view : views.first(std::min(views.size(), mostTried))) {
    const Tensor* tensor = inventory.graph().tensor(view.node);
    if (tensor == nullptr || !tensor->size.empty()) found.push_back(inventory.indexOf(view));
  }
  std::vector<ViewIndex> offered;
  for (const Role role : allRoles) {
    for (const ViewIndex view : found) {
      if (offered.size() < mostOffered && inventory.views()[view].role == role)
        offered.push_back(view);
    }
  }
  return offered;
}

}  // namespace

TensorView::TensorView(Selection* selection, QWidget* parent)
    : DetailView(selection, parent),
      tensors_(new QComboBox),
      type_(plainLabel()),
      pager_(new Pager(tr("Planes"))),
      table_(new ValueTable) {
  makeCanvases();
  makeControls();

  auto* pictured = new QWidget;
  auto* column = new QVBoxLayout(pictured);
  column->setContentsMargins({});
  column->setSpacing(0);
  column->addWidget(picture_, 1);
  column->addWidget(pager_, 0, Qt::AlignHCenter);
  auto* pages = new QStackedLayout;
  pages->addWidget(pictured);
  pages->addWidget(table_);
  auto* content = new QWidget;
  auto* layout = new QVBoxLayout(content);
  layout->setContentsMargins({});
  layout->setSpacing(2);
  layout->addWidget(summary_, 1);
  layout->addLayout(pages, 4);
  content->setFocusProxy(tensors_);
  setContent(content);

  connect(showsValues_, &QToolButton::toggled, pages, &QStackedLayout::setCurrentIndex);
  connect(pager_, &Pager::turned, this, [this](int64_t plane) {
    if (planes_) loadPlanes(plane / planes_->perPage);
  });
  connect(&planesJob_, &Job::failed, this, &TensorView::showHint);
  connect(table_, &ValueTable::failed, this, &TensorView::showHint);
}

void TensorView::makeCanvases() {
  const auto paintFigures = [this](QPainter& painter, const QRectF& rect) {
    const Ink ink(*this);
    if (statistics_) return paintSummary(painter, rect, *statistics_, role_, ink);
    paintText(painter, rect, tr("Reading values…"), {ink.font, ink.muted, Qt::AlignHCenter});
  };
  const auto tip = [this](QPointF at) {
    return statistics_ ? describeSummary(*statistics_, summary_->visibleRect(), Ink(*this), at)
                       : QString();
  };
  summary_ = new Canvas(tr("Statistics and histogram"), {paintFigures, tip});
  summary_->setMinimumHeight(qRound(summaryHeight(Ink(*this))));
  summary_->setMaximumHeight(2 * summary_->minimumHeight());
  summary_->setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Ignored);

  const auto paintPicture = [this](QPainter& painter, const QRectF& rect) {
    if (planes_) paintPlanes(painter, rect, *planes_, Ink(*this));
  };
  const auto turn = [this](int key) {
    if (!planes_ || (key != Qt::Key_PageUp && key != Qt::Key_PageDown)) return false;
    loadPlanes(planes_->first / planes_->perPage + (key == Qt::Key_PageUp ? -1 : 1));
    return true;
  };
  picture_ = new Canvas(tr("Picture of the values"),
                        {paintPicture, [this](QPointF at) { return describeSample(at); }, turn});
  connect(picture_, &Canvas::doubleClicked, this, [this](QPointF at) {
    const auto sample = sampleUnder(at);
    if (!sample) return;
    table_->goTo(planes_->elementOf(*sample));
    showsValues_->setChecked(true);
    table_->setFocus();
  });
  connect(picture_, &Canvas::menuRequested, &selection(), &Selection::menuRequested);
}

void TensorView::makeControls() {
  tensors_->setAccessibleName(tr("Tensor"));
  tensors_->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
  tensors_->setMinimumContentsLength(8);
  tensors_->setMaximumWidth(380);
  type_->setForegroundRole(QPalette::PlaceholderText);
  type_->setContentsMargins(4, 0, 4, 0);
  type_->setMinimumWidth(1);
  bar().addWidget(tensors_, 10);
  bar().addWidget(type_);
  bar().addStretch(1);
  showsPicture_ = addButton(tr("Picture"), tr("A heat map, or a grid of filters"));
  showsValues_ = addButton(tr("Values"), tr("A table of the values"));
  for (QToolButton* button : {showsPicture_, showsValues_}) {
    button->setCheckable(true);
    button->setAutoExclusive(true);
  }
  showsPicture_->setChecked(true);

  connect(tensors_, &QComboBox::activated, this, [this] {
    const ViewIndex view = tensors_->currentData().toUInt();
    const Item item = Item::ofView(snapshot()->inventory, view);
    const QScopedValueRollback guard(choosing_, true);
    selection().select(item);
    inspect(item, view);
  });
}

void TensorView::rebuild() {
  node_ = noNode;
  follow();
}

void TensorView::follow() {
  if (choosing_) return;
  const Inventory& inventory = snapshot()->inventory;
  const Item item = selection().current();
  const std::optional<ViewIndex> view = viewOf(inventory, item);
  const ModuleIndex module = moduleOf(inventory, item);
  offer(module, view);
  if (tensors_->count() > 0) return inspect(item, tensors_->currentData().toUInt());
  node_ = noNode;
  job().cancel();
  planesJob_.cancel();
  type_->clear();
  showHint(module == noModule ? tr("This file holds no tensor with elements.")
                              : tr("This module holds no tensor with elements.\n"
                                   "Select a tensor, or a module that has weights."));
}

void TensorView::offer(ModuleIndex module, std::optional<ViewIndex> chosen) {
  const Inventory& inventory = snapshot()->inventory;
  std::vector<ViewIndex> views = tensorsToOffer(inventory, module);
  if (chosen && std::find(views.begin(), views.end(), *chosen) == views.end()) {
    views.insert(views.begin(), *chosen);
  }
  tensors_->clear();
  for (const ViewIndex view : views) {
    tensors_->addItem(toQt(displayPath(inventory.pathWithin(module, inventory.views()[view].slot))),
                      view);
  }
  if (chosen) tensors_->setCurrentIndex(tensors_->findData(*chosen));
  tensors_->setEnabled(!views.empty());
}

void TensorView::inspect(const Item& item, ViewIndex view) {
  const Inventory& inventory = snapshot()->inventory;
  const View& entry = inventory.views()[view];
  const bool isStorage = item.kind == Item::Kind::Storage;
  const NodeId node = isStorage ? item.node : entry.node;
  const QString type = typeset(describeValue(inventory.graph(), Value::node(node)));
  role_ = entry.role;
  title_ = pathText(inventory, view) + ", " + type;
  type_->setText(type.mid(type.indexOf('.') + 1));
  tensors_->setToolTip(plainTip(describeView(inventory, view)));
  summary_->repaintContent();
  if (std::exchange(node_, node) == node && hint().isEmpty()) return;

  statistics_.reset();
  planes_.reset();
  tensor_ = wick::viewOf(inventory.graph(), node);
  if (tensor_.isEmpty()) {
    job().cancel();
    planesJob_.cancel();
    return showHint(tr("This tensor is empty."));
  }
  pictured_ = isStorage ? tensor_ : pictureView(inventory, entry);
  showContent();
  table_->setTensor(snapshot(), tensor_);
  loadPlanes(0);
  picture_->repaintContent();
  job().start(
      [snapshot = snapshot(), tensor = tensor_](const Progress& progress) {
        return computeStatistics(snapshot->graph(), tensor, progress);
      },
      [this](Statistics statistics) {
        statistics_ = std::make_shared<const Statistics>(std::move(statistics));
        summary_->announce(describeSummary(*statistics_, {}, Ink(*this)));
        summary_->repaintContent();
      });
}

void TensorView::loadPlanes(int64_t page) {
  planesJob_.start(
      [snapshot = snapshot(), tensor = pictured_, page](const Progress& progress) {
        return readPlanes(snapshot->graph(), tensor, page, progress);
      },
      [this](Planes planes) {
        pager_->setPage(planes.first, planes.count, planes.total);
        planes_ = std::make_shared<const Planes>(std::move(planes));
        picture_->repaintContent();
      });
}

std::optional<int64_t> TensorView::sampleUnder(QPointF position) const {
  return planes_ ? sampleAt(*planes_, picture_->visibleRect(), Ink(*this), position) : std::nullopt;
}

QString TensorView::describeSample(QPointF position) const {
  const auto first = sampleUnder(position);
  if (!first) return {};
  QStringList lines;
  for (int64_t channel = 0; channel < planes_->channels; ++channel) {
    const int64_t sample = *first + channel * planes_->rows * planes_->columns;
    lines << '[' +
                 toQt(formatIndex(tensor_.size, planes_->elementOf(sample),
                                  firstIndexOf(snapshot()->graph()))) +
                 "] " + numberText(planes_->values[sample]);
  }
  return lines.join('\n');
}

Picture TensorView::makePicture() const {
  const Ink ink(*this);
  const QRectF heading(10, 0, std::max(width(), 640) - 20, ink.lineHeight + 14);
  const QRectF summary(0, heading.bottom(), heading.width() + 20, summaryHeight(ink));
  const QRectF rest(0, summary.bottom(), summary.width(), std::max(picture_->height(), 360));
  return {{rest.width(), rest.bottom()},
          ink.base,
          [ink, heading, summary, rest, title = title_, role = role_, statistics = statistics_,
           planes = planes_](QPainter& painter) {
            paintText(painter, heading, title, {ink.bold, ink.text, Qt::AlignLeft, Qt::ElideLeft});
            if (statistics) paintSummary(painter, summary, *statistics, role, ink);
            if (planes) paintPlanes(painter, rest, *planes, ink);
          }};
}

}  // namespace wick::gui

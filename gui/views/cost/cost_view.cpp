#include "gui/views/cost/cost_view.h"

#include <QBoxLayout>
#include <QLineEdit>
#include <QScopedValueRollback>
#include <QSlider>
#include <QSpinBox>
#include <QStackedWidget>
#include <QToolButton>
#include <QTreeView>
#include <bit>

#include "gui/views/common/chosen_model.h"
#include "gui/views/treemap/treemap_view.h"
#include "gui/widgets/parts.h"
#include "gui/widgets/table.h"

namespace wick::gui {

CostView::CostView(Selection* selection, QWidget* parent)
    : DetailView(selection, parent),
      input_(new InputField),
      slider_(named(new QSlider(Qt::Horizontal), tr("Batch slider"))),
      batch_(named(new QSpinBox, tr("Batch"))),
      budget_(named(new QLineEdit, tr("Budget"))),
      pages_(new QStackedWidget),
      treemap_(named(new TreemapView(selection), tr("Treemap in training"))),
      model_(new TableModel(CostForecast::columns(), this)),
      table_(tableOf(model_, tr("Costs"))) {
  makeBar();
  pages_->addWidget(treemap_);
  pages_->addWidget(table_);
  setContent(pages_);
  setFocusProxy(slider_);

  connect(input_, &InputField::entered, this, [this] {
    query_.batch.reset();
    compute(false);
  });
  connect(slider_, &QSlider::valueChanged, this, [this](int step) {
    if (!syncing_) batch_->setValue(1 << step);
  });
  connect(batch_, &QSpinBox::valueChanged, this, [this](int batch) {
    if (syncing_) return;
    showBatch(query_.batch = batch);
    compute(false);
  });
  connect(budget_, &QLineEdit::returnPressed, this, [this] { compute(false); });
  connect(showsTable_, &QToolButton::toggled, pages_, &QStackedWidget::setCurrentIndex);
  connect(&job(), &Job::failed, this, [this] {
    forecast_.reset();
    announce();
  });
  connect(table_->selectionModel(), &QItemSelectionModel::currentRowChanged, this,
          [this, selection](const QModelIndex& index) {
            if (syncing_ || !forecast_ || !index.isValid()) return;
            selection->select(Item::ofModule(forecast_->file->inventory,
                                             forecast_->cost.modules[index.row()].module));
          });
}

void CostView::makeBar() {
  constexpr int doublings = 10;
  slider_->setRange(0, doublings);
  slider_->setPageStep(1);
  slider_->setMinimumWidth(60);
  slider_->setToolTip(tr("Each step doubles the batch"));
  batch_->setRange(1, 99999);
  batch_->setPrefix(tr("Batch "));
  batch_->setKeyboardTracking(false);
  budget_->setPlaceholderText(tr("Fit in 8GB"));
  budget_->setToolTip(tr("Type an amount of memory, to find the largest batch that fits in it"));
  budget_->setFixedWidth(12 * fontMetrics().horizontalAdvance('0'));
  bar().addWidget(input_);
  bar().addWidget(slider_, 1);
  bar().addWidget(batch_);
  bar().addWidget(budget_);
  showsTable_ = addButton(tr("Table"), tr("List each module's figures, in place of the treemap"));
  showsTable_->setCheckable(true);
  connect(addButton(tr("Time"), tr("Run the model, and measure each module's time")),
          &QToolButton::clicked, this, [this] {
            showsTable_->setChecked(true);
            compute(true);
          });
}

void CostView::rebuild() {
  const NodeId model = modelFor(snapshot()->inventory, selection().current(), query_.model);
  if (std::exchange(query_.model, model) != model) query_.batch.reset();
  forecast_.reset();
  compute(false);
}

void CostView::compute(bool isTimed) {
  if (!snapshot()) return;
  if (snapshot()->graph().isPython() || query_.model == noNode)
    return showHint(tr("This file holds no Torch7 model, so there is nothing to forecast."));
  query_.run = runChoice_ ? runChoice_() : RunChoice();
  query_.run.input = input_->choice();
  query_.budget = budget_->text().trimmed().toStdString();
  query_.isTimed = isTimed;
  job().start(
      [snapshot = snapshot(), query = query_](const Progress& progress) {
        return makeLarge<CostForecast>(snapshot, query, progress);
      },
      [this](std::shared_ptr<const CostForecast> forecast) { present(std::move(forecast)); });
}

void CostView::present(std::shared_ptr<const CostForecast> forecast) {
  forecast_ = std::move(forecast);
  showBatch(forecast_->batch);
  model_->setRows(forecast_->cost.modules.size(),
                  [shown = forecast_](int row, int column) { return shown->cell(row, column); });
  treemap_->setSnapshot(forecast_->inTraining);
  showContent();
  setCaption(forecast_->summary());
  announce();
  follow();
}

void CostView::showBatch(std::optional<int64_t> batch) {
  const QScopedValueRollback guard(syncing_, true);
  const auto shown = static_cast<uint32_t>(std::min<int64_t>(batch.value_or(1), batch_->maximum()));
  batch_->setValue(static_cast<int>(shown));
  slider_->setValue(std::countr_zero(std::bit_floor(shown)));
  batch_->setEnabled(batch.has_value());
  slider_->setEnabled(batch.has_value());
}

void CostView::announce() {
  if (!forecast_ || forecast_->file != snapshot() || !isVisible()) {
    Q_EMIT forecastChanged(nullptr, {});
    return;
  }
  Q_EMIT forecastChanged(
      forecast_->inTraining,
      forecast_->batch
          ? tr("Sizes are a forecast for training at batch %L1.").arg(*forecast_->batch)
          : tr("Sizes are a forecast for training."));
}

void CostView::follow() {
  const Inventory& inventory = snapshot()->inventory;
  if (modelFor(inventory, selection().current(), query_.model) != query_.model) return rebuild();
  if (!forecast_) return;
  const Cost& cost = forecast_->cost;
  const ModuleCost* entry = cost.find(moduleOf(inventory, selection().current()));
  const QScopedValueRollback guard(syncing_, true);
  table_->setCurrentIndex(entry ? model_->index(static_cast<int>(entry - cost.modules.data()), 0)
                                : QModelIndex());
}

void CostView::showEvent(QShowEvent* event) {
  DetailView::showEvent(event);
  announce();
}

void CostView::hideEvent(QHideEvent* /*event*/) {
  Q_EMIT forecastChanged(nullptr, {});
}

Picture CostView::makePicture() const {
  return treemap_->picture().value_or(Picture{{1, 1}, {}, [](QPainter& /*painter*/) {}});
}

}  // namespace wick::gui

#pragma once

#include "gui/views/common/detail_view.h"
#include "gui/views/cost/forecast.h"

class QLineEdit;
class QSlider;
class QSpinBox;
class QStackedWidget;
class QTreeView;

namespace wick::gui {

class TreemapView;

/// The memory and the time that a model would take, at a batch size that a slider sets.
class CostView : public DetailView {
  Q_OBJECT

public:
  explicit CostView(Selection* selection, QWidget* parent = nullptr);

  TreemapView& treemapView() const { return *treemap_; }

  /// Tells the device on which modules are timed.
  void setContext(std::function<RunChoice()> runChoice) { runChoice_ = std::move(runChoice); }

Q_SIGNALS:
  /// The file as it would be in training, and a line that says so. Null while the view is hidden.
  void forecastChanged(const SnapshotPtr& inTraining, const QString& title);

protected:
  void showEvent(QShowEvent* event) override;
  void hideEvent(QHideEvent* event) override;

private:
  void rebuild() override;
  void follow() override;
  Picture makePicture() const override;

  void makeBar();
  void compute(bool isTimed);
  void present(std::shared_ptr<const CostForecast> forecast);
  void showBatch(std::optional<int64_t> batch);
  void announce();

  InputField* input_;
  QSlider* slider_;
  QSpinBox* batch_;
  QLineEdit* budget_;
  QToolButton* showsTable_ = nullptr;
  QStackedWidget* pages_;
  TreemapView* treemap_;
  TableModel* model_;
  QTreeView* table_;
  std::function<RunChoice()> runChoice_;

  CostQuery query_;
  std::shared_ptr<const CostForecast> forecast_;
  bool syncing_ = false;
};

}  // namespace wick::gui

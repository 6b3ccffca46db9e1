#pragma once

#include "engine/views/planes.h"
#include "engine/views/statistics.h"
#include "gui/views/common/detail_view.h"

class QComboBox;

namespace wick::gui {

class Canvas;
class Pager;
class ValueTable;

/// The statistics, histogram, picture and values of the selected tensor. For a module, or for
/// nothing, it offers the tensors inside.
class TensorView : public DetailView {
  Q_OBJECT

public:
  explicit TensorView(Selection* selection, QWidget* parent = nullptr);

  /// Each is null until it has been read.
  const Statistics* statistics() const { return statistics_.get(); }
  const Planes* planes() const { return planes_.get(); }

private:
  void rebuild() override;
  void follow() override;
  Picture makePicture() const override;

  void makeCanvases();
  void makeControls();
  void offer(ModuleIndex module, std::optional<ViewIndex> chosen);
  void inspect(const Item& item, ViewIndex view);
  void loadPlanes(int64_t page);
  std::optional<int64_t> sampleUnder(QPointF position) const;
  QString describeSample(QPointF position) const;

  QComboBox* tensors_;
  QLabel* type_;
  QToolButton* showsPicture_ = nullptr;
  QToolButton* showsValues_ = nullptr;
  Canvas* summary_ = nullptr;
  Canvas* picture_ = nullptr;
  Pager* pager_;
  ValueTable* table_;
  Job planesJob_;

  /// What is shown: the node, its elements, and those in the shape of the picture.
  NodeId node_ = noNode;
  Tensor tensor_;
  Tensor pictured_;
  Role role_ = Role::Other;
  QString title_;
  std::shared_ptr<const Statistics> statistics_;
  std::shared_ptr<const Planes> planes_;
  /// The selection is changing because of a choice in the list.
  bool choosing_ = false;
};

}  // namespace wick::gui

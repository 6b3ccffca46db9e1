#pragma once

#include "gui/views/common/detail_view.h"
#include "gui/views/run/run_scene.h"

class QComboBox;

namespace wick::gui {

class Canvas;
class Notice;
class PictureForm;

/// A model at work: its input beside its output, and what the selected module gives.
/// It runs nothing until it is asked to, and from then on follows the edits and the selection.
class RunView : public DetailView {
  Q_OBJECT

public:
  explicit RunView(Selection* selection, QWidget* parent = nullptr);

  /// Tells the device and the seed.
  void setContext(std::function<RunChoice()> runChoice) { runChoice_ = std::move(runChoice); }
  /// The file before its edits. Set it before the snapshot.
  void setOriginal(SnapshotPtr original) { original_ = std::move(original); }
  void runOn(const QString& file);

  /// By its name: whether a file is a picture or an array, and so no checkpoint.
  static bool isInputName(const QString& file);

Q_SIGNALS:
  /// noNode if the last run gave no NaN.
  void firstNanChanged(NodeId module);

private:
  void rebuild() override;
  void follow() override;
  Picture makePicture() const override;

  /// The model and the layer that the selection asks for.
  std::pair<NodeId, NodeId> focus() const;
  void start();
  void present(std::shared_ptr<const RunScene> scene);
  void markNan(NodeId module);
  QString tipAt(QPointF position) const;

  InputField* input_;
  QComboBox* mode_;
  PictureForm* form_;
  Notice* notice_;
  Canvas* canvas_;
  std::function<RunChoice()> runChoice_;

  SnapshotPtr original_;
  bool isStarted_ = false;
  RunQuery query_;
  std::shared_ptr<const RunScene> scene_;
};

}  // namespace wick::gui

#pragma once

#include "engine/views/diagram.h"
#include "gui/views/common/detail_view.h"

class QComboBox;
class QLineEdit;

namespace wick {
struct ModelShapes;
}

namespace wick::gui {

class Canvas;
class Minimap;
struct GraphScene;

/// The data flow of one model, in layers.
class GraphView : public DetailView {
  Q_OBJECT

public:
  explicit GraphView(Selection* selection, QWidget* parent = nullptr);

  /// Turns on the overlay of the sharing plan.
  void showPlan();
  /// Tags the module that gave the first NaN, until the file changes. noNode for none.
  void markNan(NodeId module);

  /// Null until the first is laid out.
  const GraphScene* scene() const { return scene_.get(); }
  BoxIndex current() const { return current_; }
  /// That module's box, or the one into which it is folded.
  BoxIndex boxOfFirstNan() const;

private:
  struct Result;

  void rebuild() override;
  void follow() override;
  Picture makePicture() const override;

  void makeControls();
  /// Returns whether that changed the model.
  bool takeModelOfSelection();
  void setModel(NodeId model);
  void listModels();
  void layOut();
  void present(Result result);
  void place(const GraphScene* previous);
  void mark();
  void choose(BoxIndex box);
  void toggle(BoxIndex box);
  void foldTo(int levels);
  void layOutAfresh();
  /// Selects the next module whose name or settings hold the text, and unfolds the way to it.
  void findNext(const QString& text);
  bool handleKey(int key);

  QComboBox* models_;
  QLineEdit* input_;
  QToolButton* plan_ = nullptr;
  Canvas* canvas_;
  Minimap* minimap_ = nullptr;

  NodeId model_ = noNode;
  DiagramOptions folding_;
  /// Kept from one layout to the next, until the snapshot, the model or the input changes.
  std::shared_ptr<const ModelShapes> shapes_;
  std::shared_ptr<const GraphScene> scene_;
  /// What the caption says when no verdict is selected.
  QString note_;
  BoxIndex current_ = noBox;
  NodeId firstNan_ = noNode;
  SnapshotPtr::weak_type ranSnapshot_;
  /// The module that the next layout keeps in its place on the screen.
  NodeId anchor_ = noNode;
  /// The next layout is so unlike the last that it is shown afresh.
  bool startsAfresh_ = false;
  bool revealsCurrent_ = false;
};

}  // namespace wick::gui

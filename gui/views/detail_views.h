#pragma once

#include <QTabWidget>

#include "gui/core/snapshot.h"

namespace wick::gui {

class CompareView;
class CostView;
class DetailView;
class GraphView;
class RunView;
class TreemapView;
class Selection;

/// The views beside the tree, as tabs. Only the visible one computes.
class DetailViews : public QTabWidget {
  Q_OBJECT

public:
  enum class Page : uint8_t { Treemap, Sharing, Graph, Tensor, Fields, Compare, Run, Cost };

  explicit DetailViews(Selection* selection, QWidget* parent = nullptr);

  /// Null for no file.
  void setSnapshot(const SnapshotPtr& snapshot);

  Page page() const { return static_cast<Page>(currentIndex()); }
  void showPage(Page page) { setCurrentIndex(static_cast<int>(page)); }
  DetailView& view(Page page) const;

  TreemapView& treemapView() const;
  GraphView& graphView() const;
  CompareView& compareView() const;
  RunView& runView() const;
  CostView& costView() const;

  /// Shows the graph with the plan of which buffers may be shared.
  void showPlan();

  /// Asks for a file name, and saves the visible view there.
  void exportPicture();
  /// Saves the visible view in the background, as PNG or SVG according to the name.
  void savePicture(const QString& path);

Q_SIGNALS:
  void editRequested(const Edit& edit);
  void enlargingRequested();
  void pictureSaved(const QString& path);
  /// `message` is plain text, and has been shown to the user.
  void pictureFailed(const QString& message);

private:
  void refuse(const QString& message);
};

}  // namespace wick::gui

#pragma once

#include "gui/document/forecaster.h"

class QAction;
class QMenu;

namespace wick::gui {

class DocumentPage;

/// What can be done to the selection: drop, extract or remove it, cut after it, copy its path or
/// save it as .npy.
class SelectionActions : public QObject {
  Q_OBJECT

public:
  explicit SelectionActions(QObject* parent = nullptr);

  /// Null disables the actions.
  void setPage(DocumentPage* page);
  void addTo(QMenu& menu);

private:
  struct PathEdit {
    EditKind kind = EditKind::Drop;
    QString title;
    QString meaning;
    QAction* action = nullptr;
    /// What its forecast is about. Empty until a menu has opened on this selection.
    Edits forecast;
  };

  /// With these actions, the edits on the selected subtrees, and ways to the other views.
  void showContextMenu(const QPoint& position);
  void addJumpsTo(QMenu& menu);
  void follow();
  void relabel();
  void apply(EditKind kind);
  void copyPaths();
  void askForNpy();

  QPointer<DocumentPage> page_;
  std::vector<PathEdit> edits_;
  QAction* copy_;
  QAction* npy_;
  Forecaster forecaster_;
};

}  // namespace wick::gui

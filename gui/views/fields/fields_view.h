#pragma once

#include <unordered_map>

#include "gui/views/common/detail_view.h"

class QModelIndex;
class QPlainTextEdit;
class QTreeView;

namespace wick::gui {

class Breadcrumbs;
class FieldModel;

/// Every value of the selected module or of the file: settings, options, vocabularies, functions.
class FieldsView : public DetailView {
  Q_OBJECT

public:
  explicit FieldsView(Selection* selection, QWidget* parent = nullptr);

Q_SIGNALS:
  /// The user has typed a new value for a field.
  void editRequested(const Edit& edit);

protected:
  bool eventFilter(QObject* watched, QEvent* event) override;

private:
  void rebuild() override;
  void follow() override;
  Picture makePicture() const override;

  /// Lists the entries of a node, or for noNode those of the file.
  void enter(NodeId node);
  /// Shows a slot in the module that holds it.
  void reveal(Slot slot);
  void choose(const QModelIndex& index);
  void activate(const QModelIndex& index);
  /// False for a field that cannot be set.
  bool startEditing(const QModelIndex& index);
  /// Opens the rows beneath `parent` that the user left open, and at the top the short tables.
  void reopen(const QModelIndex& parent, int& room);
  NodeId nodeAt(const QModelIndex& index) const;

  Breadcrumbs* breadcrumbs_;
  FieldModel* model_;
  QTreeView* tree_;
  QPlainTextEdit* detail_;
  /// The nodes of the breadcrumbs. Empty until the first is listed for this snapshot.
  std::vector<NodeId> trail_;
  /// What the user has opened (true) or closed, by ids that survive edits.
  std::unordered_map<NodeId, bool> open_;
  /// The selection and the current row are being brought into line.
  bool syncing_ = false;
};

}  // namespace wick::gui

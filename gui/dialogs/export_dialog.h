#pragma once

#include "gui/dialogs/task_dialog.h"
#include "gui/document/document.h"
#include "io/checkpoint/export.h"

class QCheckBox;
class QComboBox;
class QLabel;
class QPlainTextEdit;

namespace wick::gui {

class InputField;
class TargetField;

/// Exports the current revision, or one of its modules, in any format of `allExports`.
class ExportDialog : public TaskDialog {
  Q_OBJECT

public:
  /// The selected module is among the choices, and with `selectedOnly` it is the one chosen.
  ExportDialog(Document& document, bool selectedOnly, QWidget* parent = nullptr);

private:
  void start() override;
  void finish(const QString& description);
  void listModules(Document& document, bool selectedOnly);
  void followFormat();
  void followTarget();
  void showRow(QWidget* field, bool visible);
  ExportFormat format() const;

  SnapshotPtr snapshot_;
  std::filesystem::path source_;
  QComboBox* format_;
  QLabel* purpose_;
  TargetField* target_;
  QComboBox* module_;
  QComboBox* type_;
  InputField* input_;
  QCheckBox* gradients_;
  QCheckBox* extras_;
  QCheckBox* compress_;
  QCheckBox* batchStatistics_;
  QCheckBox* fixedShapes_;
  QCheckBox* sidecar_;
  QPlainTextEdit* report_;
};

}  // namespace wick::gui

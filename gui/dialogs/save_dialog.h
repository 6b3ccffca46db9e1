#pragma once

#include "gui/dialogs/task_dialog.h"
#include "gui/document/document.h"
#include "gui/panels/run_form.h"
#include "gui/panels/verdict_view.h"

class QCheckBox;
class QLabel;

namespace wick::gui {

class TargetField;

/// Shows what the current revision would be as a file, writes it and gives the verdict. A file that
/// differs is written only if the user then insists.
class SaveDialog : public TaskDialog {
  Q_OBJECT

public:
  /// To be shown as a modal dialog, while the document is settled.
  SaveDialog(Document& document, RunChoice run, QWidget* parent = nullptr);

  /// By its name.
  void chooseFormat(const QString& name);

Q_SIGNALS:
  /// Whether or not the file was written.
  void verified(const VerificationPtr& verification);
  void saved();

private:
  struct Saved;

  void start() override { save(false); }
  void save(bool insist);
  void finish(const Saved& result);
  void followForm();
  void describe();
  std::string chosenFormat() const;

  Document& document_;
  RunChoice run_;
  TargetField* target_;
  QComboBox* format_;
  QCheckBox* runModels_;
  QLabel* size_;
  QLabel* ties_;
  QLabel* report_;
  QPushButton* insist_;
  Job describing_;
};

}  // namespace wick::gui

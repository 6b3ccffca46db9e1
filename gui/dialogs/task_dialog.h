#pragma once

#include <QDialog>

#include "gui/core/job.h"

class QDialogButtonBox;
class QFormLayout;

namespace wick::gui {

class VerdictView;

/// A form, a button that starts work in the background, its progress, and its outcome. While the
/// work runs, Cancel stops it and the dialog stays to say what came of it.
class TaskDialog : public QDialog {
  Q_OBJECT

public:
  void reject() override;

protected:
  /// It deletes itself when it is closed.
  TaskDialog(const QString& title, QWidget* parent);

  /// Starts `job()`.
  virtual void start() = 0;

  QFormLayout& form() { return *form_; }
  QPushButton& startButton() { return *start_; }
  QDialogButtonBox& buttons() { return *buttons_; }
  /// A failure is shown here.
  VerdictView& outcome() { return *outcome_; }
  Job& job() { return job_; }

  /// Puts text that wraps beneath the form. In a row of the form it would get a wrong height.
  void addNote(QWidget* note);
  /// Puts a widget of the dialog's own beneath the outcome.
  void addResult(QWidget* result);
  /// Whether the form is filled in.
  void setReady(bool ready);
  /// The task is over: only closing is left.
  void conclude();

  bool event(QEvent* event) override;

private:
  void updateControls();
  /// A window does not grow by itself for text that wraps, nor stay on the screen if it grows.
  void fitContent();

  Job job_;
  QWidget* fields_;
  QFormLayout* form_;
  VerdictView* outcome_;
  QDialogButtonBox* buttons_;
  QPushButton* start_;
  QPushButton* close_;
  int neededHeight_ = 0;
  bool ready_ = false;
  bool concluded_ = false;
};

}  // namespace wick::gui

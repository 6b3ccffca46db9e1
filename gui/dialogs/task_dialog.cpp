#include "gui/dialogs/task_dialog.h"

#include <QDialogButtonBox>
#include <QEvent>
#include <QFormLayout>
#include <QPushButton>
#include <QScreen>

#include "gui/panels/verdict_view.h"
#include "gui/widgets/progress_strip.h"

namespace wick::gui {

TaskDialog::TaskDialog(const QString& title, QWidget* parent)
    : QDialog(parent),
      fields_(new QWidget),
      form_(new QFormLayout(fields_)),
      outcome_(new VerdictView),
      buttons_(new QDialogButtonBox),
      start_(buttons_->addButton(title, QDialogButtonBox::AcceptRole)),
      close_(buttons_->addButton(tr("Cancel"), QDialogButtonBox::RejectRole)) {
  setAttribute(Qt::WA_DeleteOnClose);
  setWindowTitle(title);
  setMinimumWidth(112 * fontMetrics().horizontalAdvance('0'));
  form_->setContentsMargins({});
  form_->setHorizontalSpacing(14);
  start_->setDefault(true);
  close_->setAutoDefault(false);

  auto* progress = new ProgressStrip(job_);
  progress->hideCancel();
  auto* bottom = new QHBoxLayout;
  bottom->addWidget(progress, 1);
  bottom->addWidget(buttons_);
  auto* layout = new QVBoxLayout(this);
  layout->setContentsMargins(16, 16, 16, 12);
  layout->setSpacing(10);
  layout->addWidget(fields_);
  layout->addWidget(outcome_, 1);
  layout->addLayout(bottom);
  outcome_->explainCurrentRow();
  updateControls();

  connect(start_, &QPushButton::clicked, this, [this] {
    outcome_->clear();
    start();
  });
  connect(close_, &QPushButton::clicked, this, &TaskDialog::reject);
  connect(&job_, &Job::runningChanged, this, [this](bool running) {
    updateControls();
    (running ? close_ : start_)->setFocus();
  });
  connect(&job_, &Job::failed, this,
          [this](const QString& message) { outcome_->say(Tone::Bad, message); });
  connect(&job_, &Job::interrupted, this,
          [this] { outcome_->say(Tone::Muted, tr("Cancelled. No file was changed.")); });
}

void TaskDialog::reject() {
  job_.isRunning() ? job_.interrupt() : QDialog::reject();
}

void TaskDialog::addNote(QWidget* note) {
  static_cast<QVBoxLayout*>(layout())->insertWidget(1, note);
}

void TaskDialog::addResult(QWidget* result) {
  auto* column = static_cast<QVBoxLayout*>(layout());
  column->insertWidget(column->count() - 1, result);
}

void TaskDialog::setReady(bool ready) {
  ready_ = ready;
  updateControls();
}

void TaskDialog::conclude() {
  concluded_ = true;
  updateControls();
  start_->hide();
  close_->setDefault(true);
  close_->setFocus();
}

void TaskDialog::updateControls() {
  const bool open = !job_.isRunning() && !concluded_;
  // Disabled through its inputs, so that the figures in the form stay readable.
  for (QWidget* control : fields_->findChildren<QWidget*>()) {
    if (control->focusPolicy() != Qt::NoFocus) control->setEnabled(open);
  }
  start_->setEnabled(open && ready_);
  close_->setText(concluded_ ? tr("Close") : tr("Cancel"));
}

bool TaskDialog::event(QEvent* event) {
  const bool handled = QDialog::event(event);
  if (event->type() == QEvent::LayoutRequest && isVisible() && !isMaximized()) fitContent();
  return handled;
}

void TaskDialog::fitContent() {
  const int needed =
      layout()->hasHeightForWidth() ? layout()->totalHeightForWidth(width()) : sizeHint().height();
  // A height that the user chose stands until the content changes.
  if (std::exchange(neededHeight_, needed) == needed) return;
  const int frame = frameGeometry().height() - height();
  const int lowest = screen()->availableGeometry().bottom() - needed - frame;
  if (y() > lowest) move(x(), std::max(lowest, screen()->availableGeometry().top()));
  resize(width(), needed);
}

}  // namespace wick::gui

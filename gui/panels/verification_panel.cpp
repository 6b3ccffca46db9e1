#include "gui/panels/verification_panel.h"

#include <QFormLayout>
#include <QPushButton>

#include "gui/core/icons.h"
#include "gui/widgets/progress_strip.h"

namespace wick::gui {

VerificationPanel::VerificationPanel(Document& document, QWidget* parent)
    : QWidget(parent), document_(document), button_(new QPushButton), view_(new VerdictView) {
  auto* settings = new QWidget;
  settings->setFixedWidth(44 * fontMetrics().horizontalAdvance('0'));
  auto* form = new QFormLayout(settings);
  form->setContentsMargins({});
  form->setVerticalSpacing(4);
  form_ = new RunForm(form);
  form->addRow(QString(), button_);
  setFocusProxy(button_);

  auto* progress = new ProgressStrip(job_);
  progress->hideCancel();
  auto* results = new QVBoxLayout;
  results->addWidget(progress);
  results->addWidget(view_, 1);
  auto* layout = new QHBoxLayout(this);
  layout->setContentsMargins(8, 6, 8, 6);
  layout->setSpacing(12);
  layout->addWidget(settings);
  layout->addLayout(results, 1);

  const auto nameButton = [this](bool running) {
    button_->setText(running ? tr("Cancel") : tr("Verify"));
    button_->setIcon(lineIcon(running ? "close" : "verify"));
  };
  nameButton(false);
  connect(&job_, &Job::runningChanged, this, nameButton);
  connect(button_, &QPushButton::clicked, this, [this] {
    if (!job_.isRunning()) return verify();
    job_.cancel();
    view_->say(Tone::Muted, tr("The verification was cancelled."));
  });
  connect(form_, &RunForm::returnPressed, this, &VerificationPanel::verify);
  connect(&job_, &Job::failed, this,
          [this](const QString& message) { view_->say(Tone::Bad, message); });
  connect(view_, &VerdictView::itemChosen, this,
          [this](const Item& item) { document_.selection().select(item); });
  connect(&document, &Document::changed, this, &VerificationPanel::followDocument);
  connect(&document, &Document::loaded, this, [this] { form_->setModels(document_.inventory()); });
}

void VerificationPanel::verify() {
  document_.whenSettled(this, [this] {
    view_->clear();
    job_.start(
        [current = document_.current().snapshot, choice = choice()](const Progress& progress) {
          return makeLarge<Verification>(
              current->checkpoint.verify(choice.toOptions(progress), progress));
        },
        [this](VerificationPtr verification) { adopt(std::move(verification)); });
  });
}

void VerificationPanel::adopt(VerificationPtr verification) {
  known_[document_.current().snapshot] = std::move(verification);
  followDocument();
}

const Verification* VerificationPanel::verification() const {
  const auto found = known_.find(document_.current().snapshot);
  return found == known_.end() ? nullptr : found->second.get();
}

void VerificationPanel::followDocument() {
  job_.cancel();
  std::erase_if(known_, [](const auto& entry) { return entry.first.expired(); });
  if (const auto found = known_.find(document_.current().snapshot); found != known_.end()) {
    view_->present(found->second, document_.original().snapshot);
  } else {
    view_->say(Tone::Muted, document_.checkpoint().graph().isPython()
                                ? tr("Verify compares every value and tie as opened and as edited. "
                                     "A PyTorch checkpoint cannot be run without its code.")
                                : tr("Verify runs the model as opened and as edited, and compares "
                                     "outputs, gradients and ties."));
  }
  Q_EMIT verificationChanged();
}

}  // namespace wick::gui

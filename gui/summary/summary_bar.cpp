#include "gui/summary/summary_bar.h"

#include <QBoxLayout>
#include <QLabel>

#include "gui/core/text.h"
#include "gui/summary/role_bar.h"
#include "gui/summary/step_button.h"

namespace wick::gui {
namespace {

struct StepText {
  QString title;
  QString meaning;
};

/// In the order of Savings.
std::array<StepText, 3> textsOfSteps(Dialect dialect) {
  const StepText half{
      SummaryBar::tr("In half precision"),
      SummaryBar::tr("Also rounds the model to 16 bits, which changes its results a little.")};
  if (dialect == Dialect::Python) {
    return {{{SummaryBar::tr("Without the optimiser"),
              SummaryBar::tr("Drops the optimiser's state. The model is as before, but its "
                             "training cannot be resumed.")},
             {SummaryBar::tr("Compacted"),
              SummaryBar::tr("Also drops the bytes that no tensor views.")},
             half}};
  }
  return {
      {{SummaryBar::tr("Cleared"),
        SummaryBar::tr("Drops buffers, time-step clones and bytes that no tensor views. "
                       "The model computes and trains as before.")},
       {SummaryBar::tr("Without gradients"),
        SummaryBar::tr(
            "Also drops gradients. The model still runs, but trains only once they are restored.")},
       half}};
}

}  // namespace

SummaryBar::SummaryBar(QWidget* parent)
    : QWidget(parent),
      size_(plainLabel()),
      change_(plainLabel()),
      bar_(new RoleBar),
      steps_{new StepButton({}), new StepButton({}), new StepButton({})} {
  nameSteps(Dialect::Lua);
  setAccessibleName(tr("Summary"));
  setSizePolicy(QSizePolicy::Preferred, QSizePolicy::Fixed);
  QFont large = font();
  large.setPointSizeF(QFontInfo(large).pointSizeF() * 1.55);
  large.setWeight(QFont::DemiBold);
  size_->setFont(large);
  size_->setAccessibleDescription(tr("Size of the file"));
  size_->setMinimumWidth(size_->fontMetrics().horizontalAdvance("99.9 MB") + 4);
  change_->setForegroundRole(QPalette::PlaceholderText);
  change_->setAccessibleDescription(tr("Change since opening"));

  auto* figures = new QVBoxLayout;
  figures->setSpacing(0);
  figures->addWidget(size_);
  figures->addWidget(change_);
  auto* layout = new QHBoxLayout(this);
  layout->setContentsMargins(12, 6, 10, 6);
  layout->setSpacing(4);
  layout->addLayout(figures);
  layout->addSpacing(10);
  layout->addWidget(bar_, 1);
  layout->addSpacing(6);
  for (size_t i = 0; i < steps_.size(); ++i) {
    QLabel* arrow = plainLabel("›");
    arrow->setForegroundRole(QPalette::PlaceholderText);
    layout->addWidget(arrow);
    layout->addWidget(steps_[i]);
    // A receiver may set the next snapshot at once, so it gets a copy.
    connect(steps_[i], &StepButton::clicked, this,
            [this, i] { Q_EMIT editsRequested(std::vector(forecast_[i].edits)); });
  }
  connect(&job_, &Job::failed, this,
          [this](const QString& message) { withholdSteps(tr("not known"), message); });
}

void SummaryBar::setSnapshot(const SnapshotPtr& current, const SnapshotPtr& original) {
  const bool sameFile = original == original_;
  if (sameFile && current == current_) return;
  current_ = current;
  original_ = original;
  withholdSteps(current ? "…" : "", {});
  if (!sameFile) {
    originalBytes_.reset();
    if (current) nameSteps(current->graph().dialect());
    size_->setText(current ? "…" : "");
    change_->clear();
    bar_->setBytes(current ? current->accounting.file() : RoleBytes(), 0);
  }
  if (!current) return job_.cancel();
  job_.start(
      [current, original, known = originalBytes_](const Progress& progress) {
        const uint64_t before = known ? *known : original->checkpoint.predictBytes(progress);
        return std::pair(before,
                         current == original ? before : current->checkpoint.predictBytes(progress));
      },
      [this](std::pair<uint64_t, uint64_t> sizes) {
        originalBytes_ = sizes.first;
        showSize(sizes.second);
        startForecast(sizes.second);
      });
}

void SummaryBar::nameSteps(Dialect dialect) {
  for (size_t i = 0; i < steps_.size(); ++i) {
    steps_[i]->setText(textsOfSteps(dialect)[i].title);
    steps_[i]->setAccessibleName(steps_[i]->text());
  }
}

void SummaryBar::showSize(uint64_t bytes) {
  size_->setText(bytesText(bytes));
  size_->setToolTip(tr("%1, as the file would be saved now").arg(exactBytesText(bytes)));
  const bool isChanged = bytes != *originalBytes_;
  change_->setText(isChanged ? tr("was %1").arg(bytesText(*originalBytes_)) : tr("as opened"));
  if (!isChanged && current_ != original_) change_->setText(tr("same size"));
  change_->setToolTip(isChanged ? tr("%1 since opening").arg(changeText(*originalBytes_, bytes))
                                : QString());
  const RoleBytes& data = current_->accounting.file();
  bar_->setBytes(data, bytes - std::min(bytes, data.total()));
}

void SummaryBar::startForecast(uint64_t bytes) {
  job_.start(
      [current = current_, bytes](const Progress& progress) {
        return forecastSavings(current->checkpoint, bytes, progress);
      },
      [this, bytes](Savings forecast) {
        forecast_ = std::move(forecast);
        for (size_t i = 0; i < steps_.size(); ++i) showStep(i, bytes);
      });
}

void SummaryBar::showStep(size_t index, uint64_t bytes) {
  const SavingStep& step = forecast_[index];
  StepButton& button = *steps_[index];
  if (step.edits.empty()) {
    button.withhold(step.refusal.empty() ? tr("no smaller") : tr("not possible"));
    return button.setToolTip(plainTip(sentence(step.refusal)));
  }
  QStringList titles;
  for (const Edit& edit : step.edits) titles << toQt(titleOf(edit));
  button.offer(bytes, step.fileBytes);
  button.setToolTip(plainTip(tr("%1\nThe file would take %2.\nA click applies: %3.")
                                 .arg(textsOfSteps(current_->graph().dialect())[index].meaning,
                                      exactBytesText(step.fileBytes), titles.join(", "))));
}

void SummaryBar::withholdSteps(const QString& note, const QString& tip) {
  for (StepButton* step : steps_) {
    step->withhold(note);
    step->setToolTip(plainTip(tip));
  }
}

}  // namespace wick::gui

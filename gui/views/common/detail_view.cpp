#include "gui/views/common/detail_view.h"

#include <QBoxLayout>
#include <QLabel>
#include <QProgressBar>
#include <QStackedLayout>
#include <QTimer>
#include <QToolButton>

#include "gui/views/common/descriptions.h"

namespace wick::gui {
namespace {

constexpr int progressSteps = 1000;

}  // namespace

DetailView::DetailView(Selection* selection, QWidget* parent)
    : QWidget(parent),
      selection_(selection),
      bar_(new QHBoxLayout),
      progress_(new QProgressBar),
      stack_(new QStackedLayout),
      hint_(mutedLabel(tr("Hint"), 16)),
      caption_(mutedLabel(tr("Caption"), 4)) {
  setBackgroundRole(QPalette::Base);
  setAutoFillBackground(true);
  bar_->setContentsMargins(6, 4, 6, 1);
  bar_->setSpacing(4);
  hint_->setAlignment(Qt::AlignCenter);
  stack_->addWidget(hint_);

  auto* layout = new QVBoxLayout(this);
  layout->setContentsMargins({});
  layout->setSpacing(0);
  layout->addLayout(bar_);
  layout->addWidget(progress_);
  layout->addLayout(stack_, 1);
  layout->addWidget(caption_);
  showHint(tr("No file is open."));
  watchJob();

  connect(selection, &Selection::changed, this, [this] {
    selectionIsNew_ = true;
    catchUp();
  });
}

void DetailView::watchJob() {
  progress_->setAccessibleName(tr("Progress of the view"));
  progress_->setTextVisible(false);
  progress_->setFixedHeight(3);
  QSizePolicy policy = progress_->sizePolicy();
  policy.setRetainSizeWhenHidden(true);
  progress_->setSizePolicy(policy);
  progress_->hide();

  // Work that ends at once should not flash a bar.
  auto* patience = new QTimer(this);
  patience->setSingleShot(true);
  patience->setInterval(200);
  auto* cancel = new QToolButton(this);
  cancel->setText(tr("Cancel"));
  cancel->setAccessibleName(tr("Cancel the view's work"));
  cancel->hide();
  connect(cancel, &QToolButton::clicked, this, [this] {
    job_.cancel();
    showHint(tr("Cancelled."));
    snapshotIsNew_ = true;
  });
  connect(patience, &QTimer::timeout, this, [this, cancel] {
    progress_->show();
    cancel->adjustSize();
    cancel->move(6, progress_->geometry().bottom() + 4);
    cancel->raise();
    cancel->show();
  });
  connect(&job_, &Job::runningChanged, this, [this, patience, cancel](bool running) {
    cancel->hide();
    progress_->hide();
    progress_->setMaximum(0);
    running ? patience->start() : patience->stop();
  });
  connect(&job_, &Job::progressed, this, [this](const QString& /*stage*/, double fraction) {
    progress_->setMaximum(fraction < 0 ? 0 : progressSteps);
    progress_->setValue(qRound(fraction * progressSteps));
  });
  connect(&job_, &Job::failed, this, &DetailView::showHint);
}

void DetailView::setSnapshot(SnapshotPtr snapshot) {
  if (snapshot == snapshot_) return;
  snapshot_ = std::move(snapshot);
  snapshotIsNew_ = true;
  job_.cancel();
  // A visible view keeps its picture until the next is ready, so that an edit does not flicker.
  if (!snapshot_ || !isVisible() || !hint().isEmpty()) {
    showHint(snapshot_ ? tr("Working…") : tr("No file is open."));
  }
  catchUp();
}

void DetailView::catchUp() {
  if (!isVisible() || !snapshot_) return;
  const bool selectionIsNew = std::exchange(selectionIsNew_, false);
  if (std::exchange(snapshotIsNew_, false)) {
    rebuild();
  } else if (selectionIsNew) {
    follow();
  }
}

void DetailView::showEvent(QShowEvent* /*event*/) {
  catchUp();
}

QString DetailView::hint() const {
  return hint_->text();
}

QString DetailView::caption() const {
  return caption_->text();
}

std::optional<Picture> DetailView::picture() const {
  return hint().isEmpty() ? std::optional(makePicture()) : std::nullopt;
}

QToolButton* DetailView::addButton(const QString& text, const QString& tip) {
  auto* button = new QToolButton;
  button->setText(text);
  button->setToolTip(tip);
  button->setAccessibleName(text.size() > 1 ? text : tip);
  button->setAutoRaise(true);
  bar_->addWidget(button);
  return button;
}

void DetailView::addRow(QWidget* row) {
  auto* rows = static_cast<QVBoxLayout*>(layout());
  rows->insertWidget(rows->indexOf(progress_), row);
}

void DetailView::setContent(QWidget* content) {
  stack_->addWidget(content);
  setFocusProxy(content);
}

void DetailView::showContent() {
  hint_->clear();
  stack_->setCurrentIndex(1);
}

void DetailView::showHint(const QString& text) {
  hint_->setText(text);
  stack_->setCurrentIndex(0);
  setCaption({});
}

void DetailView::setCaption(const QString& text) {
  caption_->setText(text);
  caption_->setVisible(!text.isEmpty());
}

}  // namespace wick::gui

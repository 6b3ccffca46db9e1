#include "gui/window/document_page.h"

#include <QApplication>
#include <QMessageBox>
#include <QSplitter>
#include <QStackedLayout>

#include "gui/core/icons.h"
#include "gui/core/text.h"
#include "gui/dialogs/export_dialog.h"
#include "gui/dialogs/notes.h"
#include "gui/dialogs/save_dialog.h"
#include "gui/dialogs/target_field.h"
#include "gui/panels/findings_panel.h"
#include "gui/panels/history_panel.h"
#include "gui/panels/lower_panels.h"
#include "gui/panels/verification_panel.h"
#include "gui/summary/summary_bar.h"
#include "gui/tree/tree_pane.h"
#include "gui/views/compare/compare_view.h"
#include "gui/views/cost/cost_view.h"
#include "gui/views/run/run_view.h"
#include "gui/views/treemap/treemap_view.h"
#include "gui/widgets/grouping_box.h"
#include "gui/widgets/notice.h"
#include "gui/widgets/parts.h"
#include "gui/widgets/progress_strip.h"
#include "gui/window/footer.h"

namespace wick::gui {
namespace {

/// Proportions: a splitter scales them to its size.
const QList<int> defaultColumns{5300, 4700};
const QList<int> defaultRows{7700, 2300};

}  // namespace

DocumentPage::DocumentPage(const QString& path, QWidget* parent)
    : QWidget(parent),
      document_(path),
      stack_(new QStackedLayout(this)),
      notice_(new Notice),
      diskNotice_(new Notice),
      summary_(new SummaryBar),
      tree_(new TreePane(&document_.selection())),
      views_(new DetailViews(&document_.selection())),
      findings_(new FindingsPanel(document_)),
      verification_(new VerificationPanel(document_)),
      panels_(new LowerPanels),
      columns_(new QSplitter(Qt::Horizontal)),
      rows_(new QSplitter(Qt::Vertical)),
      footer_(new Footer(document_)) {
  stack_->addWidget(makeLoadingPage());
  stack_->addWidget(makeContent());
  setFocusProxy(tree_);
  connectDocument();

  connect(summary_, &SummaryBar::editsRequested, &document_, &Document::apply);
  connect(tree_, &TreePane::tensorRequested, this,
          [this] { views_->showPage(DetailViews::Page::Tensor); });
  tree_->groupingBox().keepInStepWith(views_->treemapView().groupingBox());
  tree_->groupingBox().keepInStepWith(views_->costView().treemapView().groupingBox());
  const auto runChoice = [this] { return verification_->choice(); };
  views_->compareView().setContext(folderFor(document_), runChoice);
  views_->runView().setContext(runChoice);
  views_->costView().setContext(runChoice);
  connect(&views_->runView(), &RunView::firstNanChanged, tree_, &TreePane::markNan);
  connect(&views_->costView(), &CostView::forecastChanged, tree_, &TreePane::setForecast);
  connect(&views_->compareView(), &CompareView::diffChanged, tree_, &TreePane::setDiff);
  connect(views_, &DetailViews::enlargingRequested, this, &DocumentPage::toggleEnlarged);
  connect(views_, &DetailViews::editRequested, this,
          [this](const Edit& edit) { document_.apply({edit}); });
  connect(views_, &DetailViews::pictureSaved, this,
          [this](const QString& saved) { tell(tr("Saved %1.").arg(fileNameText(saved))); });
  connect(findings_, &FindingsPanel::saveRequested, this,
          [this](const QString& format) { save({}, format); });
  connect(findings_, &FindingsPanel::findingsChanged, this, &DocumentPage::labelPanels);
  connect(verification_, &VerificationPanel::verificationChanged, this, &DocumentPage::labelPanels);
  document_.load();
}

DocumentPage::~DocumentPage() {
  disconnect(&views_->costView(), nullptr, tree_, nullptr);
  // The widgets refer to the document, which as a member would go before them.
  while (auto* child = findChild<QWidget*>({}, Qt::FindDirectChildrenOnly)) delete child;
}

QWidget* DocumentPage::makeLoadingPage() {
  auto* progress = new ProgressStrip(document_.job());
  progress->setFixedWidth(64 * fontMetrics().horizontalAdvance('0'));
  connect(progress, &ProgressStrip::cancelRequested, this, &DocumentPage::loadCancelled);
  auto* page = new QWidget;
  auto* layout = new QVBoxLayout(page);
  layout->addStretch(2);
  QLabel* title = heading(tr("Opening %1").arg(document_.name()), 1.2);
  title->setMinimumWidth(1);
  layout->addWidget(title, 0, Qt::AlignHCenter);
  layout->addWidget(progress, 0, Qt::AlignHCenter);
  layout->addStretch(3);
  return page;
}

QWidget* DocumentPage::makeContent() {
  panels_->addTab(findings_, tr("Findings"));
  panels_->addTab(new HistoryPanel(document_), tr("History"));
  panels_->addTab(verification_, tr("Verification"));
  columns_->addWidget(tree_);
  columns_->addWidget(views_);
  columns_->setChildrenCollapsible(false);
  rows_->addWidget(columns_);
  rows_->addWidget(panels_);
  rows_->setChildrenCollapsible(false);

  auto* content = new QWidget;
  auto* layout = new QVBoxLayout(content);
  layout->setContentsMargins({});
  layout->setSpacing(0);
  auto* notices = new QVBoxLayout;
  notices->setContentsMargins(8, 6, 8, 0);
  notices->setSpacing(4);
  for (Notice* notice : {diskNotice_, notice_}) {
    notice->setClosable(true);
    notices->addWidget(notice);
  }
  layout->addLayout(notices);
  layout->addWidget(summary_);
  layout->addWidget(rows_, 1);
  layout->addWidget(footer_);
  return content;
}

void DocumentPage::connectDocument() {
  connect(&document_, &Document::changed, this, &DocumentPage::followDocument);
  connect(&document_, &Document::loaded, this, [this] {
    const bool isFirst = stack_->currentIndex() == 0;
    stack_->setCurrentIndex(1);
    if (isFirst && isVisible()) tree_->setFocus();
    diskNotice_->dismiss();
    reportEdit(document_.current(), isFirst ? QString() : tr("Reloaded."));
  });
  connect(&document_, &Document::edited, this, [this] {
    const Revision& now = document_.current();
    const uint64_t before = document_.revision(document_.history().index() - 1).fileBytes;
    const QString change = changeText(before, now.fileBytes);
    reportEdit(now, tr("%1: %2.").arg(now.title, change.isEmpty() ? tr("same size") : change));
  });
  connect(&document_, &Document::unchanged, this, [this](const Revision& attempt) {
    reportEdit(attempt, tr("%1 changed nothing.").arg(attempt.title));
  });
  connect(&document_, &Document::editFailed, this,
          [this](const QString& message) { notice_->say(Tone::Bad, message); });
  connect(&document_, &Document::loadFailed, this, [this](const QString& message) {
    diskNotice_->say(Tone::Bad, tr("The file was not reloaded. %1").arg(message));
    diskNotice_->offer(tr("Try again"), [this] { reload(); });
  });
  connect(&document_.watch(), &FileWatch::changed, this, &DocumentPage::reportChangeOnDisk);
}

void DocumentPage::followDocument() {
  const SnapshotPtr& current = document_.current().snapshot;
  const SnapshotPtr& original = document_.original().snapshot;
  tree_->setSnapshot(current, original);
  summary_->setSnapshot(current, original);
  views_->runView().setOriginal(original);
  views_->setSnapshot(current);
  notice_->dismiss();
  labelPanels();
}

void DocumentPage::reportEdit(const Revision& revision, const QString& message) {
  constexpr int mostLines = 3;
  if (!revision.isIncomplete) return tell((message + ' ' + revision.notes.join(' ')).trimmed());
  tell(message);
  const QStringList& notes = revision.notes;
  notice_->say(Tone::Warning, notes.mid(0, mostLines).join('\n'));
  if (notes.size() <= mostLines) return;
  notice_->offer(tr("Show all %L1 notes").arg(notes.size()),
                 [this, notes] { showNotes(notes, this); });
}

void DocumentPage::reportChangeOnDisk(FileWatch::Change change) {
  if (change == FileWatch::Change::Removed) {
    return diskNotice_->say(Tone::Warning,
                            tr("%1 is no longer on disk. It is still whole here, and can be saved.")
                                .arg(document_.name()));
  }
  diskNotice_->say(Tone::Warning,
                   change == FileWatch::Change::Replaced
                       ? tr("%1 has changed on disk.").arg(document_.name())
                       : tr("The file that was opened has been overwritten on disk, so its tensor "
                            "data can no longer be read."));
  diskNotice_->offer(tr("Reload"), [this] { reload(); });
}

void DocumentPage::labelPanels() {
  const auto label = [this](Panel panel, const QString& text, std::optional<Tone> tone) {
    panels_->setTabText(int(panel), text);
    panels_->setTabIcon(int(panel), tone ? toneIcon(*tone) : QIcon());
  };
  const auto counted = [](const QString& title, size_t count) {
    return count == 0 ? title : QStringLiteral("%1 (%L2)").arg(title).arg(count);
  };
  const std::vector<Finding>& findings = findings_->findings();
  const bool isGrave = !findings.empty() && findings.front().severity != Severity::Info;
  label(Panel::Findings, counted(tr("Findings"), findings.size()),
        isGrave ? std::optional(toneOf(findings.front().severity)) : std::nullopt);
  panels_->showSharing(findings_->sharing());
  panels_->callAttention(isGrave ? findings_ : nullptr);
  label(Panel::History, counted(tr("History"), document_.history().index()), {});
  if (const Verification* verification = verification_->verification()) {
    label(Panel::Verification, tr("Verification: %1").arg(toQt(nameOf(verification->verdict))),
          toneOf(verification->verdict));
  } else {
    label(Panel::Verification, tr("Verification"), {});
  }
}

void DocumentPage::save(std::function<void()> afterwards, const QString& format) {
  document_.whenSettled(this, [this, format, afterwards = std::move(afterwards)] {
    auto* dialog = new SaveDialog(document_, verification_->choice(), this);
    if (!format.isEmpty()) dialog->chooseFormat(format);
    connect(dialog, &SaveDialog::verified, verification_, &VerificationPanel::adopt);
    connect(dialog, &SaveDialog::saved, this, [this, dialog, afterwards] {
      diskNotice_->dismiss();
      tell(tr("Saved %1.").arg(document_.name()));
      Q_EMIT saved();
      if (afterwards) connect(dialog, &QDialog::finished, this, afterwards, Qt::QueuedConnection);
    });
    dialog->open();
  });
}

void DocumentPage::exportFile(bool selectedOnly) {
  document_.whenSettled(
      this, [this, selectedOnly] { (new ExportDialog(document_, selectedOnly, this))->open(); });
}

void DocumentPage::compare(const QString& suggestedFile) {
  views_->showPage(DetailViews::Page::Compare);
  views_->compareView().begin(suggestedFile);
}

void DocumentPage::compareWith(const QString& file) {
  views_->showPage(DetailViews::Page::Compare);
  views_->compareView().compareWith(file);
}

void DocumentPage::runOn(const QString& input) {
  views_->showPage(DetailViews::Page::Run);
  views_->runView().runOn(input);
}

void DocumentPage::verify() {
  showPanel(Panel::Verification);
  verification_->verify();
}

void DocumentPage::reload() {
  confirmLoss([this] { document_.load(); });
}

void DocumentPage::confirmLoss(std::function<void()> proceed) {
  if (!document_.hasEditsToLose()) return proceed();
  auto* box = new QMessageBox(QMessageBox::Warning, tr("Unsaved edits"),
                              tr("The edits to %1 are not saved.").arg(document_.name()),
                              QMessageBox::Save | QMessageBox::Discard | QMessageBox::Cancel, this);
  box->setTextFormat(Qt::PlainText);
  box->setAttribute(Qt::WA_DeleteOnClose);
  box->button(QMessageBox::Save)->setText(tr("&Save…"));
  box->button(QMessageBox::Discard)->setText(tr("&Discard"));
  box->setDefaultButton(QMessageBox::Save);
  connect(
      box, &QDialog::finished, this,
      [this, proceed = std::move(proceed)](int answer) {
        if (answer == QMessageBox::Save) save(proceed);
        if (answer == QMessageBox::Discard) proceed();
      },
      Qt::QueuedConnection);
  box->open();
}

void DocumentPage::showView(DetailViews::Page page) {
  views_->showPage(page);
  views_->currentWidget()->setFocus();
}

void DocumentPage::showPanel(Panel panel) {
  if (tree_->isHidden()) toggleEnlarged();
  panels_->setFolded(false);
  panels_->setCurrentIndex(int(panel));
  panels_->currentWidget()->setFocus();
}

void DocumentPage::toggleEnlarged() {
  const bool enlarges = !tree_->isHidden();
  if (enlarges) views_->currentWidget()->setFocus();
  for (QWidget* other : std::array<QWidget*, 3>{tree_, summary_, panels_})
    other->setHidden(enlarges);
}

void DocumentPage::togglePanels() {
  if (tree_->isHidden()) return toggleEnlarged();
  panels_->setFolded(!panels_->isFolded());
}

void DocumentPage::focusNextPane() {
  const QWidget* focus = QApplication::focusWidget();
  if (tree_->isAncestorOf(focus)) {
    showView(views_->page());
  } else if (views_->isAncestorOf(focus)) {
    showPanel(Panel(panels_->currentIndex()));
  } else {
    tree_->setFocus();
  }
}

void DocumentPage::tell(const QString& message) {
  footer_->tell(message);
}

void DocumentPage::writeInBackground(const QString& path,
                                     std::function<void(const Progress&)> write) {
  // A job each, so that a second file does not stop the first.
  auto* job = new Job(this);
  connect(job, &Job::failed, this, [this, job](const QString& message) {
    job->deleteLater();
    notice_->say(Tone::Bad, message);
  });
  tell(tr("Saving %1…").arg(fileNameText(path)));
  job->start(
      [write = std::move(write), path](const Progress& progress) {
        write(progress);
        return path;
      },
      [this, job](const QString& written) {
        job->deleteLater();
        tell(tr("Saved %1.").arg(fileNameText(written)));
      });
}

settings::PageLayout DocumentPage::pageLayout() const {
  return {columns_->saveState(),  rows_->saveState(),      tree_->saveState(),
          views_->currentIndex(), panels_->currentIndex(), panels_->isFoldedByChoice()};
}

void DocumentPage::setPageLayout(const settings::PageLayout& layout) {
  if (!columns_->restoreState(layout.columns)) columns_->setSizes(defaultColumns);
  if (!rows_->restoreState(layout.rows)) rows_->setSizes(defaultRows);
  rows_->setChildrenCollapsible(false);
  tree_->restoreState(layout.tree);
  views_->setCurrentIndex(layout.view);
  panels_->setCurrentIndex(layout.panel);
  if (layout.isFolded) return panels_->setFolded(true);
  panels_->forgetChoice();
  if (document_.isLoaded()) labelPanels();
}

}  // namespace wick::gui

#include "gui/folder/folder_page.h"

#include <QBoxLayout>
#include <QHeaderView>
#include <QPushButton>
#include <QTreeView>

#include "engine/base/parallel.h"
#include "engine/base/text.h"
#include "gui/core/text.h"
#include "gui/widgets/notice.h"
#include "gui/widgets/parts.h"
#include "gui/widgets/path_field.h"
#include "gui/widgets/progress_strip.h"
#include "gui/widgets/table.h"

namespace wick::gui {
namespace {

namespace fs = std::filesystem;

struct Cleaning {
  uint64_t written = 0;
  uint64_t bytesBefore = 0;
  uint64_t bytesAfter = 0;
  /// A line for each file that was not written, or not wholly verified.
  QStringList caveats;
  bool wasCancelled = false;
};

/// Each keeps its path within `folder`, and no file is replaced.
Cleaning cleanFiles(const std::vector<ScannedFile>& files, const fs::path& folder,
                    const fs::path& target, const Progress& progress) {
  std::vector<std::optional<SaveResult>> results(files.size());
  std::vector<QString> errors(files.size());
  const auto work = [&](size_t at, const Progress& own) {
    try {
      const Checkpoint opened = Checkpoint::open(files[at].path, own);
      const fs::path path = target / files[at].path.lexically_relative(folder);
      fs::create_directories(path.parent_path());
      if (fs::exists(path)) throw RequestError("that folder already has a file of this name");
      results[at] = opened.edit(cleaningEdits(opened), own).checkpoint.save({.target = path}, own);
    } catch (const Cancelled&) {
      throw;
    } catch (const std::exception& error) {
      errors[at] = sentence(error.what());
    }
  };
  Cleaning cleaning;
  try {
    forEachInParallel(files.size(),
                      filesAtOnce(std::ranges::max(files, {}, &ScannedFile::bytes).bytes),
                      "Cleaning", progress, work);
  } catch (const Cancelled&) {
    cleaning.wasCancelled = true;
  }
  for (size_t at = 0; at < files.size(); ++at) {
    const std::optional<SaveResult>& result = results[at];
    if (result && result->verification.verdict != Verdict::Verified) {
      errors[at] = result->written ? FolderPage::tr("Written, but only partly verified.")
                                   : FolderPage::tr("Not written, since it would differ.");
    }
    if (!errors[at].isEmpty())
      cleaning.caveats << toQt(files[at].path.lexically_relative(folder).string()) + ": " +
                              errors[at];
    if (!result || !result->written) continue;
    ++cleaning.written;
    cleaning.bytesBefore += files[at].bytes;
    cleaning.bytesAfter += result->bytes;
  }
  return cleaning;
}

}  // namespace

FolderPage::FolderPage(const QString& folder, QWidget* parent)
    : QWidget(parent),
      folder_(folder),
      model_(new TableModel(FolderTable::columns(), this)),
      list_(tableOf(model_, tr("Checkpoints"))),
      summary_(named(paragraph(), tr("Totals of the folder"))),
      notice_(new Notice),
      open_(named(new QPushButton(tr("Open")), tr("Open the selected"))),
      compare_(named(new QPushButton(tr("Compare")), tr("Compare the selected"))),
      clean_(new QPushButton(tr("Clean into…"))) {
  auto* again = new QPushButton(tr("Scan again"));
  auto* progress = new ProgressStrip(job_);
  compare_->setToolTip(tr("Select two files, to see what has changed from the upper to the lower"));
  clean_->setToolTip(
      tr("Write cleaned and verified copies of the selected files to another folder"));
  notice_->setClosable(true);
  list_->setSelectionMode(QAbstractItemView::ExtendedSelection);
  list_->header()->setSectionsClickable(true);
  list_->header()->setSortIndicatorShown(true);
  list_->header()->setSortIndicator(FolderTable::Name, Qt::AscendingOrder);
  setFocusProxy(list_);

  auto* bar = new QHBoxLayout;
  bar->addWidget(summary_, 1);
  for (QPushButton* button : {open_, compare_, clean_, again}) bar->addWidget(button);
  auto* layout = new QVBoxLayout(this);
  layout->addLayout(bar);
  layout->addWidget(notice_);
  layout->addWidget(list_, 1);
  QLabel* note = named(paragraph(), tr("About the file"));
  layout->addWidget(note);
  layout->addWidget(progress);
  connect(model_, &TableModel::modelReset, note, &QLabel::clear);
  connect(list_->selectionModel(), &QItemSelectionModel::currentRowChanged, this,
          [this, note](const QModelIndex& row) {
            note->setText(row.isValid() ? table_->noteOn(row.row()) : QString());
          });

  connect(again, &QPushButton::clicked, this, &FolderPage::scan);
  connect(open_, &QPushButton::clicked, this, &FolderPage::openSelected);
  connect(list_, &QTreeView::activated, this, &FolderPage::openSelected);
  connect(clean_, &QPushButton::clicked, this, &FolderPage::askWhereToClean);
  connect(compare_, &QPushButton::clicked, this, [this] {
    const std::vector<ScannedFile> files = selectedFiles();
    Q_EMIT compareRequested(fromPath(files.at(0).path), fromPath(files.at(1).path));
  });
  connect(list_->header(), &QHeaderView::sortIndicatorChanged, this, &FolderPage::sortRows);
  connect(list_->selectionModel(), &QItemSelectionModel::selectionChanged, this,
          &FolderPage::followSelection);
  connect(progress, &ProgressStrip::cancelRequested, &job_, &Job::interrupt);
  connect(&job_, &Job::runningChanged, again, &QWidget::setDisabled);
  connect(&job_, &Job::runningChanged, this, &FolderPage::followSelection);
  connect(&job_, &Job::interrupted, this, [this] { notice_->say(Tone::Muted, tr("Cancelled.")); });
  connect(&job_, &Job::failed, this,
          [this](const QString& text) { notice_->say(Tone::Bad, text); });
  scan();
}

void FolderPage::scan() {
  notice_->dismiss();
  job_.start(
      [folder = toPath(folder_)](const Progress& progress) {
        return std::make_shared<const Scan>(scanFolder(folder, progress));
      },
      [this](std::shared_ptr<const Scan> found) {
        scan_ = std::move(found);
        summary_->setText(toQt(scan_->summary()));
        sortRows();
      });
}

void FolderPage::sortRows() {
  if (!scan_) return;
  const QHeaderView& header = *list_->header();
  table_ =
      std::make_shared<const FolderTable>(scan_, toPath(folder_), header.sortIndicatorSection(),
                                          header.sortIndicatorOrder() == Qt::DescendingOrder);
  model_->setRows(table_->size(),
                  [table = table_](int row, int column) { return table->cell(row, column); });
  followSelection();
}

std::vector<ScannedFile> FolderPage::selectedFiles() const {
  std::vector<ScannedFile> files;
  for (int row = 0; row < model_->rowCount(); ++row) {
    if (list_->selectionModel()->isSelected(model_->index(row, 0)) &&
        table_->fileAt(row).error.empty())
      files.push_back(table_->fileAt(row));
  }
  return files;
}

void FolderPage::followSelection() {
  constexpr size_t mostTabs = 20;
  const size_t count = selectedFiles().size();
  open_->setEnabled(count > 0 && count <= mostTabs);
  compare_->setEnabled(count == 2);
  clean_->setEnabled(count > 0 && !job_.isRunning());
}

void FolderPage::openSelected() {
  if (!open_->isEnabled()) return;
  for (const ScannedFile& file : selectedFiles()) Q_EMIT openRequested(fromPath(file.path));
}

void FolderPage::askWhereToClean() {
  QFileDialog* dialog = openFolderDialog(this, tr("Clean into"), QFileInfo(folder_).path());
  connect(dialog, &QFileDialog::fileSelected, this,
          [this, files = selectedFiles()](const QString& target) { cleanInto(files, target); });
}

void FolderPage::cleanInto(const std::vector<ScannedFile>& files, const QString& target) {
  notice_->dismiss();
  job_.start(
      [files, folder = toPath(folder_), into = toPath(target)](const Progress& progress) {
        return cleanFiles(files, folder, into, progress);
      },
      [this](const Cleaning& cleaning) {
        constexpr qsizetype mostLines = 8;
        QStringList lines{tr("%1Wrote %2: %3 → %4.")
                              .arg(cleaning.wasCancelled ? tr("Cancelled. ") : QString(),
                                   toQt(plural(cleaning.written, "file")),
                                   bytesText(cleaning.bytesBefore),
                                   bytesText(cleaning.bytesAfter))};
        lines << cleaning.caveats.mid(0, mostLines);
        if (cleaning.caveats.size() > mostLines)
          lines << tr("There are %L1 more such files.").arg(cleaning.caveats.size() - mostLines);
        notice_->say(
            cleaning.caveats.isEmpty() && !cleaning.wasCancelled ? Tone::Good : Tone::Warning,
            lines.join('\n'));
      });
}

}  // namespace wick::gui

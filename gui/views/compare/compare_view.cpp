#include "gui/views/compare/compare_view.h"

#include <QBoxLayout>
#include <QHeaderView>
#include <QPainter>
#include <QScopedValueRollback>
#include <QStackedWidget>
#include <QToolButton>
#include <QTreeView>

#include "engine/graph/elements.h"
#include "gui/core/text.h"
#include "gui/document/document.h"
#include "gui/panels/verdict_view.h"
#include "gui/views/common/canvas.h"
#include "gui/views/compare/histograms.h"
#include "gui/widgets/parts.h"
#include "gui/widgets/path_field.h"
#include "gui/widgets/table.h"

namespace wick::gui {
namespace {

QString describeSizes(const FileComparison& comparison) {
  QStringList parts;
  for (const Role role : allRoles) {
    const uint64_t here = comparison.before->accounting.file()[role];
    const uint64_t there = comparison.after->accounting.file()[role];
    if (here != there)
      parts
          << QStringLiteral("%1 %2 → %3.").arg(roleTitle(role), bytesText(here), bytesText(there));
  }
  return parts.join(' ');
}

}  // namespace

CompareView::CompareView(Selection* selection, QWidget* parent)
    : DetailView(selection, parent),
      other_(new PathField(tr("Other file"), QFileDialog::AcceptOpen, torchFileFilters())),
      pages_(new QStackedWidget),
      model_(new TableModel(ChangeTable::columns(), this)),
      list_(tableOf(model_, tr("Changes"))),
      verdict_(new VerdictView) {
  other_->setPlaceholder(tr("Another checkpoint, such as a later epoch"));
  bar().addWidget(other_, 1);
  verify_ = addButton(tr("Verify"),
                      tr("Judge whether the two files compute the same, and run their models"));
  verify_->setAccessibleName(tr("Verify against it"));
  verify_->setCheckable(true);
  QToolButton* end = addButton(
      tr("End"), tr("Stop comparing, and give the tree and the treemap their usual colours"));

  list_->header()->setSectionsClickable(true);
  list_->header()->setSortIndicatorShown(true);
  list_->header()->setSortIndicator(ChangeTable::Relative, Qt::DescendingOrder);
  canvas_ = new Canvas(tr("Histograms"), {.paint = [this](QPainter& painter, const QRectF&) {
                         if (histograms_)
                           paintHistograms(painter, canvas_->viewport()->rect(),
                                           histograms_->statistics, histograms_->role, Ink(*this));
                       }});
  canvas_->setFixedHeight(7 * fontMetrics().lineSpacing());
  canvas_->hide();
  auto* changes = new QWidget;
  auto* layout = new QVBoxLayout(changes);
  layout->setContentsMargins({});
  layout->setSpacing(0);
  layout->addWidget(list_, 1);
  layout->addWidget(canvas_);
  verdict_->explainCurrentRow();
  pages_->addWidget(changes);
  pages_->addWidget(verdict_);
  setContent(pages_);
  setFocusProxy(other_);

  for (const auto signal : {&PathField::returnPressed, &PathField::chosen})
    connect(other_, signal, this, [this] { compareWith(other_->path()); });
  connect(end, &QToolButton::clicked, this, [this] { compareWith({}); });
  connect(verify_, &QToolButton::clicked, this, &CompareView::verify);
  connect(list_->header(), &QHeaderView::sortIndicatorChanged, this, &CompareView::sortRows);
  connect(list_->selectionModel(), &QItemSelectionModel::currentRowChanged, this,
          [this](const QModelIndex& index) { showRow(index.row()); });
  connect(verdict_, &VerdictView::itemChosen, this,
          [selection](const Item& item) { selection->select(item); });
}

void CompareView::setContext(const QString& folder, std::function<RunChoice()> runChoice) {
  other_->setFolder(folder);
  runChoice_ = std::move(runChoice);
}

void CompareView::begin(const QString& suggestion) {
  other_->setFocus();
  if (compared_.isEmpty() && !suggestion.isEmpty()) compareWith(suggestion);
}

void CompareView::compareWith(const QString& file) {
  compared_ = file;
  if (other_->path() != file) other_->setPath(file);
  rebuild();
}

void CompareView::rebuild() {
  job().cancel();
  showRow(-1);
  model_->clear();
  table_.reset();
  verify_->setChecked(false);
  verify_->setEnabled(false);
  pages_->setCurrentIndex(0);
  Q_EMIT diffChanged(nullptr, snapshot());
  if (compared_.isEmpty() || !snapshot())
    return showHint(tr("Choose another file, to see what has changed from this one to that one."));
  showHint(tr("Comparing…"));
  job().start(
      [before = snapshot(), path = compared_](const Progress& progress) {
        const SnapshotPtr after = makeSnapshot(openFileOrSample(path, progress), progress);
        return FileComparison{
            before, after,
            makeLarge<Diff>(before->checkpoint.diffWith(after->checkpoint, progress))};
      },
      [this](const FileComparison& comparison) { present(comparison); });
}

void CompareView::present(const FileComparison& comparison) {
  table_ = std::make_shared<ChangeTable>(comparison, ChangeTable::Where, false);
  sortRows();
  showContent();
  setCaption((sentence(summarize(*comparison.diff)) + ' ' + describeSizes(comparison) + ' ' +
              sentence(comparison.after->checkpoint.file().warning))
                 .trimmed());
  verify_->setEnabled(true);
  Q_EMIT diffChanged(comparison.diff, comparison.before);
}

void CompareView::sortRows() {
  if (!table_) return;
  const QHeaderView& header = *list_->header();
  table_ = std::make_shared<ChangeTable>(
      table_->comparison(), static_cast<ChangeTable::Column>(header.sortIndicatorSection()),
      header.sortIndicatorOrder() == Qt::DescendingOrder);
  model_->setRows(table_->size(),
                  [table = table_](int row, int column) { return table->cell(row, column); });
  follow();
}

void CompareView::follow() {
  if (!table_ || syncing_) return;
  const std::optional<size_t> row = table_->rowOf(selection().current());
  const QScopedValueRollback guard(syncing_, true);
  list_->setCurrentIndex(row ? model_->index(static_cast<int>(*row), 0) : QModelIndex());
  if (!row) showRow(-1);
}

void CompareView::showRow(int row) {
  histogramJob_.cancel();
  const TensorChange* tensor = row >= 0 ? table_->tensorAt(row) : nullptr;
  if (!tensor) canvas_->hide();
  if (row >= 0 && !syncing_) {
    const QScopedValueRollback guard(syncing_, true);
    if (const Item item = table_->itemAt(row)) selection().select(item);
  }
  if (!tensor) return;
  histogramJob_.start(
      [files = table_->comparison(), tensor](const Progress& progress) {
        const View& view = files.before->inventory.views()[tensor->before];
        const ViewPair pair{
            viewOf(files.before->graph(), view.node),
            viewOf(files.after->graph(), files.after->inventory.views()[tensor->after].node)};
        Graph graph = files.before->graph();
        const NodeId difference = addDifference(graph, files.after->graph(), pair);
        return Histograms{{computeStatistics(graph, pair.before, progress),
                           computeStatistics(files.after->graph(), pair.after, progress),
                           computeStatistics(graph, *graph.tensor(difference), progress)},
                          view.role};
      },
      [this](Histograms histograms) {
        histograms_ = std::move(histograms);
        canvas_->announce(describeHistograms(histograms_->statistics));
        canvas_->show();
        canvas_->repaintContent();
        list_->scrollTo(list_->currentIndex());
      });
}

void CompareView::verify() {
  job().cancel();
  pages_->setCurrentIndex(verify_->isChecked() ? 1 : 0);
  showContent();
  if (!verify_->isChecked()) return;
  verdict_->say(Tone::Muted, tr("Verifying…"));
  job().start(
      [files = table_->comparison(),
       run = runChoice_ ? runChoice_() : RunChoice()](const Progress& progress) {
        return makeLarge<Verification>(files.before->checkpoint.compareWith(
            files.after->checkpoint, run.toOptions(progress), progress));
      },
      [this](VerificationPtr verification) {
        verdict_->present(std::move(verification), table_->comparison().before);
      });
}

Picture CompareView::makePicture() const {
  constexpr size_t mostRows = 200;
  const Ink ink(*this);
  const double pitch = ink.lineHeight + 6;
  const size_t rows = std::min(table_->size(), mostRows);
  const double bottom = pitch * static_cast<double>(rows + 1) + 8;
  const std::optional<Histograms> histograms = canvas_->isVisible() ? histograms_ : std::nullopt;
  return {
      {800, bottom + (histograms ? 7 * ink.lineHeight : 0)},
      ink.base,
      [table = table_, ink, pitch, rows, bottom, histograms, title = caption()](QPainter& painter) {
        constexpr double edges[]{10, 330, 410, 500, 790};
        paintText(painter, {10, 4, 780, pitch}, title, {ink.bold, ink.text});
        for (size_t row = 0; row < rows; ++row) {
          for (int column = 0; column <= ChangeTable::What; ++column) {
            paintText(painter,
                      {edges[column], 4 + pitch * static_cast<double>(row + 1),
                       edges[column + 1] - edges[column] - 8, pitch},
                      table->cell(row, column).text, {ink.font, ink.text});
          }
        }
        if (histograms)
          paintHistograms(painter, {0, bottom, 800, 7 * ink.lineHeight}, histograms->statistics,
                          histograms->role, ink);
      }};
}

}  // namespace wick::gui

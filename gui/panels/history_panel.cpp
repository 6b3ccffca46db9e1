#include "gui/panels/history_panel.h"

#include <QBoxLayout>
#include <QTreeView>

#include "gui/core/text.h"
#include "gui/widgets/parts.h"
#include "gui/widgets/table.h"
#include "gui/widgets/table_model.h"

namespace wick::gui {
namespace {

enum Column : uint8_t { Step, Size, Change, Notes };

TableModel::Cell cellOf(const Document& document, int row, int column) {
  const QUndoStack& history = document.history();
  // The stack changes before it says so.
  if (row > history.count()) return {};
  const Revision& revision = document.revision(row);
  const uint64_t before = document.revision(std::max(row - 1, 0)).fileBytes;
  TableModel::Cell cell;
  if (column == Step) {
    const bool isSaved = row == history.cleanIndex() && document.savedFormat();
    cell.text = isSaved ? HistoryPanel::tr("%1 (saved)").arg(revision.title) : revision.title;
    cell.isBold = row == history.index();
  } else if (column == Size) {
    cell = {bytesText(revision.fileBytes), exactBytesText(revision.fileBytes)};
  } else if (column == Change) {
    cell.text = changeText(before, revision.fileBytes);
  } else {
    cell = {revision.notes.join(' '), revision.notes.join('\n')};
    if (revision.isIncomplete) cell.icon = Tone::Warning;
  }
  if (row > history.index()) cell.color = Tone::Muted;
  return cell;
}

}  // namespace

HistoryPanel::HistoryPanel(Document& document, QWidget* parent)
    : QWidget(parent),
      document_(document),
      model_(new TableModel(
          {{tr("Step"), tr("Choose a step to go back or forward to it")},
           {tr("Size"), tr("The size of the file after the step"), TableModel::Content::Number},
           {tr("Change"), tr("What the step saved or added"), TableModel::Content::Number},
           {tr("Notes"), {}, TableModel::Content::Sentences}},
          this)),
      table_(tableOf(model_, tr("History"))) {
  auto* layout = new QVBoxLayout(this);
  layout->setContentsMargins({});
  layout->addWidget(table_);
  setFocusProxy(table_);

  connect(table_->selectionModel(), &QItemSelectionModel::currentRowChanged, this,
          [this](const QModelIndex& index) {
            if (index.isValid() && index.row() != document_.history().index()) {
              document_.goTo(index.row());
            }
          });
  connect(&document, &Document::changed, this, &HistoryPanel::followDocument);
  connect(&document, &Document::savedStateChanged, this, &HistoryPanel::followDocument);
}

void HistoryPanel::followDocument() {
  const QUndoStack& history = document_.history();
  if (model_->rowCount() == history.count() + 1) {
    model_->refresh();
  } else {
    model_->setRows(history.count() + 1,
                    [this](int row, int column) { return cellOf(document_, row, column); });
  }
  table_->setCurrentIndex(model_->index(history.index(), Step));
}

}  // namespace wick::gui

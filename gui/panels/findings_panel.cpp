#include "gui/panels/findings_panel.h"

#include <QScrollArea>
#include <QSplitter>
#include <QStackedLayout>
#include <QTreeView>

#include "engine/edits/table.h"
#include "gui/core/text.h"
#include "gui/widgets/button_column.h"
#include "gui/widgets/parts.h"
#include "gui/widgets/table.h"
#include "gui/widgets/table_model.h"

namespace wick::gui {
namespace {

enum Column : uint8_t { Kind, AtStake, Mend };

/// "needs-gpu" as "Needs GPU".
QString titleOf(FindingKind kind) {
  if (kind == FindingKind::NonFinite) return FindingsPanel::tr("Non-finite values");
  if (kind == FindingKind::NotWeightsOnly) return FindingsPanel::tr("Fails weights_only");
  if (kind == FindingKind::OptimizerState) return FindingsPanel::tr("Optimiser state");
  QString title = toQt(nameOf(kind)).replace('-', ' ').replace("gpu", "GPU").replace("crc", "CRC");
  if (kind == FindingKind::EmaCopy) title.replace("ema", "EMA");
  if (kind == FindingKind::CudnnRefuses) return title;
  title[0] = title[0].toUpper();
  return title;
}

TableModel::Cell cellOf(const Finding& finding, int column) {
  if (column == Kind) {
    return {.text = titleOf(finding.kind),
            .tip = toQt(nameOf(finding.severity)) + ": " + sentence(finding.message),
            .icon = toneOf(finding.severity)};
  }
  if (column == AtStake && finding.bytes > 0) {
    return {bytesText(finding.bytes), exactBytesText(finding.bytes)};
  }
  if (column == Mend && finding.remedy && !finding.remedy->format.empty()) {
    return {FindingsPanel::tr("Save as %1").arg(toQt(finding.remedy->format)),
            FindingsPanel::tr("Click, or press Enter, to save the file in that format.")};
  }
  if (column == Mend && finding.remedy) {
    const EditRow& row = rowOf(editFor(*finding.remedy));
    return {toQt(finding.remedy->label.empty() ? row.title : finding.remedy->label),
            FindingsPanel::tr("Click, or press Enter. On the command line: --%1 %2")
                .arg(toQt(row.name), toQt(row.choice))
                .trimmed()};
  }
  return {};
}

TableModel::Cell placeCell(const Finding& finding, size_t row) {
  if (row < finding.places.size()) return pathCell(finding.places[row].path);
  return {.text = FindingsPanel::tr("and %L1 more").arg(finding.placeCount - row),
          .color = Tone::Muted};
}

}  // namespace

Tone toneOf(Severity severity) {
  return severity == Severity::Error     ? Tone::Bad
         : severity == Severity::Warning ? Tone::Warning
                                         : Tone::Accent;
}

FindingsPanel::FindingsPanel(Document& document, QWidget* parent)
    : QWidget(parent),
      document_(document),
      findings_(std::make_shared<std::vector<Finding>>()),
      stack_(new QStackedLayout(this)),
      hint_(mutedParagraph(tr("Checking…"))),
      model_(new TableModel(
          {{tr("Finding")},
           {tr("Bytes"), tr("The bytes that the finding is about"), TableModel::Content::Number},
           {tr("Fix"), tr("The edit that fixes it. A click applies it")}},
          this)),
      table_(tableOf(model_, tr("Findings"))),
      message_(paragraph()),
      placeModel_(new TableModel(
          {{tr("Where"), tr("Choose a place to select it"), TableModel::Content::Path}}, this)),
      places_(tableOf(placeModel_, tr("Places of the finding"))) {
  hint_->setAlignment(Qt::AlignCenter);
  table_->setMinimumWidth(48 * fontMetrics().horizontalAdvance('0'));
  auto* buttons = new ButtonColumn(table_, Mend);
  auto* splitter = new QSplitter;
  splitter->setChildrenCollapsible(false);
  splitter->addWidget(table_);
  splitter->addWidget(makeDetails());
  splitter->addWidget(places_);
  splitter->setSizes({3100, 3300, 3600});
  stack_->addWidget(hint_);
  stack_->addWidget(splitter);
  setFocusProxy(table_);

  connect(buttons, &ButtonColumn::pressed, this, &FindingsPanel::mend);
  connect(table_->selectionModel(), &QItemSelectionModel::currentRowChanged, this,
          &FindingsPanel::showDetails);
  connect(table_, &QTreeView::clicked, this, [this](const QModelIndex& index) {
    if (index.column() != Mend) choosePlace(0);
  });
  connect(places_->selectionModel(), &QItemSelectionModel::selectionChanged, this,
          [this](const QItemSelection& chosen) {
            if (!chosen.isEmpty()) choosePlace(chosen.front().top());
          });
  connect(places_, &QTreeView::clicked, this,
          [this](const QModelIndex& index) { choosePlace(index.row()); });
  connect(&document, &Document::changed, this, [this] {
    sharing_.reset();
    Q_EMIT findingsChanged();
    check({.readData = false});
  });
  connect(&job_, &Job::failed, this, [this](const QString& message) {
    sharing_ = {.line = "The sharing could not be checked."};
    present(std::make_shared<std::vector<Finding>>(), nullptr);
    hint_->setText(tr("The file could not be checked. %1").arg(message));
  });
}

QWidget* FindingsPanel::makeDetails() {
  message_->setAlignment(Qt::AlignTop);
  message_->setContentsMargins(10, 6, 10, 6);
  auto* area = named(new QScrollArea, tr("Explanation of the finding"));
  area->setFrameShape(QFrame::NoFrame);
  area->setBackgroundRole(QPalette::Base);
  area->setWidgetResizable(true);
  area->setWidget(message_);
  return area;
}

void FindingsPanel::check(CheckOptions options) {
  const SnapshotPtr snapshot = document_.current().snapshot;
  job_.start(
      [snapshot, options](const Progress& progress) {
        const Checkpoint& checkpoint = snapshot->checkpoint;
        Findings findings = makeLarge<std::vector<Finding>>(checkpoint.check(options, progress));
        std::optional<SharingSummary> sharing;
        if (options.readData) sharing = checkpoint.summariseSharing(*findings, progress);
        return std::pair(std::move(findings), std::move(sharing));
      },
      [this, snapshot, options](std::pair<Findings, std::optional<SharingSummary>> checked) {
        sharing_ = std::move(checked.second);
        present(std::move(checked.first), snapshot);
        hint_->setText(options.readData ? tr("Wick finds nothing wrong in this file.")
                                        : tr("Checking the values…"));
        if (!options.readData) check({.readData = true});
      });
}

void FindingsPanel::present(Findings findings, SnapshotPtr snapshot) {
  // A reader who has left the first and gravest finding keeps their place, if it is still there.
  auto kept = findings->end();
  if (const QModelIndex current = table_->currentIndex(); current.row() > 0) {
    const Finding& shown = (*findings_)[current.row()];
    kept = std::ranges::find(*findings, shown.message, &Finding::message);
  }
  const int row = kept == findings->end() ? 0 : int(kept - findings->begin());

  findings_ = std::move(findings);
  snapshot_ = std::move(snapshot);
  model_->setRows(findings_->size(),
                  [all = findings_](int at, int column) { return cellOf((*all)[at], column); });
  table_->setCurrentIndex(model_->index(row, Kind));
  stack_->setCurrentIndex(findings_->empty() ? 0 : 1);
  Q_EMIT findingsChanged();
}

void FindingsPanel::showDetails() {
  const QModelIndex current = table_->currentIndex();
  if (!current.isValid()) return;
  const Finding& finding = (*findings_)[current.row()];
  message_->setText(sentence(finding.message));
  places_->setVisible(finding.placeCount > 0);
  const bool hasMore = finding.placeCount > finding.places.size();
  placeModel_->setRows(finding.places.size() + hasMore,
                       [all = findings_, at = current.row()](int row, int /*column*/) {
                         return placeCell((*all)[at], row);
                       });
}

void FindingsPanel::choosePlace(int row) {
  const QModelIndex current = table_->currentIndex();
  if (!current.isValid()) return;
  const std::vector<Place>& places = (*findings_)[current.row()].places;
  if (size_t(row) >= places.size()) return;
  document_.selection().select(Item::ofSlot(snapshot_->inventory, places[row].slot));
}

void FindingsPanel::mend(int row) {
  // The nodes that a remedy names belong to the revision that was checked.
  if (snapshot_ != document_.current().snapshot) return;
  const std::optional<Remedy>& remedy = (*findings_)[row].remedy;
  if (!remedy) return;
  if (remedy->format.empty()) return document_.apply({editFor(*remedy)});
  Q_EMIT saveRequested(toQt(remedy->format));
}

}  // namespace wick::gui

#include "gui/panels/verdict_view.h"

#include <QBoxLayout>
#include <QHeaderView>
#include <QTreeView>

#include "engine/graph/path.h"
#include "gui/core/text.h"
#include "gui/widgets/notice.h"
#include "gui/widgets/parts.h"
#include "gui/widgets/table.h"
#include "gui/widgets/table_model.h"

namespace wick::gui {
namespace {

enum Column : uint8_t { Result, Where, OutputError, GradientError, Detail };

/// One line of the table.
struct Line {
  Tone tone = Tone::Muted;
  QString result;
  NodeId module = noNode;
  std::optional<std::string> path;
  QString detail;
  std::optional<double> outputError;
  std::optional<double> gradientError;
  double tolerance = 0;
};

Line lineOf(const Difference& difference) {
  Line line{Tone::Bad, VerdictView::tr("Differs"), difference.module, difference.path,
            sentence(difference.message)};
  if (difference.kind == Difference::Kind::Output) line.outputError = difference.error;
  if (difference.kind == Difference::Kind::Gradient) line.gradientError = difference.error;
  return line;
}

Line lineOf(const Intention& intention) {
  constexpr Tone tones[]{Tone::Good, Tone::Warning, Tone::Bad};
  return {tones[static_cast<size_t>(intention.outcome)],
          VerdictView::tr("Intended"),
          noNode,
          intention.path,
          sentence(intention.title + ": " + intention.promise + " (" +
                   std::string(nameOf(intention.outcome)) + ")"),
          intention.error};
}

/// For a RunRecord or a ModuleErrors.
template <typename Errors>
Line lineOfErrors(const Errors& errors, QString detail) {
  const bool passes =
      errors.outputError <= errors.tolerance && errors.gradientError <= errors.tolerance;
  const bool identical = errors.outputError == 0 && errors.gradientError == 0;
  return {passes ? Tone::Good : Tone::Warning,
          identical ? VerdictView::tr("Identical")
          : passes  ? VerdictView::tr("Close")
                    : VerdictView::tr("Apart"),
          errors.module,
          errors.path,
          std::move(detail),
          errors.outputError,
          errors.gradientError,
          errors.tolerance};
}

size_t lineCount(const Verification& found) {
  return found.differences.size() + found.intended.size() + found.notRun.size() +
         found.notes.size() + found.runs.size() + found.modules.size();
}

Line lineAt(const Verification& found, size_t row) {
  if (row < found.differences.size()) return lineOf(found.differences[row]);
  row -= found.differences.size();
  if (row < found.intended.size()) return lineOf(found.intended[row]);
  row -= found.intended.size();
  if (row < found.notRun.size()) {
    const NotRun& part = found.notRun[row];
    return {Tone::Warning, VerdictView::tr("Not run"), part.module, part.path,
            sentence(part.reason)};
  }
  row -= found.notRun.size();
  if (row < found.notes.size()) {
    return {.result = VerdictView::tr("Note"), .detail = sentence(found.notes[row])};
  }
  row -= found.notes.size();
  if (row < found.runs.size()) {
    const RunRecord& run = found.runs[row];
    return lineOfErrors(run, sentence("ran " + describeRun(run)));
  }
  const ModuleErrors& errors = found.modules[row - found.runs.size()];
  return lineOfErrors(errors, toQt(errors.className));
}

TableModel::Cell errorCell(std::optional<double> error, double tolerance) {
  if (!error) return {};
  const QString text = *error == 0          ? "0"
                       : std::isinf(*error) ? "∞"
                                            : QString::number(*error, 'e', 1);
  return {text, tolerance > 0 ? VerdictView::tr("The tolerance is %1.").arg(tolerance) : QString(),
          *error == 0 ? std::optional(Tone::Muted) : std::nullopt};
}

TableModel::Cell cellOf(const Line& line, int column) {
  switch (column) {
    case Result:
      return {.text = line.result, .icon = line.tone};
    case Where:
      return line.path ? pathCell(*line.path) : TableModel::Cell();
    case OutputError:
      return errorCell(line.outputError, line.tolerance);
    case GradientError:
      return errorCell(line.gradientError, line.tolerance);
    default:
      return {line.detail};
  }
}

}  // namespace

Tone toneOf(Verdict verdict) {
  return verdict == Verdict::Verified  ? Tone::Good
         : verdict == Verdict::Differs ? Tone::Bad
                                       : Tone::Warning;
}

QString verdictText(const Verification& verification) {
  QString verdict = toQt(nameOf(verification.verdict));
  verdict[0] = verdict[0].toUpper();
  return QStringLiteral("%1: %2.").arg(verdict, toQt(summarize(verification)));
}

VerdictView::VerdictView(QWidget* parent)
    : QWidget(parent),
      notice_(new Notice),
      model_(new TableModel(
          {{tr("Result")},
           {tr("Where"), tr("The path. Choose a row to select it in the tree."),
            TableModel::Content::Path},
           {tr("Output"), tr("The largest error of the output, relative to its largest value"),
            TableModel::Content::Number},
           {tr("Gradient"), tr("The largest error of a gradient, relative to its largest value"),
            TableModel::Content::Number},
           {tr("Detail"), {}, TableModel::Content::Sentences}},
          this)),
      table_(tableOf(model_, tr("Errors by module"))),
      explanation_(paragraph()) {
  explanation_->setAlignment(Qt::AlignTop);
  explanation_->setMinimumHeight(3 * fontMetrics().lineSpacing());
  table_->setFrameShape(QFrame::StyledPanel);
  auto* layout = new QVBoxLayout(this);
  layout->setContentsMargins({});
  layout->addWidget(notice_);
  layout->addWidget(table_, 1);
  layout->addWidget(explanation_);
  layout->addStretch();
  clear();

  connect(table_->selectionModel(), &QItemSelectionModel::selectionChanged, this,
          [this](const QItemSelection& chosen) {
            if (!chosen.isEmpty()) choose(chosen.front().top());
          });
  connect(table_, &QTreeView::clicked, this,
          [this](const QModelIndex& index) { choose(index.row()); });
}

void VerdictView::present(VerificationPtr verification, SnapshotPtr first, const QString& lead) {
  verification_ = std::move(verification);
  first_ = std::move(first);
  notice_->say(toneOf(verification_->verdict),
               (lead + ' ' + verdictText(*verification_)).trimmed());
  model_->setRows(lineCount(*verification_), [found = verification_](int row, int column) {
    return cellOf(lineAt(*found, row), column);
  });
  if (model_->rowCount() == 0) return hideTable();
  if (explains_) {
    // A dialog is little taller than its rows, of which some may take two lines.
    const int rows = std::min(model_->rowCount(), 1000);
    table_->setMaximumHeight(table_->header()->sizeHint().height() +
                             rows * (2 * fontMetrics().height() + 10) + 4);
  }
  table_->show();
  explain(0);
}

void VerdictView::hideTable() {
  table_->hide();
  explanation_->hide();
}

void VerdictView::explain(int row) {
  if (!explains_) return;
  const Line line = lineAt(*verification_, row);
  explanation_->setText(line.path ? toQt(displayPath(*line.path)) + '\n' + line.detail
                                  : line.detail);
  explanation_->show();
}

void VerdictView::say(Tone tone, const QString& message) {
  clear();
  notice_->say(tone, message);
}

void VerdictView::clear() {
  model_->clear();
  verification_.reset();
  first_.reset();
  notice_->dismiss();
  hideTable();
}

void VerdictView::choose(int row) {
  explain(row);
  const Line line = lineAt(*verification_, row);
  if (!line.path) return;
  if (const Item item = itemAtPath(first_->inventory, *line.path, line.module))
    Q_EMIT itemChosen(item);
}

}  // namespace wick::gui

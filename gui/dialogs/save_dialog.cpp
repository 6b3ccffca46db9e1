#include "gui/dialogs/save_dialog.h"

#include <QCheckBox>
#include <QComboBox>
#include <QDialogButtonBox>
#include <QFormLayout>
#include <QPushButton>

#include "engine/edits/report.h"
#include "engine/model/ties.h"
#include "gui/core/text.h"
#include "gui/dialogs/target_field.h"
#include "gui/widgets/parts.h"
#include "gui/widgets/path_field.h"
#include "io/checkpoint/save.h"

namespace wick::gui {
namespace {

struct Description {
  uint64_t bytes = 0;
  size_t tiesBefore = 0;
  size_t tiesAfter = 0;
  std::vector<std::string> lines;
};

/// The file that was opened is replaced only if the user names it.
QString suggestedPath(const Document& document) {
  if (document.savedFormat()) return document.path();
  const QFileInfo opened(document.path());
  // The shards of an index or of a folder are saved as one file.
  const QString suffix = opened.suffix().isEmpty() || opened.suffix() == "json" || opened.isDir()
                             ? toQt(document.checkpoint().format().extension())
                             : opened.suffix();
  return QDir(folderFor(document)).filePath(opened.completeBaseName() + "-edited." + suffix);
}

QString sizeText(uint64_t before, uint64_t after) {
  const QString text = bytesText(before) + "  →  " + bytesText(after);
  return before == after ? text : QStringLiteral("%1   (%2)").arg(text, changeText(before, after));
}

}  // namespace

struct SaveDialog::Saved {
  bool written = false;
  uint64_t bytes = 0;
  VerificationPtr verification;
  FileStamp stamp;
};

SaveDialog::SaveDialog(Document& document, RunChoice run, QWidget* parent)
    : TaskDialog(tr("Save"), parent),
      document_(document),
      run_(std::move(run)),
      target_(new TargetField(document, torchFileFilters())),
      format_(named(new QComboBox, tr("Format"))),
      runModels_(new QCheckBox(tr("&Run the model against the original, forward and backward"))),
      size_(heading({})),
      ties_(heading({})),
      report_(mutedParagraph()),
      insist_(buttons().addButton(tr("Save &anyway"), QDialogButtonBox::DestructiveRole)) {
  const Format& own = document.checkpoint().format();
  for (const FormatPtr& format : allFormats()) {
    if (format->dialect() == own.dialect())
      format_->addItem(toQt(format->title()), toQt(format->name()));
  }
  if (!findFormat(own.name())) format_->addItem(toQt(own.title()), toQt(own.name()));
  const std::string opened(document.checkpoint().format().name());
  chooseFormat(toQt(document.savedFormat().value_or(opened)));
  runModels_->setChecked(true);
  runModels_->setToolTip(
      tr("With the input and the device of the Verification panel. Stored values and ties are "
         "always compared."));
  insist_->setAutoDefault(false);
  size_->setObjectName("size");
  ties_->setObjectName("ties");
  report_->setObjectName("report");

  form().addRow(tr("&File"), target_);
  form().addRow(tr("F&ormat"), format_);
  if (own.dialect() == Dialect::Lua) {
    form().addRow(tr("Proof"), runModels_);
  } else {
    runModels_->setParent(this);
    runModels_->setChecked(false);
    runModels_->hide();
    form().addRow(tr("Proof"),
                  plainLabel(tr("Every stored value and tie is compared. Nothing is run.")));
  }
  form().addItem(new QSpacerItem(0, 6));
  form().addRow(tr("Size"), size_);
  form().addRow(tr("Ties"), ties_);
  addNote(report_);

  connect(target_, &TargetField::changed, this, &SaveDialog::followForm);
  connect(format_, &QComboBox::currentIndexChanged, this, &SaveDialog::followForm);
  connect(format_, &QComboBox::currentIndexChanged, this, &SaveDialog::describe);
  connect(runModels_, &QCheckBox::toggled, this, &SaveDialog::followForm);
  connect(insist_, &QPushButton::clicked, this, [this] { save(true); });
  connect(&describing_, &Job::failed, this, [this](const QString& message) {
    size_->setText(tr("Not known"));
    report_->setText(message);
  });
  // The watch must not take Wick's own file for another program's.
  connect(&job(), &Job::runningChanged, this,
          [this](bool running) { document_.watch().setPaused(running); });
  connect(&job(), &Job::failed, target_, &TargetField::refresh);
  connect(&outcome(), &VerdictView::itemChosen, this,
          [this](const Item& item) { document_.selection().select(item); });

  target_->setPath(suggestedPath(document));
  target_->setFocus();
  describe();
}

void SaveDialog::chooseFormat(const QString& name) {
  format_->setCurrentIndex(format_->findData(name));
}

std::string SaveDialog::chosenFormat() const {
  return format_->currentData().toString().toStdString();
}

void SaveDialog::followForm() {
  // Insisting answers one verdict, on one file.
  insist_->hide();
  startButton().setText(target_->replaces() ? tr("Replace") : tr("Save"));
  setReady(!target_->path().isEmpty());
}

void SaveDialog::describe() {
  size_->setText(bytesText(document_.original().fileBytes) + "  →  …");
  describing_.start(
      [current = document_.current().snapshot, format = chosenFormat()](const Progress& progress) {
        const Checkpoint result = current->checkpoint.inFormat(format);
        return Description{result.predictBytes(progress), findTies(result.original()).size(),
                           findTies(result.inventory()).size(),
                           describeReport(result.report(progress))};
      },
      [this](const Description& description) {
        const uint64_t before = document_.original().fileBytes;
        size_->setText(sizeText(before, description.bytes));
        size_->setToolTip(exactBytesText(before) + " → " + exactBytesText(description.bytes));
        ties_->setText(
            QStringLiteral("%L1  →  %L2").arg(description.tiesBefore).arg(description.tiesAfter));
        QStringList lines;
        for (const std::string& line : description.lines) lines << toQt(line);
        report_->setText(lines.join(' '));
      });
}

void SaveDialog::save(bool insist) {
  insist_->hide();
  job().start(
      [current = document_.current().snapshot, format = chosenFormat(), run = run_,
       runModels = runModels_->isChecked(),
       options = SaveOptions{.target = toPath(target_->path()),

                             .replace = target_->replaces(),
                             .insist = insist}](const Progress& progress) {
        SaveOptions complete = options;
        if (runModels) complete.verify = run.toOptions(progress);
        complete.verify.runModels = runModels;
        SaveResult result = current->checkpoint.inFormat(format).save(complete, progress);
        return Saved{result.written, result.bytes,
                     makeLarge<Verification>(std::move(result.verification)),
                     FileStamp::of(options.target)};
      },
      [this](const Saved& result) { finish(result); });
}

void SaveDialog::finish(const Saved& result) {
  outcome().present(
      result.verification, document_.original().snapshot,
      result.written
          ? tr("Saved %1, %2.").arg(fileNameText(target_->path()), bytesText(result.bytes))
          : tr("Nothing was written."));
  if (result.verification->verdict == Verdict::Verified) outcome().hideTable();
  Q_EMIT verified(result.verification);
  if (!result.written) return insist_->show();
  document_.markSaved(target_->path(), chosenFormat(), result.stamp);
  target_->hideWarning();
  conclude();
  Q_EMIT saved();
}

}  // namespace wick::gui

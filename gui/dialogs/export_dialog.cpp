#include "gui/dialogs/export_dialog.h"

#include <QCheckBox>
#include <QComboBox>
#include <QDir>
#include <QFormLayout>
#include <QPlainTextEdit>
#include <QPushButton>

#include "gui/core/text.h"
#include "gui/dialogs/target_field.h"
#include "gui/panels/run_form.h"
#include "gui/panels/verdict_view.h"
#include "gui/widgets/parts.h"

namespace wick::gui {
namespace {

/// A fair trade of time for size.
constexpr int deflateLevel = 4;

QString fileFilter() {
  QStringList patterns;
  for (const ExportRow& row : allExports())
    patterns << "*" + toQt(row.extension) << "*" + toQt(row.otherExtension);
  patterns.removeAll("*");
  return ExportDialog::tr("Exports (%1)").arg(patterns.join(' '));
}

}  // namespace

ExportDialog::ExportDialog(Document& document, bool selectedOnly, QWidget* parent)
    : TaskDialog(tr("Export"), parent),
      snapshot_(document.current().snapshot),
      source_(toPath(document.path())),
      format_(named(new QComboBox, tr("Format"))),
      purpose_(plainLabel()),
      target_(new TargetField(document, {fileFilter()})),
      module_(named(new QComboBox, tr("Model"))),
      type_(named(new QComboBox, tr("Precision"))),
      input_(new InputField),
      gradients_(new QCheckBox(tr("Include the &gradients"))),
      extras_(new QCheckBox(tr("Include o&ther tensors: an optimiser's state, unknown fields"))),
      compress_(new QCheckBox(tr("&Compress"))),
      batchStatistics_(new QCheckBox(tr("Normalise by each &batch's statistics, as pix2pix does"))),
      fixedShapes_(new QCheckBox(tr("Fix every &dimension to the size of the input"))),
      sidecar_(new QCheckBox(tr("Write the &vocabulary, options and the like beside it, as JSON"))),
      report_(named(new QPlainTextEdit, tr("What was exported"))) {
  for (const ExportRow& row : allExports()) {
    if (!row.traces || !snapshot_->graph().isPython())
      format_->addItem(toQt(row.title), int(row.format));
  }
  module_->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
  listModules(document, selectedOnly);
  purpose_->setForegroundRole(QPalette::PlaceholderText);
  report_->setReadOnly(true);
  report_->setTabChangesFocus(true);
  report_->setFixedHeight(7 * fontMetrics().lineSpacing() + 12);
  report_->hide();

  form().addRow(tr("F&ormat"), format_);
  form().addRow(QString(), purpose_);
  form().addRow(tr("&File"), target_);
  form().addRow(tr("&Model"), module_);
  form().addRow(tr("&Precision"), type_);
  form().addRow(tr("&Input"), input_);
  for (QCheckBox* box :
       {gradients_, extras_, compress_, batchStatistics_, fixedShapes_, sidecar_}) {
    form().addRow(QString(), box);
  }
  addResult(report_);

  target_->setFiles([this](const std::filesystem::path& target) {
    return filesOf({.target = target, .format = format(), .sidecar = sidecar_->isChecked()});
  });
  connect(sidecar_, &QCheckBox::toggled, target_, &TargetField::refresh);
  connect(format_, &QComboBox::currentIndexChanged, this, &ExportDialog::followFormat);
  connect(target_, &TargetField::changed, this, &ExportDialog::followTarget);
  const QFileInfo opened(document.path());
  const QString extension = toQt(extensionOf(format()));
  const bool wouldBeOpened = opened.fileName().endsWith(extension);
  target_->setPath(
      QDir(folderFor(document))
          .filePath(opened.completeBaseName() + (wouldBeOpened ? "-exported" : "") + extension));
  followFormat();
  format_->setFocus();
}

void ExportDialog::listModules(Document& document, bool selectedOnly) {
  const Inventory& inventory = snapshot_->inventory;
  listModels(*module_, tr("The whole file"), inventory);
  const ModuleIndex selected = moduleOf(inventory, document.selection().current());
  if (selected == noModule) return;
  const QString path = QString::fromStdString(inventory.pathOf(inventory.modules()[selected].node));
  if (path.isEmpty()) return;
  if (module_->findData(path) < 0) module_->addItem(tr("%1 (selected)").arg(path), path);
  if (selectedOnly) module_->setCurrentIndex(module_->findData(path));
}

ExportFormat ExportDialog::format() const {
  return ExportFormat(format_->currentData().toInt());
}

void ExportDialog::showRow(QWidget* field, bool visible) {
  field->setVisible(visible);
  if (QWidget* label = form().labelForField(field)) label->setVisible(visible);
}

void ExportDialog::followFormat() {
  const ExportRow& row = rowOf(format());
  purpose_->setText(toQt(row.purpose));
  showRow(gradients_, !row.traces && !snapshot_->graph().isPython());
  showRow(extras_, !row.traces);
  showRow(compress_, rowOf(format()).compresses);
  showRow(input_, row.traces);
  showRow(batchStatistics_, row.traces);
  showRow(fixedShapes_, format() == ExportFormat::Onnx);
  showRow(sidecar_, format() != ExportFormat::Python);

  const QVariant type = type_->currentData();
  type_->clear();
  if (format() != ExportFormat::Onnx) type_->addItem(tr("As in the file"));
  type_->addItem("float32", int(Scalar::Float));
  type_->addItem("float64", int(Scalar::Double));
  if (row.holdsHalf) type_->addItem("float16", int(Scalar::Half));
  if (row.holdsBFloat16) type_->addItem("bfloat16", int(Scalar::BFloat16));
  type_->setCurrentIndex(std::max(type.isValid() ? type_->findData(type) : 0, 0));

  // A traced format takes a file's only model by itself. Of several, it needs one.
  if (row.traces && module_->currentIndex() == 0 && snapshot_->inventory.models().size() > 1) {
    module_->setCurrentIndex(1);
  }
  std::filesystem::path target = toPath(target_->path());
  if (const auto named = exportFormatOf(target); named && named != format()) {
    target_->setPath(fromPath(target.replace_extension(extensionOf(format()))));
  }
  target_->refresh();
}

void ExportDialog::followTarget() {
  if (const auto named = exportFormatOf(toPath(target_->path()))) {
    if (const int index = format_->findData(int(*named)); index >= 0)
      format_->setCurrentIndex(index);
  }
  startButton().setText(target_->replaces() ? tr("Replace") : tr("Export"));
  setReady(!target_->path().isEmpty());
}

void ExportDialog::start() {
  const bool wasWarned = target_->replaces();
  target_->refresh();
  if (target_->replaces() && !wasWarned) return;

  ExportRequest request{.target = toPath(target_->path()),
                        .format = format(),
                        .module = chosenModel(*module_),
                        .sidecar = sidecar_->isChecked() && format() != ExportFormat::Python,
                        .replace = target_->replaces(),
                        .source = source_};
  if (const QVariant type = type_->currentData(); type.isValid()) {
    request.type = Scalar(type.toInt());
  }
  if (rowOf(format()).traces) {
    const InputChoice input = input_->choice();
    request.input = input.file;
    request.shape = input.shape;
    request.batchStatistics = batchStatistics_->isChecked();
    request.fixedShapes = format() == ExportFormat::Onnx && fixedShapes_->isChecked();
  } else {
    request.gradients = gradients_->isChecked();
    request.extras = extras_->isChecked();
    if (rowOf(format()).compresses && compress_->isChecked()) request.compression = deflateLevel;
  }
  job().start(
      [snapshot = snapshot_, request](const Progress& progress) {
        return describeExport(request, snapshot->checkpoint.exportTo(request, progress));
      },
      [this](const std::string& description) { finish(sentence(description)); });
}

void ExportDialog::finish(const QString& description) {
  outcome().say(Tone::Good,
                tr("Exported %1, and read it back.").arg(fileNameText(target_->path())));
  report_->setPlainText(description);
  report_->show();
  target_->hideWarning();
  conclude();
}

}  // namespace wick::gui

#include "gui/dialogs/compare_dialog.h"

#include <QFormLayout>

#include "gui/core/text.h"
#include "gui/dialogs/target_field.h"
#include "gui/panels/run_form.h"
#include "gui/panels/verdict_view.h"
#include "gui/widgets/parts.h"
#include "gui/widgets/path_field.h"

namespace wick::gui {

struct CompareDialog::Comparison {
  VerificationPtr verification;
  /// Of the other file.
  uint64_t fileBytes = 0;
  RoleBytes roles;
  QString warning;
};

CompareDialog::CompareDialog(Document& document, const QString& other, QWidget* parent)
    : TaskDialog(tr("Compare"), parent),
      document_(document),
      other_(new PathField(tr("Other file"), QFileDialog::AcceptOpen, torchFileFilters())),
      sizes_(mutedParagraph()) {
  setWindowTitle(tr("Compare %1 with").arg(document.name()));
  setRepeatable();
  other_->setFolder(folderFor(document));
  form().addRow(tr("Other &file"), other_);
  run_ = new RunForm(&form());
  addResult(sizes_);
  sizes_->setObjectName("sizes");
  followDocument();

  connect(other_, &PathField::changed, this, [this] { setReady(!other_->path().isEmpty()); });
  connect(&outcome(), &VerdictView::itemChosen, this,
          [this](const Item& item) { document_.selection().select(item); });
  connect(&document, &Document::changed, this, &CompareDialog::followDocument);
  other_->setPath(other);
  other_->setFocus();
}

void CompareDialog::followDocument() {
  job().cancel();
  outcome().clear();
  sizes_->hide();
  run_->setModels(document_.inventory());
}

void CompareDialog::start() {
  sizes_->hide();
  const SnapshotPtr first = document_.current().snapshot;
  job().start(
      [first, path = other_->path(), run = run_->choice()](const Progress& progress) {
        const Snapshot second(openFileOrSample(path, progress), progress);
        const StoredFile& file = second.checkpoint.file();
        return Comparison{makeLarge<Verification>(first->checkpoint.compareWith(
                              second.checkpoint, run.toOptions(progress), progress)),
                          file.bytes, second.accounting.file(), sentence(file.warning)};
      },
      [this, first](const Comparison& comparison) { present(comparison, first); });
}

void CompareDialog::present(const Comparison& comparison, const SnapshotPtr& first) {
  outcome().present(comparison.verification, first, comparison.warning);
  const auto pair = [](const QString& what, uint64_t here, uint64_t there) {
    return QStringLiteral("%1 %2 → %3").arg(what, bytesText(here), bytesText(there));
  };
  QStringList parts{pair(tr("File"), document_.current().fileBytes, comparison.fileBytes)};
  for (const Role role : allRoles) {
    const uint64_t here = first->accounting.file()[role];
    if (here != comparison.roles[role])
      parts << pair(roleTitle(role), here, comparison.roles[role]);
  }
  for (QString& part : parts) part.replace(' ', QChar::Nbsp);
  sizes_->setText(parts.join("  ·  "));
  sizes_->show();
}

}  // namespace wick::gui

#include "gui/dialogs/target_field.h"

#include <QBoxLayout>

#include "gui/core/text.h"
#include "gui/document/document.h"
#include "gui/widgets/parts.h"
#include "gui/widgets/path_field.h"

namespace wick::gui {

QString folderFor(const Document& document) {
  return document.isSample() ? QDir::homePath() : QFileInfo(document.path()).path();
}

TargetField::TargetField(const Document& document, const QStringList& filters, QWidget* parent)
    : QWidget(parent),
      field_(new PathField(tr("File to write"), QFileDialog::AcceptSave, filters)),
      warning_(heading({})) {
  field_->setFolder(folderFor(document));
  auto* layout = new QVBoxLayout(this);
  layout->setContentsMargins({});
  layout->addWidget(field_);
  layout->addWidget(warning_);
  warning_->hide();
  setFocusProxy(field_);
  connect(field_, &PathField::changed, this, &TargetField::refresh);
}

QString TargetField::path() const {
  return field_->path();
}

void TargetField::setPath(const QString& path) {
  field_->setPath(path);
}

void TargetField::refresh() {
  QStringList existing;
  for (const auto& file : files_ ? files_(toPath(path())) : std::vector{toPath(path())}) {
    if (QFileInfo(fromPath(file)).isFile()) existing << fileNameText(fromPath(file));
  }
  replaces_ = !existing.isEmpty();
  warning_->setText(existing == QStringList{fileNameText(path())}
                        ? tr("This file exists, and will be replaced.")
                        : tr("This will replace %1.").arg(existing.join(", ")));
  warning_->setVisible(replaces_);
  Q_EMIT changed();
}

void TargetField::hideWarning() {
  warning_->hide();
}

}  // namespace wick::gui

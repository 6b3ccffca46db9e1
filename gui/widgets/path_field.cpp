#include "gui/widgets/path_field.h"

#include <QBoxLayout>
#include <QLineEdit>
#include <QPushButton>

#include "gui/widgets/parts.h"

namespace wick::gui {

QStringList torchFileFilters() {
  // Torch7 has no extension of its own, and users have chosen dozens.
  return {
      PathField::tr("All files (*)"),
      PathField::tr("Torch7 files (*.t7 *.t7b *.net *.th *.model *.dat)"),
      PathField::tr("PyTorch files (*.pt *.pth *.ckpt *.bin *.tar *.safetensors *.index.json)")};
}

QFileDialog* openFileDialog(QWidget* parent, const QString& title, QFileDialog::AcceptMode mode,
                            const QStringList& filters, const QString& start,
                            QFileDialog::Options options) {
  auto* dialog = new QFileDialog(parent, title, start);
  dialog->setAttribute(Qt::WA_DeleteOnClose);
  dialog->setOptions(options);
  dialog->setAcceptMode(mode);
  dialog->setFileMode(mode == QFileDialog::AcceptOpen ? QFileDialog::ExistingFile
                                                      : QFileDialog::AnyFile);
  dialog->setNameFilters(filters);
  // Shown from the event loop, so that the caller can still set it up.
  QMetaObject::invokeMethod(dialog, [dialog] { dialog->open(); }, Qt::QueuedConnection);
  return dialog;
}

QFileDialog* openFolderDialog(QWidget* parent, const QString& title, const QString& start) {
  auto* dialog = new QFileDialog(parent, title, start);
  dialog->setAttribute(Qt::WA_DeleteOnClose);
  dialog->setFileMode(QFileDialog::Directory);
  dialog->setOption(QFileDialog::ShowDirsOnly);
  dialog->open();
  return dialog;
}

PathField::PathField(const QString& accessibleName, QFileDialog::AcceptMode mode,
                     QStringList filters, QWidget* parent)
    : QWidget(parent), edit_(named(new QLineEdit, accessibleName)) {
  auto* browse = named(new QPushButton(tr("Browse…")), tr("Browse: %1").arg(accessibleName));
  browse->setAutoDefault(false);
  auto* layout = new QHBoxLayout(this);
  layout->setContentsMargins({});
  layout->addWidget(edit_, 1);
  layout->addWidget(browse);
  setFocusProxy(edit_);

  connect(edit_, &QLineEdit::textChanged, this, &PathField::changed);
  connect(edit_, &QLineEdit::returnPressed, this, &PathField::returnPressed);
  connect(browse, &QPushButton::clicked, this,
          [this, accessibleName, mode, filters = std::move(filters)] {
            const QString start = path().isEmpty() || path().startsWith(':') ? folder_ : path();
            connect(openFileDialog(this, accessibleName, mode, filters, start,
                                   QFileDialog::DontConfirmOverwrite),
                    &QFileDialog::fileSelected, this, [this](const QString& path) {
                      setPath(path);
                      Q_EMIT chosen();
                    });
          });
}

QString PathField::path() const {
  const QString text = edit_->text();
  if (text.trimmed().isEmpty()) return {};
  if (text.startsWith("~/")) return QDir::home().filePath(text.mid(2));
  return QDir(folder_).absoluteFilePath(text);
}

void PathField::setPath(const QString& path) {
  edit_->setText(path);
}

void PathField::setPlaceholder(const QString& text) {
  edit_->setPlaceholderText(text);
}

}  // namespace wick::gui

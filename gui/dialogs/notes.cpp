#include "gui/dialogs/notes.h"

#include <QBoxLayout>
#include <QDialog>
#include <QDialogButtonBox>
#include <QPlainTextEdit>

#include "gui/widgets/parts.h"

namespace wick::gui {

void showNotes(const QStringList& notes, QWidget* parent) {
  auto* dialog = new QDialog(parent);
  dialog->setAttribute(Qt::WA_DeleteOnClose);
  dialog->setWindowTitle(QObject::tr("Notes"));
  auto* text = named(new QPlainTextEdit(notes.join("\n\n")), dialog->windowTitle());
  text->setReadOnly(true);
  auto* buttons = new QDialogButtonBox(QDialogButtonBox::Close);
  QObject::connect(buttons, &QDialogButtonBox::rejected, dialog, &QDialog::reject);
  auto* layout = new QVBoxLayout(dialog);
  layout->addWidget(text);
  layout->addWidget(buttons);
  dialog->resize(parent->size() * 2 / 3);
  dialog->open();
}

}  // namespace wick::gui

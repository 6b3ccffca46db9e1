#include "gui/dialogs/help.h"

#include <QBoxLayout>
#include <QCoreApplication>
#include <QDialogButtonBox>
#include <QMainWindow>
#include <QMenuBar>
#include <QMessageBox>
#include <QTreeView>

#include "gui/core/icons.h"
#include "gui/widgets/parts.h"
#include "gui/widgets/table.h"
#include "gui/widgets/table_model.h"

namespace wick::gui {
namespace {

/// The menu, the command and the keys of each.
void collectShortcuts(const QWidget& menu, const QString& where, QList<QStringList>& rows) {
  for (const QAction* action : menu.actions()) {
    if (action->menu() != nullptr) {
      const QString title = action->iconText();
      collectShortcuts(*action->menu(), where.isEmpty() ? title : where + " › " + title, rows);
    } else if (!action->shortcut().isEmpty()) {
      rows << QStringList{where, action->iconText().section("  (", 0, 0).remove(u'…'),
                          action->shortcut().toString(QKeySequence::NativeText)};
    }
  }
}

}  // namespace

void showShortcuts(QMainWindow& window) {
  QList<QStringList> rows;
  collectShortcuts(*window.menuBar(), {}, rows);
  auto* dialog = new QDialog(&window);
  dialog->setAttribute(Qt::WA_DeleteOnClose);
  dialog->setWindowTitle(QObject::tr("Keyboard shortcuts"));
  auto* model = new TableModel(
      {{QObject::tr("Menu")}, {QObject::tr("Command")}, {QObject::tr("Keys")}}, dialog);
  model->setRows(rows.size(),
                 [rows](int row, int column) { return TableModel::Cell{rows[row][column]}; });
  QTreeView* table = tableOf(model, dialog->windowTitle());
  auto* buttons = new QDialogButtonBox(QDialogButtonBox::Close);
  QObject::connect(buttons, &QDialogButtonBox::rejected, dialog, &QDialog::reject);
  auto* layout = new QVBoxLayout(dialog);
  layout->addWidget(table);
  layout->addWidget(buttons);
  dialog->resize(72 * dialog->fontMetrics().horizontalAdvance('0'), window.height() * 3 / 4);
  dialog->show();
}

void showAbout(QMainWindow& window) {
  auto* box = new QMessageBox(QMessageBox::NoIcon, QObject::tr("About Wick"),
                              "Wick " + QCoreApplication::applicationVersion(), QMessageBox::Close,
                              &window);
  box->setAttribute(Qt::WA_DeleteOnClose);
  box->setIconPixmap(lineIcon("wick").pixmap(64));
  box->setInformativeText(QObject::tr("Inspects, trims and converts Torch7 models and PyTorch "
                                      "checkpoints.\nFree under the MIT licence. Uses Qt %1.")
                              .arg(qVersion()));
  box->open();
}

}  // namespace wick::gui

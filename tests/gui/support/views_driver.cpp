#include "tests/gui/support/views_driver.h"

#include <QAbstractButton>
#include <QApplication>
#include <QHelpEvent>
#include <QTest>
#include <QTextDocumentFragment>
#include <QToolTip>

#include "engine/graph/path.h"
#include "gui/core/job.h"
#include "tests/gui/support/snapshots.h"
#include "tests/support/editing.h"

namespace wick::test {

void waitForJobs() {
  constexpr int patienceMs = 120'000;
  QCoreApplication::processEvents();
  if (!QTest::qWaitFor([] { return !gui::Job::anyRunning(); }, patienceMs)) {
    throw Error("a job does not end");
  }
  QCoreApplication::processEvents();
}

void showAlone(QWidget& widget, QSize size) {
  widget.resize(size);
  widget.show();
  widget.activateWindow();
  if (!QTest::qWaitForWindowActive(&widget)) throw Error("the window does not become active");
  waitForJobs();
}

void clickAt(QWidget* widget, QPointF position, Qt::KeyboardModifiers modifiers) {
  QTest::mouseClick(widget, Qt::LeftButton, modifiers, position.toPoint());
  waitForJobs();
}

void doubleClickAt(QWidget* widget, QPointF position) {
  QTest::mouseClick(widget, Qt::LeftButton, {}, position.toPoint());
  QTest::mouseDClick(widget, Qt::LeftButton, {}, position.toPoint());
  QTest::mouseRelease(widget, Qt::LeftButton, {}, position.toPoint());
  waitForJobs();
}

void clickButton(const QWidget& parent, const QString& accessibleName) {
  auto& button = childCalled<QAbstractButton>(parent, accessibleName);
  clickAt(&button, button.rect().center());
}

void pressIn(QWidget& widget, Qt::Key key, Qt::KeyboardModifiers modifiers) {
  QTest::keyClick(&widget, key, modifiers);
  waitForJobs();
}

QString tipAt(QWidget* widget, QPointF position) {
  QHelpEvent event(QEvent::ToolTip, position.toPoint(), widget->mapToGlobal(position.toPoint()));
  QApplication::sendEvent(widget, &event);
  const QString tip = QToolTip::text();
  QToolTip::hideText();
  return Qt::mightBeRichText(tip) ? QTextDocumentFragment::fromHtml(tip).toPlainText() : tip;
}

gui::Item itemAt(const gui::Snapshot& snapshot, std::string_view path) {
  return gui::Item::ofSlot(snapshot.inventory, resolvePath(snapshot.graph(), path));
}

QString selectedPath(const gui::Snapshot& snapshot, const gui::Selection& selection) {
  const auto slot = gui::slotOf(snapshot.inventory, selection.current());
  return slot ? QString::fromStdString(snapshot.inventory.pathOf(*slot)) : "nothing";
}

gui::SnapshotPtr snapshotWithMarkup() {
  ModelMaker make;
  const Value module = make.module("<b>Bold</b>", {{"<u>&data", make.tensor({4, 4})}});
  return makeSnapshot(make.file(make.table({{"<i>key</i>", module}})));
}

}  // namespace wick::test

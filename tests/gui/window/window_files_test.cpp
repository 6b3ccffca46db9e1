#include <QMessageBox>
#include <QMimeData>
#include <QSplitter>
#include <QTabBar>

#include "gui/core/text.h"
#include "gui/panels/lower_panels.h"
#include "gui/start/card.h"
#include "gui/start/samples.h"
#include "tests/gui/support/driver.h"
#include "tests/support/files.h"
#include "tests/support/messages.h"

using namespace wick;
using namespace wick::gui;
using namespace wick::test;
namespace fs = std::filesystem;

/// Opening, tabs, the file on disk, closing, and what is remembered.
class WindowFilesTest : public QObject {
  Q_OBJECT

private Q_SLOTS:
  void opensEverySample() {
    Driver user;
    for (const Sample& sample : samples()) {
      user.click(sample.title);
      QCOMPARE(user.document().path(), sample.path);
      QVERIFY(!user.document().inventory().modules().empty());
      user.press("Ctrl+W");
    }
    QCOMPARE(size_t(QDir(":/samples").count()), samples().size());
    QCOMPARE(settings::recentFiles(), QStringList());
  }

  void givesEachFileOneTab() {
    Driver user;
    user.open(user.copyOf("convnet"));
    user.open(user.copyOf("siamese"));
    QCOMPARE(user.window().windowTitle(), "siamese.t7 – Wick");
    user.press("Ctrl+L");
    QCOMPARE(user.window().windowTitle(), "siamese.t7 • – Wick");

    user.open(user.file("convnet.t7"));
    QCOMPARE(user.window().pages().size(), 2U);
    QCOMPARE(user.window().windowTitle(), "convnet.t7 – Wick");
    QVERIFY(!user.find<QToolButton>("Undo").isEnabled());
    user.press("Ctrl+Tab");
    user.click("Undo");
    QCOMPARE(user.window().windowTitle(), "siamese.t7 – Wick");
  }

  void opensDroppedFiles() {
    Driver user;
    QMimeData files;
    files.setUrls({QUrl::fromLocalFile(fromPath(user.copyOf("convnet"))),
                   QUrl::fromLocalFile(fromPath(user.copyOf("siamese")))});
    const Qt::DropActions offered = Qt::CopyAction | Qt::MoveAction;
    QDragEnterEvent enter({400, 300}, offered, &files, Qt::LeftButton, Qt::ShiftModifier);
    QApplication::sendEvent(&user.window(), &enter);
    QDropEvent drop({400, 300}, offered, &files, Qt::LeftButton, Qt::ShiftModifier);
    QApplication::sendEvent(&user.window(), &drop);
    user.settle();
    QCOMPARE(drop.dropAction(), Qt::CopyAction);
    QCOMPARE(user.window().pages().size(), 2U);
    QCOMPARE(user.document().original().fileBytes, 27238U);
  }

  void saysOnTheStartPageWhyAFileDoesNotOpen() {
    Driver user;
    writeBytes(user.file("cut.t7"), readBytes(checkpointFile("convnet")).substr(0, 5000));
    user.open(user.file("cut.t7"));
    QVERIFY(user.window().pages().empty());
    WICK_VERIFY_CONTAINS(user.notices(), "cut.t7");
    WICK_VERIFY_CONTAINS(user.notices(), "byte");
    QCOMPARE(settings::recentFiles(), QStringList());
    user.click("Dismiss");
    QCOMPARE(user.notices(), "");
  }

  void remembersRecentFilesUntilTheyAreGone() {
    Driver user("siamese");
    user.restart();
    user.click("siamese.t7");
    QCOMPARE(user.document().original().fileBytes, 27238U);

    user.restart();
    fs::remove(user.file("siamese.t7"));
    user.choose({"File", "Open recent", fromPath(user.file("siamese.t7"))});
    WICK_VERIFY_CONTAINS(user.notices(), "No such file");
    QVERIFY(user.lookFor<Card>("siamese.t7") == nullptr);
  }

  void remembersThemeAndLayout() {
    Driver user("siamese-sharing-lost");
    user.choose({"View", "Theme", "Dark"});
    QVERIFY(user.window().palette().window().color().lightness() < 64);
    user.press("Ctrl+3");
    user.press("F9");
    applyTheme(Theme::Light);

    user.restart();
    QVERIFY(isDark());
    user.open(user.file("siamese-sharing-lost.t7"));
    QCOMPARE(user.page().views().page(), DetailViews::Page::Graph);
    QVERIFY(user.find<LowerPanels>("Panels").isFolded());
    user.choose({"View", "Reset the layout"});
    QCOMPARE(user.page().views().page(), DetailViews::Page::Treemap);
    QVERIFY(!user.find<LowerPanels>("Panels").isFolded());
  }

  /// The first release had no fold, and stored a splitter whose lower part had no height.
  void panelsThatTheFirstReleasePutAwayAreFolded() {
    for (const int height : {0, 200}) {
      QSplitter rows(Qt::Vertical);
      rows.addWidget(new QWidget);
      rows.addWidget(new QWidget);
      rows.setSizes({400, height});
      Driver user;
      settings::setPageLayout({.rows = rows.saveState()});
      user.open(user.copyOf("siamese-sharing-lost"));
      auto& panels = user.find<LowerPanels>("Panels");
      QCOMPARE(panels.isFolded(), height == 0);
      user.press("Ctrl+7");
      QVERIFY(panels.height() > 4 * panels.fontMetrics().height());
    }
  }

  void offersToReloadAReplacedFile() {
    Driver user("convnet");
    user.press("Ctrl+G");
    fs::rename(user.copyOf("siamese"), user.file("convnet.t7"));
    QTRY_COMPARE(user.notices(), "convnet.t7 has changed on disk.");
    user.click("Reload");
    user.click("Discard");
    QCOMPARE(user.document().current().fileBytes, 27238U);
    QCOMPARE(user.document().history().count(), 0);
    QCOMPARE(user.notices(), "");
  }

  void neverSavesFromAnOverwrittenFile() {
    Driver user("convnet-flattened");
    writeBytes(user.file("convnet-flattened.t7"), "half a checkpoint");
    QTRY_VERIFY(user.notices().contains("has been overwritten"));
    user.saveAs(user.file("out.t7"));
    WICK_VERIFY_CONTAINS(user.notices(), "changed on disk");
    QVERIFY(!fs::exists(user.file("out.t7")));
    user.press("Escape");

    user.click("Reload");
    WICK_VERIFY_CONTAINS(user.notices(), "not reloaded");
    QCOMPARE(user.document().current().fileBytes, 1060940U);
    user.copyOf("convnet-flattened");
    user.press("F5");
    QCOMPARE(user.notices(), "");
  }

  void savesAFileThatWasRemoved() {
    Driver user("siamese");
    fs::remove(user.file("siamese.t7"));
    QTRY_VERIFY(user.notices().contains("no longer on disk"));
    user.saveAs(user.file("siamese.t7"));
    QVERIFY(readBytes(user.file("siamese.t7")) == readBytes(checkpointFile("siamese")));
  }

  void asksBeforeEditsAreLost() {
    Driver user("siamese");
    user.press("Ctrl+L");
    user.press("Ctrl+W");
    user.click("Cancel");
    QCOMPARE(user.window().pages().size(), 1U);

    user.click("Close tab");
    user.click("Save…");
    user.click("Cancel");
    QCOMPARE(user.window().pages().size(), 1U);

    user.press("Ctrl+W");
    user.click("Save…");
    user.click("Save");
    user.click("Close");
    QVERIFY(user.window().pages().empty());
    QVERIFY(fs::file_size(user.file("siamese-edited.t7")) < 27238);
  }

  void asksAboutEachFileBeforeQuitting() {
    Driver user("siamese");
    user.press("Ctrl+L");
    user.open(user.copyOf("convnet"));
    user.press("Ctrl+G");
    user.press("Ctrl+Q");
    WICK_VERIFY_CONTAINS(static_cast<QMessageBox&>(user.top()).text(), "siamese.t7");
    user.click("Discard");
    WICK_VERIFY_CONTAINS(static_cast<QMessageBox&>(user.top()).text(), "convnet.t7");
    QVERIFY(user.window().isVisible());
    user.click("Discard");
    QVERIFY(!user.window().isVisible());
  }

  void closesAFileThatIsStillLoading() {
    Driver user;
    user.window().open(fromPath(checkpointFile("sequencer-lstm")));
    user.press("Ctrl+W");
    QVERIFY(user.window().pages().empty());
    QCOMPARE(user.notices(), "");
  }

  void showsNamesAsPlainText() {
    Driver user;
    const QString name = "<h1>R&D.t7";
    fs::rename(user.copyOf("siamese"), user.file(name.toStdString()));
    user.open(user.file(name.toStdString()));
    user.press("Ctrl+L");
    const auto& tabs = user.find<QTabBar>("Open files");
    QCOMPARE(tabs.tabText(1), "<h1>R&&D.t7 •");
    WICK_VERIFY_CONTAINS(tabs.tabToolTip(1), "&lt;h1&gt;R&amp;D.t7");
    user.press("Ctrl+W");
    int naming = 0;
    for (const QLabel* label : user.window().findChildren<QLabel*>()) {
      if (!label->text().contains(name)) continue;
      QCOMPARE(label->textFormat(), Qt::PlainText);
      ++naming;
    }
    QVERIFY(naming > 0);
  }
};

QTEST_MAIN(WindowFilesTest)
#include "window_files_test.moc"

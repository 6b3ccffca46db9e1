// Folders, and the graph of a large model, by clicks.

#include <QHeaderView>
#include <QLabel>
#include <QTreeView>

#include "gui/core/text.h"
#include "gui/views/common/canvas.h"
#include "gui/views/graph/graph_scene.h"
#include "gui/views/graph/graph_view.h"
#include "io/t7/t7.h"
#include "tests/bench/resnet50.h"
#include "tests/gui/support/driver.h"
#include "tests/support/files.h"
#include "tests/support/messages.h"

using namespace wick;
using namespace wick::gui;
using namespace wick::test;
namespace fs = std::filesystem;

class WindowFoldersTest : public QObject {
  Q_OBJECT

  static void openFolder(Driver& user) {
    fs::create_directories(user.file("runs/old"));
    fs::copy(checkpointFile("convnet"), user.file("runs/e10.t7"));
    fs::copy(checkpointFile("siamese"), user.file("runs/e2.t7"));
    fs::copy(checkpointFile("siamese"), user.file("runs/old/e2.t7"));
    writeBytes(user.file("runs/x.t7"), "");
    user.window().open(fromPath(user.file("runs")));
    user.settle();
  }

private Q_SLOTS:
  void listsSortsAndCompares() {
    Driver user;
    openFolder(user);
    const QStringList rows = user.rows("Checkpoints");
    QCOMPARE(rows.size(), 4);
    QVERIFY(rows[0].startsWith("e2.t7") && rows[1].startsWith("e10.t7"));
    for (const auto& [mark, note] :
         {std::pair("a copy", "A copy of e2.t7"), {"unreadable", "empty"}}) {
      user.clickRow("Checkpoints", mark);
      WICK_VERIFY_CONTAINS(user.find<QLabel>("About the file").text(), note);
    }
    user.find<QTreeView>("Checkpoints").header()->setSortIndicator(1, Qt::AscendingOrder);
    user.clickRow("Checkpoints", "e10.t7");
    QTest::keyClick(&user.find<QTreeView>("Checkpoints"), Qt::Key_Down, Qt::ShiftModifier);
    user.click("Compare the selected");
    QCOMPARE(user.document().name(), "e10.t7");
    QVERIFY(!user.rows("Changes").isEmpty());
    user.press("Ctrl+W");
    user.press("Ctrl+W");
    QVERIFY(user.window().isOnStartPage());
  }

  void cleansIntoAnotherFolderAndReplacesNothing() {
    Driver user;
    openFolder(user);
    fs::create_directories(user.file("small"));
    writeBytes(user.file("small/e10.t7"), "mine");
    user.clickRow("Checkpoints", "e2.t7");
    user.press("Ctrl+A");
    user.click("Clean into…");
    user.answerFileDialog(user.file("small"));
    WICK_VERIFY_CONTAINS(user.notices(), "Wrote 2 files");
    WICK_VERIFY_CONTAINS(user.notices(), "e10.t7: That folder already has");
    QCOMPARE(readBytes(user.file("small/e10.t7")), "mine");
    QVERIFY(fs::file_size(user.file("small/old/e2.t7")) < fs::file_size(user.file("runs/e2.t7")));
  }

  void foldsBlocksAndFindsWhatIsInThem() {
    Driver user;
    writeT7File(bench::makeResNet50(), {}, user.file("resnet.t7"));
    user.open(user.file("resnet.t7"));
    user.press("Ctrl+3");
    const auto& graph = static_cast<GraphView&>(user.page().views().view(DetailViews::Page::Graph));
    QStringList titles;
    for (const DiagramBox& box : graph.scene()->diagram.boxes) titles << toQt(box.title);
    QCOMPARE(titles.filter("Residual").size(), 8);
    QVERIFY(titles.contains("Residual 1024 > 256 > 1024  ×5"));
    QCOMPARE(titles.filter("Stage"), QStringList({"Stage 64 > 256", "Stage 256 > 512",
                                                  "Stage 512 > 1024", "Stage 1024 > 2048"}));
    user.clickRow("Modules and tensors", "6 Stage 256 > 512");
    QCOMPARE(user.selectedPath(), "modules[6]");

    auto& canvas = user.find<Canvas>("Data diagram");
    const int width = canvas.width();
    user.click("Fill the window");
    QVERIFY(canvas.width() > 3 * width / 2 && !user.lookFor<QTreeView>("Modules and tensors"));
    user.press("F11");
    QCOMPARE(canvas.width(), width);

    user.type("Find in the graph", "512 -> 2048");
    user.press("Return");
    QVERIFY(user.selectedPath().startsWith("modules[8].modules[1]."));
    WICK_VERIFY_CONTAINS(toQt(graph.scene()->diagram.boxes[graph.current()].detail), "512 -> 2048");
    QVERIFY(canvas.visibleRect().intersects(graph.scene()->titleRect(graph.current())));
    QTRY_VERIFY(user.lookFor<QWidget>("Minimap"));
    QTest::mouseClick(&user.find<QWidget>("Minimap"), Qt::LeftButton, {}, {10, 1});
    QVERIFY(canvas.visibleRect().top() < 1);
  }
};

QTEST_MAIN(WindowFoldersTest)
#include "window_folders_test.moc"

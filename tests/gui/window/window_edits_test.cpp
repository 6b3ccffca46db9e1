#include <QClipboard>
#include <QMenuBar>

#include "engine/edits/report.h"
#include "engine/graph/elements.h"
#include "engine/graph/path.h"
#include "engine/model/ties.h"
#include "gui/core/text.h"
#include "gui/tree/tree_pane.h"
#include "gui/window/forecast_button.h"
#include "io/npy/npy.h"
#include "io/t7/t7.h"
#include "tests/gui/support/driver.h"
#include "tests/support/messages.h"

using namespace wick;
using namespace wick::gui;
using namespace wick::test;

namespace {

const QString tree = "Modules and tensors";

uint64_t bytesOf(Driver& user, Role role) {
  return user.document().current().snapshot->accounting.file()[role];
}

NodeId nodeAt(Driver& user, std::string_view path) {
  const Graph& graph = user.document().inventory().graph();
  return valueAt(graph, resolvePath(graph, path)).id();
}

void collectActions(const QWidget& menu, QList<QAction*>& actions) {
  for (QAction* action : menu.actions()) {
    action->menu() != nullptr ? collectActions(*action->menu(), actions) : actions.append(action);
  }
}

}  // namespace

/// Edits from the toolbar, the menus, the keys and the findings, and their history.
class WindowEditsTest : public QObject {
  Q_OBJECT

private Q_SLOTS:
  void savesWhatTheButtonPromised() {
    Driver user("convnet-flattened");
    const QString promised = user.find<ForecastButton>("Clear state").forecast().text;
    QCOMPARE(promised, "−1.04 MB");
    user.click("Clear state");
    QCOMPARE(bytesOf(user, Role::Buffer), 0U);
    QCOMPARE(changeText(1060940, user.document().current().fileBytes), promised);
    QCOMPARE(user.find<ForecastButton>("Clear state").forecast().text, "nothing to do");

    user.click("Clear state");
    QCOMPARE(user.footer(), "Clear state changed nothing.");
    QCOMPARE(user.document().history().count(), 1);
  }

  void undoesAndRedoes() {
    Driver user("convnet-flattened");
    user.click("Clear state");
    user.click("Strip gradients");
    QCOMPARE(bytesOf(user, Role::Gradient), 0U);
    user.click("Undo");
    QCOMPARE(bytesOf(user, Role::Gradient), 6624U);
    user.press("Ctrl+Z");
    QCOMPARE(user.document().current().fileBytes, 1060940U);
    QVERIFY(!user.document().isModified());
    user.press("Ctrl+Shift+Z");
    QCOMPARE(bytesOf(user, Role::Buffer), 0U);
    QCOMPARE(bytesOf(user, Role::Gradient), 6624U);
  }

  void takesQuickKeysInOrder() {
    Driver user("convnet-flattened");
    for (const char* keys : {"Ctrl+L", "Ctrl+G", "Ctrl+Z", "Ctrl+Shift+H"}) user.pressAndGoOn(keys);
    user.settle();
    const QUndoStack& history = user.document().history();
    QCOMPARE(history.count(), 2);
    QCOMPARE(history.text(0), "Clear state");
    QCOMPARE(history.text(1), "Convert to half");
    QCOMPARE(bytesOf(user, Role::Gradient), 3312U);
  }

  void travelsThroughTheHistory() {
    Driver user("convnet-flattened");
    user.press("Ctrl+L");
    user.press("Ctrl+G");
    user.press("Ctrl+8");
    QCOMPARE(user.rows("History").size(), 3);
    WICK_VERIFY_CONTAINS(user.rows("History")[1], "−1.04 MB");
    user.clickRow("History", "Opened");
    QCOMPARE(user.document().current().fileBytes, 1060940U);
    user.press("Down");
    QCOMPARE(user.document().history().index(), 1);
    user.press("Ctrl+Shift+D");
    WICK_VERIFY_CONTAINS(user.rows("History").last(), "Convert to double");
  }

  void appliesAStepOfTheSummary() {
    Driver user("convnet-flattened");
    user.click("Without gradients");
    QCOMPARE(bytesOf(user, Role::Buffer) + bytesOf(user, Role::Gradient), 0U);
    user.press("Ctrl+Z");
    QVERIFY(!user.document().isModified());
  }

  void keepsSelectionAndExpansion() {
    Driver user("convnet-flattened");
    user.clickRow(tree, "PReLU");
    user.press("Right");
    user.press("Ctrl+L");
    const auto& view = user.find<QTreeView>(tree);
    QCOMPARE(user.selectedPath(), "modules[7]");
    WICK_VERIFY_CONTAINS(view.currentIndex().data().toString(), "PReLU");
    QVERIFY(view.isExpanded(view.currentIndex()));
  }

  void convertsFromTheMenu() {
    Driver user("gpu-inception");
    user.choose({"Edit", "Convert"});
    WICK_VERIFY_CONTAINS(user.entries().join('\n'), "To half  (−");
    WICK_VERIFY_CONTAINS(user.entries().join('\n'), "To cuda  (nothing to do)");
    user.choose({"To CPU"});
    QCOMPARE(user.document().inventory().packages(), std::vector<std::string>({"dpnn", "nn"}));
  }

  void namesWhatCannotBeConverted() {
    Driver user("gpu-inception");
    Graph graph = user.document().inventory().graph();
    graph.setClassName(nodeAt(user, "modules[1]"), "cudnn.Novelty");
    writeT7File(graph, {}, user.file("novel.t7"));
    user.open(user.file("novel.t7"));

    user.press("Ctrl+P");
    WICK_VERIFY_CONTAINS(user.notices(), "Convert to CPU was not applied.");
    WICK_VERIFY_CONTAINS(user.notices(), "cudnn.Novelty");
    QVERIFY(!user.document().isModified());
    user.press("Ctrl+N");
    WICK_VERIFY_CONTAINS(user.notices(), "cudnn.Novelty at modules[1] is left as it is");
    QVERIFY(user.document().isModified());
  }

  void editsOnlyTheSubtreeOfTheContextMenu() {
    Driver user("convnet-flattened");
    user.clickRow(tree, "Concat", 0, Qt::RightButton);
    WICK_VERIFY_CONTAINS(user.entries().first(), "Clear state  (−");
    user.choose({"Clear state"});
    QCOMPARE(user.document().history().undoText(), "Clear state in modules[6]");
    const Graph& graph = user.document().inventory().graph();
    QVERIFY(graph.tensor(nodeAt(user, "modules[6].output"))->isEmpty());
    QVERIFY(!graph.tensor(nodeAt(user, "modules[1].output"))->isEmpty());
  }

  void dropsAndExtracts() {
    Driver user("convnet");
    user.clickRow(tree, "Dropout");
    user.press("Del");
    QCOMPARE(user.document().inventory().modules().size(), 14U);
    // The selection went with the module, so the next one is not dropped in its place.
    user.press("Del");
    QCOMPARE(user.document().history().count(), 1);

    user.clickRow(tree, "Concat", 0, Qt::RightButton);
    user.choose({"Extract"});
    QCOMPARE(user.document().inventory().graph().className(nodeAt(user, "")), "nn.Concat");
  }

  void typingInTheFilterDropsNothing() {
    Driver user("convnet");
    user.clickRow(tree, "Dropout");
    user.press("Ctrl+F");
    user.press("Del");
    QVERIFY(!user.document().isModified());
  }

  void copiesThePathAndSavesATensor() {
    Driver user("convnet");
    user.clickRow(tree, "PReLU");
    user.press("Right");
    user.clickRow(tree, "weight", 0, Qt::RightButton);
    user.choose({"Copy path"});
    QCOMPARE(QApplication::clipboard()->text(), "modules[7].weight");

    user.clickRow(tree, "weight", 0, Qt::RightButton);
    user.choose({"Save as .npy"});
    user.answerFileDialog(user.file("slope"));
    QCOMPARE(user.footer(), "Saved slope.npy.");
    Graph read;
    const NodeId array = readNpy(read, user.file("slope.npy"));
    QCOMPARE(read.tensor(array)->size, Shape{8});
    QCOMPARE(readDoubles(read, array),
             readDoubles(user.document().inventory().graph(), nodeAt(user, "modules[7].weight")));
  }

  void mendsAFindingWithOneClick() {
    Driver user("siamese-sharing-lost");
    QVERIFY(findTies(user.document().inventory()).empty());
    user.clickRow("Findings", "Duplicate parameters");
    WICK_VERIFY_CONTAINS(user.rows("Places of the finding").first(), user.selectedPath());
    while (!user.rows("Findings").filter("Duplicate").isEmpty()) {
      const int edits = user.document().history().count();
      user.clickRow("Findings", "Duplicate parameters", 2);
      QCOMPARE(user.document().history().count(), edits + 1);
    }
    QCOMPARE(findTies(user.document().inventory()).size(), 4U);
  }

  void mendsAFindingWithTheKeyboard() {
    Driver user("siamese-gradients-not-shared");
    QCOMPARE(trainingOf(user.document().inventory()), Training::GradientsNotTied);
    user.press("Ctrl+7");
    WICK_VERIFY_CONTAINS(user.rows("Findings").first(), "Gradients not tied");
    user.press("Return");
    QCOMPARE(trainingOf(user.document().inventory()), Training::Possible);
    QVERIFY(user.rows("Findings").filter("Gradients not tied").isEmpty());
  }

  void hasAnActionForEveryEditAndNoShortcutTwice() {
    EditActions edits;
    edits.enableShortcuts();
    for (auto kind = uint8_t(EditKind::ClearState); kind <= uint8_t(EditKind::Compact); ++kind) {
      QVERIFY(!edits.action(EditKind(kind))->shortcut().isEmpty());
    }
    Driver user;
    QList<QAction*> actions;
    collectActions(*user.window().menuBar(), actions);
    QStringList keys;
    for (const QAction* action : actions) {
      for (const QKeySequence& shortcut : action->shortcuts()) keys << shortcut.toString();
    }
    QVERIFY(keys.contains("Ctrl+Shift+Z") && !keys.contains(""));
    QCOMPARE(keys.removeDuplicates(), 0);

    user.press("F1");
    QVERIFY(user.rows("Keyboard shortcuts").contains("Edit › Convert | To CPU | Ctrl+P"));
  }

  void movesBetweenPanesWithF6() {
    Driver user("siamese");
    QCOMPARE(QApplication::focusWidget()->accessibleName(), tree);
    user.press("F6");
    QVERIFY(user.page().views().isAncestorOf(QApplication::focusWidget()));
    user.press("F6");
    QCOMPARE(QApplication::focusWidget()->accessibleName(), "Findings");
    user.press("F6");
    QCOMPARE(QApplication::focusWidget()->accessibleName(), tree);
  }

  void namesEveryControl() {
    Driver user("siamese");
    for (const char* keys : {"Ctrl+2", "Ctrl+3", "Ctrl+5", "Ctrl+8", "Ctrl+9", "Ctrl+S", "Escape",
                             "Ctrl+E", "Escape", "Ctrl+D", "Escape", "Ctrl+W"}) {
      user.press(keys);
      for (const QWidget* widget : user.top().findChildren<QWidget*>()) {
        const bool takesFocus = (widget->focusPolicy() & Qt::TabFocus) != 0;
        if (!widget->isVisible() || !takesFocus || widget->focusProxy() != nullptr) continue;
        QVERIFY2(
            !widget->accessibleName().isEmpty() || !widget->property("text").toString().isEmpty(),
            widget->metaObject()->className());
      }
    }
  }
};

QTEST_MAIN(WindowEditsTest)
#include "window_edits_test.moc"

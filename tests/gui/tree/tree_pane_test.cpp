#include "gui/tree/tree_pane.h"

#include <QAbstractItemModelTester>
#include <QCheckBox>
#include <QHeaderView>
#include <QLabel>
#include <QLineEdit>
#include <QScrollBar>
#include <QSignalSpy>
#include <QTest>

#include "gui/tree/link_gutter.h"
#include "gui/tree/module_tree.h"
#include "tests/gui/support/snapshots.h"
#include "tests/gui/support/views_driver.h"
#include "tests/support/editing.h"

using namespace wick;
using namespace wick::gui;
using namespace wick::test;

namespace {

constexpr const char* firstWeight = "modules[1].modules[1].modules[1].weight";
constexpr const char* twinWeight = "modules[1].modules[2].modules[1].weight";

/// A pane that shows one file, with its model under Qt's tester.
struct Rig {
  explicit Rig(SnapshotPtr file, int height = 900) : original(std::move(file)), current(original) {
    pane.setSnapshot(current, original);
    showAlone(pane, {900, height});
  }

  void show(SnapshotPtr snapshot) {
    current = std::move(snapshot);
    pane.setSnapshot(current, original);
    waitForJobs();
  }
  void apply(const Edit& edit) { show(makeSnapshot(applyEdit(current->graph(), edit).graph)); }
  void select(std::string_view path) { selection.select(itemAt(*current, path)); }
  QString selected() const { return selectedPath(*current, selection); }

  /// The rows that are not folded away, each with its name and one more column.
  QString text(int column = TreeModel::Size) const {
    QString text = "\n";
    for (QModelIndex index = tree.model()->index(0, 0); index.isValid();
         index = tree.indexBelow(index)) {
      for (QModelIndex up = index.parent(); up.isValid(); up = up.parent()) text += "  ";
      text += (index.data(Qt::AccessibleTextRole).toString() + " | " +
               index.siblingAtColumn(column).data().toString())
                  .trimmed() +
              '\n';
    }
    return text;
  }

  QPoint pointOf(std::string_view path) const {
    return tree.rectOf(tree.content()->lineOf(itemAt(*current, path))).center();
  }
  void click(std::string_view path, Qt::KeyboardModifiers modifiers = {}) const {
    clickAt(tree.viewport(), pointOf(path), modifiers);
  }
  void filterBy(const QString& words) {
    pane.focusFilter();
    QTest::keyClicks(QApplication::focusWidget(), words);
    QTRY_COMPARE(tree.content()->listing.query().filter, words.toStdString());
  }
  /// The hint or the totals.
  QString label(const QString& description) const {
    for (const QLabel* label : pane.findChildren<QLabel*>()) {
      if (label->accessibleDescription() == description) return label->text();
    }
    return "no such label";
  }

  SnapshotPtr original;
  SnapshotPtr current;
  Selection selection;
  TreePane pane{&selection};
  ModuleTree& tree = *pane.findChild<ModuleTree*>();
  LinkGutter& gutter = *pane.findChild<LinkGutter*>();
  QAbstractItemModelTester tester{tree.model()};
};

SnapshotPtr smallModel() {
  ModelMaker make;
  const Value tanh = make.module("nn.Tanh", {{"output", make.tensor({50})}});
  return makeSnapshot(make.file(make.sequential({make.layer("nn.Linear", {3, 2}), tanh, tanh})));
}

}  // namespace

class TreePaneTest : public QObject {
  Q_OBJECT

private Q_SLOTS:
  void cleanupTestCase() { Job::waitForWorkers(); }

  void opensASmallModelWhole() {
    const Rig rig(smallModel());
    QCOMPARE(rig.text(),
             "\n"
             "Sequential | 272 B\n"
             "  1 Linear (2 -> 3) | 72 B\n"
             "    weight 3x2 float | 24 B\n"
             "    gradWeight 3x2 float | 24 B\n"
             "    bias 3 float | 12 B\n"
             "    gradBias 3 float | 12 B\n"
             "  2 Tanh | 200 B\n"
             "    output 50 float | 200 B\n"
             "  3 Tanh -> modules[2] |\n");
  }

  void leavesRoomForTheNamesOfDeepRows() {
    ModelMaker make;
    Value model = make.layer("nn.Linear", {3, 2});
    std::string path = "weight";
    for (int level = 0; level < 20; ++level) {
      model = make.sequential({model});
      path.insert(0, "modules[1].");
    }
    Rig rig(makeSnapshot(make.file(model)));
    rig.pane.resize(660, 900);
    rig.select(path);
    const int needed = rig.tree.fontMetrics().horizontalAdvance("00 gradWeight");
    QTRY_VERIFY(rig.tree.rectOf(rig.tree.currentLine()).width() >= needed);

    rig.show(smallModel());
    QCOMPARE(rig.tree.indentation(), rig.tree.fontMetrics().height());
  }

  void leavesClonesFolded() {
    const Rig rig(snapshotOf("sequencer-lstm"));
    QVERIFY(rig.text().contains("    9 clones in sharedClones | "));
    QVERIFY(!rig.text().contains("sharedClones["));
  }

  void setsAndFollowsTheSelection() {
    Rig rig(snapshotOf("siamese"));
    rig.click("modules[2]");
    QCOMPARE(rig.selected(), "modules[2]");
    pressIn(rig.tree, Qt::Key_Right);
    pressIn(rig.tree, Qt::Key_Down);
    QCOMPARE(rig.selected(), "modules[2].output");
    rig.select(twinWeight);
    QCOMPARE(rig.tree.currentIndex().data().toString(), "weight");
    QVERIFY(rig.tree.viewport()->rect().contains(rig.pointOf(twinWeight)));
    pressIn(rig.tree, Qt::Key_Escape);
    QCOMPARE(rig.selected(), "nothing");
  }

  void selectsTheFieldOfAFold() {
    Rig rig(snapshotOf("sequencer-lstm"), 2000);
    rig.select("modules[1].modules[1].modules[1].cell");
    for (const char* path :
         {"modules[1].sharedClones", "modules[1].modules[1].modules[1].outputs"}) {
      rig.click(path);
      QCOMPARE(rig.selected(), path);
    }
  }

  void totalsAMultipleSelection() {
    const Rig rig(smallModel());
    rig.click("modules[1]");
    rig.click("modules[1].bias", Qt::ControlModifier);
    rig.click("modules[2].output", Qt::ControlModifier);
    QCOMPARE(rig.selection.items().size(), 3U);
    QCOMPARE(rig.selected(), "modules[2].output");
    QCOMPARE(rig.label("Totals"),
             "3 rows selected: 272 B (parameters 36 B, gradients 36 B, buffers 200 B)");
  }

  void filtersAndThenRestoresTheExpansion() {
    Rig rig(snapshotOf("siamese"));
    const QString before = rig.text();
    rig.filterBy("8x20 parameter");
    QCOMPARE(rig.text(TreeModel::Shared),
             "\n"
             "Sequential | tied\n"
             "  1 ParallelTable | tied\n"
             "    1 Sequential Block 20 > 8 | tied\n"
             "      3 Linear (20 -> 8) | tied\n"
             "        weight 8x20 float | tied\n"
             "    2 Sequential Block 20 > 8 | tied\n"
             "      3 Linear (20 -> 8) | tied\n"
             "        weight 8x20 float | tied\n");
    QCOMPARE(rig.label("Totals"), "2 matches: 640 B (parameters)");
    rig.filterBy("nonsense");
    QCOMPARE(rig.label("Hint"), "Nothing matches the filter.");
    pressIn(*QApplication::focusWidget(), Qt::Key_Escape);
    QCOMPARE(rig.text(), before);
    QVERIFY(rig.tree.hasFocus());
  }

  void goesToTheFirstMatchWithoutWaitingForThePause() {
    Rig rig(smallModel());
    rig.pane.focusFilter();
    QTest::keyClicks(QApplication::focusWidget(), "gradbias");
    pressIn(*QApplication::focusWidget(), Qt::Key_Return);
    QCOMPARE(rig.selected(), "modules[1].gradBias");
  }

  void showsOnlyWhatIsShared() {
    Rig rig(smallModel());
    clickAt(rig.pane.findChild<QCheckBox*>(), {6, 8});
    QCOMPARE(rig.text(TreeModel::Shared),
             "\nSequential | linked\n  2 Tanh | linked\n  3 Tanh -> modules[2] | linked\n");
  }

  void sortsLargestFirstAndRemembersIt() {
    const Rig rig(smallModel());
    QHeaderView& header = *rig.tree.header();
    const QPoint size(header.sectionViewportPosition(TreeModel::Size) + 30, 8);
    QVERIFY(tipAt(header.viewport(), size).contains("counted once"));
    clickAt(header.viewport(), size);
    QVERIFY(rig.text().startsWith("\nSequential | 272 B\n  2 Tanh | 200 B\n"));
    Rig other(smallModel());
    other.pane.restoreState(rig.pane.saveState());
    waitForJobs();
    QCOMPARE(other.text(), rig.text());
  }

  void keepsItsPlaceAcrossEditsAndShowsTheChange() {
    Rig rig(smallModel());
    QVERIFY(rig.tree.isColumnHidden(TreeModel::Change));
    rig.click("modules[1]");
    pressIn(rig.tree, Qt::Key_Left);
    rig.click("modules[2].output");
    const QString before = rig.text();
    rig.apply({EditKind::ClearState});
    QVERIFY(!rig.tree.isColumnHidden(TreeModel::Change));
    QCOMPARE(rig.text(TreeModel::Change),
             "\n"
             "Sequential | −200 B\n"
             "  1 Linear (2 -> 3) |\n"
             "  2 Tanh | −200 B\n"
             "    output empty | −200 B\n"
             "  3 Tanh -> modules[2] |\n");
    QCOMPARE(rig.selected(), "modules[2].output");
    rig.show(rig.original);
    QCOMPARE(rig.text(), before);
    QCOMPARE(rig.selected(), "modules[2].output");
    QCOMPARE(rig.tree.selectedLines().size(), 1U);
  }

  void reopensWhatAnUndoBringsBack() {
    Rig rig(snapshotOf("sequencer-lstm"), 250);
    const std::string clone = "modules[1].sharedClones[3]";
    rig.select(clone);
    const QString before = rig.text();
    const int scrolled = rig.tree.verticalScrollBar()->value();
    QVERIFY(scrolled > 0);
    rig.apply({EditKind::StripGradients});
    QCOMPARE(rig.tree.verticalScrollBar()->value(), scrolled);
    rig.apply({EditKind::ClearState});
    QVERIFY(!rig.text().contains("clones"));
    rig.show(rig.original);
    QCOMPARE(rig.text(), before);
    QCOMPARE(rig.selected().toStdString(), clone);
  }

  void linksTiedLayersWhileTheyAreFolded() {
    const Rig rig(snapshotOf("siamese"));
    const std::vector<ScreenRow> rows = rig.tree.rowsOnScreen();
    QStringList ties;
    std::set<int> lanes;
    for (const Link& link : rig.gutter.links()) {
      const Outline& outline = rig.tree.content()->outline();
      if (outline.bonds()[link.bond].sharing != BondKind::Tied) continue;
      lanes.insert(link.lane);
      for (const Link::End& end : link.ends) {
        QVERIFY(end.isFolded);
        ties << QString::fromStdString(
            outline.label(rig.tree.content()->listing.lines()[rows[end.row].line].row));
      }
    }
    QCOMPARE(ties.join(", "), "1 Linear, 1 Linear, 3 Linear, 3 Linear");
    QCOMPARE(lanes.size(), 2U);
  }

  void jumpsAlongALink() {
    Rig rig(snapshotOf("siamese"), 250);
    rig.select(firstWeight);
    const QPoint dot(rig.gutter.width() - 5,
                     rig.tree.viewport()->y() + rig.pointOf(firstWeight).y());
    QVERIFY(tipAt(&rig.gutter, dot).contains(twinWeight));
    clickAt(&rig.gutter, dot);
    QCOMPARE(rig.selected(), twinWeight);
    QVERIFY(rig.tree.viewport()->rect().contains(rig.pointOf(twinWeight)));
    pressIn(rig.tree, Qt::Key_Down, Qt::AltModifier);
    QCOMPARE(rig.selected(), firstWeight);
  }

  void entersALinkOrATensor() {
    const Rig rig(smallModel());
    const QSignalSpy requests(&rig.pane, &TreePane::tensorRequested);
    pressIn(rig.tree, Qt::Key_End);
    QCOMPARE(rig.tree.currentIndex().data().toString(), "3 Tanh");
    pressIn(rig.tree, Qt::Key_Return);
    QCOMPARE(rig.tree.currentIndex().data().toString(), "2 Tanh");
    QCOMPARE(requests.size(), 0);
    doubleClickAt(rig.tree.viewport(), rig.pointOf("modules[1].bias"));
    QCOMPARE(requests.size(), 1);
  }

  void opensEverythingButClonesWithTheAsterisk() {
    const Rig rig(snapshotOf("sequencer-lstm"));
    pressIn(rig.tree, Qt::Key_Asterisk);
    QVERIFY(rig.text().contains("gradWeight"));
    QVERIFY(!rig.text().contains("sharedClones["));
  }

  void asksForTheContextMenu() {
    const Rig rig(smallModel());
    const QSignalSpy menus(&rig.selection, &Selection::menuRequested);
    const QPoint at = rig.pointOf("modules[2]");
    QTest::mouseClick(rig.tree.viewport(), Qt::RightButton, {}, at);
    QContextMenuEvent event(QContextMenuEvent::Mouse, at, rig.tree.viewport()->mapToGlobal(at));
    QApplication::sendEvent(rig.tree.viewport(), &event);
    QCOMPARE(menus.size(), 1);
    QCOMPARE(rig.selected(), "modules[2]");
  }

  void showsMarkupAsText() {
    const Rig rig(snapshotWithMarkup());
    QVERIFY(rig.text().contains("<b>Bold</b>"));
    const QString tip = tipAt(rig.tree.viewport(), rig.tree.rectOf(0).center());
    QVERIFY2(tip.contains("<i>key</i>") && tip.contains("<b>Bold</b>"), qPrintable(tip));
  }

  void explainsAnEmptyTreeAndForgetsTheFile() {
    ModelMaker make;
    Rig rig(makeSnapshot(make.file(make.table({{"epoch", 3}}))));
    QVERIFY(rig.label("Hint").startsWith("This file holds no modules"));
    rig.pane.setSnapshot(nullptr, nullptr);
    QVERIFY(rig.tree.content() == nullptr);
    QCOMPARE(rig.label("Totals"), "");
  }
};

QTEST_MAIN(TreePaneTest)
#include "tree_pane_test.moc"

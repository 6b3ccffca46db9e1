// Deliberate changes and the Compare view, by clicks.

#include <QHeaderView>
#include <QLineEdit>
#include <QTreeView>

#include "engine/graph/path.h"
#include "gui/core/text.h"
#include "gui/views/common/canvas.h"
#include "gui/views/treemap/treemap_view.h"
#include "io/t7/t7.h"
#include "tests/gui/support/driver.h"
#include "tests/support/files.h"
#include "tests/support/messages.h"
#include "tests/support/net_builder.h"

using namespace wick;
using namespace wick::gui;
using namespace wick::test;

class WindowChangesTest : public QObject {
  Q_OBJECT

  const QString tree = "Modules and tensors";

  static QString valueAtPath(Driver& user, const char* path) {
    const Graph& graph = user.document().checkpoint().graph();
    return toQt(describeValue(graph, valueAt(graph, resolvePath(graph, path))));
  }

  static void expectSavedAsIntended(Driver& user, const char* count) {
    user.saveAs(user.file("changed.t7"));
    WICK_VERIFY_CONTAINS(user.notices(), QString("Verified: %1 intended change").arg(count));
    QVERIFY(std::filesystem::exists(user.file("changed.t7")));
  }

  static std::filesystem::path epoch(Driver& user, int number, double bias) {
    NetBuilder net;
    const NodeId model = net.chain(
        {net.linear(3, 2), net.set(net.linear(2, 2), {{"bias", net.tensor({2}, {3, bias})}})});
    std::filesystem::path file = user.file(std::to_string(number) + ".t7");
    writeT7File(net.file(net.set(net.graph.add(Table()), {{"model", model}, {"epoch", number}})),
                {}, file);
    return file;
  }

private Q_SLOTS:
  void cutsAndUndoes() {
    Driver user("convnet");
    user.clickRow(tree, "9 Reshape", 0, Qt::RightButton);
    WICK_VERIFY_CONTAINS(user.entries().join('\n'), QRegularExpression("Cut after +\\(−"));
    user.choose({"Cut after"});
    QCOMPARE(valueAtPath(user, "modules"), "table of 9");
    user.press("Ctrl+Z");
    QCOMPARE(valueAtPath(user, "modules"), "table of 12");
    user.press("Ctrl+Y");
    expectSavedAsIntended(user, "1");
  }

  void removesWhatFits() {
    Driver user("convnet");
    user.clickRow(tree, "4 SpatialMaxPooling");
    user.choose({"Edit", "Remove module"});
    WICK_VERIFY_CONTAINS(user.notices(), "takes 2x5x16x16 and gives 2x5x8x8");
    user.clickRow(tree, "5 SpatialCrossMapLRN");
    user.choose({"Edit", "Remove module"});
    QCOMPARE(valueAtPath(user, "modules[5]"), "nn.Concat");
    expectSavedAsIntended(user, "1");
  }

  void preparesForInference() {
    Driver user("convnet");
    for (const char* entry :
         {"Switch to training", "Switch to evaluation", "Remove dropout", "Fold batch"})
      user.choose({"Edit", "Change the model", entry});
    user.choose({"Edit", "Convert", "To GPU"});
    QCOMPARE(valueAtPath(user, "modules[2]"), "cudnn.ReLU");
    QCOMPARE(valueAtPath(user, "modules"), "table of 10");
    QCOMPARE(valueAtPath(user, "train"), "false");
    expectSavedAsIntended(user, "4");
  }

  void setsAField() {
    Driver user("convnet");
    user.clickRow(tree, "10 Dropout");
    user.press("Ctrl+5");
    for (const char* typed : {"much", "0.125"}) {
      QCOMPARE(valueAtPath(user, "modules[10].p"), "0.3");
      user.clickRow("Fields", "0.3", 1);
      user.press("F2");
      auto* editor = qobject_cast<QLineEdit*>(QApplication::focusWidget());
      QVERIFY(editor != nullptr);
      QTest::keyClicks(editor, typed);
      user.press("Return");
      QCOMPARE(user.notices().contains("takes a number"), typed[0] == 'm');
    }
    QCOMPARE(valueAtPath(user, "modules[10].p"), "0.125");
    expectSavedAsIntended(user, "1");
  }

  void aFilterDrivesAnEdit() {
    Driver user("gpu-resnet-parallel");
    user.type("Filter", "relu");
    user.press("Return");
    user.click("Select matches");
    QCOMPARE(user.document().selection().items().size(), 4U);
    for (const Item& item : user.document().selection().items())
      QCOMPARE(user.document().checkpoint().graph().className(item.node), "cudnn.ReLU");
    user.choose({"Edit", "Remove module"});
    QCOMPARE(valueAtPath(user, "modules[1].modules[2].modules"), "table of 2");
    expectSavedAsIntended(user, "4");
  }

  void comparesTwoEpochs() {
    Driver user;
    user.open(epoch(user, 1, 4));
    user.press("Ctrl+D");
    user.type("Other file", fromPath(epoch(user, 2, 4.5)));
    user.press("Return");
    QCOMPARE(user.rows("Changes").mid(0, 3),
             QStringList({"epoch |  |  | 1 → 2", "model.modules[2].bias | 10% | 0.5 | 1 of 2",
                          "model.modules[1].weight | same |  | Unchanged"}));
    user.clickRow("Changes", "modules[2].bias");
    QCOMPARE(user.selectedPath(), "model.modules[2].bias");
    WICK_VERIFY_CONTAINS(user.find<Canvas>("Histograms").accessibleDescription(),
                         "Difference: 0.25 ±");

    const QHeaderView& header = *user.find<QTreeView>("Changes").header();
    QTest::mouseClick(header.viewport(), Qt::LeftButton, {}, {header.sectionPosition(1) + 10, 5});
    WICK_VERIFY_CONTAINS(user.rows("Changes").last(), "modules[2].bias");

    const QTreeView& modules = user.find<QTreeView>(tree);
    const int column = modules.model()->columnCount() - 1;
    QVERIFY(!modules.isColumnHidden(column));
    QCOMPARE(modules.currentIndex().siblingAtColumn(column).data().toString(), "10%");
    user.press("Ctrl+1");
    auto& treemap = static_cast<TreemapView&>(user.page().views().view(DetailViews::Page::Treemap));
    WICK_VERIFY_CONTAINS(treemap.caption(), "Coloured by change");

    user.press("Ctrl+D");
    user.click("End");
    QVERIFY(modules.isColumnHidden(column));
    QVERIFY(treemap.map()->diff == nullptr);
  }

  void comparesPyTorchFilesAndNamesOneThatIsMissing() {
    Driver user;
    user.open(dataFile("pytorch/tied.pt"));
    user.press("Ctrl+D");
    user.type("Other file", fromPath(dataFile("pytorch/tie_lost.pt")));
    user.press("Return");
    WICK_VERIFY_CONTAINS(user.rows("Changes").join('\n'), "→ not tied");
    user.type("Other file", "missing.pt");
    user.press("Return");
    WICK_VERIFY_CONTAINS(user.page().views().view(DetailViews::Page::Compare).hint(), "missing.pt");
  }

  void verifiesAgainstTheOtherTab() {
    Driver user("siamese-sharing-lost");
    user.open(user.copyOf("siamese"));
    user.choose({"File", "Compare with"});
    user.click("Verify against it");
    WICK_VERIFY_CONTAINS(user.notices(), "0 of 4 ties kept");
    user.clickRow("Errors by module", "Differs");
    WICK_VERIFY_CONTAINS(user.rows("Errors by module").first(),
                         " | " + user.selectedPath() + " | ");
  }
};

QTEST_MAIN(WindowChangesTest)
#include "window_changes_test.moc"

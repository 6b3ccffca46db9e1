#include <QComboBox>
#include <QLabel>
#include <QPlainTextEdit>
#include <QTabBar>

#include "gui/panels/lower_panels.h"
#include "gui/tree/module_tree.h"
#include "gui/views/treemap/treemap_view.h"
#include "io/t7/t7.h"
#include "tests/bench/sequencer.h"
#include "tests/gui/support/driver.h"
#include "tests/support/net_builder.h"

using namespace wick;
using namespace wick::gui;
using namespace wick::test;

namespace {

const QString tree = "Modules and tensors";

LowerPanels& panelsOf(Driver& user) {
  return user.find<LowerPanels>("Panels");
}

QString sharingOf(Driver& user) {
  return user.find<QLabel>("sharing").text();
}

}  // namespace

/// Grouping, aliases, folded clones, the line on sharing and the folding panels.
class WindowOverviewTest : public QObject {
  Q_OBJECT

private Q_SLOTS:
  void theTreeAndTheTreemapGroupTogether() {
    Driver user("convnet-flattened");
    user.pick("Grouping of the treemap", "By field");
    QCOMPARE(user.find<QComboBox>("Grouping of the tree").currentText(), "By field");
    const Treemap& map = *user.page().views().treemapView().map();
    // Each of the three convolutions holds both, at the same size.
    QCOMPARE(map.tiles[0].label, "fgradInput in 3 layers");
    QVERIFY(std::ranges::any_of(
        map.tiles, [](const auto& tile) { return tile.label == "finput in 3 layers"; }));

    user.clickRow(tree, "finput");
    QCOMPARE(user.document().selection().items().size(), 3U);
    QVERIFY(user.selectedPath().endsWith(".finput"));

    user.pick("Grouping of the tree", "By module");
    const ModuleTree& view = user.find<ModuleTree>(tree);
    QCOMPARE(view.selectedLines().size(), 3U);
    QVERIFY(!view.rectOf(view.currentLine()).isEmpty());
  }

  void aliasesShowOnRequest() {
    Driver user("convnet-flattened");
    const auto lines = [&] {
      return user.find<ModuleTree>(tree).content()->listing.lines().size();
    };
    const size_t without = lines();
    user.click("Aliases");
    QCOMPARE(lines(), without + 2);
  }

  void oneOfManyClonesOpensWhenItIsAskedFor() {
    Driver user;
    writeT7File(bench::makeSequencer(200, 5, 2), {}, user.file("long.t7"));
    user.open(user.file("long.t7"));
    auto& view = user.find<ModuleTree>(tree);
    const auto folded = [&] {
      return std::ranges::count(view.content()->outline().rows(), true, &Row::isFolded);
    };
    const auto before = folded();
    QVERIFY(before > 500);

    const std::string weight = "modules[1].sharedClones[150].modules[2].weight";
    user.document().selection().select(itemAtPath(user.document().inventory(), weight, noNode));
    user.settle();
    QCOMPARE(folded(), before - 1);
    QCOMPARE(view.currentIndex().data().toString(), "weight");

    const Listing& listing = view.content()->listing;
    LineIndex line = 0;
    while (!listing.rowAt(line).isFolded) ++line;
    view.goTo(line);
    view.setFocus();
    user.press("Right");
    QCOMPARE(folded(), before - 2);
    QVERIFY(view.isExpanded(view.currentIndex()));
    QVERIFY(view.model()->rowCount(view.currentIndex()) > 0);
  }

  void thePanelsFoldOnceNothingIsLeftToFix() {
    Driver user("siamese-sharing-lost");
    QVERIFY(!panelsOf(user).isFolded());
    QVERIFY(sharingOf(user).startsWith("Sharing is in doubt"));

    user.document().apply({{EditKind::TieDuplicates}});
    user.settle();
    QCOMPARE(sharingOf(user), "Sharing is intact: 4 ties.");
    QCOMPARE(panelsOf(user).height(), panelsOf(user).tabBar()->height());

    user.click("Open or fold the panels");
    QVERIFY(panelsOf(user).height() > 4 * panelsOf(user).tabBar()->height());
    user.press("Ctrl+L");
    QVERIFY(!panelsOf(user).isFolded());
    user.press("F9");
    user.press("Ctrl+Z");
    user.press("Ctrl+Z");
    QVERIFY(panelsOf(user).isFolded());
  }

  void everyNoteOfAnEditCanBeRead() {
    NetBuilder net;
    std::vector<NodeId> layers(6);
    for (NodeId& layer : layers) layer = net.module("cudnn.VolumetricSoftMax");
    Driver user;
    writeT7File(net.file(net.chain(layers)), {}, user.file("model.t7"));
    user.open(user.file("model.t7"));
    user.document().apply({{EditKind::Backend}});
    user.settle();
    QVERIFY(!user.notices().contains("modules[6]") && !user.notices().contains(u'…'));
    user.click("Show all 6 notes");
    QVERIFY(user.find<QPlainTextEdit>("Notes").toPlainText().contains("modules[6]"));
  }
};

QTEST_MAIN(WindowOverviewTest)
#include "window_overview_test.moc"

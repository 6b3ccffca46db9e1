#include <QTest>

#include "engine/graph/path.h"
#include "engine/views/breakdown.h"
#include "engine/views/fields.h"
#include "engine/views/lanes.h"
#include "engine/views/names.h"
#include "tests/support/editing.h"
#include "tests/support/files.h"
#include "tests/support/sketch.h"

using namespace wick;
using namespace wick::test;

namespace {

Lanes lanesOf(const Inventory& inventory, const LaneQuery& query = {}) {
  return listLanes(inventory, Accounting(inventory), query);
}

}  // namespace

class FileInspectionTest : public QObject {
  Q_OBJECT

private Q_SLOTS:
  void partsAddUp_data() {
    QTest::addColumn<QString>("name");
    for (const std::string& name : modelNames("checkpoints")) {
      QTest::newRow(name.c_str()) << QString::fromStdString(name);
    }
  }
  void partsAddUp() {
    QFETCH(QString, name);
    const Inventory inventory(readCheckpoint(name.toStdString()));
    const Accounting accounting(inventory);
    for (std::vector<Part> pending{modulePart(accounting, noModule)}; !pending.empty();) {
      const Part whole = pending.back();
      pending.pop_back();
      RoleBytes sum;
      for (const Part& part : partsOf(inventory, accounting, whole, whole.bytes.total() / 50)) {
        sum += part.bytes;
        if (part.hasParts()) pending.push_back(part);
      }
      QCOMPARE(sum, whole.bytes);
    }
  }

  void leadsToACloneThroughItsFold() {
    const Inventory inventory(readCheckpoint("sequencer-lstm"));
    const ModuleIndex clone = inventory.chooseModule("modules[1].sharedClones[4]");
    QStringList labels;
    for (const Part& part : trailTo(inventory, Accounting(inventory), clone)) {
      labels << QString::fromStdString(partLabel(inventory, part));
    }
    QCOMPARE(labels.join(" > "), "File > Sequencer > 1 Recursor > 9 clones > clone 4");
  }

  void putsTiesOneUnderTheOtherAndSlicesSideBySide() {
    const Inventory inventory(readCheckpoint("siamese"));
    const Lane lane = lanesOf(inventory).lanes.front();
    QVERIFY(lane.tied && lane.flattened);
    QCOMPARE(lane.rows, 2);
    std::vector<std::tuple<int64_t, int64_t, int>> bars;
    bars.reserve(lane.bars.size());
    for (const LaneBar& bar : lane.bars)
      bars.emplace_back(bar.extent.begin, bar.extent.end, bar.row);
    QCOMPARE(bars, (decltype(bars){{0, 400, 0},
                                   {0, 400, 1},
                                   {400, 420, 0},
                                   {400, 420, 1},
                                   {420, 580, 0},
                                   {420, 580, 1},
                                   {580, 588, 0},
                                   {580, 588, 1}}));
  }

  void marksGapsAndUnreferencedStretches() {
    Sketch sketch;
    const NodeId column = sketch.view(sketch.tensor({20}), 2, {3}, {4});
    const Lane lane = lanesOf(Inventory(sketch.rootedAt(column))).lanes.at(0);
    QCOMPARE(lane.bars.at(0).runs, (Ranges{{2, 3}, {6, 7}, {10, 11}}));
    QCOMPARE(lane.unreferenced, (Ranges{{0, 2}, {11, 20}}));
    QCOMPARE(lane.unreferencedBytes, 17U * 4);
  }

  void drawsClonesAsOneBar() {
    const Inventory inventory(readCheckpoint("sequencer-lstm"));
    const Lane lane = lanesOf(inventory).lanes.front();
    QCOMPARE(std::tuple(lane.views, lane.viewsInClones, lane.bars.size()), std::tuple(10, 9, 1));
    QCOMPARE(findBar(inventory, lane, inventory.viewsOf(lane.storage).back()), lane.bars.data());
  }

  void accountsForTheLanesThatItLeavesOut() {
    const Inventory inventory(readCheckpoint("siamese"));
    const Lanes lanes = lanesOf(inventory, {.onlyShared = false, .mostLanes = 2});
    QCOMPARE(lanes.lanes.size() + lanes.omitted, inventory.storages().size());
    QCOMPARE(lanes.omittedBytes, Accounting(inventory).file()[Role::Buffer]);
  }

  void listsFieldsInOrder() {
    ModelMaker make;
    const Value root = make.table({{"zeta", std::string("two\nlines")},
                                   {"size", make.sizes({2, 3})},
                                   {"layer", make.layer("nn.Linear", {2, 3})}});
    const Inventory inventory(make.file(root));
    const Graph& graph = inventory.graph();
    std::vector<std::string> names;
    for (const Slot slot : entrySlots(graph, root.id(), 0, entryCount(graph, root.id()))) {
      names.push_back(fieldName(graph, slot));
    }
    QCOMPARE(names, (std::vector<std::string>{"layer", "size", "zeta"}));
    QVERIFY(summariseValue(graph, make.get(root, "size")).ends_with(": 2, 3"));
    QCOMPARE(detailValue(graph, make.get(root, "zeta")), "two\nlines");
    const Slot bias = resolvePath(graph, "layer.gradBias");
    QCOMPARE(fieldUse(inventory, bias), "gradient");
    QCOMPARE(ownerOf(inventory, bias), make.get(root, "layer").id());
  }
};

QTEST_APPLESS_MAIN(FileInspectionTest)
#include "file_inspection_test.moc"

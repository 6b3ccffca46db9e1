#include "engine/graph/graph.h"

#include <QTest>

#include "engine/base/error.h"
#include "engine/graph/walk.h"
#include "tests/support/sketch.h"

using namespace wick;
using namespace wick::test;

class GraphTest : public QObject {
  Q_OBJECT

private slots:
  void valuesFollowLua() {
    const Graph graph;
    QVERIFY(Value::number(0).isTrue());
    QVERIFY(!Value::boolean(false).isTrue());
    QVERIFY(Value::node(noNode).isNil());
    QVERIFY(graph.string("a") == graph.string(std::string("a")));
    QCOMPARE(graph.string({"a\0b", 3}).text().size(), 3U);
    QCOMPARE(Value::number(-3).toInteger(), -3);
    for (const double number : {0.5, 1e300, std::nan("")}) {
      QVERIFY(!Value::number(number).toInteger());
    }
  }

  void aSnapshotKeepsItsContent() {
    Sketch sketch;
    std::vector<NodeId> tables(2000);
    for (NodeId& table : tables) table = sketch.table();
    const Graph before = sketch.graph;
    QVERIFY(before.isSameSnapshot(sketch.graph));

    sketch.setNumbers(tables[1500], {{"x", 7}});
    const NodeId added = sketch.table();
    QVERIFY(!before.isSameSnapshot(sketch.graph));
    QCOMPARE(sketch.graph.field(tables[1500], "x").toNumber(), 7.0);
    QVERIFY(before.field(tables[1500], "x").isNil());
    QVERIFY(!before.table(added));
    // Untouched nodes are shared, not copied.
    QCOMPARE(before.table(tables[0]), sketch.graph.table(tables[0]));
  }

  void settingAFieldKeepsTheOrder() {
    Sketch sketch;
    const NodeId object = sketch.object("A");
    sketch.setNumbers(object, {{"a", 1}, {"b", 2}, {"c", 3}, {"a", 4}});
    sketch.graph.setField(object, "b", {});
    const auto& entries = sketch.graph.table(sketch.graph.fieldsOf(object))->entries;
    QCOMPARE(entries.size(), 2U);
    QCOMPARE(entries[0].key.text(), "a");
    QCOMPARE(entries[0].value.toNumber(), 4.0);
    QCOMPARE(entries[1].key.text(), "c");
  }

  void anArrayIsInKeyOrderAndEndsAtAGap() {
    Graph graph;
    const auto entry = [](double key) {
      return Entry{Value::number(key), Value::number(10 * key)};
    };
    const NodeId id = graph.add(Table{{entry(2), entry(4), entry(0), entry(1), entry(1.5)}});
    QVERIFY(graph.array(id) == (std::vector{Value::number(10), Value::number(20)}));
    QVERIFY(arraySlots(graph, id) == (std::vector{Slot::ofEntry(id, 3), Slot::ofEntry(id, 0)}));
  }

  void ofTwoEqualKeysTheLaterCounts() {
    Graph graph;
    const Value key = graph.string("k");
    const NodeId id = graph.add(Table{{{key, Value::number(1)}, {key, Value::number(2)}}});
    QCOMPARE(graph.field(id, "k").toNumber(), 2.0);
    QCOMPARE(valueAt(graph, *findField(graph, id, "k")).toNumber(), 2.0);
  }

  void lookUpsOnTheWrongKindGiveNothing() {
    Sketch sketch;
    const NodeId tensor = sketch.tensor({2});
    QVERIFY(sketch.graph.field(tensor, "size").isNil());
    QVERIFY(sketch.graph.array(noNode).empty());
    QVERIFY(!findField(sketch.graph, tensor, "size"));
    QVERIFY_THROWS_EXCEPTION(Error, sketch.graph.replace(noNode, Table()));
  }

  void aSerialisedTableHasAClass() {
    Sketch sketch;
    const NodeId id = sketch.table();
    sketch.graph.setField(id, "dpnn_typename", sketch.graph.string("cudnn.ReLU"));
    sketch.graph.setClassName(id, "nn.ReLU");
    QCOMPARE(sketch.graph.className(id), "nn.ReLU");
  }

  void reachableFollowsKeysAndCyclesOnce() {
    Sketch sketch;
    const NodeId tensor = sketch.tensor({2});
    sketch.table({{"unreachable", tensor}});
    const NodeId root = sketch.table();
    sketch.graph.edit<Table>(root).set(Value::node(tensor), Value::node(root));
    QCOMPARE(reachable(sketch.rootedAt(root)),
             (std::vector{root, tensor, sketch.graph.tensor(tensor)->storage}));
  }

  void aSlotIsOneReference() {
    Sketch sketch;
    const NodeId shared = sketch.table();
    const NodeId root = sketch.table({{"a", shared}, {"b", shared}});
    const Slot slot = *findField(sketch.graph, root, "b");
    setValueAt(sketch.graph, slot, Value::boolean(true));
    QCOMPARE(keyOf(sketch.graph, slot).text(), "b");
    QCOMPARE(sketch.graph.field(root, "a").id(), shared);
    QVERIFY(sketch.graph.field(root, "b") == Value::boolean(true));
  }

  void aViewKnowsItsSpan() {
    const Tensor transposed{.size = {3, 2}, .stride = {1, 4}};
    QCOMPARE(transposed.span(), 7);
    QVERIFY(!transposed.isContiguous());
    QVERIFY((Tensor{.size = {1, 3}, .stride = {99, 1}}.isContiguous()));
    QCOMPARE((Tensor{.size = {5, 2}, .stride = {0, 1}}.viewedBytes()), 80U);
    QVERIFY(Tensor().isEmpty());
    QVERIFY_THROWS_EXCEPTION(LimitError, (Tensor{.size = {3}, .stride = {INT64_MAX}}.span()));
  }
};

QTEST_GUILESS_MAIN(GraphTest)
#include "graph_test.moc"

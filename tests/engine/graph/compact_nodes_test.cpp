#include <QTest>
#include <thread>

#include "engine/graph/walk.h"
#include "io/t7/t7.h"
#include "tests/support/sketch.h"

using namespace wick;
using namespace wick::test;

class CompactNodesTest : public QObject {
  Q_OBJECT

private slots:
  void aNumberKeepsEveryBit() {
    for (uint64_t top = 0; top <= UINT16_MAX; ++top) {
      for (const uint64_t rest : {uint64_t{0}, uint64_t{1}, (uint64_t{1} << 48U) - 1}) {
        const uint64_t bits = top << 48U | rest;
        const Value value = Value::number(std::bit_cast<double>(bits));
        QCOMPARE(value.kind(), Value::Kind::Number);
        QVERIFY(value.isNumber() && !value.isNil() && !value.isNode() && !value.holdsBytes());
        QCOMPARE(std::bit_cast<uint64_t>(*value.toNumber()), bits);
        QVERIFY(value == Value::number(std::bit_cast<double>(bits)));
      }
    }
    QVERIFY(Value::number(0.0) != Value::number(-0.0));
  }

  void anIntegerKeepsEveryBit() {
    for (unsigned bit = 0; bit < 64; ++bit) {
      const uint64_t power = uint64_t{1} << bit;
      for (const uint64_t bits : {power, power - 1, -power, ~power}) {
        const auto integer = static_cast<int64_t>(bits);
        const Value value = Value::integer(integer);
        QCOMPARE(value.kind(), Value::Kind::Integer);
        QVERIFY(!value.isNumber() && !value.holdsBytes());
        QCOMPARE(value.toInteger(), integer);
        QVERIFY(value == Value::integer(integer));
      }
    }
  }

  void equalShapesAreOneShapeOnEveryThread() {
    constexpr int64_t count = 10'000;
    std::array<std::vector<SharedShape>, 3> made;
    {
      std::vector<std::jthread> threads;
      threads.reserve(made.size());
      for (auto& shapes : made) {
        threads.emplace_back([&shapes] {
          for (int64_t i = 0; i < count; ++i) shapes.push_back({i, 7, -i});
        });
      }
    }
    QVERIFY(made[0] == made[1] && made[1] == made[2]);
    for (int64_t i = 0; i < count; ++i) QCOMPARE(made[0][i].get(), (Shape{i, 7, -i}));
    QVERIFY(SharedShape({2, 3}) < SharedShape({10}));
    QVERIFY(SharedShape(Shape()).empty() && !SharedShape({0}).empty());
  }

  void aTableOutlivesTheFileThatItWasReadFrom() {
    Sketch sketch;
    const NodeId list = sketch.graph.addArray({Value::number(5), Value::number(6)});
    const std::string content = writeT7ToMemory(sketch.rootedAt(list), {});
    Graph other;
    {
      Graph read = readT7FromMemory(content).graph;
      other.add(std::move(read.edit<Table>(0)));
      read = readT7FromMemory(content).graph;
      const Graph before = read;
      read.edit<Table>(0).entries[0].value = Value::number(1);
      read.edit<Table>(0).set(Value::number(3), Value::number(7));
      QCOMPARE(before.array(0), (std::vector{Value::number(5), Value::number(6)}));
      QCOMPARE(read.array(0), (std::vector{Value::number(1), Value::number(6), Value::number(7)}));
    }
    QCOMPARE(other.array(0), (std::vector{Value::number(5), Value::number(6)}));
  }

  void aNodeCanBecomeAnotherKind() {
    Graph graph;
    const NodeId table = graph.addArray({Value::number(1)});
    const NodeId tensor = graph.addTensor({Scalar::Float}, {2, 3});
    const Graph before = graph;
    graph.replace(table, graph.copyOf(tensor));
    QVERIFY(!graph.table(table) && !graph.isSameSnapshot(before));
    QCOMPARE(graph.tensor(table)->size.get(), (Shape{2, 3}));
    QCOMPARE(graph.size(), before.size());
    QCOMPARE(before.array(table).size(), 1U);
  }

  /// The reader remembers strings by their first, middle and last bytes.
  void stringsThatDifferInOneByteStayApart() {
    Sketch sketch;
    std::vector<Value> texts;
    for (size_t length = 0; length < 40; ++length) {
      for (size_t at = 0; at <= length; ++at) {
        std::string text(length, 'a');
        texts.push_back(sketch.graph.string(text));
        if (at < length) text[at] = '\0';
        texts.push_back(sketch.graph.string(text));
      }
    }
    const std::string content = writeT7ToMemory(sketch.rootedAt(sketch.graph.addArray(texts)), {});
    QCOMPARE(writeT7ToMemory(readT7FromMemory(content).graph, {}), content);
  }

  /// It also remembers the layouts that it has checked.
  void aKnownLayoutIsStillHeldToItsStorage() {
    Sketch sketch;
    const NodeId whole = sketch.tensor({2, 3});
    const NodeId beyond = sketch.view(whole, 1, {2, 3}, {3, 1});
    const std::string content = writeT7ToMemory(sketch.rootedAt(sketch.list({whole, beyond})), {});
    QVERIFY_THROWS_EXCEPTION(FormatError, readT7FromMemory(content));
  }

  void aLargeFileReadsBackExactly() {
    Sketch sketch;
    std::vector<Value> items;
    items.reserve(150'000);
    for (int64_t i = 0; i < 150'000; ++i)
      items.push_back(Value::node(sketch.table({{"x", sketch.tensor({1 + i % 3})}})));
    const std::string content = writeT7ToMemory(sketch.rootedAt(sketch.graph.addArray(items)), {});
    QVERIFY(writeT7ToMemory(readT7FromMemory(content).graph, {}) == content);
  }
};

QTEST_GUILESS_MAIN(CompactNodesTest)
#include "compact_nodes_test.moc"

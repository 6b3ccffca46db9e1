#include "engine/views/diagram.h"

#include <fmt/format.h>

#include <QTest>

#include "engine/views/diagram_plan.h"
#include "engine/views/shapes.h"
#include "tests/support/editing.h"
#include "tests/support/files.h"
#include "tests/support/net_builder.h"

using namespace wick;
using namespace wick::test;
using Kind = DiagramBox::Kind;

namespace {

/// "input > Linear, Linear > output".
QString edgesOf(const Diagram& diagram) {
  QStringList edges;
  for (const DiagramEdge& edge : diagram.edges) {
    const char* arrow = edge.kind == DiagramEdge::Kind::Assumed ? "?" : ">";
    edges << QString::fromStdString(fmt::format("{} {} {}", diagram.boxes[edge.from].title, arrow,
                                                diagram.boxes[edge.to].title));
  }
  return edges.join(", ");
}

const DiagramBox& boxTitled(const Diagram& diagram, std::string_view title) {
  const auto found = std::ranges::find(diagram.boxes, title, &DiagramBox::title);
  if (found == diagram.boxes.end()) throw Error(fmt::format("no box is called {}", title));
  return *found;
}

Graph residualModel() {
  NetBuilder net;
  const NodeId fork =
      net.container("nn.ConcatTable", {net.linear(4, 4), net.module("nn.Identity")});
  return net.file(net.chain({fork, net.module("nn.CAddTable"), net.module("nn.Tanh")}));
}

}  // namespace

class DiagramTest : public QObject {
  Q_OBJECT

private Q_SLOTS:
  void followsTablesThroughContainers() {
    QCOMPARE(edgesOf(describeDiagram(Inventory(residualModel()), 0)),
             "input > Linear, input > Identity, Linear > CAddTable, Identity > CAddTable, "
             "CAddTable > Tanh, Tanh > output");
  }

  void foldsContainers() {
    const Inventory inventory(residualModel());
    const Diagram diagram = describeDiagram(inventory, 0, {.levels = 1});
    QCOMPARE(edgesOf(diagram),
             "input > ConcatTable, ConcatTable > CAddTable, CAddTable > Tanh, Tanh > output");
    QCOMPARE(diagram.boxes[diagram.boxOf(inventory, 2)].kind, Kind::Folded);
    const Diagram opened =
        describeDiagram(inventory, 0, {.levels = 1, .open = {{inventory.modules()[1].node, true}}});
    QCOMPARE(boxTitled(opened, "ConcatTable").kind, Kind::Frame);
  }

  void saysWhenWiringIsAssumed() {
    NetBuilder net;
    const Inventory inventory(
        net.file(net.container("my.Block", {net.module("nn.Tanh"), net.module("nn.Sigmoid")},
                               {{"output", net.tensor({2})}})));
    QCOMPARE(edgesOf(describeDiagram(inventory, 0)),
             "input ? Tanh, input ? Sigmoid, Tanh ? output, Sigmoid ? output");
  }

  void drawsTheTiesOfASiameseNetwork() {
    const Diagram diagram = describeDiagram(Inventory(readCheckpoint("siamese")), 0);
    QCOMPARE(diagram.ties.size(), 2U);
    for (const DiagramTie& tie : diagram.ties) {
      QCOMPARE(tie.fields, "weight, bias");
      QCOMPARE(diagram.boxes[tie.first].detail, diagram.boxes[tie.second].detail);
      QVERIFY(diagram.boxes[tie.first].frame != diagram.boxes[tie.second].frame);
    }
  }

  void wiresTheNodesOfAGraph() {
    const Inventory inventory(readCheckpoint("unet-inplace-skip"));
    const Diagram diagram = describeDiagram(inventory, 0);
    const auto join =
        static_cast<BoxIndex>(&boxTitled(diagram, "JoinTable") - diagram.boxes.data());
    QCOMPARE(std::ranges::count(diagram.edges, join, &DiagramEdge::to), 2);
    QCOMPARE(diagram.firstBoxes.size(), inventory.modules().size());
  }

  void showsARecurrentCellAsOneLayerUntilAsked() {
    const Inventory inventory(readCheckpoint("sequencer-lstm"));
    QCOMPARE(edgesOf(describeDiagram(inventory, 0)),
             "input > LSTM, LSTM > Linear, Linear > LSTM, LSTM > output");
    const Diagram open = describeDiagram(inventory, 0, {.levels = Diagram::mostLevels});
    QCOMPARE(std::ranges::count(open.edges, DiagramEdge::Kind::Feedback, &DiagramEdge::kind), 4);
  }

  void tracesShapes() {
    const Inventory inventory(residualModel());
    const ModelShapes shapes = findShapes(inventory, 0, "7x4");
    QCOMPARE(shapes.note, "shapes are for an input of 7x4");
    const Diagram diagram = describeDiagram(inventory, 0, {}, shapes.calls);
    QCOMPARE(boxTitled(diagram, "input").shape, "7x4");
    QCOMPARE(boxTitled(diagram, "ConcatTable").shape, "{7x4, 7x4}");
    QCOMPARE(boxTitled(diagram, "Tanh").shape, "7x4");
    QCOMPARE(findShapes(inventory, 0, "").calls.size(), inventory.modules().size());
  }

  void explainsAnInputThatDoesNotFit() {
    const Inventory inventory(residualModel());
    QVERIFY(findShapes(inventory, 0, "7x5").note.find("modules[1].modules[1]") !=
            std::string::npos);
    const ModelShapes nonsense = findShapes(inventory, 0, "seven");
    QVERIFY(nonsense.calls.empty());
    QVERIFY(nonsense.note.find("seven") != std::string::npos);
  }

  void fallsBackOnSavedOutputs() {
    QCOMPARE(boxTitled(describeDiagram(Inventory(readCheckpoint("siamese")), 0), "Tanh").shape,
             "16x20");
  }

  void staysWithinItsLimits() {
    NetBuilder net;
    std::vector<NodeId> layers(5000);
    for (NodeId& layer : layers) layer = net.module("nn.Tanh");
    const Diagram diagram = describeDiagram(Inventory(net.file(net.chain(layers))), 0);
    QVERIFY(diagram.truncated);
    QCOMPARE(boxTitled(diagram, "3,502 more modules").kind, Kind::Omitted);

    const NodeId loop = net.chain({});
    net.set(loop, {{"modules", net.graph.addArray({Value::node(loop), Value::node(loop)})}});
    QCOMPARE(edgesOf(describeDiagram(Inventory(net.file(loop)), 0)),
             "input > Sequential, Sequential > Sequential, Sequential > output");
  }

  void putsThePlanOnTheBoxes() {
    NetBuilder net;
    const Inventory inventory(
        net.file(net.chain({net.linear(2, 3), net.module("nn.Tanh"), net.linear(3, 2)})));
    const Diagram diagram = describeDiagram(inventory, 0);
    const std::vector<BoxPlan> plans = planBoxes(inventory, diagram, planSharing(inventory, 0));
    QCOMPARE(plans[diagram.boxOf(inventory, 1)].output->sharing, Sharing::Shareable);
    QCOMPARE(plans[diagram.boxOf(inventory, 2)].output->sharing, Sharing::ReadByBackward);
  }

  void connectsEveryLayer_data() {
    QTest::addColumn<QString>("name");
    for (const std::string& name : modelNames("checkpoints")) {
      if (name != "tensors-only") QTest::newRow(name.c_str()) << QString::fromStdString(name);
    }
  }
  void connectsEveryLayer() {
    QFETCH(QString, name);
    const Inventory inventory(readCheckpoint(name.toStdString()));
    const Diagram diagram = describeDiagram(inventory, principalModel(inventory), {.levels = 24});
    for (BoxIndex box = 0; box < diagram.boxes.size(); ++box) {
      const bool isFed = std::ranges::count(diagram.edges, box, &DiagramEdge::to) > 0;
      if (diagram.boxes[box].kind != Kind::Port)
        QCOMPARE(isFed, diagram.boxes[box].kind != Kind::Frame);
    }
    for (const DiagramEdge& edge : diagram.edges) {
      QCOMPARE(edge.from > edge.to, edge.kind == DiagramEdge::Kind::Feedback);
    }
  }
};

QTEST_APPLESS_MAIN(DiagramTest)
#include "diagram_test.moc"

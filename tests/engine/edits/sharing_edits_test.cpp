// The edits that tie duplicates and share buffers. sharing_torch7_test runs their results.

#include <QTest>
#include <set>

#include "engine/edits/report.h"
#include "engine/edits/table.h"
#include "engine/graph/elements.h"
#include "engine/model/ties.h"
#include "engine/plan/plan.h"
#include "engine/verify/verify.h"
#include "tests/engine/plan/models.h"

using namespace wick;
using enum EditKind;
using test::findingsOf;
using test::ModelSketch;
using test::nodeAt;
using test::readCheckpoint;

namespace {

const Tensor& tensorAt(const Graph& graph, std::string_view path) {
  return *graph.tensor(nodeAt(graph, path));
}

Verdict verdictOn(const Graph& before, const Graph& after, EditKind edit) {
  return verifyEdited(Inventory(before), Inventory(after),
                      {.run = {.device = "cpu"}, .edits = {{edit}}})
      .verdict;
}

std::multiset<double> marksIn(const Graph& graph) {
  std::multiset<double> marks;
  const Inventory inventory(graph);
  for (const Module& module : inventory.modules()) {
    for (const BufferField field : bufferFields) {
      if (const auto mark = graph.field(module.node, markOf(field)).toNumber()) marks.insert(*mark);
    }
  }
  return marks;
}

}  // namespace

class SharingEditsTest : public QObject {
  Q_OBJECT

private slots:
  void tyingDuplicatesRestoresALostTie() {
    const Graph lost = readCheckpoint("siamese-sharing-lost");
    const Graph tied = applyEdit(lost, {.kind = TieDuplicates}).graph;
    QCOMPARE(findTies(Inventory(tied)).size(), 4U);
    QCOMPARE(findTies(Inventory(tied), {Role::Gradient}).size(), 4U);
    QCOMPARE(trainingOf(Inventory(tied)), Training::Possible);
    QCOMPARE(verdictOn(lost, tied, TieDuplicates), Verdict::Verified);
    QVERIFY(!applyEdit(tied, {.kind = TieDuplicates}).changed);
  }

  void aRemedyTiesOnlyItsOwnParameters() {
    const Graph lost = readCheckpoint("siamese-sharing-lost");
    const Finding first = findingsOf(lost, FindingKind::DuplicateParameters).at(0);
    const Graph tied = applyEdit(lost, editFor(first.remedy.value())).graph;
    QCOMPARE(findTies(Inventory(tied)).size(), 1U);
    QCOMPARE(findingsOf(tied, FindingKind::DuplicateParameters).size(), 3U);
    QCOMPARE(verdictOn(lost, tied, TieDuplicates), Verdict::Verified);
  }

  void noOtherEditTiesDuplicates() {
    const Graph cleaned =
        applyEdits(readCheckpoint("siamese-sharing-lost"), {{.kind = ClearState},
                                                            {.kind = TieGradients},
                                                            {.kind = ShareForInference},
                                                            {.kind = Compact}})
            .graph;
    QVERIFY(findTies(Inventory(cleaned)).empty());
  }

  void aTransposedCopyIsTiedSoThatALookupStaysContiguous() {
    ModelSketch sketch;
    const NodeId transposed =
        addTensorOf(sketch.graph, {Scalar::Float}, {3, 2}, std::vector<double>{0, 3, 1, 4, 2, 5});
    const NodeId lookup = sketch.module("nn.LookupTable", {{"weight", sketch.tensor({2, 3})},
                                                           {"gradWeight", sketch.tensor({2, 3})}});
    const Graph tied =
        applyEdit(sketch.rootedAt(sketch.sequence(
                      {sketch.linearOver(transposed, sketch.tensor({3, 2})), lookup})),
                  {.kind = TieDuplicates})
            .graph;
    QCOMPARE(tensorAt(tied, "modules[1].weight").storage,
             tensorAt(tied, "modules[2].weight").storage);
    QCOMPARE(readDoubles(tied, transposed), (std::vector<double>{0, 3, 1, 4, 2, 5}));
    QVERIFY(tensorAt(tied, "modules[2].gradWeight").isContiguous());
    QCOMPARE(tensorAt(tied, "modules[1].gradWeight").stride, (Shape{1, 3}));
  }

  void tyingNeverBreaksAnotherTie() {
    ModelSketch sketch;
    std::vector<NodeId> modules;
    for (const int64_t row : {0, 1}) {
      const NodeId weight = sketch.tensor({3, 3});
      modules.insert(modules.end(),
                     {sketch.linearOver(weight),
                      sketch.linearOver(sketch.view(weight, 3 * row, {1, 3}, {3, 1}))});
    }
    const EditResult result =
        applyEdit(sketch.rootedAt(sketch.sequence(modules)), {.kind = TieDuplicates});
    QVERIFY(!result.changed);
    QCOMPARE(result.left.at(0).path, "modules[3]");
  }

  void marksAreThePlanAndCannotMeetOpenNmtsOwn() {
    const Graph unsafe = readCheckpoint("opennmt-unsafe-sharing");
    const Graph marked = applyEdit(unsafe, {.kind = ShareBetweenClones}).graph;
    const std::multiset<double> marks = marksIn(marked);
    QCOMPARE(marks.size(), 16U);
    QCOMPARE(std::set(marks.begin(), marks.end()).size(), marks.size());
    QVERIFY(*marks.begin() > *marksIn(unsafe).rbegin());
    const SharingPlan plan = planSharing(Inventory(marked), 0);
    for (const PlannedBuffer& buffer : plan.steps.at(0).buffers) {
      QCOMPARE(buffer.marked, buffer.isShareable() && !buffer.isView);
    }
    QVERIFY(marked.array(nodeAt(marked, "networkClones")).empty());
    QVERIFY(collectFindings(Inventory(marked)).empty());
    QCOMPARE(writeT7ToMemory(applyEdit(marked, {.kind = ShareBetweenClones}).graph),
             writeT7ToMemory(marked));
  }

  void inferenceSharingSaysSoAndCanBeUndone() {
    const EditResult result =
        applyEdit(readCheckpoint("convnet-flattened"), {.kind = ShareForInference});
    QVERIFY(result.notes.back().find("for inference only") != std::string::npos);
    const Graph shared = readT7FromMemory(writeT7ToMemory(result.graph)).graph;
    QCOMPARE(trainingOf(Inventory(shared)), Training::BuffersShared);
    const NodeId pool = tensorAt(shared, "modules[1].output").storage;
    QVERIFY(Inventory(shared).viewsOf(pool).size() > 1);
    QCOMPARE(shared.storage(pool)->count, 0);
    QCOMPARE(tensorAt(shared, "modules[12].output").storage, noNode);
    for (const EditKind undo : {ClearState, RestoreGradients}) {
      const Graph undone = applyEdit(shared, {.kind = undo}).graph;
      QCOMPARE(trainingOf(Inventory(undone)), Training::Possible);
      QCOMPARE(tensorAt(undone, "modules[1].output").storage, noNode);
    }
  }

  void sharingKeepsToItsSubtree() {
    ModelSketch sketch;
    const auto model = [&] { return sketch.chain(std::vector<std::string_view>(5, "nn.Copy")); };
    const Graph graph = sketch.rootedAt(sketch.table({{"a", model()}, {"b", model()}}));
    const Graph shared = applyEdit(graph, {.kind = ShareForInference, .path = "b"}).graph;
    QCOMPARE(tensorAt(shared, "a.modules[1].output").storage, noNode);
    QVERIFY(tensorAt(shared, "b.modules[1].output").storage != noNode);
    QCOMPARE(marksIn(applyEdit(graph, {.kind = ShareBetweenClones, .path = "b"}).graph).size(), 8U);
  }

  void sharedModelsVerify_data() {
    QTest::addColumn<QString>("name");
    for (const char* name :
         {"convnet", "char-rnn", "optnet-inference", "opennmt-unsafe-sharing", "sequencer-lstm"}) {
      QTest::newRow(name) << name;
    }
  }
  void sharedModelsVerify() {
    QFETCH(QString, name);
    const Graph graph = readCheckpoint(name.toStdString());
    for (const EditKind kind : {ShareForInference, ShareBetweenClones}) {
      QCOMPARE(verdictOn(graph, applyEdit(graph, {.kind = kind}).graph, kind), Verdict::Verified);
    }
  }
};

QTEST_APPLESS_MAIN(SharingEditsTest)
#include "sharing_edits_test.moc"

#include <QTest>

#include "engine/graph/path.h"
#include "io/checkpoint/checkpoint.h"
#include "tests/support/editing.h"
#include "tests/support/net_builder.h"
#include "tests/support/pytorch.h"

using namespace wick;
using namespace wick::test;

namespace {

QString lineOf(const Checkpoint& file) {
  const SharingSummary summary = file.summariseSharing(file.check());
  return QString::fromStdString(std::string(nameOf(summary.state)) + " | " + summary.line);
}

Checkpoint open(const char* name) {
  return Checkpoint::ofGraph(readCheckpoint(name));
}

}  // namespace

class SharingSummaryTest : public QObject {
  Q_OBJECT

private slots:
  void saysWhatIsShared() {
    QCOMPARE(lineOf(open("convnet-flattened")), "none | No parameters are shared.");
    QCOMPARE(lineOf(open("siamese")), "intact | Sharing is intact: 4 ties.");
    QCOMPARE(lineOf(open("sequencer-lstm")),
             "intact | Sharing is intact: 27 clones tied to their originals.");
    QCOMPARE(lineOf(openPyTorch("tied.pt")), "intact | Sharing is intact: 1 tie.");
  }

  void countsALayerThatRunsTwice() {
    NetBuilder net;
    const NodeId layer = net.linear(3, 3);
    const NodeId relu = net.relu();
    QCOMPARE(lineOf(Checkpoint::ofGraph(net.file(net.chain({layer, relu, layer, relu})))),
             "intact | Sharing is intact: 1 module used in several places.");
  }

  void doubtsEqualParametersThatAreApart() {
    const Checkpoint lost = open("siamese-sharing-lost");
    QCOMPARE(lineOf(lost), "doubtful | Sharing is in doubt: 4 parameters have untied copies.");
    QCOMPARE(lineOf(lost.edit({{EditKind::TieDuplicates}}).checkpoint), lineOf(open("siamese")));
  }

  /// Its values differ from the original's, so it is no duplicate.
  void noticesACloneWithWeightsOfItsOwn() {
    Graph graph = readCheckpoint("sequencer-lstm");
    const Slot weight = resolvePath(graph, "modules[1].sharedClones[4].modules[2].weight");
    const Tensor old = *graph.tensor(valueAt(graph, weight).id());
    setValueAt(graph, weight, Value::node(graph.addTensor(old.type, old.size)));
    QCOMPARE(lineOf(Checkpoint::ofGraph(graph)),
             "broken | Sharing is broken: 1 clone has weights of its own.");
  }

  /// The halves now differ in type, so only the file as it was opened shows what is lost.
  void remembersTheTiesThatAnEditCut() {
    const Edit cast{
        .kind = EditKind::Type, .path = "modules[1].modules[2]", .type = {Scalar::Half}};
    QCOMPARE(lineOf(open("siamese").edit({cast}).checkpoint),
             "broken | Sharing is broken: 4 ties were lost in editing.");
  }
};

QTEST_GUILESS_MAIN(SharingSummaryTest)
#include "sharing_summary_test.moc"

// The files of tests/data/faults: each is a kind of fault that a verdict must not miss or make.

#include <QJsonArray>

#include "engine/compute/open_cpu.h"
#include "engine/graph/path.h"
#include "io/t7/t7.h"
#include "tests/support/cases.h"
#include "tests/support/files.h"
#include "tests/support/wick_process.h"

using namespace wick;
using namespace wick::test;

namespace {

std::string fault(const std::string& name) {
  return dataFile("faults/" + name + ".t7");
}

struct Converted : WickResult {
  Converted(const std::string& source, std::vector<std::string> options)
      : file(scratchFile("out.t7")) {
    options.insert(options.begin(), {"convert", source, "-o", file, "--device", "cpu"});
    static_cast<WickResult&>(*this) = runWick(options);
  }

  bool says(const char* text) const { return (out + err).contains(text); }
  Value at(std::string_view path) {
    graph = readT7(file).graph;
    return valueAt(graph, resolvePath(graph, path));
  }

  std::string file;
  Graph graph;
};

/// "kind:remedy" of each finding.
QString findingsOf(const std::string& file) {
  QStringList kinds;
  for (const QJsonValue finding : runWick({"check", file, "--json"}).json()["findings"].toArray()) {
    kinds << finding["kind"].toString() + ":" + finding["remedy"].toString();
  }
  return kinds.join(' ');
}

std::string problemWithCase(const std::string& file, const std::string& name) {
  const Graph graph = readT7(file).graph;
  const Graph data = readT7(fault(name + ".case")).graph;
  return checkCase(*compute::openCpuBackend(),
                   readCase(graph, graph.roots[0].id(), data, data.roots[0].id()),
                   compute::Element::Float);
}

}  // namespace

#define WICK_SAYS(result, text) \
  QVERIFY2((result).says(text), qPrintable((result).out + (result).err))

class FaultsTest : public QObject {
  Q_OBJECT

private slots:
  void pairsGetTheirVerdicts_data() {
    QTest::addColumn<QString>("verdict");
    for (const QString& line : QString::fromStdString(readBytes(dataFile("faults/pairs.tsv")))
                                   .trimmed()
                                   .split('\n')
                                   .mid(1)) {
      QTest::newRow(qPrintable(line.section('\t', 0, 0))) << line.section('\t', 1, 1);
    }
  }

  void pairsGetTheirVerdicts() {
    QFETCH(QString, verdict);
    const std::string pair = std::string("pairs/") + QTest::currentDataTag();
    const WickResult result =
        runWick({"verify", fault(pair + ".a"), fault(pair + ".b"), "--device", "cpu"});
    QVERIFY2(result.out.startsWith(verdict + ":"), qPrintable(result.out + result.err));
    QCOMPARE(result.status, verdict == "verified" ? 0 : 1);
  }

  void whatIsDroppedIsNamedAndCountsWhenStrict() {
    const Converted dropped(fault("flat-gradients"), {"--drop", "adam"});
    QCOMPARE(dropped.status, 0);
    const WickResult lenient = runWick({"verify", fault("flat-gradients"), dropped.file});
    QVERIFY(lenient.status == 0 && lenient.out.section('\n', 0, 0).endsWith("without adam"));
    const WickResult strict =
        runWick({"verify", fault("flat-gradients"), dropped.file, "--strict", "--json"});
    QCOMPARE(strict.status, 1);
    QCOMPARE(strict.json()["differences"][0]["path"].toString(), "adam");
  }

  void aNodeOfAGraphIsNotDropped() {
    const Converted result(fault("graph-dropout"), {"--drop", "modules[4]"});
    QCOMPARE(result.status, 2);
    WICK_SAYS(result, "is a node of an nngraph");
  }

  void aFlatGradientIsAttachedAgain() {
    const Converted stripped(fault("flat-gradients"), {"--strip-gradients"});
    WICK_SAYS(stripped, "trains only once they are restored");
    Converted restored(stripped.file, {"--restore-gradients"});
    QCOMPARE(restored.status, 0);
    const NodeId flat = restored.at("grads").id();
    const NodeId part = restored.at("model.modules[1].gradWeight").id();
    QCOMPARE(restored.graph.tensor(flat)->storage, restored.graph.tensor(part)->storage);
    QCOMPARE(runWick({"verify", fault("flat-gradients"), restored.file}).status, 0);
  }

  void newTiesAreCounted() {
    const Converted result(fault("duplicates-with-optimiser"), {"--tie-duplicates"});
    QCOMPARE(result.status, 0);
    WICK_SAYS(result, "It has 2 new ties.");
    WICK_SAYS(result, "getParameters() now gives a shorter vector");
    QCOMPARE(runWick({"verify", fault("duplicates-with-optimiser"), result.file}).status, 1);
  }

  void aLayerThatThawsIsNamed() {
    const Converted result(fault("frozen-by-function"), {"--drop-functions"});
    WICK_SAYS(result, "partly verified:");
    WICK_SAYS(result, "a layer that it froze will now train");
  }

  void whatHalfLosesIsReported() {
    const Converted result(fault("half-underflow"), {"--type", "half"});
    QCOMPARE(result.status, 1);
    WICK_SAYS(result, "Lost by the cast in adam.v:");
    WICK_SAYS(result, "2049 becomes 2048");
  }

  void eachFormOfTiedGradientsHasItsWayOfTraining() {
    WICK_SAYS(Converted(fault("tied-own-gradients"), {"--clear-state"}),
              "It can be trained with updateParameters()");
    const Converted tied(fault("tied-own-gradients"), {"--tie-gradients"});
    QCOMPARE(tied.status, 0);
    WICK_SAYS(tied, "That suits getParameters()");
  }

  void missingBuffersAreFoundAndMadeAgain() {
    QCOMPARE(findingsOf(fault("nil-buffers")), "broken-field:--clear-state");
    WICK_SAYS(Converted(fault("nil-buffers"), {"--restore-gradients"}),
              "Torch7 cannot train it as it is: modules[1] has nil for its output");
    const Converted mended(fault("nil-buffers"), {"--clear-state", "--restore-gradients"});
    WICK_SAYS(mended, "It can be trained.");
    QCOMPARE(mended.status, 0);
    QCOMPARE(findingsOf(mended.file), "");
  }

  void anImageGivesOneRow() {
    const WickResult result =
        runWick({"export", fault("image-view-cleared"), "-o", scratchFile("out.onnx")});
    QVERIFY2(result.out.contains("2x1x60x60 (found by search; sides from 60 to 63 fit)"),
             qPrintable(result.out + result.err));
  }

  void modelsGiveTheirCases_data() {
    QTest::addColumn<QString>("name");
    for (const char* name :
         {"first-state", "criterion-in-graph", "own-leaky-relu", "inn-max-pooling"})
      QTest::newRow(name) << name;
  }

  void modelsGiveTheirCases() {
    const std::string name = QTest::currentDataTag();
    QCOMPARE(problemWithCase(fault(name), name), "");
    const Converted result(fault(name), {"--clear-state", "--cpu"});
    QVERIFY2(result.out.contains("\nverified:"), qPrintable(result.out + result.err));
    QCOMPARE(problemWithCase(result.file, name), "");
  }

  void cudnnGetsContiguousGradients() {
    const Converted result(fault("to-cudnn-concat"), {"--backend", "cudnn", "--type", "cuda"});
    QCOMPARE(result.status, 0);
    WICK_SAYS(result, "Put an nn.Contiguous beside 2 modules");
    WICK_SAYS(result, "It can be trained.");
    QCOMPARE(findingsOf(result.file), "needs-gpu:--cpu");

    const Converted broken(result.file, {"--drop", "modules[1].modules[2].modules[2]", "--insist"});
    WICK_SAYS(broken, "gets a gradOutput that is not contiguous");
    QCOMPARE(findingsOf(broken.file), "cudnn-refuses: needs-gpu:--cpu");
  }

  void aFullConvolutionWithATableStaysInNn() {
    const Converted result(fault("to-cudnn-table-input"), {"--backend", "cudnn", "--type", "cuda"});
    QCOMPARE(result.status, 0);
    WICK_SAYS(result, "(nn.SpatialFullConvolution) as it is: its input is a table");
  }

  void cudnnHasNoBackwardPassInEvaluation() {
    const Converted result(fault("to-cudnn-frozen-batchnorm"),
                           {"--backend", "cudnn", "--type", "cuda"});
    WICK_SAYS(result, "cudnn.torch refuses a backward pass in evaluation mode through modules[2]");
    QVERIFY(!result.says("backward in both modes"));
  }

  void cudnnWithHostTensorsIsAFinding() {
    const Converted result(checkpointFile("convnet"), {"--backend", "cudnn"});
    QCOMPARE(result.status, 0);
    QVERIFY(findingsOf(result.file).contains("cudnn-refuses:--type cuda"));
  }

  void theDataTypeFollowsACast() {
    Converted result(fault("cudnn-lstm"), {"--type", "cuda-half"});
    QCOMPARE(result.status, 0);
    QCOMPARE(result.at("modules[1].datatype").text(), "CUDNN_DATA_HALF");
  }

  void narrowLongsAreAFinding() {
    QCOMPARE(findingsOf(checkpointFile("convnet-long32")), "unusual-format:--format binary");
    QCOMPARE(findingsOf(Converted(checkpointFile("convnet-long32"), {"--format", "binary"}).file),
             "");
  }
};

QTEST_GUILESS_MAIN(FaultsTest)
#include "faults_test.moc"

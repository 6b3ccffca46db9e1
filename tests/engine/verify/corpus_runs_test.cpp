// Models that other people saved.

#include <fmt/format.h>

#include "engine/compute/open_cpu.h"
#include "engine/edits/edit.h"
#include "engine/run/run_model.h"
#include "io/t7/t7.h"
#include "tests/engine/verify/verifying.h"
#include "tests/support/cases.h"
#include "tests/support/files.h"

using namespace wick;
using namespace wick::test;

namespace {

layers::Tensors tensorsIn(const std::filesystem::path& file) {
  const Graph graph = readT7(file).graph;
  return layers::readTensors(graph, graph.roots.at(0));
}

}  // namespace

class CorpusRunsTest : public QObject {
  Q_OBJECT

private slots:
  void openCvNetsMatchTheirRecordedOutputs() {
    WICK_NEEDS_CORPUS();
    const auto backend = compute::openCpuBackend();
    int nets = 0;
    for (const auto& entry : std::filesystem::directory_iterator(corpusFile("opencv_extra"))) {
      const std::string stem = entry.path().stem();
      if (!stem.ends_with("_net")) continue;
      const auto sibling = [&](const char* kind) {
        const std::string name = stem.substr(0, stem.size() - 3) + kind;
        return entry.path().parent_path() / (name + entry.path().extension().string());
      };
      const Graph graph = readT7(entry.path()).graph;
      const Case reference{.graph = graph,
                           .model = graph.roots.at(0).id(),
                           .input = tensorsIn(sibling("input")),
                           .expected = {tensorsIn(sibling("output"))}};
      for (const compute::Element precision : {compute::Element::Float, compute::Element::Double}) {
        const std::string problems = checkCase(*backend, reference, precision);
        QVERIFY2(problems.empty(), fmt::format("{}: {}", stem, problems).c_str());
      }
      ++nets;
    }
    QVERIFY(nets >= 9);
  }

  void runsAndIsVerifiedOnTheCpu_data() {
    QTest::addColumn<QString>("input");
    QTest::addColumn<QString>("output");
    const auto add = [](const char* file, const char* input, const char* output) {
      QTest::newRow(file) << input << output;
    };
    const char* const states = "{2, 2x128, 2x128, 2x128, 2x128}";
    add("ENet-training/model-best.net", "2x3x40x80", "2x20x40x80");
    add("Torch-VDSR/nn8000.cv", "2x3x32x32", "2x3x32x32");
    add("DeepStack-Leduc/final_cpu.model", "2x73", "2x72");
    add("DeepStack-Leduc/final_gpu.model", "2x73", "2x72");
    add("rnn_data/melodymaker1.t7", states, "{2x128, 2x128, 2x128, 2x128, 2x88}");
    add("stock/lm_lstm_epoch18.18_2.2153.t7", states, "{2x128, 2x128, 2x128, 2x128, 2x21}");
    add("british-placenames/checkpoint_1000.t7", "2x6", "2x6x84");
    add("demos/face.net.ascii", "1x32x32", "2x1x1");
    add("demos/random.net", "3x22x22", "32x1x1");
  }

  void runsAndIsVerifiedOnTheCpu() {
    WICK_NEEDS_CORPUS();
    QFETCH(QString, input);
    QFETCH(QString, output);
    const Inventory before(readT7(corpusFile(QTest::currentDataTag())).graph);
    const ModelRun run = runModel(before, {.device = "cpu"});
    QCOMPARE(formatTypes(run.input.types), input.toStdString());
    QCOMPARE(formatTypes(run.output), output.toStdString());

    const Inventory after(
        applyEdits(before, {{EditKind::ClearState}, {EditKind::Cpu}, {EditKind::Compact}}).graph);
    const Verification result = verifyEdited(before, after, {.run = {.device = "cpu"}});
    QVERIFY2(result.verdict == Verdict::Verified, qPrintable(explanation(result)));
  }

  void aModelWithItsOwnClassesIsPartlyVerified() {
    WICK_NEEDS_CORPUS();
    const Graph graph = readT7(corpusFile("FluidNet/myModel2D")).graph;
    const Verification result = verifyOnCpu(graph, graph);
    QCOMPARE(result.verdict, Verdict::PartlyVerified);
    QVERIFY(explanation(result).contains("Wick cannot run the class tfluids.SetWallBcs"));
    QCOMPARE(result.tensors.identical, 13U);
    QVERIFY(result.gradients.identical >= result.tensors.identical);
  }
};

QTEST_APPLESS_MAIN(CorpusRunsTest)
#include "corpus_runs_test.moc"

// Edits on files that were really saved from a GPU.

#include "engine/compute/open_cpu.h"
#include "engine/graph/elements.h"
#include "io/t7/t7.h"
#include "tests/support/cases.h"
#include "tests/support/editing.h"
#include "tests/support/files.h"
#include "tests/support/torch7.h"

using namespace wick;
using namespace wick::test;
using enum EditKind;

class EditsCorpusTest : public QObject {
  Q_OBJECT

  static Graph read(std::string_view name) { return readT7(corpusFile(name)).graph; }

  static std::vector<std::vector<double>> weightsOf(const Graph& graph) {
    std::vector<std::vector<double>> weights;
    const Inventory inventory(graph);
    for (const Module& module : inventory.modules()) {
      for (const ParameterFields& fields : module.info->parameters) {
        const Value parameter = graph.field(module.node, fields.value);
        if (parameter.isNode()) weights.push_back(readDoubles(graph, parameter.id()));
      }
    }
    return weights;
  }

private slots:
  void initTestCase() { WICK_NEEDS_CORPUS(); }

  void leavesNoNeedForAGpu_data() {
    QTest::addColumn<QString>("name");
    for (const char* name :
         {"DeepStack-Leduc/final_gpu.model", "ENet-training/model-best.net", "FluidNet/myModel2D",
          "cudnn.torch/modelTemp.t7", "rnn_data/melodymaker1.t7"}) {
      QTest::newRow(name) << name;
    }
  }

  void leavesNoNeedForAGpu() {
    const Graph original = read(QTest::currentDataTag());
    const Edited result(original, {{ClearState}, {Cpu}, {Compact}});
    QCOMPARE(std::ranges::count(Inventory(original).packages(), "cutorch"), 1);
    for (const char* package : {"cutorch", "cunn", "cudnn"})
      QCOMPARE(std::ranges::count(result.report.packages, package), 0);
    QVERIFY(weightsOf(result.graph) == weightsOf(original));
  }

  void givesDeepStackTheWeightsOfItsCpuTwin() {
    const auto expected = weightsOf(read("DeepStack-Leduc/final_cpu.model"));
    QVERIFY(!expected.empty());
    QVERIFY(weightsOf(applyEdit(read("DeepStack-Leduc/final_gpu.model"), {Cpu}).graph) == expected);
  }

  /// Torch7's result for the converted file is Wick's for the cudnn original.
  void letsTorch7RunENet() {
    WICK_NEEDS_TORCH7();
    const Graph original = read("ENet-training/model-best.net");
    const auto model = scratchFile("enet.t7");
    const auto result = scratchFile("case.t7");
    writeT7File(applyEdit(original, {Cpu}).graph, {}, model);
    const WickResult run = runTorch7("forward_image.lua", {model, result, "32", "64"});
    QVERIFY2(run.status == 0, qPrintable(run.err));

    const Graph data = readT7(result).graph;
    const Case expected = readCase(original, original.roots[0].id(), data, data.roots[0].id());
    QCOMPARE(checkCase(*compute::openCpuBackend(), expected, compute::Element::Float), "");
  }
};

QTEST_GUILESS_MAIN(EditsCorpusTest)
#include "edits_corpus_test.moc"

// ONNX Runtime against every case that Torch7 computed, and against Wick at other sizes.

#include <QTest>

#include "engine/run/input.h"
#include "io/t7/t7.h"
#include "tests/support/cases.h"
#include "tests/support/files.h"
#include "tests/support/layer_sweep.h"
#include "tests/support/onnx_trial.h"
#include "tests/support/readers.h"

using namespace wick;
using test::OnnxTrial;

namespace {

/// Whether Torch7 normalised by the statistics of the batch when it computed the case.
bool usesBatchStatistics(const Graph& graph) {
  const Inventory inventory(graph);
  return std::any_of(inventory.modules().begin(), inventory.modules().end(),
                     [&](const Module& module) {
                       return module.info->isA("nn.BatchNormalization") &&
                              graph.field(module.node, "train").isTrue();
                     });
}

std::string problemWith(const test::Case& reference) try {
  Graph input;
  input.roots = {layers::addTensors(input, reference.input)};
  const std::filesystem::path file = test::scratchFile("input.t7");
  test::writeBytes(file, writeT7ToMemory(input));
  Graph model = reference.graph;
  model.roots = {Value::node(reference.model)};

  const OnnxTrial trial(model, {.input = file, .batchStatistics = usesBatchStatistics(model)});
  const std::string problem = trial.compare(reference.input, reference.expected.output);
  const std::vector<layers::Types> others = trial.otherShapes(typesOf(reference.input));
  return problem.empty() && !others.empty() ? trial.compareWithWick(others) : problem;
} catch (const Error& error) {
  return error.what();
}

}  // namespace

class OnnxCasesTest : public QObject {
  Q_OBJECT

private slots:
  void initTestCase() { WICK_NEEDS_PYTHON(); }

  void matchesTorch7_data() {
    QTest::addColumn<QString>("name");
    for (const std::string& name : test::caseNames()) {
      QTest::newRow(name.c_str()) << QString::fromStdString(name);
    }
  }

  void matchesTorch7() {
    QFETCH(const QString, name);
    QCOMPARE(problemWith(test::loadCase(name.toStdString())).c_str(), "");
  }

  void matchesTorch7OverManySettings_data() { test::addLayerGroups(); }

  void matchesTorch7OverManySettings() {
    // Neighbours differ in one setting, and each case costs an export and a session.
    test::sweepLayerGroup(problemWith, 7);
  }

  void noticesAWrongResult() {
    const test::Case reference = test::loadCase("layers/Abs");
    const OnnxTrial trial(reference.graph, {.shape = formatTypes(typesOf(reference.input))});
    QVERIFY(trial.compare(reference.input, reference.input).find("is off by") != std::string::npos);
  }

  void matchesWickOnTheCorpus_data() {
    QTest::addColumn<QString>("file");
    QTest::addColumn<QString>("example");
    QTest::addColumn<QString>("inputs");
    QTest::addColumn<QString>("other");
    const QString states = ",2x128,2x128,2x128,2x128";
    QTest::newRow("ENet") << "ENet-training/model-best.net" << "1x3x64x128"
                          << "batch,3,height,width" << "2x3x40x88";
    QTest::newRow("char-rnn") << "stock/lm_lstm_epoch18.18_2.2153.t7" << "2" + states
                              << "batch batch,128 batch,128 batch,128 batch,128"
                              << "1,1x128,1x128,1x128,1x128";
    QTest::newRow("char-rnn from a GPU") << "rnn_data/melodymaker1.t7" << "2" + states
                                         << "batch batch,128 batch,128 batch,128 batch,128"
                                         << "9,9x128,9x128,9x128,9x128";
    QTest::newRow("torch-rnn") << "british-placenames/checkpoint_1000.t7" << "1x12" << "batch,12"
                               << "5x12";
    QTest::newRow("DeepStack") << "DeepStack-Leduc/final_gpu.model" << "1x73" << "batch,73"
                               << "5x73";
    QTest::newRow("VDSR") << "Torch-VDSR/nn8000.cv" << "1x3x16x16" << "batch,3,height,width"
                          << "2x3x9x21";
    QTest::newRow("face") << "demos/face.net.ascii" << "1x32x32" << "1,height,width" << "1x45x53";
  }

  void matchesWickOnTheCorpus() {
    WICK_NEEDS_CORPUS();
    QFETCH(const QString, file);
    QFETCH(const QString, example);
    QFETCH(const QString, inputs);
    QFETCH(const QString, other);
    const OnnxTrial trial(readT7(test::corpusFile(file.toStdString())).graph,
                          {.shape = example.toStdString()});
    QCOMPARE(trial.inputs(), inputs);
    for (const QString& shape : {example, other}) {
      QCOMPARE(trial.compareWithWick({parseTypes(shape.toStdString())}).c_str(), "");
    }
  }
};

QTEST_GUILESS_MAIN(OnnxCasesTest)
#include "onnx_cases_test.moc"

// Exported source in real PyTorch: against every case that Torch7 computed, and against Wick in the
// other mode and at another batch size.

#include <QTest>

#include "engine/edits/edit.h"
#include "engine/run/infer/refine.h"
#include "engine/run/input.h"
#include "io/t7/t7.h"
#include "tests/support/files.h"
#include "tests/support/layer_sweep.h"
#include "tests/support/python_trial.h"
#include "tests/support/readers.h"
#include "tests/support/wick_process.h"

using namespace wick;
using layers::Mode;
using test::PythonTrial;

namespace {

/// Every source that the current test has exported, for ruff.
std::vector<std::string> sources;

Graph modelOf(const test::Case& reference) {
  Graph model = reference.graph;
  model.roots = {Value::node(reference.model)};
  return model;
}

/// Torch7 finds the positions that it interpolates at in float, whatever the model's type.
compute::Element precisionOf(const Graph& model) {
  const Inventory inventory(model);
  const bool interpolates = std::ranges::any_of(inventory.modules(), [](const Module& module) {
    return module.info->is(Trait::LinearUpsampling);
  });
  return interpolates ? compute::Element::Float
                      : layers::naturalPrecision(model, model.roots[0].id());
}

std::string problemWith(const test::Case& reference) try {
  Graph input;
  input.roots = {layers::addTensors(input, reference.input)};
  const std::filesystem::path file = test::scratchFile("input.t7");
  test::writeBytes(file, writeT7ToMemory(input));
  const Graph model = modelOf(reference);
  const PythonTrial trial(model, {.input = file});
  sources.push_back(trial.file());
  if (!trial.report().stubs.empty()) return trial.report().notes.at(0);

  const double tolerance = test::toleranceOf(reference, precisionOf(model));
  std::string problems = trial.compare(reference, tolerance);
  const layers::Types shape = typesOf(reference.input);
  for (const Mode mode : {Mode::Evaluation, Mode::Training}) {
    if (!problems.empty()) break;
    std::optional<std::string> found;
    for (const layers::Types& other : otherBatches(shape)) {
      if (!found) found = trial.compareWithWick(other, mode, tolerance);
    }
    problems = found ? *found : trial.compareWithWick(shape, mode, tolerance).value_or("");
  }
  if (problems.empty()) test::callPyTorch("check", trial.file());
  return problems;
} catch (const Error& error) {
  return error.what();
}

}  // namespace

class PythonCasesTest : public QObject {
  Q_OBJECT

private slots:
  void initTestCase() { WICK_NEEDS_PYTORCH(); }

  void matchesTorch7_data() {
    QTest::addColumn<QString>("name");
    for (const std::string& name : test::caseNames())
      QTest::newRow(name.c_str()) << QString::fromStdString(name);
    for (const char* name :
         {"faults/criterion-in-graph", "faults/cudnn-blstm", "faults/first-state",
          "faults/image-view-cleared", "faults/inn-max-pooling", "faults/tied-own-gradients"})
      QTest::newRow(name) << name;
  }

  void matchesTorch7() {
    QFETCH(const QString, name);
    QCOMPARE(problemWith(test::loadCase(name.toStdString())).c_str(), "");
  }

  void matchesTorch7OverManySettings_data() { test::addLayerGroups(); }
  void matchesTorch7OverManySettings() { test::sweepLayerGroup(problemWith); }

  void noticesAWrongResult() {
    test::Case reference = test::loadCase("layers/Linear");
    const PythonTrial trial(modelOf(reference));
    const compute::HostTensor bias = reference.expected.gradParameters.at(1);
    reference.expected.gradParameters[1] = {bias.type, std::vector<double>(bias.type.count(), 7)};
    QVERIFY(trial.compare(reference, 1e-4).find("bias is off by") != std::string::npos);
    reference.expected.output = *reference.gradOutput;
    QVERIFY(trial.compare(reference, 1e-4).starts_with("output is off by"));
  }

  void trainsAsTorch7Does_data() {
    QTest::addColumn<QString>("name");
    for (const std::string& name : test::modelNames("training"))
      QTest::newRow(name.c_str()) << name.c_str();
  }

  void trainsAsTorch7Does() {
    const std::string name = QTest::currentDataTag();
    const test::Case reference = test::loadCase("checkpoints/" + name);
    const Graph record = readT7(test::dataFile("training/" + name + ".t7")).graph;
    const auto field = [&](std::string_view key) {
      return record.field(record.roots[0].id(), key);
    };
    const std::vector<compute::HostTensor> expected =
        layers::readTensors(record, field("outputs")).flatten();

    const PythonTrial trial(modelOf(reference), {.type = Scalar::Double,
                                                 .shape = formatTypes(typesOf(reference.input))});
    const std::vector<compute::HostTensor> found =
        trial.train(reference.input, 5, *field("rate").toNumber());
    QCOMPARE(found.size(), expected.size());
    for (size_t i = 0; i < found.size(); ++i)
      QVERIFY2(test::relativeError(found[i], expected[i]) < 1e-8, qPrintable(QString::number(i)));
    QVERIFY(test::relativeError(found[0], found[found.size() / 6 * 4]) > 1e-3);
  }

  void matchesWickOnTheCorpus_data() {
    QTest::addColumn<QString>("file");
    QTest::addColumn<QString>("shape");
    QTest::newRow("ENet") << "ENet-training/model-best.net" << "2x3x40x88";
    QTest::newRow("VDSR") << "Torch-VDSR/nn8000.cv" << "2x3x9x21";
    QTest::newRow("char-rnn") << "stock/lm_lstm_epoch18.18_2.2153.t7"
                              << "3,3x128,3x128,3x128,3x128";
    QTest::newRow("char-rnn from a GPU")
        << "rnn_data/melodymaker1.t7" << "9,9x128,9x128,9x128,9x128";
    QTest::newRow("torch-rnn") << "british-placenames/checkpoint_1000.t7" << "5x17";
    QTest::newRow("DeepStack") << "DeepStack-Leduc/final_gpu.model" << "5x73";
    QTest::newRow("face") << "demos/face.net.ascii" << "1x45x53";
  }

  void matchesWickOnTheCorpus() {
    WICK_NEEDS_CORPUS();
    QFETCH(const QString, file);
    QFETCH(const QString, shape);
    const Graph graph = readT7(test::corpusFile(file.toStdString())).graph;
    const PythonTrial saved(graph);
    sources.push_back(saved.file());
    QVERIFY(test::callPyTorch("check", saved.file())["printed"].toString().contains(
        "differs from Wick's by"));
    const PythonTrial trial(
        applyEdit(graph, {.kind = EditKind::Type, .type = {Scalar::Double}}).graph);
    const layers::Types input = parseTypes(shape.toStdString());
    QCOMPARE(trial.compareWithWick(input, Mode::Evaluation, 1e-8).value_or("not run").c_str(), "");
    QCOMPARE(trial.compareWithWick(input, Mode::Training, 1e-8).value_or("").c_str(), "");
  }

  void allSourcesPassRuff() {
    WICK_NEEDS_PYTHON();
    QVERIFY(!sources.empty());
    std::vector<std::string> arguments{"-m",
                                       "ruff",
                                       "check",
                                       "--isolated",
                                       "--no-cache",
                                       "--output-format=concise",
                                       "--select=E4,E7,E9,F,W,B,I,UP,ANN"};
    arguments.insert(arguments.end(), sources.begin(), sources.end());
    const test::WickResult result =
        test::runProgram(qgetenv("WICK_PYTHON").toStdString(), arguments);
    QVERIFY2(result.status == 0, qPrintable(result.out + result.err));
  }
};

QTEST_GUILESS_MAIN(PythonCasesTest)
#include "python_cases_test.moc"

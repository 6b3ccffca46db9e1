// What exported source looks like, what it keeps in training, and the files beside it.

#include <QJsonDocument>
#include <QTest>

#include "engine/compute/open_cpu.h"
#include "engine/edits/edit.h"
#include "engine/graph/path.h"
#include "io/export/files.h"
#include "io/t7/t7.h"
#include "tests/bench/resnet50.h"
#include "tests/support/editing.h"
#include "tests/support/files.h"
#include "tests/support/messages.h"
#include "tests/support/net_builder.h"
#include "tests/support/python_trial.h"
#include "tests/support/readers.h"
#include "tests/support/wick_process.h"

using namespace wick;
using namespace wick::test;
namespace fs = std::filesystem;

namespace {

const QString frozenNames =
    "print(*(n for n, p in load().named_parameters() if not p.requires_grad))";

}  // namespace

class PythonSourceTest : public QObject {
  Q_OBJECT

private slots:
  void everyClassThatRunsIsExported() {
    for (const ClassInfo& info : allClasses())
      QVERIFY2(canExportToPython(info.id) == layers::canRun(info.id), info.id.c_str());
  }

  void aResNetIsShortAndPlain() {
    const QString source = PythonTrial(bench::makeResNet50()).source();
    QVERIFY2(source.count('\n') < 120, qPrintable(source));
    WICK_VERIFY_CONTAINS(source, "x + self.branch(x)");
    WICK_VERIFY_CONTAINS(source, "class Model(nn.Sequential)");
    QCOMPARE(source.count("class Residual"), 1);
  }

  void aGraphKeepsTheNamesOfItsNodes() {
    WICK_VERIFY_CONTAINS(PythonTrial(readCheckpoint("char-rnn"), {.module = "protos.rnn"}).source(),
                         "i2h_1 = self.i2h_1(");
  }

  void anLstmIsTorchsOwn() {
    for (const char* name : {"seqlstm", "torch-rnn"})
      WICK_VERIFY_CONTAINS(PythonTrial(readCheckpoint(name)).source(), "nn.LSTM(");
    WICK_VERIFY_CONTAINS(PythonTrial(readCheckpoint("sequencer-fastlstm-gru")).source(),
                         "nn.LSTMCell(");
  }

  void takesAnyLengthOfSequence() {
    WICK_NEEDS_PYTORCH();
    for (const char* name : {"sequencer-lstm", "sequencer-fastlstm-gru", "seqlstm", "torch-rnn"}) {
      const Case reference = loadCase(std::string("checkpoints/") + name);
      const layers::Types example = typesOf(reference.input);
      std::vector<layers::Types> steps = example.items();
      if (example.isTable()) steps.insert(steps.end(), 3, steps.back());
      const layers::Types longer = example.isTable() ? layers::Types::table(steps)
                                                     : example.map([](compute::ValueType type) {
                                                         type.shape[0] += 3;
                                                         type.shape[1] += 2;
                                                         return type;
                                                       });
      const PythonTrial trial(reference.graph, {.shape = formatTypes(example)});
      QCOMPARE(trial.compareWithWick(longer, layers::Mode::Evaluation, 1e-4).value_or(name).c_str(),
               "");
    }
  }

  void dropoutScalesAsInTorch7_data() {
    QTest::addColumn<QString>("className");
    QTest::addColumn<bool>("v2");
    QTest::addColumn<QString>("values");
    QTest::newRow("v2") << "nn.Dropout" << true << "[0.0, 4.0] [1.0] 0.25";
    QTest::newRow("v1") << "nn.Dropout" << false << "[0.0, 1.0] [0.25] 0.25";
    QTest::newRow("spatial") << "nn.SpatialDropout" << false << "[0.0, 1.0] [0.25] 0.25";
  }

  void dropoutScalesAsInTorch7() {
    WICK_NEEDS_PYTORCH();
    QFETCH(QString, className);
    QFETCH(bool, v2);
    NetBuilder net;
    const NodeId dropout =
        net.module(className.toStdString(), {{"p", 0.75}, {"v2", v2}, {"train", true}});
    const PythonTrial trial(net.file(dropout), {.shape = "2x3x2x2"});
    QTEST(trial.printed("x = torch.ones(500, 500, 2, 2)\ny = load()(x)\n"
                        "print(y.unique().tolist(), load().eval()(x).unique().tolist(), round((y > "
                        "0).float().mean().item(), 2))"),
          "values");
  }

  void eachPartKeepsItsMode() {
    WICK_NEEDS_PYTORCH();
    NetBuilder net;
    std::vector<NodeId> layers;
    for (const bool train : {true, false, true})
      layers.push_back(net.module("nn.Dropout", {{"p", 0.5}, {"v2", true}, {"train", train}}));
    const PythonTrial trial(net.file(net.chain(layers)), {.shape = "2x3"});
    QCOMPARE(trial.printed("print(*(m.training for m in load()))"), "True False True");
  }

  void tiesStayAndLostOnesStayLost() {
    WICK_NEEDS_PYTORCH();
    const QString count = "print(sum(p.numel() for p in load().parameters()))";
    const int tied = PythonTrial(readCheckpoint("siamese")).printed(count).toInt();
    QVERIFY(tied > 0);
    QCOMPARE(PythonTrial(readCheckpoint("siamese-sharing-lost")).printed(count).toInt(), 2 * tied);
  }

  void frozenLayersStayFrozen() {
    WICK_NEEDS_PYTORCH();
    ModelMaker make;
    const Value frozen =
        make.layer("nn.Linear", {3, 3}, {{"gradWeight", Value()}, {"gradBias", Value()}});
    const Graph file = make.file(make.sequential({frozen, make.layer("nn.Linear", {2, 3})}));
    QCOMPARE(PythonTrial(file).printed(frozenNames), "0.weight 0.bias");
    QCOMPARE(
        PythonTrial(readT7(dataFile("faults/frozen-by-function.t7")).graph).printed(frozenNames),
        "0.weight 0.bias");
    const Graph stripped = applyEdit(readCheckpoint("convnet"), {EditKind::StripGradients}).graph;
    QCOMPARE(PythonTrial(stripped).printed(frozenNames), "");
  }

  void anUnknownClassIsAStubAndItsTextStaysText() {
    WICK_NEEDS_PYTORCH();
    const std::string nasty = "x\"\"\"')\nraise SystemExit(7)#\\\1\2{0}\xff";
    ModelMaker make;
    const Value odd = make.layer("my." + nasty, {2, 3},
                                 {{nasty, nasty},
                                  {"rate", 0.5},
                                  {"class", make.tensor({2})},
                                  {"forward", make.tensor({2})}});
    const PythonTrial trial(make.file(make.sequential({make.layer("nn.Linear", {3, 3}), odd})));
    QCOMPARE(trial.report().stubs, std::vector<std::string>{"modules[2]"});
    QCOMPARE(trial.printed("m = load()[1]\nprint(m.settings['rate'], *m.weight.shape, "
                           "len(m.state_dict()), max(map(len, m.settings)))"),
             QString("0.5 2 3 4 %1").arg(nasty.size()));
    WICK_VERIFY_CONTAINS(messageOf([&] { trial.printed("load()(torch.ones(2, 3))"); }),
                         "NotImplementedError: my.x");
    WICK_VERIFY_CONTAINS(messageOf([&] { callPyTorch("check", trial.file()); }),
                         "nothing is checked");
  }

  void theNamesOfNodesNeverBecomeCode() {
    WICK_NEEDS_PYTORCH();
    Graph graph = readCheckpoint("char-rnn");
    const NodeId model = valueAt(graph, resolvePath(graph, "protos.rnn")).id();
    const std::array names{"self", "forward",  "torch", "F",         "lambda", "x1", "a); print(1",
                           "1",    "training", "x",     "__class__", "OneHot", "\n"};
    size_t next = 0;
    for (const NodeId data : graphNodeData(graph, model)) {
      const NodeId annotations = graph.add(Table());
      graph.setField(annotations, "name", graph.string(names[next++ % names.size()]));
      graph.setField(data, "annotations", Value::node(annotations));
    }
    const PythonTrial trial(graph, {.module = "protos.rnn"});
    QVERIFY(
        callPyTorch("check", trial.file())["printed"].toString().startsWith("Output 0 differs"));
  }

  void theCheckFailsOnAWrongModel() {
    WICK_NEEDS_PYTORCH();
    const PythonTrial trial(readCheckpoint("convnet"));
    QVERIFY(
        callPyTorch("check", trial.file())["printed"].toString().startsWith("Output 0 differs"));
    writeBytes(trial.file(), trial.source().replace("nn.ReLU()", "nn.Tanh()").toStdString());
    WICK_VERIFY_CONTAINS(messageOf([&] { callPyTorch("check", trial.file()); }), "AssertionError");
  }

  void theSidecarHoldsWhatIsBesideTheModel() {
    ModelMaker make;
    const Value model = make.layer("nn.Linear", {2, 3}, {{"mean", make.tensorOf({0.5, 0.25})}});
    const Graph file =
        make.file(make.table({{"model", model},
                              {"classes", make.array({Value::number(3), Value::boolean(true)})},
                              {"vocab", make.table({{"\n", 1}, {"\xc3", 2}, {"\xc3\xa9", 3}})},
                              {"loss", INFINITY * 1.0}}));
    for (const char* name : {"m.py", "m.onnx", "m.h5", "m.pt", "m.safetensors"}) {
      const fs::path target = scratchFile(name);
      exportFile(Inventory(file), {.target = target,
                                   .format = *exportFormatOf(target),
                                   .sidecar = name != std::string("m.py")});
      QCOMPARE(
          QString::fromStdString(readBytes(companionOf(target, sidecarSuffix))).simplified(),
          R"({ "classes": [3, true], "loss": "inf", "model": {"mean": [0.5, 0.25]}, "vocab": {"\n": 1, "\udcc3": 2, "é": 3} })");
    }
  }

  void replacesNoCompanionUnasked() {
    const fs::path target = scratchFile("m.py");
    const std::vector<std::string> command{
        "export", checkpointFile("char-rnn"), "--module", "protos.rnn", "-o", target, "--json"};
    writeBytes(companionOf(target, sidecarSuffix), "mine");
    const WickResult refused = runWick(command);
    QCOMPARE(refused.status, 2);
    WICK_VERIFY_CONTAINS(refused.err, "m.json");
    QCOMPARE(std::distance(fs::directory_iterator(target.parent_path()), {}), 1);
    QCOMPARE(readBytes(companionOf(target, sidecarSuffix)), "mine");

    fs::remove(companionOf(target, sidecarSuffix));
    QCOMPARE(runWick(command).json()["companions"].toArray().size(), 3);
    QVERIFY(QJsonDocument::fromJson(readBytes(companionOf(target, sidecarSuffix)).c_str())["vocab"]
                .isObject());
  }

  void aStateDictKeepsTiesAndSplitsAFlatWeight() {
    WICK_NEEDS_PYTORCH();
    const auto printed = [](const Graph& graph, const QString& code) {
      const fs::path target = scratchFile("m.pt");
      exportFile(Inventory(graph), {.target = target, .format = ExportFormat::StateDict});
      return callPyTorch("evaluate", target,
                         {{"code", "d = torch.load(file, weights_only=True)\n" + code}})["printed"]
          .toString();
    };
    QCOMPARE(printed(readCheckpoint("siamese"),
                     "print(len(d) / len({t.data_ptr() for t in d.values()}))"),
             "2.0");
    Case blstm = loadCase("faults/cudnn-blstm");
    blstm.graph = applyEdit(blstm.graph, {EditKind::Extract, "modules[1]"}).graph;
    blstm.expected = layers::runModel(*compute::openCpuBackend(), blstm.graph,
                                      blstm.graph.roots[0].id(), {blstm.input});
    const QString input = asFiles(blstm.input, 0)[0].toString();
    const QString output = asFiles(blstm.expected.output, 1)[0].toString();
    QCOMPARE(
        printed(blstm.graph,
                QString("import numpy\n"
                        "m = torch.nn.LSTM(d['weight_ih_l0'].size(1), d['weight_hh_l0'].size(1), "
                        "len(d) // 8, bidirectional=True)\n"
                        "m.load_state_dict(d)\ny = m(torch.tensor(numpy.load('%1')).float())[0]\n"
                        "print(numpy.allclose(y.detach(), numpy.load('%2'), atol=1e-5))")
                    .arg(input, output)),
        "True");
  }
};

QTEST_GUILESS_MAIN(PythonSourceTest)
#include "python_source_test.moc"

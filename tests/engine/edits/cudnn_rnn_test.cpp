// cudnn's recurrent networks become modules of nn and rnn that compute the same.

#include <fmt/format.h>

#include "engine/compute/open_cpu.h"
#include "engine/graph/path.h"
#include "engine/run/input.h"
#include "io/t7/t7.h"
#include "tests/engine/verify/verifying.h"
#include "tests/support/cases.h"
#include "tests/support/editing.h"
#include "tests/support/files.h"
#include "tests/support/python_trial.h"
#include "tests/support/readers.h"
#include "tests/support/torch7.h"

using namespace wick;
using namespace wick::test;
using enum EditKind;

namespace {

/// Two layers from 3 to 4 features, for a batch of 2.
Graph network(const std::string& mode, bool isBidirectional, const std::string& variant = "") {
  NetBuilder net;
  const int rows = 4 * (mode == "CUDNN_LSTM" ? 4 : mode == "CUDNN_GRU" ? 3 : 1);
  const int directions = isBidirectional ? 2 : 1;
  const int count = directions * rows * (3 + 4 + 2 + 4 * directions + 4 + 2);
  const NodeId rnn = net.module(
      "cudnn.RNN",
      {{"mode", mode.c_str()},
       {"inputSize", 3},
       {"hiddenSize", 4},
       {"numLayers", 2},
       {"bidirectional", isBidirectional ? "CUDNN_BIDIRECTIONAL" : "CUDNN_UNIDIRECTIONAL"},
       {"batchFirst", variant == "batch first"},
       {"dropout", variant == "dropout" ? 0.5 : 0.0},
       {"rememberStates", variant == "remembering"},
       {"train", variant != "dropout"},
       {"weight", net.tensor({count})},
       {"gradWeight", net.tensor({count})}});
  if (variant == "started" || variant == "remembering") {
    net.set(rnn, {{"hiddenInput", net.tensor({2 * directions, 2, 4})}});
    if (mode == "CUDNN_LSTM") net.set(rnn, {{"cellInput", net.tensor({2 * directions, 2, 4})}});
  }
  return applyEdit(net.file(rnn), {.kind = Type, .type = cudaType}).graph;
}

Graph currentNetwork() {
  QFETCH(QString, mode);
  QFETCH(bool, isBidirectional);
  QFETCH(QString, variant);
  return network(mode.toStdString(), isBidirectional, variant.toStdString());
}

const layers::Types shape = layers::realType({5, 2, 3});

Verification verifyOnShape(const Graph& before, const Graph& after) {
  return verifyOnCpu(before, after, {.run = {.shape = shape}});
}

}  // namespace

class CudnnRnnTest : public QObject {
  Q_OBJECT

  static void addNetworks() {
    QTest::addColumn<QString>("mode");
    QTest::addColumn<bool>("isBidirectional");
    QTest::addColumn<QString>("variant");
    for (const char* mode : {"CUDNN_LSTM", "CUDNN_GRU", "CUDNN_RNN_TANH", "CUDNN_RNN_RELU"}) {
      for (const bool isBidirectional : {false, true}) {
        for (const char* variant : {"plain", "batch first", "dropout", "started", "remembering"})
          QTest::addRow("%s %d %s", mode, isBidirectional ? 2 : 1, variant)
              << mode << isBidirectional << variant;
      }
    }
  }

private slots:
  void convertsAndVerifies_data() { addNetworks(); }
  void convertsAndVerifies() {
    const Graph before = currentNetwork();
    const Edited after(before, {{Cpu}});
    QCOMPARE(after.report.packages, (std::vector<std::string>{"nn", "rnn"}));
    QCOMPARE(after.report.training, Training::Possible);
    for (const Verification& result :
         {verifyOnShape(before, after.graph),
          verifyOnShape(after.graph, applyEdit(after.graph, {ClearState}).graph),
          verifyEdited(Inventory(before), Inventory(after.graph),
                       {.run = {.shape = shape, .device = "cpu"}, .edits = {{Cpu}}})}) {
      QVERIFY2(result.verdict == Verdict::Verified, qPrintable(explanation(result)));
      QVERIFY(result.gradients.matching() >= 2);
    }
  }

  /// PyTorch's layers are cuDNN's, gate for gate.
  void agreesWithPyTorch_data() { addNetworks(); }
  void agreesWithPyTorch() {
    WICK_NEEDS_PYTORCH();
    const PythonTrial trial(currentNetwork(), {.shape = "5x2x3"});
    QVERIFY(trial.printed("print(*load().state_dict())").contains("weight_ih_l1"));
    QCOMPARE(trial.compareWithWick(shape, layers::Mode::Evaluation, 1e-4).value_or("not run"), "");
  }

  void runsInTorch7_data() { addNetworks(); }
  void runsInTorch7() {
    WICK_NEEDS_TORCH7();
    Graph graph = currentNetwork();
    const Graph converted = applyEdit(graph, {Cpu}).graph;
    const NodeId model = graph.roots[0].id();
    const layers::Trace trace = layers::trace(graph, model, shape);
    layers::RunRequest request{randomInput(trace, 1)};
    const auto backend = compute::openCpuBackend();
    const layers::Tensors output = layers::runModel(*backend, graph, model, request).output;
    request.gradOutput = output;
    const NodeId record = graph.add(Table());
    const auto store = [&](std::string_view name, const layers::Tensors& tensors) {
      graph.setField(record, name, layers::addTensors(graph, tensors));
    };
    store("input", request.input);
    store("output", output);
    // In evaluation, rnn keeps no steps to go back through.
    if (graph.field(model, "train").isTrue()) {
      store("gradOutput", output);
      store("gradInput", *layers::runModel(*backend, graph, model, request).gradInput);
      store("gradParameters",
            layers::Tensors::tableOf(
                layers::runModel(*backend, converted, model, request).gradParameters));
    }
    graph.roots = {Value::node(record)};
    const std::string file = scratchFile("model.t7");
    writeBytes(file, writeT7ToMemory(converted));
    writeBytes(file + ".case", writeT7ToMemory(graph));
    writeBytes(file + ".tsv",
               fmt::format("rnn\tbackward\ttorch.FloatTensor\t{0}\t{0}.case\n", file));
    Torch7Checks(runTorch7("run_edited.lua", {file + ".tsv", "rnn"})).expect("rnn");
  }

  void givesTheRecordedCase() {
    Case reference = loadCase("faults/cudnn-blstm");
    reference.graph = Edited(reference.graph, {{Cpu}}).graph;
    reference.expected.gradParameters.clear();
    reference.expected.gradInput.reset();
    QCOMPARE(checkCase(*compute::openCpuBackend(), reference, compute::Element::Float), "");
  }

  void aFaultyTwinDiffers() {
    const Graph before = network("CUDNN_GRU", true);
    const Graph twin = applyEdit(before, {Cpu}).graph;
    const Inventory inventory(twin);
    size_t tried = 0;
    for (const Module& module : inventory.modules()) {
      Graph faulty = twin;
      if (module.info->id == "nn.Linear") {
        Tensor& bias = faulty.edit<Tensor>(twin.field(module.node, "bias").id());
        --bias.offset;
      } else if (module.info->id == "nn.Sigmoid") {
        faulty.setClassName(module.node, "nn.Tanh");
      } else if (module.info->id == "nn.Sequencer") {
        faulty.setField(module.node, "_remember", twin.string("both"));
      } else {
        continue;
      }
      ++tried;
      QCOMPARE(verifyOnShape(before, faulty).verdict, Verdict::Differs);
    }
    QCOMPARE(tried, size_t{20});
  }

  void knowsASubclassByItsFields() {
    const Graph before = readT7(dataFile("faults/cudnn-rnn-subclass.t7")).graph;
    const Edited cleared(before, {{ClearState}, {Compact}});
    QVERIFY(cleared.report.storageBytesAfter < cleared.report.storageBytesBefore / 20);

    Graph subclass = network("CUDNN_LSTM", false);
    subclass.setClassName(subclass.roots[0].id(), "my.LSTM");
    const Edited converted(subclass, {{Cpu}});
    QVERIFY(converted.hasNote("my.LSTM was converted as the cudnn.RNN"));
    QCOMPARE(outline(verifyOnShape(subclass, converted.graph)), "partly verified: (root)");
    QCOMPARE(verifyOnShape(subclass, network("CUDNN_LSTM", false)).verdict, Verdict::Differs);

    subclass.setField(subclass.roots[0].id(), "inputPacked", Value::boolean(true));
    QVERIFY(refusalOf(subclass, {{Cpu}}).find("(my.LSTM): it takes packed") != std::string::npos);
  }
};

QTEST_GUILESS_MAIN(CudnnRnnTest)
#include "cudnn_rnn_test.moc"

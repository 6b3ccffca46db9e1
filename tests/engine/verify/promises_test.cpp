// Each deliberate edit is made faulty on purpose, and verification must catch it.

#include "engine/catalog/stock.h"
#include "engine/graph/elements.h"
#include "engine/graph/path.h"
#include "engine/verify/verify.h"
#include "io/t7/t7.h"
#include "tests/support/editing.h"
#include "tests/support/files.h"
#include "tests/support/messages.h"
#include "tests/support/net_builder.h"

using namespace wick;
using namespace wick::test;
using enum EditKind;

namespace {

/// Gets the edited graph, and the one before the edit.
using Fault = std::function<void(Graph&, const Graph&)>;

NodeId at(const Graph& graph, std::string_view path) {
  return valueAt(graph, resolvePath(graph, path)).id();
}

Fault sets(const char* path, const char* field, Value value) {
  return [=](Graph& graph, const Graph&) { graph.setField(at(graph, path), field, value); };
}

Fault restores(const char* path, const char* field) {
  return [=](Graph& graph, const Graph& before) {
    graph.setField(at(graph, path), field, before.field(at(graph, path), field));
  };
}

/// Moves the last element of a tensor.
Fault nudges(const char* path, const char* field) {
  return [=](Graph& graph, const Graph&) {
    const NodeId tensor = graph.field(at(graph, path), field).id();
    std::vector<double> values = readDoubles(graph, tensor);
    values.back() += 0.01;
    const Tensor old = *graph.tensor(tensor);
    graph.setField(at(graph, path), field,
                   Value::node(addTensorOf(graph, old.type, old.size, values)));
  };
}

/// Gives the root these of its original modules, counted from 1.
Fault keeps(const std::vector<int>& positions) {
  return [=](Graph& graph, const Graph& before) {
    std::vector<NodeId> modules;
    modules.reserve(positions.size());
    for (const int position : positions)
      modules.push_back(before.array(at(before, "modules"))[position - 1].id());
    setModules(graph, graph.roots[0].id(), modules);
  };
}

/// Leaves the links of one direction of char-rnn's graph as they were.
Fault forgetsLinks(const char* list) {
  return [=](Graph& graph, const Graph& before) {
    for (const Value node : graph.array(graph.field(at(graph, "protos.rnn"), list).id()))
      graph.setField(node.id(), "children", before.field(node.id(), "children"));
  };
}

struct Trial {
  const char* name;
  const char* file;
  Edit edit;
  Fault fault;
  const char* message;
};

const char* const convnet = "checkpoints/convnet";
const char* const charRnn = "checkpoints/char-rnn";
const char* const others = "which the edit was not to do";
const char* const misses = "does not run the modules that it should";
const char* const apart = "differs from what was promised";

const std::vector<Trial>& trials() {
  const Edit cut{CutAfter, "modules[6]"};
  const Edit cutGraph{CutAfter, "protos.rnn.modules[18]"};
  const Edit removeFromGraph{Remove, "protos.rnn.modules[17]"};
  const Edit setRate{.kind = Set, .path = "modules[10].p", .value = "0.1"};
  static const std::vector<Trial> all{
      {"training misses a module",
       convnet,
       {EditKind::Training},
       sets("modules[2]", "train", Value::boolean(false)),
       "other mode"},
      {"training changes a rate",
       convnet,
       {EditKind::Training},
       sets("modules[10]", "p", Value::number(0.5)),
       others},
      {"evaluate misses a module",
       charRnn,
       {Evaluate},
       sets("protos.rnn.modules[3]", "train", {}),
       "other mode"},
      {"evaluate keeps a stale weight",
       "nn.LinearWeightNorm",
       {Evaluate},
       restores("", "weight"),
       apart},
      {"evaluate forgets the layer's weight",
       "nn.WeightNorm",
       {Evaluate},
       restores("modules[1]", "weight"),
       "not that of its layer"},
      {"set writes another value", convnet, setRate, sets("modules[10]", "p", Value::number(0.2)),
       "was to become 0.1"},
      {"set writes a second field", convnet, setRate, sets("modules[5]", "k", Value::number(2)),
       others},
      {"set forgets what follows from a size",
       convnet,
       {.kind = Set, .path = "modules[9].size", .value = "-1"},
       restores("modules[9]", "nelement"),
       "nelement"},
      {"a cut is late", convnet, cut, keeps({1, 2, 3, 4, 5, 6, 7}), misses},
      {"a cut is early", convnet, cut, keeps({1, 2, 3, 4, 5}), misses},
      {"a cut changes a weight", convnet, cut, nudges("modules[1]", "weight"), others},
      {"a cut takes the wrong branch",
       convnet,
       {CutAfter, "modules[6].modules[2]"},
       [](Graph& graph, const Graph& before) {
         setModules(graph, at(graph, "modules[6]"), {at(before, "modules[6].modules[1]")});
       },
       misses},
      {"a cut selects the wrong input", charRnn, cutGraph,
       [](Graph& graph, const Graph&) {
         for (const Value module : graph.array(at(graph, "protos.rnn.modules"))) {
           if (graph.className(module.id()) == "nn.SelectTable")
             graph.setField(module.id(), "index", Value::number(5));
         }
       },
       misses},
      {"a cut keeps the backward links", charRnn, cutGraph, forgetsLinks("backwardnodes"),
       "backward nodes"},
      {"the wrong module is removed",
       convnet,
       {Remove, "modules[5]"},
       keeps({1, 2, 3, 4, 5, 6, 8, 9, 10, 11, 12}),
       misses},
      {"a dropout goes as well",
       convnet,
       {Remove, "modules[5]"},
       keeps({1, 2, 3, 4, 6, 7, 8, 9, 11, 12}),
       misses},
      {"removing keeps the forward links", charRnn, removeFromGraph, forgetsLinks("forwardnodes"),
       "forward nodes"},
      {"removing keeps the backward links", charRnn, removeFromGraph, forgetsLinks("backwardnodes"),
       "backward nodes"},
      {"removing keeps the list of modules", charRnn, removeFromGraph,
       restores("protos.rnn", "modules"), "list of modules"},
      {"a dropout's scale is lost",
       "layers/Dropout-v1-eval",
       {RemoveDropout},
       [](Graph& graph, const Graph&) {
         Stock(graph, at(graph, "model"), {Scalar::Double}).becomeIdentity();
       },
       apart},
      {"a dropout's scale is wrong",
       "layers/SpatialDropout-eval",
       {RemoveDropout},
       sets("model", "constant_scalar", Value::number(0.123)),
       apart},
      {"a dropout stays",
       convnet,
       {RemoveDropout},
       [](Graph& graph, const Graph& before) {
         graph = before;
         sets("modules[1]", "train", {})(graph, before);
       },
       "has not removed"},
      {"a fold forgets the bias", convnet, {FoldBatchNorm}, restores("modules[1]", "bias"), apart},
      {"a fold has one wrong weight",
       convnet,
       {FoldBatchNorm},
       nudges("modules[1]", "weight"),
       apart},
      {"a fold freezes the layer",
       convnet,
       {FoldBatchNorm},
       sets("modules[1]", "gradBias", {}),
       "gradient"},
      {"a fold changes another layer",
       convnet,
       {FoldBatchNorm},
       nudges("modules[10]", "bias"),
       others},
      {"a conversion to the GPU changes a weight",
       convnet,
       {Gpu, {}, {}, cudaType},
       nudges("modules[1]", "weight"),
       "differs, by"},
  };
  return all;
}

/// A file under tests/data, or a weight normalisation whose stored weight is out of date.
Graph load(const std::string& name) {
  if (!name.starts_with("nn.")) return readT7(dataFile(name + ".t7")).graph;
  NetBuilder net;
  const NodeId linear = net.linear(3, 2);
  const NodeId norm = name == "nn.WeightNorm"
                          ? net.container(name, {linear}, {{"outputDim", 2}})
                          : net.module(name, {{"norm", net.tensor({})}, {"scale", net.tensor({})}});
  const int rows = name == "nn.WeightNorm" ? 3 : 2;
  return net.file(net.set(norm, {{"v", net.tensor({rows, 6 / rows})},
                                 {"g", net.tensor({rows, 1})},
                                 {"weight", net.graph.field(linear, "weight").id()}}));
}

Verification verify(const Graph& before, const Edit& edit, const EditResult& result) {
  return verifyEdited(Inventory(before), Inventory(result.graph),
                      {.edits = {edit}, .intents = result.intents});
}

}  // namespace

class PromisesTest : public QObject {
  Q_OBJECT

private slots:
  void catches_data() {
    QTest::addColumn<int>("row");
    for (int row = 0; row < std::ssize(trials()); ++row) QTest::newRow(trials()[row].name) << row;
  }

  void catches() {
    QFETCH(int, row);
    const Trial& trial = trials()[row];
    const Graph before = load(trial.file);
    EditResult result = applyEdit(before, trial.edit);
    QCOMPARE(nameOf(verify(before, trial.edit, result).verdict), "verified");

    Graph& faulty = result.intents.empty() ? result.graph : result.intents[0].after;
    trial.fault(faulty, before);
    result.graph = faulty;
    const Verification verdict = verify(before, trial.edit, result);
    QCOMPARE(nameOf(verdict.verdict), "differs");
    QStringList lines;
    for (const std::string& line : explain(verdict)) lines << line.c_str();
    WICK_VERIFY_CONTAINS(lines.join('\n'), trial.message);
    for (const Intention& intention : verdict.intended)
      QCOMPARE(nameOf(intention.outcome), "broken");
  }

  void catchesAFaultAfterTheDeliberateChange() {
    const Graph before = readCheckpoint("convnet");
    const Edit cut{CutAfter, "modules[6]"};
    EditResult result = applyEdit(before, cut);
    nudges("modules[1]", "bias")(result.graph, before);
    QCOMPARE(verify(before, cut, result).differences.at(0).path, "modules[1].bias");
  }

  void takesNoEditOnItsWord() {
    const Graph before = readCheckpoint("convnet");
    const Edit cut{CutAfter, "modules[6]"};
    QCOMPARE(nameOf(verify(before, cut, {.graph = applyEdit(before, cut).graph}).verdict),
             "differs");
  }

  void provesNothingWithoutRuns() {
    const Graph before = readCheckpoint("convnet");
    const EditResult result = applyEdit(before, {FoldBatchNorm});
    const Verification verdict =
        verifyEdited(Inventory(before), Inventory(result.graph),
                     {.runModels = false, .edits = {{FoldBatchNorm}}, .intents = result.intents});
    QCOMPARE(nameOf(verdict.verdict), "partly verified");
    QCOMPARE(nameOf(verdict.intended.at(0).outcome), "not proven");
  }
};

QTEST_GUILESS_MAIN(PromisesTest)
#include "promises_test.moc"

// What the rules explain, and where each stops.

#include <algorithm>

#include "engine/findings/findings.h"
#include "engine/graph/elements.h"
#include "engine/graph/path.h"
#include "io/t7/t7.h"
#include "tests/engine/verify/verifying.h"
#include "tests/support/files.h"

using namespace wick;
using namespace wick::test;

namespace {

/// The outline, and for a verdict that does not differ the rules that applied.
QString judged(const Verification& result) {
  QString text = outline(result);
  for (const Explanation& each : result.explanations) {
    if (result.verdict != Verdict::Differs)
      text += " " + QString::fromStdString(std::string(rowOf(each.rule).name));
  }
  return text;
}

QString judged(const std::function<NodeId(NetBuilder&, bool changed)>& build) {
  return judged(verifyVariants(build));
}

NodeId table(NetBuilder& net, const NetBuilder::Fields& fields) {
  return net.set(net.graph.add(Table()), fields);
}

NodeId trainable(NetBuilder& net, int inputs, int outputs) {
  return net.set(net.linear(inputs, outputs),
                 {{"gradWeight", net.graph.addTensor({Scalar::Float}, {outputs, inputs})},
                  {"gradBias", net.graph.addTensor({Scalar::Float}, {outputs})}});
}

QString overwritesIn(const Graph& graph) {
  QString messages;
  for (const Finding& finding : collectFindings(Inventory(graph))) {
    if (finding.kind == FindingKind::OverwrittenBuffer)
      messages += QString::fromStdString(finding.message);
  }
  return messages;
}

}  // namespace

class RulesTest : public QObject {
  Q_OBJECT

private slots:
  /// The rnn package sizes it in the first step, and its backward pass reads it in every step.
  void aZeroStateIsNeededInTheMiddleOfASequence() {
    const auto emptiedAt = [](int step) {
      return outline(verifyVariants([&](NetBuilder& net, bool changed) {
        const NodeId zeros = net.graph.addTensor({Scalar::Float}, changed ? Shape() : Shape{2, 3});
        const NodeId linear = net.linear(3, 3);
        return net.set(net.container("nn.Recursor", {linear}), {{"recurrentModule", linear},
                                                                {"module", linear},
                                                                {"step", step},
                                                                {"zeroTensor", zeros}});
      }));
    };
    QCOMPARE(emptiedAt(1), "verified");
    QCOMPARE(emptiedAt(2), "differs: structure at zeroTensor");
  }

  void everyRuleIsInTheManual() {
    const std::string manual =
        readBytes(canonical(dataFile("layers")) / "../../../docs/verification.md");
    for (const RuleRow& row : allRules()) {
      QVERIFY2(manual.find("| `" + std::string(row.name) + "` |") != std::string::npos,
               std::string(row.name).c_str());
    }
  }

  void chainsMayNestAndHoldIdentities() {
    const auto with = [](const char* added, const NetBuilder::Fields& fields = {}) {
      return judged([&](NetBuilder& net, bool changed) {
        const NodeId first = net.linear(4, 4);
        const NodeId second = net.linear(4, 3);
        if (!changed) return net.chain({first, net.relu(), second});
        return net.chain(
            {net.chain({first, net.module(added, fields)}), net.chain({net.relu(), second})});
      });
    };
    QCOMPARE(with("nn.Identity"), "verified nesting");
    QCOMPARE(with("nn.Contiguous"), "verified nesting");
    QCOMPARE(with("nn.Identity", {{"name", "tap"}}), "differs: structure at (root)");
    QCOMPARE(with("nn.HardTanh", {{"min_val", -1e9}, {"max_val", 1e9}}),
             "differs: structure at (root)");
  }

  void aContiguousMayNotGo() {
    QCOMPARE(judged([](NetBuilder& net, bool changed) {
               const NodeId layer = net.linear(4, 3);
               return changed ? net.chain({layer})
                              : net.chain({layer, net.module("nn.Contiguous")});
             }),
             "differs: structure at modules[2]");
  }

  void workingInPlaceNeedsMemoryThatNothingElseReads() {
    const auto after = [](const char* producer) {
      return judged([&](NetBuilder& net, bool changed) {
        return net.chain({net.linear(4, 4), net.module(producer, {{"constant_scalar", 2}}),
                          net.module("nn.LeakyReLU", {{"negval", 0.1}, {"inplace", changed}}),
                          net.linear(4, 3)});
      });
    };
    QCOMPARE(after("nn.MulConstant"), "verified in-place");
    QCOMPARE(after("nn.Tanh"), "differs: setting at modules[3], gradient at modules[3]");
  }

  void overwritesAreFindings() {
    NetBuilder net;
    const NodeId tanh = net.module("nn.Tanh");
    QVERIFY(overwritesIn(net.file(net.chain({tanh, net.linear(4, 4), tanh})))
                .contains("its own earlier run"));
    const NodeId dropout = net.module("nn.Dropout", {{"p", 0.5}, {"inplace", true}});
    QVERIFY(overwritesIn(net.file(net.chain({tanh, dropout})))
                .contains("in place on the output of modules[1]"));
    const NodeId relu = net.set(net.relu(), {{"inplace", true}});
    QCOMPARE(overwritesIn(net.file(net.chain({net.linear(4, 4), relu, dropout}))), "");

    const NodeId buffer = net.graph.addTensor({Scalar::Float});
    const Graph shared = net.file(net.chain({net.set(net.linear(4, 4), {{"output", buffer}}),
                                             net.set(net.linear(4, 4), {{"output", buffer}})}));
    QVERIFY(overwritesIn(shared).contains("which the forward pass has yet to read"));
    QCOMPARE(overwritesIn(applyEdit(shared, {EditKind::ClearState}).graph), "");
  }

  void aBufferOfOnesMustHoldOnes() {
    const auto with = [](double value) {
      return judged([=](NetBuilder& net, bool changed) {
        return net.set(net.linear(4, 3),
                       {{"addBuffer", changed ? net.tensor({2}, {1, value}) : noNode}});
      });
    };
    QCOMPARE(with(1), "verified buffers");
    QCOMPARE(with(2), "differs: structure at (root)");
  }

  void gradientsAreStrippedByTheModuleAndNotFrozen() {
    const auto with = [](bool bothGo, bool asNil) {
      return judged([=](NetBuilder& net, bool changed) {
        const NodeId first = trainable(net, 4, 4);
        const auto gone = [&] { return asNil ? noNode : net.graph.addTensor({Scalar::Float}); };
        if (changed) net.set(first, {{"gradWeight", gone()}});
        if (changed && bothGo) net.set(first, {{"gradBias", gone()}});
        return net.chain({first, trainable(net, 4, 3)});
      });
    };
    QCOMPARE(with(true, false), "verified gradients-stripped");
    QCOMPARE(with(false, false), "differs: structure at modules[1].weight");
    QCOMPARE(with(true, true),
             "differs: structure at modules[1].weight, structure at modules[1].bias");
  }

  void onlyTopValuesAreNotes() {
    const auto with = [](const char* key, bool isTop, bool isRemoved) {
      return judged([=](NetBuilder& net, bool changed) {
        const NodeId inner = table(net, {{"a", 1}, {"b", 2}});
        const NodeId top = table(net, {{"model", net.linear(4, 3)}, {"a", 1}, {"vocab", inner}});
        if (changed)
          net.graph.setField(isTop ? top : inner, key, isRemoved ? Value() : Value::number(7));
        return top;
      });
    };
    QCOMPARE(with("a", true, false), "verified top-value");
    QCOMPARE(with("a", true, true), "verified dropped");
    QCOMPARE(with("vocab", true, true), "verified dropped");
    QCOMPARE(with("c", true, false), "verified added");
    QCOMPARE(with("vocab", true, false), "differs: data at vocab");
    QCOMPARE(with("a", false, false), "differs: data at vocab.a");
    QCOMPARE(with("a", false, true), "differs: data at vocab.a");
    QCOMPARE(with("c", false, false), "differs: data at vocab.c");
  }

  void aChangedFunctionDiffers() {
    QCOMPARE(judged([](NetBuilder& net, bool changed) {
               return net.set(
                   net.linear(4, 3),
                   {{"hook",
                     net.graph.add(Function{.bytecode = net.graph.string(changed ? "a" : "b")})}});
             }),
             "differs: setting at hook");
  }

  void aTwinMustKeepEverySetting() {
    const Graph graph = readT7(checkpointFile("convnet")).graph;
    Graph twin =
        applyEdits(graph, {{.kind = EditKind::Backend, .backend = LayerBackend::Cudnn},
                           {.kind = EditKind::Type, .type = {Scalar::Float, Residence::Cuda}}})
            .graph;
    QCOMPARE(outline(verifyOnCpu(graph, twin)), "verified");
    twin.setField(valueAt(twin, resolvePath(twin, "modules[2]")).id(), "momentum",
                  Value::number(0.5));
    QCOMPARE(outline(verifyOnCpu(graph, twin)), "differs: setting at modules[2]");
  }

  void whatAnEditWritesVerifiesAgainstItsSource_data() {
    QTest::addColumn<QString>("name");
    for (const std::string& name : modelNames("checkpoints"))
      QTest::newRow(name.c_str()) << QString::fromStdString(name);
  }

  void whatAnEditWritesVerifiesAgainstItsSource() {
    using enum EditKind;
    const Inventory before(readT7(checkpointFile(QTest::currentDataTag())).graph);
    const std::vector<std::vector<Edit>> forms{{{ClearState}, {Compact}},
                                               {{StripGradients}},
                                               {{StripGradients}, {RestoreGradients}},
                                               {{TieGradients}},
                                               {{ShareForInference}},
                                               {{ShareBetweenClones}},
                                               {{Cpu}},
                                               {{.kind = Type, .type = {Scalar::Half}}},
                                               {{.kind = Backend, .backend = LayerBackend::Cudnn}}};
    for (const std::vector<Edit>& edits : forms) {
      const Graph after = readT7FromMemory(writeT7ToMemory(applyEdits(before, edits).graph)).graph;
      const Verification result = verifyFiles(before, Inventory(after), {.runModels = false});
      QVERIFY2(result.verdict != Verdict::Differs,
               qPrintable(titleOf(edits.back()).c_str() + (": " + explanation(result))));
    }
  }

  void aCastOfAPartIsComparedAndIsNotVerified() {
    NetBuilder net;
    const Inventory before(
        net.file(table(net, {{"model", net.chain({net.linear(4, 4), net.linear(4, 3)})},
                             {"stats", table(net, {{"mean", net.tensor({4})}})}})));
    const auto within = [&](const char* path) {
      const std::vector<Edit> edits{
          {.kind = EditKind::Type, .path = path, .type = {Scalar::Double}}};
      return verifyEdited(before, Inventory(applyEdits(before, edits).graph),
                          {.run = {.device = "cpu"}, .edits = edits});
    };
    QCOMPARE(judged(within("stats")), "verified cast");
    QCOMPARE(within("stats").tensors.total, 5U);
    QCOMPARE(outline(within("model.modules[2]")), "partly verified: model.modules[2]");
  }

  void partsAreNotCalledIdentical() {
    const Verification result = verifyVariants([](NetBuilder& net, bool) {
      return net.chain({net.linear(4, 3), net.module("my.Layer")});
    });
    QVERIFY(QString::fromStdString(summarize(result)).contains("the parts that ran agree"));
  }

  void runsUseTwoBatchSizes() {
    const Verification result =
        verifyVariants([](NetBuilder& net, bool) { return net.linear(4, 3); });
    QCOMPARE(result.runs.at(0).input + " " + result.runs.at(0).otherInput, "2x4 3x4");
  }
};

QTEST_APPLESS_MAIN(RulesTest)
#include "rules_test.moc"

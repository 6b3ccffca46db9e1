// What each deliberate edit does, leaves and refuses.

#include "engine/edits/deliberate/settings.h"
#include "engine/graph/path.h"
#include "engine/verify/verify.h"
#include "tests/support/editing.h"
#include "tests/support/files.h"
#include "tests/support/messages.h"
#include "tests/support/net_builder.h"

using namespace wick;
using namespace wick::test;
using enum EditKind;

namespace {

Edit set(const char* assignment) {
  return parseAssignment(assignment);
}

/// Throws unless the result is verified.
Edited verified(const Graph& graph, const std::vector<Edit>& edits) {
  Edited result(graph, edits);
  const Verification verdict = verifyEdited(Inventory(graph), Inventory(result.graph),
                                            {.edits = edits, .intents = result.intents});
  if (verdict.verdict != Verdict::Verified) throw std::runtime_error(explain(verdict).front());
  return result;
}

NodeId norm(NetBuilder& net, int planes, const char* className = "nn.SpatialBatchNormalization") {
  return net.module(className,
                    {{"weight", net.tensor({planes})},
                     {"bias", net.tensor({planes})},
                     {"running_mean", net.tensor({planes})},
                     {"running_var", net.tensor({planes}, std::vector(planes, 0.3))},
                     {"eps", 1e-5},
                     {"momentum", 0.1},
                     {"affine", true},
                     {"train", false}},
                    2);
}

QString refusal(const Graph& graph, const std::vector<Edit>& edits) {
  return refusalOf(graph, edits).c_str();
}

QString whyLeft(const Graph& graph, const Edit& edit) {
  const EditResult result = applyEdit(graph, edit);
  return result.changed || result.left.empty() ? "it was not left" : result.left[0].reason.c_str();
}

}  // namespace

class DeliberateTest : public QObject {
  Q_OBJECT

private slots:
  void aCutFreesItsShareOfAFlatStorage() {
    const Graph flat = readCheckpoint("convnet-flattened");
    const Edited cut = verified(flat, {{CutAfter, "modules[1]"}});
    QCOMPARE(cut.storageAt("modules[1].weight").count,
             cut.tensorAt("modules[1].weight").count() + cut.tensorAt("modules[1].bias").count());
    QVERIFY(cut.hasNote("optimiser must start afresh"));
  }

  void namesTheStateThatNoLongerFits() {
    NetBuilder net;
    const NodeId file = net.graph.add(Table());
    net.set(file, {{"model", net.chain({net.linear(3, 2), net.linear(2, 1)})},
                   {"momentum", net.tensor({11})}});
    QVERIFY(verified(net.file(file), {{CutAfter, "model.modules[1]"}})
                .hasNote("momentum still has a value for each"));
  }

  void aCutKeepsTheInputOfBranches() {
    NetBuilder net;
    const NodeId branches = net.container(
        "nn.ParallelTable", {net.linear(3, 2), net.chain({net.linear(4, 5), net.linear(5, 2)})});
    const Edited cut = verified(
        net.file(net.chain(
            {branches, net.module("nn.CAddTable", {{"gradInput", net.graph.add(Table())}})})),
        {{CutAfter, "modules[1].modules[2].modules[1]"}});
    QCOMPARE(cut.classAt("modules[1].modules[1]"), "nn.SelectTable");
    QVERIFY(cut.hasNote("{2x3, 2x4} it now gives 2x5"));
  }

  void refusesToCutInsideATimeStep() {
    WICK_VERIFY_CONTAINS(
        refusal(readCheckpoint("sequencer-lstm"),
                {{CutAfter, "modules[1].modules[1].modules[1].modules[1].modules[1]"}}),
        "(nn.LSTM) needs what follows it");
  }

  void leavesWhatAClassRunsByItself() {
    WICK_VERIFY_CONTAINS(
        refusal(readCheckpoint("sequencer-lstm"),
                {{Remove, "modules[1].modules[1].modules[1].modules[1].modules[1]"}}),
        "(nn.LSTM) relies on it");
    WICK_VERIFY_CONTAINS(refusal(readCheckpoint("opennmt-checkpoint"),
                                 {{Remove, "models.encoder.modules[1].modules[5].modules[1]"}}),
                         "relies on it");
  }

  void clonesFollowTheirOriginal() {
    NetBuilder net;
    const NodeId original = net.linear(3, 3);
    const auto step = [&] {
      const NodeId linear =
          net.module("nn.Linear", {{"weight", net.graph.field(original, "weight").id()},
                                   {"bias", net.graph.field(original, "bias").id()}});
      return net.chain(
          {linear, net.module("nn.Tanh"), net.module("nn.MulConstant", {{"constant_scalar", 2}})});
    };
    const NodeId file = net.graph.add(Table());
    net.set(file, {{"rnn", step()}});
    net.set(file, {{"clones", net.graph.addArray({Value::node(step()), Value::node(step())})}});
    const Graph graph = net.file(file);
    QCOMPARE(verified(graph, {{Remove, "rnn.modules[2]"}}).classAt("clones[2].modules[2]"),
             "nn.MulConstant");
    QVERIFY(verified(graph, {{CutAfter, "rnn.modules[1]"}}).at("clones[2].modules[2]").isNil());
    QCOMPARE(verified(graph, {set("rnn.modules[3].constant_scalar=3")})
                 .at("clones[2].modules[3].constant_scalar")
                 .toNumber(),
             3);
  }

  void removesOnlyWhatFits() {
    NetBuilder net;
    const Graph graph = net.file(
        net.chain({net.linear(3, 4), net.linear(4, 6), net.linear(6, 4), net.linear(4, 2)}));
    WICK_VERIFY_CONTAINS(refusal(graph, {{Remove, "modules[2]"}}), "takes 2x4 and gives 2x6");
    QVERIFY(
        verified(graph, {{Remove, "modules[2]"}, {Remove, "modules[3]"}}).at("modules[3]").isNil());
    WICK_VERIFY_CONTAINS(refusal(graph, {{Remove, "modules[2].weight"}}), "not a module");
    WICK_VERIFY_CONTAINS(refusal(graph, {{Remove, ""}}), "no container runs it");
  }

  void refusesWhatAViewWouldTakeForMoreSamples() {
    WICK_VERIFY_CONTAINS(
        refusal(readCheckpoint("gpu-resnet-parallel"), {{Remove, "modules[1].modules[4]"}}),
        "mix up the samples");
  }

  void removesAModuleFromOneOfItsPlaces() {
    NetBuilder net;
    const NodeId twice = net.linear(3, 3);
    const Edited result = verified(net.file(net.chain({twice, net.module("nn.Tanh"), twice})),
                                   {{Remove, "modules[3]"}});
    QCOMPARE(result.classAt("modules[1]"), "nn.Linear");
    QVERIFY(result.at("modules[3]").isNil());
  }

  void stopsAModuleFromOverwritingItsNewInput() {
    NetBuilder net;
    const NodeId inPlace = net.set(net.relu(), {{"inplace", true}});
    const NodeId branch =
        net.chain({net.module("nn.Dropout", {{"p", 0.5}, {"v2", true}}), inPlace});
    const Graph graph =
        net.file(net.chain({net.linear(3, 3), net.container("nn.Concat", {branch, net.linear(3, 2)},
                                                            {{"dimension", 2}})}));
    for (const Edit& edit : {Edit{RemoveDropout}, Edit{Remove, "modules[2].modules[1].modules[1]"}})
      QVERIFY(!verified(graph, {edit}).at("modules[2].modules[1].modules[1].inplace").isTrue());
  }

  void keepsTheScalingOfDropout() {
    NetBuilder net;
    const Graph graph = net.file(
        net.chain({net.convolution(2, 2, 1), net.module("nn.SpatialDropout", {{"p", 0.25}}),
                   net.module("nn.Dropout", {{"p", 0.5}, {"v2", true}}),
                   net.module("nn.Dropout", {{"p", 0.5}, {"v2", false}})}));
    const Edited result = verified(graph, {{RemoveDropout}});
    QCOMPARE(result.at("modules[2].constant_scalar").toNumber(), 0.75);
    QCOMPARE(result.at("modules[3].constant_scalar").toNumber(), 0.5);
    WICK_VERIFY_CONTAINS(
        whyLeft(net.file(net.module("nn.Dropout", {{"p", 0.5}, {"stochastic_inference", true}})),
                {RemoveDropout}),
        "in evaluation too");
  }

  void foldsIntoEachKindOfLayer() {
    NetBuilder net;
    const NodeId noBias = net.module(
        "nn.Linear", {{"weight", net.tensor({4, 3})}, {"gradWeight", net.tensor({4, 3})}});
    const Edited linear = verified(
        net.file(
            net.chain({net.chain({noBias}), net.chain({norm(net, 4, "nn.BatchNormalization")})})),
        {{FoldBatchNorm}});
    QCOMPARE(linear.tensorAt("modules[1].modules[1].gradBias").count(), 4);
    for (const int groups : {1, 2}) {
      const NodeId full = net.convolution(4, 6, 3, "cudnn.SpatialFullConvolution");
      net.set(full, {{"weight", net.tensor({4, 6 / groups, 3, 3})}, {"groups", groups}});
      QVERIFY(verified(net.file(net.chain({full, norm(net, 6)})), {{FoldBatchNorm}})
                  .at("modules[2]")
                  .isNil());
    }
    for (const char* type : {"half", "double"})
      QVERIFY(verified(readCheckpoint("old-batchnorm"),
                       {{.kind = Type, .type = *parseCastType(type)}, {FoldBatchNorm}})
                  .hasNote("Folded"));
  }

  void leavesWhatCannotBeFolded() {
    NetBuilder net;
    const NodeId first = net.convolution(2, 2, 1);
    const NodeId tied =
        net.set(net.convolution(2, 2, 1), {{"weight", net.graph.field(first, "weight").id()}});
    WICK_VERIFY_CONTAINS(whyLeft(net.file(net.chain({first, norm(net, 2), tied})), {FoldBatchNorm}),
                         "tied weight");
    const NodeId fork = net.container("nn.ConcatTable", {norm(net, 2), net.module("nn.Identity")});
    WICK_VERIFY_CONTAINS(whyLeft(net.file(net.chain({first, fork})), {FoldBatchNorm}),
                         "others read");
    WICK_VERIFY_CONTAINS(
        whyLeft(net.file(net.chain({first, norm(net, 2), first})), {FoldBatchNorm}), "elsewhere");
    WICK_VERIFY_CONTAINS(
        whyLeft(net.file(net.chain({first, net.relu(), norm(net, 2)})), {FoldBatchNorm}),
        "right before");
  }

  void mendsAView() {
    const Graph graph = readCheckpoint("gpu-resnet-parallel");
    for (const char* size : {"{-1, 5}", "[-1,5]", "-1x5", "-1 5", "-1, 5"}) {
      const Edited result =
          verified(graph, {{.kind = Set, .path = "modules[1].modules[5].size", .value = size},
                           set("modules[1].modules[5].numInputDims = nil")});
      QCOMPARE(result.valuesAt("modules[1].modules[5].size"), (std::vector<double>{-1, 5}));
      QCOMPARE(result.at("modules[1].modules[5].numElements").toNumber(), 5);
    }
  }

  void setsValuesBesideAModel() {
    NetBuilder net;
    const NodeId file = net.graph.add(Table());
    net.set(file, {{"model", net.linear(2, 2)},
                   {"a=b", "old"},
                   {"gpu", true},
                   {"mean", net.tensor({3})},
                   {"names", net.graph.addArray({})}});
    const Edited result =
        verified(net.file(file), {set("[\"a=b\"]=x = 1"), set("gpu=False"), set("mean=0.5,1,-2"),
                                  set("names={cat, 'a, b'}")});
    QCOMPARE(result.at("[\"a=b\"]").text(), "x = 1");
    QCOMPARE(result.at("gpu"), Value::boolean(false));
    QCOMPARE(result.valuesAt("mean"), (std::vector<double>{0.5, 1, -2}));
    QCOMPARE(result.at("names[2]").text(), "a, b");
  }

  void refusesWhatTheClassCannotTake_data() {
    QTest::addColumn<QString>("assignment");
    QTest::addColumn<QString>("message");
    for (const auto& [assignment, message] : {std::pair("modules[10].p=half", "takes a number"),
                                              {"modules[10].p=0,5", "takes a number"},
                                              {"modules[10].p=1.5", "less than 1"},
                                              {"modules[10].rate=1", "there are p, "},
                                              {"modules[10].train=1", "true or false"},
                                              {"modules[2].eps=nil", "eps"},
                                              {"modules[1].dW=1.5", "whole number"},
                                              {"modules[1].nOutputPlane=9", "parameters fix it"},
                                              {"modules[1].bias=1,2,3,4,5", "learns"},
                                              {"modules[1]._type=torch.CudaTensor", "cast them"},
                                              {"modules[9].nelement=4", "follows from size"},
                                              {"modules[9].size=100", "takes no input"},
                                              {"modules[1]=3", "only numbers"},
                                              {"modules[99].p=1", "99"}})
      QTest::newRow(assignment) << assignment << message;
  }
  void refusesWhatTheClassCannotTake() {
    QFETCH(QString, assignment);
    QFETCH(QString, message);
    WICK_VERIFY_CONTAINS(refusal(readCheckpoint("convnet"), {set(qPrintable(assignment))}),
                         message);
  }

  void goesToTheGpuInOneStep() {
    const Edited result = verified(applyEdit(readCheckpoint("convnet"), {StripGradients}).graph,
                                   {{Gpu, {}, {}, cudaType}});
    QCOMPARE(result.classAt("modules[1]"), "cudnn.SpatialConvolution");
    QCOMPARE(result.tensorAt("modules[1].gradWeight").type, cudaType);
    QCOMPARE(nameOf(result.report.training), "possible");
  }

  void namesTheLayerThatWasDropped() {
    NetBuilder net;
    for (const char* container : {"nn.Sequential", "nn.ConcatTable"}) {
      const Graph graph = net.file(
          net.container(container, {net.linear(3, 3), net.linear(3, 3), net.linear(3, 3)}));
      const Edit drop{Drop, "modules[1]"};
      const Verification verdict = verifyEdited(
          Inventory(graph), Inventory(applyEdit(graph, drop).graph), {.edits = {drop}});
      QCOMPARE(explain(verdict).front(), "modules[1]: the second file lacks this nn.Linear");
      QVERIFY(summarize(verdict).find("at modules[1],") != std::string::npos);
    }
  }
};

QTEST_GUILESS_MAIN(DeliberateTest)
#include "deliberate_test.moc"

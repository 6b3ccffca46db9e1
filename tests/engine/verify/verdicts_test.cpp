// Each way in which two files can part, and each reason why a run may prove nothing.

#include <algorithm>
#include <cmath>

#include "engine/edits/edit.h"
#include "engine/graph/elements.h"
#include "engine/graph/path.h"
#include "engine/verify/runs/gap.h"
#include "io/t7/t7.h"
#include "tests/engine/verify/verifying.h"
#include "tests/support/files.h"

using namespace wick;
using namespace wick::test;

namespace {

Graph checkpoint(std::string_view name) {
  return readT7(checkpointFile(name)).graph;
}

/// With the first element of a tensor multiplied.
Graph scaled(Graph graph, std::string_view path, double factor) {
  const Slot slot = resolvePath(graph, path);
  const Tensor tensor = *graph.tensor(valueAt(graph, slot).id());
  std::vector<double> values = readDoubles(graph, valueAt(graph, slot).id());
  values[0] *= factor;
  setValueAt(graph, slot, Value::node(addTensorOf(graph, tensor.type, tensor.size, values)));
  return graph;
}

Graph castTo(const Graph& graph, Scalar scalar) {
  return applyEdit(graph, {.kind = EditKind::Type, .type = {scalar}}).graph;
}

NodeId aroundLinears(NetBuilder& net, NodeId middle) {
  return net.chain({net.linear(4, 5), middle, net.linear(5, 3)});
}

}  // namespace

class VerdictsTest : public QObject {
  Q_OBJECT

private slots:
  void aFileMatchesItselfAndIsLeftAlone() {
    const Graph graph = checkpoint("convnet");
    const std::string bytes = writeT7ToMemory(graph);
    const Verification result = verifyOnCpu(graph, checkpoint("convnet-long32"));
    QCOMPARE(outline(result), "verified");
    QCOMPARE(summarize(result),
             "13 of 13 stored tensors identical, outputs identical, 12 of 12 gradients identical");
    QVERIFY(writeT7ToMemory(graph) == bytes);
  }

  void oneChangedWeight() {
    const Graph graph = checkpoint("convnet");
    const Verification result = verifyOnCpu(graph, scaled(graph, "modules[1].weight", 2));
    QCOMPARE(outline(result), "differs: parameter at modules[1].weight, output at modules[1]");
    QVERIFY(result.differences[0].message.starts_with("1 of "));
    QVERIFY(result.differences[1].error > 1e-3 && result.differences[1].error < 1);
  }

  void aChangeInTheLastBit() {
    const Graph graph = checkpoint("convnet");
    QCOMPARE(outline(verifyOnCpu(graph, scaled(graph, "modules[1].weight", 1 + 0x1p-23))),
             "differs: parameter at modules[1].weight");
  }

  void aChangedRunningStatistic() {
    const Graph graph = checkpoint("convnet");
    const Verification result = verifyOnCpu(graph, scaled(graph, "modules[2].running_var", 3));
    QCOMPARE(outline(result), "differs: state at modules[2].running_var, output at modules[2]");
    QVERIFY(explanation(result).contains("in evaluation mode"));
  }

  void aChangedPoolingWindow() {
    const Verification result = verifyVariants([](NetBuilder& net, bool changed) {
      return net.chain({net.convolution(3, 4, 3),
                        net.pooling("nn.SpatialMaxPooling", changed ? 4 : 2, 2, changed ? 1 : 0)});
    });
    QVERIFY(explanation(result).contains("modules[2]: kH was 2 and is 4"));
    QVERIFY(outline(result).endsWith("setting at modules[2], output at modules[2]"));
  }

  void ceilModeThatShowsOnlyAtAnotherSize() {
    const Verification result = verifyVariants([](NetBuilder& net, bool changed) {
      return net.chain({net.convolution(3, 4, 3),
                        net.pooling("nn.SpatialMaxPooling", 2, 2, 0, {{"ceil_mode", changed}})});
    });
    QCOMPARE(outline(result), "differs: setting at modules[2], output at modules[2]");
    QVERIFY(explanation(result).contains("2x4x15x15 in the first file and 2x4x16x16"));
  }

  void aBoundThatNoInputReaches() {
    QCOMPARE(outline(verifyVariants([](NetBuilder& net, bool changed) {
               return aroundLinears(net,
                                    net.module("nn.HardTanh", {{"max_val", changed ? 2e9 : 1e9}}));
             })),
             "differs: setting at modules[2]");
  }

  void aClipThatOnlyLargeInputsReach() {
    QCOMPARE(outline(verifyVariants([](NetBuilder& net, bool changed) {
               return aroundLinears(net, changed ? net.relu() : net.module("nn.ReLU6"));
             })),
             "differs: output at modules[2]");
  }

  void aFieldThatNoLayerReadsCounts() {
    const Verification result = verifyVariants([](NetBuilder& net, bool changed) {
      return aroundLinears(net, net.module("nn.Tanh", {{"calls", changed ? 2 : 1}}));
    });
    QCOMPARE(outline(result), "differs: setting at modules[2]");
    QVERIFY(explanation(result).contains("modules[2]: calls was 1 and is 2"));
  }

  void aDifferenceInTrainingModeAlone() {
    const Verification result = verifyVariants([](NetBuilder& net, bool changed) {
      return aroundLinears(net, net.module(changed ? "nn.Identity" : "nn.Dropout",
                                           {{"p", 0.5}, {"v2", true}, {"train", false}}));
    });
    QCOMPARE(outline(result), "differs: output at modules[2]");
    QVERIFY(explanation(result).contains("in training mode"));
  }

  void aDifferenceInTheBackwardPassAlone() {
    QCOMPARE(outline(verifyVariants([](NetBuilder& net, bool changed) {
               return aroundLinears(net,
                                    net.module(changed ? "nn.GradientReversal" : "nn.Identity"));
             })),
             "differs: gradient at modules[2]");
  }

  void digestsTellTensorsApartAndKeepTheirScale() {
    const auto digest = [](const std::vector<double>& values) {
      return digestOf(compute::HostTensor({compute::Element::Float, {3}}, values).view());
    };
    const Gap same = measureGap(digest({1, -4, 2}), digest({1, -4, 2}));
    QCOMPARE(same.largest, 0);
    QCOMPARE(same.scale, 4);
    QVERIFY(measureGap(digest({1, -4, 2}), digest({2, -4, 1})).largest > 0);
    QVERIFY(measureGap(digest({1, NAN, 2}), digest({1, NAN, 2})).hasNan);
  }

  void aLostTie() {
    const Graph graph = checkpoint("siamese");
    const std::string path = "modules[1].modules[2].modules[1].weight";
    const Verification result = verifyOnCpu(graph, scaled(graph, path, 1));
    QCOMPARE(outline(result), QString::fromStdString("differs: tie at " + path));
    QCOMPARE(result.tiesBefore, 4U);
    QCOMPARE(result.tiesKept, 3U);
    QCOMPARE(outline(verifyOnCpu(scaled(graph, path, 1), graph)), outline(result));
  }

  void aLostTieOfGradients() {
    const Graph graph = checkpoint("siamese");
    const std::string path = "modules[1].modules[2].modules[1].gradWeight";
    QCOMPARE(outline(verifyOnCpu(graph, scaled(graph, path, 1))),
             QString::fromStdString("differs: tie at " + path));
  }

  void aCloneThatLostItsTie() {
    const Graph graph = checkpoint("sequencer-lstm");
    const Inventory inventory(graph);
    const auto view = std::ranges::find_if(inventory.views(), [&](const View& candidate) {
      return candidate.role == Role::Parameter && inventory.modules()[candidate.module].inClone;
    });
    QVERIFY(view != inventory.views().end());
    const std::string path = inventory.pathOf(view->slot);
    QCOMPARE(outline(verifyOnCpu(graph, scaled(graph, path, 1))),
             QString::fromStdString("differs: tie at " + path));
  }

  void aChildThatTheModelNeverCallsRunsAlone() {
    const auto verifyWith = [](const char* activation) {
      return verifyVariants([=](NetBuilder& net, bool changed) {
        const NodeId generator = net.module(changed ? activation : "nn.SoftMax");
        return net.container("onmt.Decoder", {net.linear(4, 3), generator});
      });
    };
    QCOMPARE(verifyWith("nn.SoftMax").runs.size(), 2U);
    QCOMPARE(outline(verifyWith("nn.LogSoftMax")), "differs: output at modules[2]");
  }

  void aMissingBias() {
    QCOMPARE(outline(verifyVariants([](NetBuilder& net, bool changed) {
               const NodeId layer = net.linear(4, 3);
               return changed ? net.set(layer, {{"bias", noNode}}) : layer;
             })),
             "differs: structure at bias, output at (root)");
  }

  void aCastIsComparedWithItsRounding() {
    const Graph graph = checkpoint("convnet");
    const Graph half = castTo(graph, Scalar::Half);
    const Verification result = verifyOnCpu(graph, half);
    QCOMPARE(outline(result), "verified");
    QVERIFY(result.tensors.close > 0);
    QVERIFY(explanation(result).contains("to half moves the outputs by"));
    QVERIFY(outline(verifyOnCpu(graph, scaled(half, "modules[1].weight", 1 + 0x1p-10)))
                .startsWith("differs: parameter at modules[1].weight"));
  }

  void aCastThatOverflows() {
    const Graph graph = scaled(checkpoint("convnet"), "modules[1].weight", 1e9);
    QVERIFY(explanation(verifyOnCpu(graph, castTo(graph, Scalar::Half))).contains("overflows to"));
  }

  void aCastThatRoundsTheModelAway() {
    NetBuilder net;
    const Graph graph =
        net.file(net.module("nn.Linear", {{"weight", net.tensor({1, 2}, {4e-8, 8e-8})}}));
    QCOMPARE(outline(verifyOnCpu(graph, castTo(graph, Scalar::Half))), "differs: output at (root)");
  }

  void nanOnBothSidesProvesNothing() {
    const Graph graph = scaled(checkpoint("siamese"), "modules[1].modules[1].modules[3].bias", NAN);
    const Verification result = verifyOnCpu(graph, graph);
    QCOMPARE(outline(result), "partly verified: (root)");
    QVERIFY(explanation(result).contains("holds NaN"));
  }

  void zerosOnBothSidesProveNothing() {
    const Verification result = verifyVariants([](NetBuilder& net, bool) {
      return net.chain({net.linear(4, 3), net.module("nn.MulConstant", {{"constant_scalar", 0}})});
    });
    QCOMPARE(outline(result), "partly verified: (root)");
    QVERIFY(explanation(result).contains("all zeros"));
  }

  void aDeadLayerIsWokenByOtherData() {
    QCOMPARE(
        outline(verifyVariants([](NetBuilder& net, bool) {
          return net.chain({net.module("nn.AddConstant", {{"constant_scalar", -50}}), net.relu()});
        })),
        "verified");
  }

  void theRestRunsAroundAnUnknownClass() {
    const Verification result = verifyVariants([](NetBuilder& net, bool) {
      return net.chain({aroundLinears(net, net.relu()), net.module("my.Layer"), net.linear(3, 2)});
    });
    QCOMPARE(outline(result), "partly verified: (root), modules[2]");
    QCOMPARE(result.runs.size(), 2U);
    QCOMPARE(result.runs[0].path, "modules[1]");
    QCOMPARE(result.runs[1].path, "modules[3]");
  }

  void anUnknownClassMustKeepItsFields() {
    const auto verifyWith = [](double gain, double offset) {
      return outline(verifyVariants([=](NetBuilder& net, bool changed) {
        return aroundLinears(
            net, net.module("my.Layer", {{"gain", changed ? gain : 1},
                                         {"table", net.tensor({1}, {changed ? offset : 1})}}));
      }));
    };
    QCOMPARE(verifyWith(2, 1), "differs: setting at modules[2]");
    QCOMPARE(verifyWith(1, 2), "differs: data at modules[2].table");
  }

  void aLostFunctionThatFrozeALayer() {
    const Verification result = verifyVariants([](NetBuilder& net, bool changed) {
      const NodeId frozen = net.graph.add(Function{.bytecode = net.graph.string("\x1bLJ")});
      return net.chain(
          {net.set(net.linear(4, 3), {{"accGradParameters", changed ? noNode : frozen}})});
    });
    QCOMPARE(outline(result), "partly verified: modules[1]");
  }

  void whatWasNotRunIsNotVerified() {
    const Graph graph = checkpoint("convnet");
    const Verification result = verifyOnCpu(graph, graph, {.runModels = false});
    QCOMPARE(outline(result), "partly verified: (root)");
    QCOMPARE(result.tensors.identical, 13U);
    QVERIFY(result.device.empty());
  }

  void anInputThatDoesNotFitIsAnError() {
    const Graph graph = checkpoint("convnet");
    QVERIFY_THROWS_EXCEPTION(
        RequestError, verifyOnCpu(graph, graph, {.run = {.shape = parseTypes("2x5x16x16")}}));
  }

  void aHugeInferredInputIsNotDrawn() {
    NetBuilder net;
    const Graph graph =
        net.file(net.module("nn.Narrow", {{"dimension", 3}, {"index", 2}, {"length", 1 << 20}}));
    const Verification result = verifyOnCpu(graph, graph);
    QCOMPARE(outline(result), "partly verified: (root)");
    QVERIFY2(explanation(result).contains("is too large; pass one with --shape"),
             qPrintable(explanation(result)));
  }

  void tensorsOutsideModulesAreCompared() {
    const auto table = [](double last) {
      NetBuilder net;
      return net.file(net.set(net.graph.add(Table()), {{"mean", net.tensor({2}, {1, last})}}));
    };
    QCOMPARE(outline(verifyOnCpu(table(2), table(2))), "verified");
    QCOMPARE(outline(verifyOnCpu(table(2), table(3))), "differs: data at mean");
  }
};

QTEST_APPLESS_MAIN(VerdictsTest)
#include "verdicts_test.moc"

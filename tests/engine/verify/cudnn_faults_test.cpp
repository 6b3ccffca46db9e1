// cudnn.convert changes a module's class and keeps its fields. Each test does that where it is
// wrong, and expects verification to name the module; and does it right, and expects a pass.

#include <cmath>

#include "engine/edits/edit.h"
#include "engine/graph/elements.h"
#include "io/t7/t7.h"
#include "tests/engine/verify/verifying.h"
#include "tests/support/files.h"

using namespace wick;
using namespace wick::test;

class CudnnFaultsTest : public QObject {
  Q_OBJECT

  NetBuilder net_;

  /// Verifies a convolution followed by `layer` against the same with `layer` relabelled.
  Verification relabel(NodeId layer, std::string_view className,
                       const NetBuilder::Fields& fields = {}) {
    const NodeId model = net_.chain({net_.convolution(3, 4, 3), layer});
    NetBuilder other = net_;
    other.graph.setClassName(other.set(layer, fields), className);
    return verifyOnCpu(net_.file(model), other.file(model));
  }

  static QString atTheLayer() { return "differs: output at modules[2]"; }

private slots:
  void averagePoolingThatStopsCountingPadding() {
    const NodeId layer = net_.pooling("cudnn.SpatialAveragePooling", 3, 1, 1);
    QCOMPARE(outline(relabel(layer, "nn.SpatialAveragePooling", {{"count_include_pad", false}})),
             atTheLayer());
    QCOMPARE(outline(relabel(layer, "nn.SpatialAveragePooling")), "verified");
  }

  void averagePoolingThatStartsCountingPadding() {
    const NodeId layer =
        net_.pooling("nn.SpatialAveragePooling", 3, 1, 1, {{"count_include_pad", false}});
    QCOMPARE(outline(relabel(layer, "cudnn.SpatialAveragePooling")), atTheLayer());
  }

  void averagePoolingThatSums() {
    const NodeId layer = net_.pooling("cudnn.SpatialAveragePooling", 2, 2, 0, {{"divide", noNode}});
    QCOMPARE(outline(relabel(layer, "nn.SpatialAveragePooling")), atTheLayer());
    QCOMPARE(outline(relabel(layer, "nn.SpatialAveragePooling", {{"divide", true}})), "verified");
  }

  void softMaxOverTheWholeSample() {
    QCOMPARE(outline(relabel(net_.module("cudnn.SoftMax"), "nn.SoftMax")), atTheLayer());
    QCOMPARE(outline(relabel(net_.module("nn.LogSoftMax"), "cudnn.LogSoftMax")), atTheLayer());
    QCOMPARE(outline(relabel(net_.module("nn.SoftMax"), "cudnn.SpatialSoftMax")), "verified");
  }

  void groupsThatNnIgnores() {
    const NodeId layer = net_.set(net_.convolution(2, 6, 3, "cudnn.SpatialConvolution"),
                                  {{"groups", 2}, {"nInputPlane", 4}});
    const Verification result = relabel(layer, "nn.SpatialConvolution");
    QCOMPARE(outline(result), atTheLayer());
    QVERIFY(explanation(result).contains("only the second file fails"));
  }

  void reluWithoutItsThreshold() {
    const NodeId layer = net_.module("cudnn.ReLU");
    QCOMPARE(outline(relabel(layer, "nn.ReLU")), atTheLayer());
    QCOMPARE(outline(relabel(layer, "nn.ReLU", {{"threshold", 0}, {"val", 0}})), "verified");
  }

  void clippedReluThatLosesItsCeiling() {
    const NodeId layer = net_.module("cudnn.ClippedReLU", {{"ceiling", 20}});
    QCOMPARE(outline(relabel(layer, "nn.ReLU", {{"threshold", 0}, {"val", 0}})), atTheLayer());
    const NetBuilder::Fields bounds{
        {"min_val", 0}, {"max_val", 20}, {"ceiling", noNode}, {"inplace", false}};
    QCOMPARE(outline(relabel(layer, "nn.HardTanh", bounds)), "verified");
  }

  void flatWeightsAreComparedByTheirValues() {
    const NodeId layer = net_.convolution(4, 2, 3, "nn.SpatialConvolutionMM");
    const NodeId kernel = net_.graph.field(layer, "weight").id();
    const NodeId flat = net_.tensor({2, 36}, readDoubles(net_.graph, kernel));
    net_.set(layer, {{"weight", flat}});
    QCOMPARE(outline(relabel(layer, "cudnn.SpatialConvolution", {{"weight", kernel}})), "verified");
    QCOMPARE(outline(relabel(layer, "nn.SpatialConvolution")), "verified");
  }

  void ceilModeWithALastWindowInThePadding() {
    const NodeId layer = net_.pooling("cudnn.SpatialMaxPooling", 2, 2, 1, {{"ceil_mode", true}});
    QCOMPARE(outline(relabel(layer, "nn.SpatialMaxPooling")), atTheLayer());
  }

  void deviationsThatAreTakenForVariances() {
    const NodeId deviations = net_.tensor({4}, {0.5, 1, 2, 4});
    const NodeId layer = net_.module(
        "cudnn.SpatialBatchNormalization",
        {{"running_mean", net_.tensor({4})}, {"running_std", deviations}, {"eps", 0x1p-6}});
    const auto convertTo = [&](NodeId variances) {
      return outline(relabel(layer, "nn.SpatialBatchNormalization",
                             {{"running_std", noNode}, {"running_var", variances}}));
    };
    QCOMPARE(convertTo(deviations),
             "differs: state at modules[2].running_std, output at modules[2]");
    QCOMPARE(convertTo(net_.tensor({4}, {4 - 0x1p-6, 1 - 0x1p-6, 0.25 - 0x1p-6, 0.0625 - 0x1p-6})),
             "verified");
  }

  void versionTwoBesideDeviations() {
    const Graph graph = readT7(checkpointFile("old-batchnorm")).graph;
    Graph other = graph;
    const NodeId layer = graph.array(graph.field(graph.roots[0].id(), "modules").id()).at(1).id();
    other.edit<Object>(layer).version = 2;
    QCOMPARE(outline(verifyOnCpu(graph, other)), atTheLayer());
  }

  void temporalConvolutionThatIsOnlyRelabelled() {
    const NodeId model = net_.module("nn.TemporalConvolution", {{"inputFrameSize", 4},
                                                                {"outputFrameSize", 3},
                                                                {"kW", 2},
                                                                {"dW", 1},
                                                                {"weight", net_.tensor({3, 8})}});
    Graph other = net_.file(model);
    other.setClassName(model, "cudnn.TemporalConvolution");
    QCOMPARE(outline(verifyOnCpu(net_.file(model), other)), "differs: output at (root)");
  }

  void castingTensorByTensor() {
    const Graph graph = readT7(checkpointFile("siamese")).graph;
    const Inventory inventory(graph);
    Graph other = graph;
    for (const View& view : inventory.views()) {
      if (view.role != Role::Parameter) continue;
      const NodeId copy = addTensorOf(other, {Scalar::Double}, graph.tensor(view.node)->size,
                                      readDoubles(graph, view.node));
      setValueAt(other, view.slot, Value::node(copy));
    }
    const Verification result = verifyOnCpu(graph, other);
    QCOMPARE(result.verdict, Verdict::Differs);
    QCOMPARE(result.tiesBefore, 4U);
    QCOMPARE(result.tiesKept, 0U);
    const Graph cast = applyEdit(graph, {.kind = EditKind::Type, .type = {Scalar::Double}}).graph;
    QCOMPARE(outline(verifyOnCpu(graph, cast)), "verified");
  }
};

QTEST_APPLESS_MAIN(CudnnFaultsTest)
#include "cudnn_faults_test.moc"

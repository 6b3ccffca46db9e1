// The shape of exported graphs: operators, initializers, ports and free dimensions.

#include <fmt/format.h>

#include <QTest>

#include "engine/graph/elements.h"
#include "engine/run/input.h"
#include "io/npy/npy.h"
#include "io/t7/t7.h"
#include "tests/support/cases.h"
#include "tests/support/files.h"
#include "tests/support/messages.h"
#include "tests/support/onnx_trial.h"
#include "tests/support/readers.h"
#include "tests/support/sketch.h"

using namespace wick;
using test::OnnxTrial;
using test::Sketch;

namespace {

using Numbers = std::vector<std::pair<std::string_view, double>>;

Graph checkpoint(std::string_view name) {
  return readT7(test::checkpointFile(name)).graph;
}

NodeId layer(Sketch& s, std::string_view className, const Numbers& numbers = {},
             const std::vector<std::string_view>& flags = {}) {
  const NodeId module = s.object(className);
  s.setNumbers(module, numbers);
  for (const std::string_view flag : flags) s.graph.setField(module, flag, Value::boolean(true));
  return module;
}

Numbers window(double size, double stride, double padding) {
  return {{"kW", size},   {"kH", size},      {"dW", stride},
          {"dH", stride}, {"padW", padding}, {"padH", padding}};
}

NodeId view(Sketch& s, int64_t size) {
  const NodeId module = layer(s, "nn.View", {{"numElements", size}});
  s.set(module, "size", addLongStorage(s.graph, {size}));
  return module;
}

std::vector<layers::Types> shapes(const std::vector<std::string>& texts) {
  std::vector<layers::Types> all(texts.size());
  std::ranges::transform(texts, all.begin(), parseTypes);
  return all;
}

QJsonObject weightsIn(const OnnxTrial& trial) {
  return test::callReader("describe_onnx", trial.file())["tensors"].toObject();
}

}  // namespace

class OnnxGraphTest : public QObject {
  Q_OBJECT

private slots:
  void initTestCase() { WICK_NEEDS_PYTHON(); }

  void keepsItsWeightsInAnotherFile() {
    const test::Case reference = test::loadCase("checkpoints/gpu-inception");
    const OnnxTrial whole(reference.graph, {});
    const OnnxTrial split(reference.graph, {.externalData = true});
    const std::filesystem::path data = split.file().string() + ".data";
    QVERIFY(file_size(split.file()) + file_size(data) / 8 < file_size(whole.file()));
    QCOMPARE(split.compare(reference.input, reference.expected.output), "");
    remove(data);
    QVERIFY(!split.compare(reference.input, reference.expected.output).empty());
  }

  void usesOrdinaryOperators_data() {
    QTest::addColumn<QString>("operators");
    QTest::newRow("layers/SpatialConvolutionMM") << "Conv";
    QTest::newRow("layers/SpatialFullConvolution") << "ConvTranspose";
    QTest::newRow("layers/SpatialBatchNormalization-plain") << "BatchNormalization";
    QTest::newRow("layers/Linear") << "Gemm";
    QTest::newRow("layers/LookupTable") << "Cast Add Gather";
    QTest::newRow("layers/Mean") << "ReduceMean Squeeze";
    QTest::newRow("layers/PixelShuffle") << "DepthToSpace";
    QTest::newRow("layers/SpatialUpSamplingNearest") << "Resize";
    QTest::newRow("layers/SpatialUpSamplingBilinear") << "Resize";
    QTest::newRow("layers/Dropout-eval") << "Identity";
    QTest::newRow("checkpoints/old-batchnorm")
        << "Conv BatchNormalization Relu MaxPool LRN Conv Conv Concat Reshape PRelu AveragePool "
           "Flatten Gemm Pow ReduceSum Add Sqrt Div";
  }

  void usesOrdinaryOperators() {
    QFETCH(const QString, operators);
    const test::Case reference = test::loadCase(QTest::currentDataTag());
    const OnnxTrial trial(reference.graph, {.shape = formatTypes(typesOf(reference.input))});
    QCOMPARE(trial.operators(), operators);
  }

  void namesWeightsAsTheOtherFormatsDo() {
    const QJsonObject weights =
        weightsIn(OnnxTrial(checkpoint("old-batchnorm"), {.shape = "2x3x16x16"}));
    QCOMPARE(weights.keys().join(' '),
             "0.bias 0.weight 1.bias 1.running_mean 1.running_var 1.weight 10.bias 10.weight "
             "5.0.bias 5.0.weight 5.1.bias 5.1.weight 6.weight");
    QCOMPARE(test::arrayIn(weights["5.1.weight"]).shape, (Shape{4, 5, 3, 3}));
  }

  void storesATiedWeightOnce() {
    QCOMPARE(weightsIn(OnnxTrial(checkpoint("siamese"), {})).size(), 4);
    QCOMPARE(weightsIn(OnnxTrial(checkpoint("siamese-sharing-lost"), {})).size(), 8);
    QCOMPARE(weightsIn(OnnxTrial(checkpoint("autoencoder-tied-transposed"), {})).keys().join(' '),
             "0.bias 0.weight 2.bias");
  }

  void cutsATiedPartFromTheWhole() {
    for (const bool isDense : {true, false}) {
      Sketch s;
      const NodeId whole = s.tensor({4, 3});
      const NodeId part =
          isDense ? s.view(whole, 3, {3, 2}, {1, 3}) : s.view(whole, 1, {3, 2}, {3, 1});
      const NodeId model = s.sequence(
          {s.object("nn.Linear", {{"weight", part}}), s.object("nn.Linear", {{"weight", whole}})});
      const OnnxTrial trial(s.rootedAt(model), {.shape = "2x2"});
      QCOMPARE(weightsIn(trial).keys().join(' '), isDense ? "1.weight" : "0.weight 1.weight");
      QCOMPARE(trial.notes().contains("each has its own copy"), !isDense);
      QCOMPARE(trial.compareWithWick(shapes({"5x2"})).c_str(), "");
    }
  }

  void poolsAsTorch7DoesAtEverySize() {
    std::vector<std::string> sizes;
    for (int size = 5; size < 12; ++size) sizes.push_back(fmt::format("1x2x{}x{}", size, size + 4));
    for (const char* name :
         {"nn.SpatialMaxPooling", "nn.SpatialAveragePooling", "nn.SpatialDilatedMaxPooling",
          "cudnn.SpatialMaxPooling", "cudnn.SpatialAveragePooling"}) {
      for (const auto& [size, stride, padding] :
           {std::array{3, 2, 0}, {3, 2, 1}, {2, 2, 1}, {3, 3, 1}, {2, 4, 0}}) {
        for (const char* counting : {"count_include_pad", "divide"}) {
          Sketch s;
          const NodeId pool =
              layer(s, name, window(size, stride, padding), {"ceil_mode", "divide", counting});
          s.setNumbers(pool, {{"dilationW", 2}, {"dilationH", 2}});
          const OnnxTrial trial(s.rootedAt(pool), {.shape = "2x2x7x9"});
          // Only a last window that may lie wholly outside the image ties the graph to one size.
          const bool isFree = trial.inputs() == "batch,2,height,width";
          QVERIFY(isFree || padding + stride > size);
          const std::string problem =
              trial.compareWithWick(shapes(isFree ? sizes : std::vector<std::string>{"1x2x7x9"}));
          QVERIFY2(problem.empty(),
                   fmt::format("{} {},{},{}: {}", name, size, stride, padding, problem).c_str());
        }
      }
    }
  }

  void unpoolsToASizeThatTheStrideDoesNotDivide() {
    Sketch s;
    const NodeId pool = layer(s, "nn.SpatialMaxPooling", window(3, 3, 0));
    const NodeId unpool = s.object("nn.SpatialMaxUnpooling", {{"pooling", pool}});
    const OnnxTrial trial(s.rootedAt(s.sequence({pool, unpool})), {.shape = "1x2x9x9"});
    QCOMPARE(trial.outputs(), "batch,2,height,width");
    QCOMPARE(trial.compareWithWick(shapes({"1x2x9x9", "3x2x14x16", "2x2x4x23"})).c_str(), "");
  }

  void computesWhatDependsOnAFreeSize() {
    Sketch s;
    const NodeId gram = layer(s, "nn.GramMatrix", {}, {"normalize"});
    const NodeId shave = layer(s, "nn.ShaveImage", {{"size", 2}});
    const NodeId lrn = layer(s, "nn.SpatialCrossMapLRN", {{"size", 4}, {"alpha", 2}});
    const OnnxTrial trial(s.rootedAt(s.sequence({shave, lrn, gram})), {.shape = "1x5x8x8"});
    QCOMPARE(trial.inputs(), "batch,5,height,width");
    QCOMPARE(trial.outputs(), "batch,5,5");
    QCOMPARE(trial.compareWithWick(shapes({"1x5x8x8", "4x5x13x30", "1x5x5x5"})).c_str(), "");
  }

  void freesTheLengthOfAConvolvedSequence() {
    const test::Case reference = test::loadCase("layers/TemporalConvolution");
    const OnnxTrial trial(reference.graph, {.shape = formatTypes(typesOf(reference.input))});
    QVERIFY2(trial.inputs().startsWith("batch,length,"), qPrintable(trial.inputs()));
  }

  void keepsTheStepsOfARecurrentModel() {
    QCOMPARE(OnnxTrial(checkpoint("torch-rnn"), {.shape = "1x3"}).outputs(), "batch,3,12");
    const OnnxTrial timeFirst(checkpoint("seqlstm"), {.shape = "3x1x5"});
    QCOMPARE(timeFirst.inputs(), "3,batch,5");
    QCOMPARE(timeFirst.compareWithWick(shapes({"3x1x5", "3x4x5"})).c_str(), "");
    WICK_VERIFY_CONTAINS(timeFirst.notes(), "unrolled");
  }

  void saysWhyASizeIsFixed() {
    const OnnxTrial trial(checkpoint("convnet"), {.shape = "1x3x16x16"});
    QCOMPARE(trial.inputs(), "batch,3,16,16");
    WICK_VERIFY_CONTAINS(trial.notes(),
                         "The height and width are fixed: another size fails at modules[9]");
    QCOMPARE(OnnxTrial(checkpoint("gpu-resnet-parallel"), {.shape = "1x3x8x8"}).inputs(),
             "batch,3,8,8");
    QCOMPARE(OnnxTrial(checkpoint("fast-neural-style"), {.shape = "1x3x32x32", .fixedShapes = true})
                 .inputs(),
             "1,3,32,32");
  }

  void freesABatchOfOneUnlessGivenItsData() {
    Sketch s;
    const Graph graph = s.rootedAt(s.sequence({view(s, 6), s.linear(6, 4)}));
    const OnnxTrial shaped(graph, {.shape = "1x2x3"});
    QCOMPARE(shaped.outputs(), "batch,4");
    QCOMPARE(shaped.compareWithWick(shapes({"5x2x3"})).c_str(), "");

    const std::filesystem::path data = test::scratchFile("input.npy");
    const NodeId sample = s.tensor({1, 2, 3});
    writeNpy(s.graph, *s.graph.tensor(sample), data);
    const OnnxTrial given(graph, {.input = data});
    QCOMPARE(given.outputs(), "4");
    WICK_VERIFY_CONTAINS(given.notes(), "no free batch size");
  }

  void addsABatchToAModelThatLastSawOneSample() {
    Sketch s;
    const NodeId linear = s.linear(3, 4);
    s.set(linear, "gradInput", s.tensor({3}));
    s.set(linear, "output", s.tensor({4}));
    QCOMPARE(OnnxTrial(s.rootedAt(linear), {}).inputs(), "batch,3");
    QCOMPARE(OnnxTrial(s.rootedAt(linear), {.shape = "3"}).inputs(), "3");
  }

  void evaluatesUnlessAskedForBatchStatistics() {
    const test::Case reference = test::loadCase("checkpoints/unet-inplace-skip");
    const OnnxTrial running(reference.graph, {.shape = "1x3x16x16"});
    WICK_VERIFY_CONTAINS(running.notes(), "--batch-statistics");
    QVERIFY(!running.compare(reference.input, reference.expected.output).empty());
    QCOMPARE(running.compareWithWick(shapes({"1x3x16x16"})).c_str(), "");
    for (const bool isFixed : {false, true}) {
      const OnnxTrial own(reference.graph,
                          {.shape = "1x3x16x16", .batchStatistics = true, .fixedShapes = isFixed});
      QCOMPARE(own.compareWithWick(shapes({"1x3x16x16"})).c_str(), "");
    }
  }

  void drawsNoiseWhereTheModelDoes() {
    Sketch s;
    const NodeId dropout = layer(s, "nn.Dropout", {{"p", 0.25}}, {"v2", "stochastic_inference"});
    const NodeId model =
        s.sequence({dropout, layer(s, "nn.Mean", {{"dimension", 2}}, {"sizeAverage"})});
    const OnnxTrial trial(s.rootedAt(model), {.shape = "2x40000"});
    WICK_VERIFY_CONTAINS(trial.notes(), "random numbers");
    const auto ones = [](const Shape& shape) {
      return compute::HostTensor({compute::Element::Float, shape},
                                 std::vector(elementCount(shape), 1.0));
    };
    // The tolerance is 7 standard deviations of the mean.
    QCOMPARE(trial.compare(ones({3, 40000}), ones({3}), 0.01).c_str(), "");
    QVERIFY(!trial.compare(ones({3, 40000}), ones({3}), 1e-6).empty());
  }

  void exportsDoublesOnRequest() {
    const test::Case reference = test::loadCase("layers/Linear");
    const OnnxTrial trial(reference.graph, {.type = Scalar::Double});
    QCOMPARE(trial.report().outputs.at(0).type, "float64");
    QCOMPARE(trial.compare(reference.input, reference.expected.output, 1e-12).c_str(), "");
  }

  void namesTheLayerThatItCannotExport() {
    Sketch s;
    const NodeId custom =
        s.object("my.Warp", {{"output", s.tensor({})}, {"gradInput", s.tensor({})}});
    const Graph graph = s.rootedAt(s.sequence({s.linear(2, 2), custom}));
    for (const ExportRequest& request : {ExportRequest{}, {.shape = "2x2"}}) {
      WICK_VERIFY_CONTAINS(test::messageOf([&] { OnnxTrial(graph, request); }),
                           "cannot export to ONNX: modules[2]: my.Warp");
    }
    QCOMPARE(OnnxTrial(graph, {.module = "modules[1]"}).operators(), "Gemm");
  }
};

QTEST_GUILESS_MAIN(OnnxGraphTest)
#include "onnx_graph_test.moc"

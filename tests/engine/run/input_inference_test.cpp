#include <algorithm>
#include <random>

#include "engine/edits/edit.h"
#include "engine/graph/elements.h"
#include "io/t7/t7.h"
#include "tests/engine/verify/verifying.h"
#include "tests/support/files.h"

using namespace wick;
using namespace wick::test;

namespace {

std::string inferred(const Graph& graph, InputSize size = InputSize::Small) {
  const Inventory inventory(graph);
  const InputShape input = inferInput(inventory, inventory.chooseModule({}), size);
  return formatTypes(input.types) + " " + std::string(nameOf(input.origin));
}

}  // namespace

class InputInferenceTest : public QObject {
  Q_OBJECT

  NetBuilder net_;

  std::string inferredFor(const std::vector<NodeId>& layers) {
    const NodeId model = net_.chain(layers);
    return inferred(net_.file(model));
  }

private slots:
  void parsesShapes() {
    QCOMPARE(formatTypes(parseTypes("1x3x224x224")), "1x3x224x224");
    QCOMPARE(formatTypes(parseTypes("2x3,2x4")), "{2x3, 2x4}");
    QCOMPARE(formatTypes(parseTypes("{2x3, {4, 4}}")), "{2x3, {4, 4}}");
    QCOMPARE(formatTypes(parseTypes("{5}")), "{5}");
    for (const char* text : {"", "2x", "0x3", "{2x3", "2x3}", "2,,3", "{}"}) {
      QVERIFY_THROWS_EXCEPTION(RequestError, parseTypes(text));
    }
  }

  void cachedBuffersComeFirst() {
    const Graph graph = readT7(checkpointFile("torch-rnn")).graph;
    QCOMPARE(inferred(graph), "2x9 from cached buffers");
    QVERIFY(inferred(graph, InputSize::AsCached).ends_with("x9 from cached buffers"));
    QCOMPARE(inferred(applyEdit(graph, {EditKind::ClearState}).graph), "2x6 found by search");
  }

  void aCachedOutputGivesTheImageBeforeItsConvolution() {
    const auto before = [&](int kernel, int stride, int padding, int64_t side) {
      const NodeId output = net_.graph.addTensor({Scalar::Float}, {2, 4, side, side});
      const NodeId layer = net_.set(net_.convolution(3, 4, kernel), {{"dW", stride},
                                                                     {"dH", stride},
                                                                     {"padW", padding},
                                                                     {"padH", padding},
                                                                     {"output", output}});
      return inferred(net_.file(layer), InputSize::AsCached);
    };
    QCOMPARE(before(3, 1, 0, 30), "2x3x32x32 from cached buffers");
    QCOMPARE(before(7, 2, 3, 112), "2x3x224x224 from cached buffers");
    QCOMPARE(before(11, 4, 0, 55), "2x3x227x227 from cached buffers");
  }

  void aClearedGraphGetsItsTable() {
    const Graph graph = readT7(checkpointFile("char-rnn")).graph;
    QCOMPARE(inferred(applyEdit(graph, {EditKind::ClearState}).graph),
             "{2, 2x5, 2x5, 2x5, 2x5} found by search");
  }

  void theClassifierFixesTheImageSize() {
    const NodeId flatten =
        net_.module("nn.Reshape", {{"size", addLongStorage(net_.graph, {2 * 35 * 35})}});
    QCOMPARE(inferredFor({net_.convolution(5, 2, 3), flatten, net_.linear(2 * 35 * 35, 1)}),
             "2x5x37x37 found by search");
  }

  void aViewMustNotMakeMoreSamples() {
    const NodeId flatten = net_.module("nn.View", {{"size", addLongStorage(net_.graph, {2})}});
    QCOMPARE(
        inferredFor({net_.convolution(3, 2, 1), net_.pooling("nn.SpatialAveragePooling", 28, 1),
                     flatten, net_.linear(2, 1)}),
        "2x3x28x28 found by search");
  }

  void randomNetsGetTheirSmallestSide() {
    std::mt19937 random(1);
    for (int trial = 0; trial < 60; ++trial) {
      const int features = 1 + static_cast<int>(random() % 14);
      int side = features;
      std::vector<NodeId> layers{
          net_.module("nn.View", {{"size", addLongStorage(net_.graph, {2 * side * side})}}),
          net_.linear(2 * side * side, 2)};
      for (int blocks = 1 + static_cast<int>(random() % 3); blocks > 0; --blocks) {
        const int kernel = 1 + static_cast<int>(random() % 5);
        layers.insert(layers.begin(),
                      {net_.convolution(2, 2, kernel), net_.pooling("nn.SpatialMaxPooling", 2, 2)});
        side = 2 * side + kernel - 1;
      }
      QCOMPARE(inferredFor(layers).c_str(),
               (formatShape({2, 2, side, side}) + " found by search").c_str());
    }
  }

  void paddingEndsAtAUsualSize() {
    const NodeId flatten =
        net_.module("nn.View", {{"size", addLongStorage(net_.graph, {3 * 8 * 8})}});
    const auto halve = [&] {
      return net_.set(net_.convolution(3, 3, 3), {{"dW", 2}, {"dH", 2}, {"padW", 1}, {"padH", 1}});
    };
    const Graph graph =
        net_.file(net_.chain({halve(), halve(), flatten, net_.linear(3 * 8 * 8, 2)}));
    QCOMPARE(inferred(graph), "2x3x32x32 found by search");
    QCOMPARE(inferInput(Inventory(graph), 0).others, "sides from 29 to 32 fit");
  }

  void aModelForOneSampleGetsOne() {
    const NodeId flatten = net_.module("nn.View", {{"size", addLongStorage(net_.graph, {-1})}});
    QCOMPARE(inferredFor({net_.convolution(1, 2, 5), flatten, net_.linear(2 * 18 * 18, 3)}),
             "1x1x22x22 found by search");
    QCOMPARE(inferredFor({net_.convolution(1, 2, 5), flatten, net_.linear(2 * 7 * 7, 3)}),
             "1x1x11x11 found by search");
  }

  void anEditedFileRemembersItsInput() {
    const Inventory original(readT7(checkpointFile("torch-rnn")).graph);
    const Inventory cleared(applyEdits(original, {{EditKind::ClearState}}).graph);
    QCOMPARE(formatTypes(inferInput(cleared, 0, InputSize::Small, {}, &original).types), "2x9");
  }

  void aGeneratorGetsOnePixel() {
    const NodeId spread =
        net_.set(net_.convolution(7, 7, 4, "nn.SpatialFullConvolution"), {{"padW", 0}});
    QCOMPARE(inferredFor({spread}), "2x7x1x1 found by search");
  }

  void largeCachedImagesShrink() {
    const NodeId layer = net_.convolution(3, 8, 1);
    net_.set(layer, {{"gradInput", net_.graph.addTensor({Scalar::Float}, {16, 3, 1024, 2048})}});
    QCOMPARE(inferred(net_.file(layer)), "2x3x512x1024 from cached buffers");
    QCOMPARE(inferred(net_.file(layer), InputSize::AsCached), "16x3x1024x2048 from cached buffers");
  }

  void aSlowModelMayGetOneImage() {
    const NodeId flatten =
        net_.module("nn.Reshape", {{"size", addLongStorage(net_.graph, {8 << 20})}});
    const NodeId first = net_.convolution(3, 8, 1);
    net_.set(first, {{"gradInput", net_.graph.addTensor({Scalar::Float}, {16, 3, 1024, 1024})}});
    const Graph graph = net_.file(net_.chain({first, net_.relu(), flatten}));
    QCOMPARE(inferred(graph), "2x3x1024x1024 from cached buffers");
    QCOMPARE(inferred(graph, InputSize::Least), "1x3x1024x1024 from cached buffers");
  }

  void aSequenceTooLongToTraceIsCutFirst() {
    const NodeId step = net_.linear(4, 3);
    const NodeId steps = net_.graph.addTensor({Scalar::Float}, {2'000'000, 5, 4});
    const NodeId model =
        net_.container("nn.Sequencer", {step}, {{"module", step}, {"gradInput", steps}});
    QCOMPARE(inferred(net_.file(model)), "2x5x4 from cached buffers");
  }

  void noiseTakesItsPlanesFromTheInput() {
    QCOMPARE(inferredFor({net_.module("nn.GenNoise"), net_.convolution(6, 2, 3)}),
             "2x6x32x32 found by search");
  }

  void lookupsGetValidIndices() {
    const NodeId lookup = net_.module("nn.LookupTable", {{"weight", net_.tensor({5, 2})}});
    const layers::Trace trace = layers::trace(net_.graph, lookup, parseTypes("10x10"));
    const std::vector<double> values = randomInput(trace, 3).tensor().toDoubles();
    QCOMPARE(std::set<double>(values.begin(), values.end()), (std::set<double>{1, 2, 3, 4, 5}));
    QCOMPARE(randomInput(trace, 3).tensor().toDoubles(), values);
    QVERIFY(randomInput(trace, 4).tensor().toDoubles() != values);
  }

  void logarithmsGetPositiveValues() {
    const NodeId logarithm = net_.module("nn.Log");
    const layers::Trace trace = layers::trace(net_.graph, logarithm, parseTypes("100"));
    QVERIFY(std::ranges::min(randomInput(trace, 0).tensor().toDoubles()) > 0);
  }

  void saysWhatToPassWhenNothingFits() {
    const Verification result = verifyVariants(
        [](NetBuilder& net, bool) { return net.chain({net.linear(4, 3), net.linear(5, 2)}); });
    QCOMPARE(outline(result), "partly verified: (root)");
    QVERIFY(explanation(result).contains("pass one with --shape or --input"));
    QVERIFY(explanation(result).contains("fails at modules[2]"));
    QCOMPARE(result.runs.size(), 2U);
  }
};

QTEST_APPLESS_MAIN(InputInferenceTest)
#include "input_inference_test.moc"

// Behaviour that the reference cases do not reach, with results that are worked out by hand.

#include <QTest>
#include <algorithm>
#include <cmath>

#include "engine/catalog/catalog.h"
#include "engine/compute/open_cpu.h"
#include "engine/layers/run.h"
#include "engine/layers/tracer/registry.h"
#include "tests/support/net_builder.h"

using namespace wick;
using compute::HostTensor;
using layers::Tensors;
using Numbers = std::vector<double>;

namespace {

Tensors data(const Shape& shape, Numbers values) {
  values.resize(elementCount(shape), values.back());
  return HostTensor({compute::Element::Double, shape}, values);
}

}  // namespace

class LayerRulesTest : public QObject {
  Q_OBJECT

  std::unique_ptr<compute::Backend> backend_ = compute::openCpuBackend();
  test::NetBuilder net_;

  layers::RunResult run(NodeId model, const Tensors& input, std::optional<Tensors> gradOutput = {},
                        uint64_t seed = 0) {
    return layers::runModel(
        *backend_, net_.graph, model,
        {input, std::move(gradOutput), {.precision = compute::Element::Double, .seed = seed}});
  }

  Numbers outputOf(NodeId model, const Tensors& input, uint64_t seed = 0) {
    return run(model, input, {}, seed).output.tensor().toDoubles();
  }

  layers::Fault faultOf(NodeId model, const Shape& input) const {
    return layers::tryTrace(net_.graph, model, layers::realType(input)).error.value().fault();
  }

  NodeId scaling(double weight, double bias) {
    return net_.module("nn.Linear", {{"weight", net_.tensor({1, 1}, {weight})},
                                     {"bias", net_.tensor({1}, {bias})}});
  }

private slots:
  void everyLayerHasOneCatalogEntry() {
    std::set<std::string_view> seen;
    for (const layers::Layer& layer : layers::allLayers()) {
      QVERIFY2(findClass(layer.id) != nullptr && seen.insert(layer.id).second, layer.id.data());
    }
  }

  void dropoutFollowsItsSeed() {
    const NodeId dropout = net_.module("nn.Dropout", {{"p", 0.75}, {"v2", true}, {"train", true}});
    const Tensors ones = data({4000}, {1});
    const Numbers first = outputOf(dropout, ones);
    QCOMPARE(outputOf(dropout, ones), first);
    QVERIFY(outputOf(dropout, ones, 1) != first);
    const auto kept = std::ranges::count(first, 4);
    QVERIFY(kept > 900 && kept < 1100);
    QCOMPARE(kept + std::ranges::count(first, 0), 4000);
    QCOMPARE(run(dropout, ones, ones).gradInput.value().tensor().toDoubles(), first);
  }

  void laterRnnStepsAsAWholeSequenceLayerDoes() {
    for (const auto& [cell, gates] : {std::pair<std::string, int>{"LSTM", 4}, {"GRU", 3}}) {
      const test::NetBuilder::Fields fields{{"weight", net_.tensor({5, 2L * gates})},
                                            {"bias", net_.tensor({2L * gates})},
                                            {"outputsize", 2},
                                            {"hiddensize", 2}};
      const NodeId stepping = net_.container(
          "nn.Rec" + cell, {net_.module("nn.Step" + cell, fields)}, {fields[2], fields[3]});
      const Tensors input = data({3, 1, 3}, {0.5, -1, 0.25, 1, 0, -0.5, 2, 1, -1});
      const Numbers stepped = outputOf(net_.container("nn.Sequencer", {stepping}), input);
      const Numbers whole = outputOf(net_.module("nn.Seq" + cell, fields), input);
      QCOMPARE(stepped.size(), 6);
      for (size_t i = 0; i < stepped.size(); ++i) QCOMPARE(stepped[i], whole.at(i));
    }
  }

  void regionDropoutClearsOneEdge() {
    const NodeId dropout = net_.module("nn.SpatialRegionDropout", {{"p", 0.5}, {"train", true}});
    std::set<Numbers> seen;
    for (uint64_t seed = 0; seed < 40; ++seed)
      seen.insert(outputOf(dropout, data({1, 2, 2}, {1}), seed));
    QCOMPARE(seen, (std::set<Numbers>{{0, 0, 2, 2}, {2, 2, 0, 0}, {0, 2, 0, 2}, {2, 0, 2, 0}}));
  }

  void kMaxPoolingKeepsTheOrderOfTime() {
    const NodeId pooling = net_.module("nn.TemporalDynamicKMaxPooling", {{"minK", 3}});
    const layers::RunResult result =
        run(pooling, data({5, 1}, {2, 9, 1, 2, 7}), data({3, 1}, {1, 2, 3}));
    QCOMPARE(result.output.tensor().toDoubles(), (Numbers{2, 9, 7}));
    QCOMPARE(result.gradInput.value().tensor().toDoubles(), (Numbers{1, 2, 0, 0, 3}));
  }

  void fractionalPoolingKeepsFixedRegions() {
    const NodeId pooling = net_.module("nn.SpatialFractionalMaxPooling",
                                       {{"poolSizeW", 2},
                                        {"poolSizeH", 1},
                                        {"outW", 3},
                                        {"outH", 1},
                                        {"newRandomPool", true},
                                        {"randomSamples", net_.tensor({1, 2, 2}, {0, 0, 0.5, 0})}});
    // Windows lie 1.5 apart, so the middle one starts at 1, or with a shift of 0.5 at 2.
    QCOMPARE(outputOf(pooling, data({2, 1, 5}, {1, 2, 3, 4, 5, 1, 2, 3, 4, 5})),
             (Numbers{2, 3, 5, 2, 4, 5}));
  }

  void subSamplingReadsOneWeightForEachPlane() {
    const NodeId layer = net_.pooling(
        "nn.SpatialSubSampling", 2, 2, 0,
        {{"weight", net_.tensor({2, 2}, {2, 3, 9, 9})}, {"bias", net_.tensor({2}, {0, 1})}});
    QCOMPARE(outputOf(layer, data({2, 2, 2}, {1})), (Numbers{8, 13}));
  }

  void earlyFilesHaveOnePadding() {
    const NodeId layer = net_.set(net_.convolution(1, 1, 3, "nn.SpatialConvolutionMM"),
                                  {{"padding", 1},
                                   {"weight", net_.tensor({1, 9}, Numbers(9, 1))},
                                   {"bias", net_.tensor({1}, {0.5})}});
    QCOMPARE(outputOf(layer, data({1, 1, 2}, {1, 2})), (Numbers{3.5, 3.5}));
  }

  void maskZeroLetsMaskedSamplesTrainTheLastBias() {
    const auto biasGradient = [&](std::string_view className) {
      const NodeId layer = net_.container(className, {scaling(2, 1)}, {{"nInputDim", 1}});
      const layers::RunResult result = run(layer, data({2, 1}, {3, 0}), data({2, 1}, {1, 10}));
      return std::pair(result.output.tensor().toDoubles(), result.gradParameters.at(1).toDoubles());
    };
    QCOMPARE(biasGradient("nn.MaskZero"), std::pair(Numbers{7, 0}, Numbers{11}));
    QCOMPARE(biasGradient("nn.TrimZero"), std::pair(Numbers{7, 0}, Numbers{1}));
  }

  void anUnlistedCloneAddsToItsOriginalsGradient() {
    const NodeId original = scaling(2, 0);
    const NodeId clone =
        net_.module("nn.Linear", {{"weight", net_.graph.field(original, "weight").id()}});
    const NodeId step = net_.chain({net_.module("nn.CAddTable"), original});
    const NodeId cell = net_.container("nn.Recurrent", {original},
                                       {{"initialModule", clone}, {"recurrentModule", step}});
    const NodeId model = net_.container("nn.Sequencer", {cell}, {{"module", cell}});
    // The outputs are w and w (w + 1), whose derivatives at 2 add up to 6.
    const layers::RunResult result = run(model, data({2, 1}, {1}), data({2, 1}, {1}));
    QCOMPARE(result.output.tensor().toDoubles(), (Numbers{2, 6}));
    QCOMPARE(result.gradParameters.at(0).toDoubles(), Numbers{6});
  }

  void aCaptionModelSeesImageStartAndWords() {
    // {x, cell, hidden} -> {cell, hidden, x}
    const auto item = [&](int index) { return net_.module("nn.SelectTable", {{"index", index}}); };
    const NodeId model = net_.module(
        "nn.LanguageModel",
        {{"core", net_.container("nn.ConcatTable", {item(2), item(3), item(1)})},
         {"lookup_table",
          net_.module("nn.LookupTable", {{"weight", net_.tensor({3, 1}, {10, 20, 30})}})},
         {"seq_length", 2},
         {"vocab_size", 2},
         {"input_encoding_size", 1},
         {"rnn_size", 4}});
    const layers::RunResult result = run(
        model, Tensors::table({data({1, 1}, {5}), data({2, 1}, {2, 0})}), data({4}, {1, 2, 3, 4}));
    QCOMPARE(result.output.tensor().toDoubles(), (Numbers{5, 30, 20, 10}));
    QCOMPARE(result.gradParameters.at(0).toDoubles(), (Numbers{4, 3, 2}));
    QCOMPARE(outputOf(net_.module("nn.FeatExpander", {{"n", 2}}), data({2, 1}, {1, 2})),
             (Numbers{1, 1, 2, 2}));
  }

  void thePaddingPositionLearnsNothing() {
    const NodeId layer =
        net_.module("onmt.PositionEmbedding", {{"weight", net_.tensor({3, 1}, {10, 20, 30})}});
    const layers::RunResult result =
        run(layer, Tensors::table({data({1, 4, 1}, {0}), data({1}, {3})}), data({4}, {1, 2, 3, 4}));
    QCOMPARE(result.output.tensor().toDoubles(), (Numbers{10, 20, 30, 30}));
    QCOMPARE(result.gradParameters.at(0).toDoubles(), (Numbers{0, 2, 7}));
  }

  void cudnnRnnKeepsItsBiasesLast() {
    // The input's weight, the state's weight, and the bias of each.
    const NodeId layer =
        net_.module("cudnn.RNNReLU", {{"mode", "CUDNN_RNN_RELU"},
                                      {"inputSize", 1},
                                      {"hiddenSize", 1},
                                      {"numLayers", 1},
                                      {"weight", net_.tensor({4}, {2, 3, 0.5, 0.25})}});
    QCOMPARE(outputOf(layer, data({2, 1, 1}, {1, 2})), (Numbers{2.75, 13}));
  }

  void waifu2xLayers() {
    const NodeId leaky = net_.module("w2nn.LeakyReLU", {{"negative_scale", 0.5}});
    const layers::RunResult result = run(leaky, data({3}, {-2, 0, 2}), data({3}, {1}));
    QCOMPARE(result.output.tensor().toDoubles(), (Numbers{-1, 0, 2}));
    QCOMPARE(result.gradInput.value().tensor().toDoubles(), (Numbers{0.5, 1, 1}));

    const layers::RunResult clipped =
        run(net_.module("w2nn.InplaceClip01"), data({3}, {-1, 0.5, 2}), data({3}, {3}));
    QCOMPARE(clipped.output.tensor().toDoubles(), (Numbers{0, 0.5, 1}));
    QCOMPARE(clipped.gradInput.value().tensor().toDoubles(), (Numbers{3, 3, 3}));

    const Tensors pair =
        Tensors::table({data({1, 2, 1, 2}, {1, 2, 3, 4}), data({1, 2, 1, 1}, {2, 10})});
    QCOMPARE(outputOf(net_.module("w2nn.ScaleTable"), pair), (Numbers{2, 4, 30, 40}));
    QCOMPARE(outputOf(net_.module("w2nn.AuxiliaryLossTable", {{"i", 2}}), pair), (Numbers{2, 10}));
  }

  void cycleGanNormalisesEachPlaneOfEachSample() {
    const NodeId layer =
        net_.module("nn.InstanceNormalization", {{"nOutput", 1},
                                                 {"eps", 0},
                                                 {"running_mean", net_.tensor({1})},
                                                 {"weight", net_.tensor({1}, {2})},
                                                 {"bias", net_.tensor({1}, {1})}});
    QCOMPARE(outputOf(layer, data({2, 1, 1, 2}, {0, 4, 30, 22})), (Numbers{-1, 3, 3, -1}));
  }

  void faultsAreToldApart() {
    QCOMPARE(faultOf(net_.linear(4, 2), {2, 5}), layers::Fault::BadInput);
    QCOMPARE(faultOf(net_.module("my.Layer"), {2}), layers::Fault::Unsupported);
    QCOMPARE(faultOf(net_.pooling("nn.SpatialMaxPooling", 2, 0), {1, 4, 4}),
             layers::Fault::Invalid);
    const NodeId function = net_.graph.add(Function{});
    QCOMPARE(faultOf(net_.module("nn.Tanh", {{"updateOutput", function}}), {2}),
             layers::Fault::Unsupported);
  }

  void anIndexOutOfRangeNamesItsModule() {
    const NodeId lookup = net_.module("nn.LookupTable", {{"weight", net_.tensor({3, 2})}});
    try {
      run(net_.chain({lookup}), data({2}, {1, 4}));
      QFAIL("it ran");
    } catch (const layers::LayerError& error) {
      QCOMPARE(error.module(), lookup);
    }
  }

  void aModuleThatContainsItselfMeetsALimit() {
    const NodeId loop = net_.module("nn.Sequential");
    net_.set(loop, {{"modules", net_.graph.addArray({Value::node(loop)})}});
    QVERIFY_THROWS_EXCEPTION(LimitError, run(loop, data({1}, {1})));
  }
};

QTEST_APPLESS_MAIN(LayerRulesTest)
#include "layer_rules_test.moc"

// Converting between nn and cudnn. Where a module runs, both forms must compute the same.

#include "engine/verify/verify.h"
#include "tests/support/editing.h"
#include "tests/support/files.h"

using namespace wick;
using namespace wick::test;
using enum EditKind;

using Fields = ModelMaker::Fields;

namespace {

const Edit toNn{.kind = Backend, .backend = LayerBackend::Nn};
const Edit toCudnn{.kind = Backend, .backend = LayerBackend::Cudnn};

Fields operator+(Fields fields, const Fields& more) {
  fields.insert(fields.end(), more.begin(), more.end());
  return fields;
}

Fields window(int kernel, int stride, int pad, std::string_view axes = "WH") {
  Fields fields;
  for (const char axis : axes) {
    const std::string letter{axis};
    fields = fields + Fields{{"k" + letter, kernel}, {"d" + letter, stride}, {"pad" + letter, pad}};
  }
  return fields;
}

Fields planes(int inputs, int outputs) {
  return {{"nInputPlane", inputs}, {"nOutputPlane", outputs}};
}

/// Empty if the two compute the same on an input of this shape, forward and backward.
std::string differences(const Graph& before, const Graph& after, const std::string& shape) {
  const Verification verification = verifyEdited(
      Inventory(before), Inventory(after), {.run = {.shape = parseTypes(shape), .device = "cpu"}});
  if (verification.verdict == Verdict::Verified && !verification.runs.empty()) return "";
  std::string text = "not verified:";
  for (const std::string& line : explain(verification)) text += " " + line;
  return text;
}

struct Sample {
  Graph file;
  std::string shape;
};

/// An nn module for each class that cudnn.convert knows, by its name without the package.
std::map<std::string, Sample> convertibleModules() {
  ModelMaker make(cudaType);
  std::map<std::string, Sample> samples;
  const auto add = [&](const std::string& name, const char* shape, const Fields& fields,
                       const Shape& weight = {}) {
    const Value module = weight.empty() ? make.module("nn." + name, fields, 2)
                                        : make.layer("nn." + name, weight, fields);
    samples[name] = {make.file(module), shape};
  };
  const char* image = "2x4x6x6";
  const char* volume = "2x4x5x5x5";
  const Fields norm{{"weight", make.tensor({4})},
                    {"bias", make.tensor({4})},
                    {"running_mean", make.tensor({4})},
                    {"running_var", make.tensorOf({1, 2, 3, 4})},
                    {"eps", 1e-3},
                    {"momentum", 0.1},
                    {"affine", true}};
  add("BatchNormalization", "3x4", norm);
  add("SpatialBatchNormalization", image, norm);
  add("VolumetricBatchNormalization", volume, norm);
  add("SpatialConvolution", image, planes(4, 2) + window(3, 2, 1), {2, 4, 3, 3});
  add("SpatialFullConvolution", image,
      planes(4, 4) + window(3, 2, 1) + Fields{{"adjW", 1}, {"adjH", 0}}, {4, 4, 3, 3});
  add("VolumetricConvolution", volume, planes(4, 2) + window(3, 2, 1, "TWH"), {2, 4, 3, 3, 3});
  add("VolumetricFullConvolution", volume,
      planes(4, 4) + window(2, 2, 0, "TWH") + Fields{{"adjT", 0}, {"adjW", 1}, {"adjH", 0}},
      {4, 4, 2, 2, 2});
  add("TemporalConvolution", "2x7x3",
      {{"inputFrameSize", 3}, {"outputFrameSize", 4}, {"kW", 2}, {"dW", 2}}, {4, 6});
  add("SpatialCrossMapLRN", image, {{"size", 3}, {"alpha", 0.5}, {"beta", 0.75}, {"k", 2}});
  add("SpatialMaxPooling", image, window(3, 2, 1) + Fields{{"ceil_mode", true}});
  add("SpatialAveragePooling", image,
      window(3, 2, 1) +
          Fields{{"ceil_mode", false}, {"divide", true}, {"count_include_pad", true}});
  add("VolumetricMaxPooling", volume, window(2, 2, 0, "TWH") + Fields{{"ceil_mode", true}});
  add("VolumetricAveragePooling", volume, window(2, 2, 0, "TWH"));
  add("ReLU", image, {{"threshold", 0}, {"val", 0}, {"inplace", true}});
  for (const char* name : {"Tanh", "Sigmoid", "SpatialSoftMax", "SpatialLogSoftMax"})
    add(name, image, {});
  return samples;
}

}  // namespace

class BackendTest : public QObject {
  Q_OBJECT

  std::map<std::string, Sample> samples_ = convertibleModules();

private slots:
  void convertsBothWays_data() {
    QTest::addColumn<QString>("name");
    for (const auto& [name, sample] : samples_) QTest::newRow(name.c_str()) << name.c_str();
  }

  void convertsBothWays() {
    const std::string name = QTest::currentDataTag();
    const auto& [file, shape] = samples_.at(name);
    const Edited there(file, {toCudnn});
    QCOMPARE(there.classAt(""), "cudnn." + name);
    QCOMPARE(there.at(""), file.roots[0]);
    QCOMPARE(differences(file, there.graph, shape), "");

    const Edited back(there.graph, {toNn});
    QCOMPARE(back.classAt(""), "nn." + name);
    for (const char* field : {"iSize", "groups", "mode", "algorithm"})
      QVERIFY(back.at(field).isNil());
    QCOMPARE(differences(file, back.graph, shape), "");
  }

  void exchangesTheFieldsOfTheBackends() {
    ModelMaker make(cudaType);
    const Value convolution = make.layer("cudnn.SpatialConvolution", {2, 4, 3, 3},
                                         planes(4, 2) + window(3, 1, 1) +
                                             Fields{{"input_slice", make.tensor({50})},
                                                    {"fmode", "CUDNN_CONVOLUTION_FWD_ALGO_GEMM"},
                                                    {"note", "mine"}});
    const Value pooling =
        make.module("cudnn.SpatialAveragePooling", window(3, 2, 1) + Fields{{"ceil_mode", false}});
    const Edited nn(make.file(make.sequential({convolution, make.module("cudnn.ReLU"), pooling})),
                    {toNn});
    QVERIFY(nn.at("modules[1].input_slice").isNil() && nn.at("modules[1].fmode").isNil());
    QCOMPARE(nn.at("modules[1].note").text(), "mine");
    QCOMPARE(nn.at("modules[2].threshold").toInteger(), 0);
    QCOMPARE(nn.at("modules[2].val").toInteger(), 0);
    QVERIFY(nn.at("modules[3].divide").isTrue() && nn.at("modules[3].count_include_pad").isTrue());
    QCOMPARE(Edited(nn.graph, {toCudnn}).at("modules[1].groups").toInteger(), 1);
  }

  void unfoldsTheWeightOfConvolutionMM() {
    ModelMaker make(cudaType);
    const Fields settings = planes(2, 2) + window(3, 1, 1) + Fields{{"finput", make.tensor({40})}};
    const Value a = make.layer("nn.SpatialConvolutionMM", {2, 18}, settings);
    const Value b = make.layer("nn.SpatialConvolutionMM", {2, 18},
                               settings + Fields{{"weight", make.get(a, "weight")}});
    const Graph file = make.file(make.sequential({a, b}));
    const Edited result(file, {toCudnn});
    QCOMPARE(result.classAt("modules[1]"), "cudnn.SpatialConvolution");
    QCOMPARE(result.tensorAt("modules[1].weight").size, (Shape{2, 2, 3, 3}));
    QCOMPARE(result.at("modules[1].weight"), result.at("modules[2].weight"));
    QVERIFY(result.at("modules[1].finput").isNil());
    QCOMPARE(differences(file, result.graph, "2x2x4x4"), "");
  }

  void convertsTheResponseNormalizationOfInn() {
    ModelMaker make(cudaType);
    const Graph file =
        make.file(make.module("inn.SpatialCrossResponseNormalization",
                              {{"size", 5}, {"alpha", 1e-4}, {"beta", 0.75}, {"k", 1}}));
    QCOMPARE(Edited(file, {toCudnn}).classAt(""), "cudnn.SpatialCrossMapLRN");
    QCOMPARE(Edited(file, {{Cpu}}).classAt(""), "nn.SpatialCrossMapLRN");
  }

  void splitsGroupsOverTheSameStorage() {
    const Graph file = readCheckpoint("gpu-groups-softmax");
    const Edited result(file, {toNn});
    QCOMPARE(result.classAt("modules[1]"), "nn.Concat");
    QCOMPARE(result.classAt("modules[2]"), "nn.Clamp");
    QCOMPARE(result.at("modules[1].modules[2].modules[1].index").toInteger(), 3);
    const Tensor& second = result.tensorAt("modules[1].modules[2].modules[2].weight");
    QCOMPARE(second.size, (Shape{5, 2, 3, 3}));
    QCOMPARE(second.storage, result.tensorAt("modules[1].modules[1].modules[2].weight").storage);
    QCOMPARE(differences(file, result.graph, "2x4x6x6"), "");
  }

  void choosesTheSoftMaxByItsInput() {
    ModelMaker make(cudaType);
    for (const std::string name : {"SoftMax", "LogSoftMax"}) {
      const Graph alone = make.file(make.module("nn." + name));
      const Edited perPixel(alone, {toCudnn});
      QCOMPARE(perPixel.classAt(""), "cudnn.Spatial" + name);
      QCOMPARE(differences(alone, perPixel.graph, "2x3x4x4"), "");

      const Graph classifier = make.file(make.sequential(
          {make.layer("nn.Linear", {3, 4}), make.module("nn.Tanh"), make.module("nn." + name)}));
      const Edited there(classifier, {toCudnn});
      QCOMPARE(there.classAt("modules[3]"), "cudnn." + name);
      QCOMPARE(differences(classifier, there.graph, "2x4"), "");
      QCOMPARE(Edited(there.graph, {toNn}).classAt("modules[3]"), "nn." + name);
    }
    const Value hasRun = make.module("cudnn.SoftMax", {{"iSize", make.sizes({8, 10, 1, 1})}});
    QCOMPARE(Edited(make.file(hasRun), {{ClearState}, toNn}).classAt(""), "nn.SoftMax");
  }

  void turnsAnOldDeviationIntoAVariance() {
    ModelMaker make(cudaType);
    const Value norm = make.layer("cudnn.SpatialBatchNormalization", {2},
                                  {{"running_mean", make.tensor({2})},
                                   {"running_std", make.tensorOf({0.5, 2})},
                                   {"eps", 0.125}});
    const Edited result(make.file(norm), {toNn});
    QCOMPARE(result.valuesAt("running_var"), (std::vector{3.875, 0.125}));
    QVERIFY(result.at("running_std").isNil());
    QCOMPARE(result.graph.object(norm.id())->version, 2);
  }

  void leavesAndNamesWhatHasNoTwin() {
    ModelMaker make(cudaType);
    const Fields average =
        window(3, 2, 1) +
        Fields{{"ceil_mode", false}, {"divide", true}, {"count_include_pad", true}};
    const std::vector<std::tuple<std::string, Fields, std::string>> modules{
        {"nn.SpatialAveragePooling", average + Fields{{"count_include_pad", false}},
         "leaves padding out"},
        {"nn.SpatialAveragePooling", average + Fields{{"divide", false}}, "it sums"},
        {"nn.SpatialBatchNormalization", {}, "needs a weight"},
        {"nn.SpatialCrossMapLRN", {{"size", 4}}, "centre a window"},
        {"nn.SpatialMaxPooling", window(2, 2, 1) + Fields{{"ceil_mode", true}}, "last window"},
        {"cudnn.SpatialMaxPooling", window(2, 2, 1) + Fields{{"ceil_mode", true}}, "last window"},
        {"cudnn.VolumetricAveragePooling", window(3, 2, 1, "TWH"), "neither padding"},
        {"cudnn.SoftMax", {{"iSize", make.sizes({2, 3, 4, 4})}}, "last input was an image"},
        {"cudnn.LogSoftMax", {}, "nothing shows"},
        {"cudnn.LSTM", {}, "does not suit its mode"},
        {"cudnn.VolumetricSoftMax", {}, "no class that computes the same"},
        {"cudnn.SpatialConvolution", planes(3, 4) + Fields{{"groups", 2}}, "do not divide"}};
    for (const auto& [name, fields, reason] : modules) {
      const Graph file = make.file(make.sequential({make.module(name, fields)}));
      const bool isCudnn = name.starts_with("cudnn.");
      const Edited result(file, {isCudnn ? toNn : toCudnn});
      QVERIFY2(!result.changed && result.left.size() == 1, name.c_str());
      QCOMPARE(result.left[0].path, "modules[1]");
      QVERIFY2(result.left[0].reason.find(reason) != std::string::npos,
               result.left[0].reason.c_str());
      const std::string refusal = refusalOf(file, {{Cpu}});
      QCOMPARE(
          refusal.find("modules[1] (" + name + "): " + result.left[0].reason) != std::string::npos,
          isCudnn);
    }
  }

  void leavesAPoolingWhoseIndicesAreRead() {
    ModelMaker make(cudaType);
    const Value pooling = make.module("nn.SpatialMaxPooling", window(2, 2, 0));
    const Value unpooling = make.module("nn.SpatialMaxUnpooling", {{"pooling", pooling}});
    const Edited result(make.file(make.sequential({pooling, unpooling})), {toCudnn});
    QCOMPARE(result.left.at(0).node, pooling.id());
  }

  void reachesGraphsClonesAndCheckpointTables_data() {
    QTest::addColumn<QString>("name");
    for (const char* name :
         {"char-rnn", "sequencer-lstm", "opennmt-checkpoint", "opennmt-preallocated-clones"}) {
      QTest::newRow(name) << name;
    }
  }

  void reachesGraphsClonesAndCheckpointTables() {
    const auto count = [](const Graph& graph, std::string_view name) {
      return std::ranges::count_if(reachable(graph),
                                   [&](NodeId id) { return graph.className(id) == name; });
    };
    const Graph file = readCheckpoint(QTest::currentDataTag());
    const Edited there(file, {toCudnn, {.kind = Type, .type = cudaType}});
    QVERIFY(count(file, "nn.Sigmoid") > 0);
    QCOMPARE(count(there.graph, "cudnn.Sigmoid"), count(file, "nn.Sigmoid"));
    QCOMPARE(Edited(there.graph, {{Cpu}}).report.packages, Inventory(file).packages());
  }

  void convertsOnlyASubtree() {
    ModelMaker make(cudaType);
    const Graph file =
        make.file(make.sequential({make.module("cudnn.Tanh"), make.module("cudnn.Tanh")}));
    const Edited result(file, {{Backend, "modules[2]"}});
    QCOMPARE(result.classAt("modules[1]"), "cudnn.Tanh");
    QCOMPARE(result.classAt("modules[2]"), "nn.Tanh");
  }
};

QTEST_APPLESS_MAIN(BackendTest)
#include "edit_backend_test.moc"

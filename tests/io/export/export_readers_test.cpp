// What h5py and the safetensors package read from exported weights.

#include <QJsonArray>
#include <QJsonDocument>
#include <QTest>

#include "engine/graph/elements.h"
#include "engine/layers/trace.h"
#include "io/checkpoint/export.h"
#include "io/export/weights.h"
#include "io/t7/t7.h"
#include "tests/support/files.h"
#include "tests/support/messages.h"
#include "tests/support/readers.h"
#include "tests/support/sketch.h"

using namespace wick;
using test::Array;
using test::arrayIn;
using test::Sketch;

namespace {

constexpr std::array formats{ExportFormat::Hdf5, ExportFormat::Safetensors};

std::filesystem::path exported(const Graph& graph, ExportRequest request) {
  request.target = test::scratchFile("weights" + std::string(extensionOf(request.format)));
  exportFile(Inventory(graph), request);
  return request.target;
}

QJsonValue readBack(const Graph& graph, const ExportRequest& request) {
  const bool isHdf5 = request.format == ExportFormat::Hdf5;
  return test::callReader(isHdf5 ? "read_hdf5" : "read_safetensors", exported(graph, request));
}

Graph checkpoint(std::string_view name) {
  return readT7(test::checkpointFile(name)).graph;
}

QByteArray compact(const QJsonValue& value) {
  return QJsonDocument::fromVariant(value.toVariant()).toJson(QJsonDocument::Compact);
}

}  // namespace

class ExportReadersTest : public QObject {
  Q_OBJECT

private slots:
  void initTestCase() { WICK_NEEDS_PYTHON(); }

  void readsEveryWeightExactly_data() {
    QTest::addColumn<QString>("file");
    for (const std::string& name : test::modelNames("checkpoints")) {
      QTest::newRow(name.c_str()) << test::checkpointFile(name).c_str();
    }
    if (qEnvironmentVariableIsEmpty("WICK_CORPUS")) return;
    for (const char* name :
         {"ENet-training/model-best.net", "rnn_data/melodymaker1.t7", "FluidNet/myModel2D"}) {
      QTest::newRow(name) << test::corpusFile(name).c_str();
    }
  }

  void readsEveryWeightExactly() {
    QFETCH(const QString, file);
    const Graph graph = readT7(file.toStdString()).graph;
    const Inventory inventory(graph);
    const Weights weights = collectWeights(inventory, {});
    for (const ModuleIndex model : inventory.models()) {
      for (const auto& use : layers::listParameters(graph, inventory.modules()[model].node)) {
        QVERIFY(std::ranges::count(weights.tensors, use.tensor, &Weight::source) > 0);
      }
    }
    for (const ExportFormat format : formats) {
      const QJsonObject tensors = readBack(graph, {.format = format})["tensors"].toObject();
      QCOMPARE(tensors.size(), std::ssize(weights.tensors));
      for (const Weight& weight : weights.tensors) {
        if (weight.source == graph.field(weight.module, "running_std").id()) continue;
        Array expected = test::arrayOf(graph, weight.source);
        if (!expected.shape.empty()) expected.shape = weight.shape;
        QVERIFY2(arrayIn(tensors[weight.name.c_str()]) == expected, weight.name.c_str());
      }
    }
  }

  void writesViewsContiguousInEveryType() {
    for (const Scalar scalar : {Scalar::Byte, Scalar::Char, Scalar::Short, Scalar::Int,
                                Scalar::Long, Scalar::Half, Scalar::Float, Scalar::Double}) {
      Sketch s;
      const NodeId base = s.tensor({9}, {scalar, Residence::Cuda});
      const Graph graph = s.rootedAt(s.table({{"odd", s.tensor({3}, {Scalar::Byte})},
                                              {"caf\xe9/é", s.view(base, 1, {3, 2}, {1, 4})},
                                              {"wide", s.view(base, 2, {2, 2}, {1, 0})}}));
      for (const ExportFormat format : formats) {
        const QJsonObject tensors = readBack(graph, {.format = format})["tensors"].toObject();
        QCOMPARE(arrayIn(tensors["caf%E9%2Fé"]), (Array{scalar, {3, 2}, {1, 5, 2, 6, 3, 7}}));
        QCOMPARE(arrayIn(tensors["wide"]), (Array{scalar, {2, 2}, {2, 2, 3, 3}}));
      }
    }
  }

  void streamsTensorsOfManyBlocks() {
    Sketch s;
    const NodeId base = s.tensor({700'000});
    const NodeId rows = s.view(base, 0, {2, 350'000}, {1, 2});
    const NodeId cube = s.view(base, 3, {7, 300, 301}, {90'300, 301, 1});
    const Graph graph = s.rootedAt(s.table({{"rows", rows}, {"cube", cube}}));
    for (const ExportRequest& request : {ExportRequest{.format = ExportFormat::Safetensors},
                                         {.format = ExportFormat::Hdf5},
                                         {.format = ExportFormat::Hdf5, .compression = 1}}) {
      const QJsonValue reply = readBack(graph, request);
      QVERIFY(arrayIn(reply["tensors"]["rows"]) == test::arrayOf(graph, rows));
      QVERIFY(arrayIn(reply["tensors"]["cube"]) == test::arrayOf(graph, cube));
      QCOMPARE(reply["compression"]["cube"].toString(), request.compression > 0 ? "gzip" : "");
    }
  }

  void convertsOnlyFloatingTypesAndNeverToInfinity() {
    Sketch s;
    const NodeId reals = addTensorOf(s.graph, {Scalar::Double}, {2}, std::array{0.1, 65519.0});
    const NodeId root = s.table({{"reals", reals}, {"labels", s.tensor({2}, {Scalar::Long})}});
    for (const ExportFormat format : formats) {
      const QJsonValue reply = readBack(s.rootedAt(root), {.format = format, .type = Scalar::Half});
      QCOMPARE(arrayIn(reply["tensors"]["reals"]),
               (Array{Scalar::Half, {2}, {0.0999755859375, 65504}}));
      QCOMPARE(arrayIn(reply["tensors"]["labels"]), (Array{Scalar::Long, {2}, {0, 1}}));
    }
    s.set(root, "big", addTensorOf(s.graph, {Scalar::Float}, {1}, std::array{-65520.0}));
    WICK_VERIFY_CONTAINS(
        test::messageOf([&] { exported(s.rootedAt(root), {.type = Scalar::Half}); }),
        "big holds -65520, which is too large for Half");
  }

  void recordsTies() {
    for (const ExportFormat format : formats) {
      const QJsonValue reply = readBack(checkpoint("siamese"), {.format = format});
      QCOMPARE(reply["ties"].toArray().size(), 4);
      QCOMPARE(compact(reply["ties"][0]),
               R"({"identical":true,"names":["0.0.0.weight","0.1.0.weight"]})");
    }
  }

  void linksIdenticalViewsOnly() {
    const ExportRequest request{.format = ExportFormat::Hdf5};
    QCOMPARE(readBack(checkpoint("siamese"), request)["links"]["0.1.0.weight"], "0.0.0.weight");
    QCOMPARE(readBack(checkpoint("siamese-sharing-lost"), request)["links"]["0.1.0.weight"],
             "0.1.0.weight");
    QCOMPARE(readBack(checkpoint("autoencoder-tied-transposed"), request)["links"]["2.weight"],
             "2.weight");
  }

  void describesEachModuleInAGroup() {
    const QJsonValue reply = readBack(checkpoint("convnet"), {.format = ExportFormat::Hdf5});
    const QJsonObject groups = reply["groups"].toObject();
    QCOMPARE(groups[""]["class"], "nn.Sequential");
    QCOMPARE(groups["5.1"]["class"], "nn.SpatialConvolutionMM");
    QCOMPARE(groups["5.1"]["kW"], 3);
    QCOMPARE(groups["3"]["ceil_mode"], true);
    QCOMPARE(groups["9"]["p"], 0.3);
    QCOMPARE(compact(groups["8"]["size"]), "[128]");
    const QStringList order = reply["order"].toVariant().toStringList();
    QVERIFY(order.indexOf("9") < order.indexOf("10"));
  }

  void keepsOddSettings() {
    Sketch s;
    const auto pair = [&](double a, double b) {
      return s.graph.addArray({Value::number(a), Value::number(b)});
    };
    const NodeId module =
        s.object("nn.Transpose",
                 {{"permutations", s.list({pair(1, 2), pair(2, 3)})}, {"range", pair(0, 0.5)}});
    s.graph.setField(module, "class", s.graph.string("mine\xff"));
    const QJsonValue reply =
        readBack(s.rootedAt(s.sequence({module})), {.format = ExportFormat::Hdf5});
    QCOMPARE(
        compact(reply["groups"]["0"]),
        R"({"%63lass":"mine\\255","class":"nn.Transpose","permutations":[[1,2],[2,3]],"range":[0,0.5]})");
  }
};

QTEST_GUILESS_MAIN(ExportReadersTest)
#include "export_readers_test.moc"

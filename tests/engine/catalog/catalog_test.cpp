#include "engine/catalog/catalog.h"

#include "engine/catalog/packages.h"
#include "io/t7/t7.h"
#include "tests/support/editing.h"
#include "tests/support/files.h"

using namespace wick;
using namespace wick::test;

class CatalogTest : public QObject {
  Q_OBJECT

private slots:
  void inheritsAndOverridesFields() {
    const ClassInfo& convolution = *findClass("cudnn.SpatialConvolution");
    QVERIFY(convolution.isA("nn.SpatialConvolution") && !convolution.isA("nn.Container"));
    QCOMPARE(convolution.kindOf("gradBias"), FieldKind::Gradient);
    QCOMPARE(convolution.kindOf("finput"), FieldKind::Buffer);
    QCOMPARE(convolution.kindOf("iSize"), FieldKind::CachedSize);
    QCOMPARE(convolution.kindOf("kW"), FieldKind::Unknown);

    std::vector<std::string_view> gradients;
    for (const ParameterFields& fields : findClass("nn.WeightNorm")->parameters)
      gradients.push_back(fields.gradient);
    QCOMPARE(gradients, (std::vector<std::string_view>{"gradV", "gradG", "gradBias"}));
  }

  void inheritsTraitsButNoPromiseAboutCode() {
    QVERIFY(findClass("cudnn.SpatialBatchNormalization")->is(Trait::BatchNorm));
    QVERIFY(findClass("nn.HardTanh")->is(Trait::MayOverwriteInput));
    QVERIFY(!findClass("nn.Clamp")->is(Trait::MayOverwriteInput));
    QCOMPARE(findClass("nn.DepthConcat")->routing, Routing::Concat);
    QCOMPARE(findClass("nn.Decorator")->routing, Routing::Wrapper);
    QCOMPARE(findClass("nn.WeightNorm")->routing, Routing::Opaque);
  }

  void hasAnEntryForEveryTwin() {
    for (const ClassInfo& info : allClasses()) {
      if (info.twin.empty()) continue;
      QVERIFY2(findClass(info.twin), info.id.c_str());
      QVERIFY2(info.name.starts_with("cudnn.") != info.twin.starts_with("cudnn."), info.id.c_str());
    }
  }

  void tellsCollidingNamesApart_data() {
    QTest::addColumn<QString>("name");
    QTest::addColumn<QString>("field");
    QTest::newRow("rnn") << "nn.LSTM" << "recurrentModule";
    QTest::newRow("torch-rnn") << "nn.LSTM" << "hidden_dim";
    QTest::newRow("neuraltalk2") << "nn.LanguageModel" << "core";
    QTest::newRow("fast-neural-style") << "nn.InstanceNormalization" << "prev_N";
    QTest::newRow("CycleGAN") << "nn.InstanceNormalization" << "running_mean";
  }

  void tellsCollidingNamesApart() {
    QFETCH(QString, name);
    QFETCH(QString, field);
    ModelMaker make;
    const Value module = make.module(name.toStdString(), {{field.toStdString(), 1}});
    QCOMPARE(packageOf(make.file(module), module.id()), QTest::currentDataTag());
  }

  void knowsTheLstmOfTheLaterRnn() {
    ModelMaker make;
    const Value step = make.module("nn.Tanh");
    const Value lstm = make.container("nn.LSTM", {step});
    make.set(lstm, {{"outputSize", 4}});
    const Graph file = make.file(lstm);
    QCOMPARE(packageOf(file, lstm.id()), "rnn");
    QCOMPARE(recurrentStepOf(file, lstm.id()), step);
  }

  void guessesNothingAboutAnUnknownClass() {
    ModelMaker make;
    const Value module = make.module("my.Layer");
    const ClassInfo& info = *classOf(make.file(module), module.id());
    QVERIFY(!info.known);
    QCOMPARE(info.kindOf("output"), FieldKind::Buffer);
    QCOMPARE(info.kindOf("_gradOutput"), FieldKind::Unknown);
    QCOMPARE(packageOf(make.file(module), module.id()), "my");
    const Value table = make.table({{"output", 1}});
    QVERIFY(!classOf(make.file(table), table.id()));
  }

  void knowsEveryTensorOfTheReferenceModules() {
    for (const std::string folder : {"layers", "checkpoints"}) {
      for (const std::string& name : modelNames(folder)) {
        const Inventory inventory(readT7(dataFile(folder) / (name + ".t7")).graph);
        for (const View& view : inventory.views()) {
          const bool isUnknown = view.role == Role::Other && view.module != noModule;
          QVERIFY2(!isUnknown || !inventory.graph().tensor(view.node),
                   (name + ": " + inventory.pathOf(view.slot)).c_str());
        }
      }
    }
  }

  void describesSettingsAsTorchPrintsThem() {
    ModelMaker make;
    const Value module = make.layer(
        "nn.SpatialConvolution", {4, 3, 5, 5},
        {{"nInputPlane", 3}, {"nOutputPlane", 4}, {"kW", 5}, {"kH", 5}, {"dW", 1}, {"dH", 1}});
    QCOMPARE(describeSettings(make.file(module), module.id()), "3 -> 4, 5x5");
    make.set(module, {{"padding", 2}, {"bias", Value()}});
    QCOMPARE(describeSettings(make.file(module), module.id()),
             "3 -> 4, 5x5, 1,1, 2,2, without bias");
  }
};

QTEST_APPLESS_MAIN(CatalogTest)
#include "catalog_test.moc"

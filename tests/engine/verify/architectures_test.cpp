// Well-known networks, built by a real Torch7 as the test runs. Each must match Torch7, get an
// input whether or not it has buffers, and be verified after cleaning.

#include "engine/compute/open_cpu.h"
#include "engine/edits/edit.h"
#include "io/t7/t7.h"
#include "tests/engine/verify/verifying.h"
#include "tests/support/cases.h"
#include "tests/support/files.h"
#include "tests/support/torch7.h"

using namespace wick;
using namespace wick::test;

class ArchitecturesTest : public QObject {
  Q_OBJECT

  std::filesystem::path folder_;
  QMap<QString, Torch7Checks> groups_;

private slots:
  void runsAndVerifies_data() {
    QTest::addColumn<QString>("group");
    QTest::addColumn<QString>("searched");
    const auto add = [](const char* group, const char* name, const char* searched) {
      QTest::newRow(name) << group << searched;
    };
    add("nn", "resnet50", "2x3x224x224");
    add("nn", "vgg16", "2x3x224x224");
    add("nn", "alexnet", "2x3x227x227");
    add("nn", "inception3", "2x3x299x299");
    add("nn", "lenet", "2x784");
    add("nn", "dcganGenerator", "2x100x1x1");
    add("nn", "dcganDiscriminator", "2x3x64x64");
    add("nn", "waifu2x", "2x3x32x32");
    add("nn", "pix2pix", "2x3x256x256");
    add("nn", "hourglass", "2x3x64x64");
    add("nn", "segnet", "2x3x32x32");
    add("nn", "c3d", "2x3x32x96x96");
    add("nn", "characterConvnet", "2x1024x69");
    add("nn", "sentenceConvnet", "2x6");
    add("nn", "textToImage", "{2x10x1x1, 2x40}");
    add("dpnn", "openface", "2x3x96x96");
    add("fast-neural-style", "styleTransfer", "2x3x64x64");
    add("CycleGAN", "cycleGenerator", "2x3x32x32");
    add("waifu2x", "cascadeTraining", "2x3x32x32");
    add("waifu2x", "cascadeEvaluating", "2x3x32x32");
    add("waifu2x", "fixedFilters", "2x3x32x32");
    add("neuraltalk2", "captioner", "{2x9, 5x6}");
    add("char-rnn", "charRnn", "{2, 2x7, 2x7, 2x7, 2x7, 2x7, 2x7}");
    add("torch-rnn", "lstmLanguageModel", "2x6");
    add("torch-rnn", "rnnLanguageModel", "2x6");
    add("onmt", "encoderLSTM", "{2x8, 2x8, 2x8, 2x8, 2}");
    add("onmt", "encoderGRU", "{2x8, 2x8, 2}");
    add("onmt", "decoderLSTM", "{2x8, 2x8, 2x8, 2x8, 2, 2x12x8, 2x8}");
    add("onmt", "decoderGRU", "{2x8, 2x8, 2, 2x12x8, 2x8}");
    add("rnn", "wordModel", "2x6");
    add("rnn", "tagger", "2x6");
    add("rnn", "elman", "2x6");
  }

  void runsAndVerifies() {
    WICK_NEEDS_TORCH7();
    QFETCH(QString, group);
    QFETCH(QString, searched);
    const std::string name = QTest::currentDataTag();
    if (folder_.empty()) create_directories(folder_ = scratchFile("architectures"));
    if (!groups_.contains(group)) {
      groups_[group] = Torch7Checks(runTorch7("architectures.lua", {group.toStdString(), folder_}));
    }
    groups_[group].expect(name.c_str());
    if (!exists(folder_ / (name + ".t7"))) return;

    const Graph data = readT7(folder_ / (name + ".case.t7")).graph;
    const NodeId table = data.roots.at(0).id();
    const Case reference = readCase(data, data.field(table, "model").id(), data, table);
    const std::string problem =
        checkCase(*compute::openCpuBackend(), reference, compute::Element::Double);
    QVERIFY2(problem.empty(), problem.c_str());

    const Inventory trained(readT7(folder_ / (name + ".t7")).graph);
    const Inventory cleared(
        applyEdits(trained, {{EditKind::ClearState}, {EditKind::Compact}}).graph);
    const InputShape input = inferInput(cleared, cleared.chooseModule({}));
    QCOMPARE(QString::fromStdString(formatTypes(input.types)), searched);
    const Verification result = verifyEdited(trained, cleared, {.run = {.device = "cpu"}});
    QVERIFY2(result.verdict == Verdict::Verified, qPrintable(explanation(result)));
  }
};

QTEST_APPLESS_MAIN(ArchitecturesTest)
#include "architectures_test.moc"

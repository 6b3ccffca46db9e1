// wick convert and wick clean.

#include <QJsonArray>

#include "io/t7/t7.h"
#include "tests/support/editing.h"
#include "tests/support/files.h"
#include "tests/support/wick_process.h"

using namespace wick;
using namespace wick::test;
namespace fs = std::filesystem;

class ConvertTest : public QObject {
  Q_OBJECT

  const std::string siamese_ = checkpointFile("siamese");

  static std::string saved(const Graph& graph) {
    const fs::path file = scratchFile("model.t7");
    writeT7File(graph, {}, file);
    return file;
  }

private slots:
  void copiesExactlyAndChangesFormat() {
    const std::string copy = scratchFile("copy.t7");
    QCOMPARE(runWick({"convert", siamese_, "-o", copy}).status, 0);
    QVERIFY(readBytes(copy) == readBytes(siamese_));
    for (const std::string format : {"ascii", "binary32", "binary"}) {
      QCOMPARE(
          runWick({"convert", copy, "-o", copy, "--force", "--no-run", "--format", format}).status,
          0);
      QCOMPARE(nameOf(readT7(copy).encoding.format), format);
    }
    QVERIFY(readBytes(copy) == readBytes(siamese_));
  }

  void reportsVerifiesAndWrites() {
    const std::string out = scratchFile("out.t7");
    const WickResult result = runWick({"clean", siamese_, "-o", out, "--strip-gradients"});
    QCOMPARE(result.status, 0);
    for (const char* text : {"It keeps 4 of 4 ties.", "after its gradients are restored",
                             "It needs nn.", "KB saved", "\nverified: "}) {
      QVERIFY2(result.out.contains(text), text);
    }
    QCOMPARE(runWick({"inspect", out, "--json"}).json()["storage_bytes"].toInt(), 2352);
  }

  void predictsTheSizeInADryRun() {
    const std::string out = scratchFile("out.t7");
    std::vector<std::string> command{
        "clean", checkpointFile("gpu-resnet-parallel"), "-o", out, "--cpu", "--json", "--dry-run"};
    const QJsonObject dry = runWick(command).json();
    QVERIFY(!fs::exists(out));
    QCOMPARE(dry["written"], false);
    QCOMPARE(dry["requires"].toArray(), QJsonArray{"nn"});
    QCOMPARE(dry["training"], "possible");
    command.pop_back();
    const QJsonObject wet = runWick(command).json();
    QCOMPARE(wet["verification"].toObject()["verdict"], "verified");
    QCOMPARE(dry["file_bytes_after"].toInteger(), static_cast<qint64>(fs::file_size(out)));
  }

  void replacesOnlyByForce() {
    const std::string out = scratchFile("out.t7");
    writeBytes(out, "mine");
    const WickResult result = runWick({"clean", siamese_, "-o", out});
    QCOMPARE(result.status, 2);
    QVERIFY(result.err.contains("--force"));
    QCOMPARE(readBytes(out), "mine");
  }

  void limitsEditsToSubtrees() {
    const std::string out = scratchFile("out.t7");
    QCOMPARE(runWick({"convert", checkpointFile("convnet"), "-o", out, "--strip-gradients",
                      "--within", "modules[1]", "--within", ":get(2)"})
                 .status,
             0);
    const Inventory result(readT7(out).graph);
    for (const View& view : result.views()) {
      const std::string path = result.pathOf(view.slot);
      const bool isInside = path.starts_with("modules[1].") || path.starts_with("modules[2].");
      if (view.role == Role::Gradient) QCOMPARE(view.storage == noNode, isInside);
    }
  }

  void extractsAndDrops() {
    const std::string source = checkpointFile("char-rnn");
    const std::string out = scratchFile("out.t7");
    QCOMPARE(
        runWick({"clean", source, "-o", out, "--extract", "protos", "--drop", "protos.criterion"})
            .status,
        0);
    const Graph graph = readT7(out).graph;
    QCOMPARE(graph.className(graph.field(graph.roots[0].id(), "rnn").id()), "nn.gModule");
    QVERIFY(graph.field(graph.roots[0].id(), "criterion").isNil());
  }

  void castsOnceForCpuWithAType() {
    ModelMaker make({Scalar::Double, Residence::Cuda});
    const std::string out = scratchFile("out.t7");
    QCOMPARE(runWick({"convert", saved(make.file(make.tensorOf({0.1}))), "-o", out, "--cpu",
                      "--type", "double"})
                 .status,
             0);
    QCOMPARE(valuesAt(readT7(out).graph, ""), std::vector{0.1});
  }

  void writesNothingThatStillNeedsAGpu() {
    ModelMaker make(cudaType);
    const std::string source = saved(make.file(make.sequential({make.module("cudnn.LSTM")})));
    const fs::path out = scratchFile("out.t7");
    const WickResult cpu = runWick({"clean", source, "-o", out, "--cpu"});
    QCOMPARE(cpu.status, 2);
    QVERIFY(cpu.err.contains("\n  modules[1] (cudnn.LSTM): its weight does not suit"));
    QVERIFY(fs::is_empty(out.parent_path()));

    const WickResult nn = runWick({"clean", source, "-o", out, "--backend", "nn"});
    QCOMPARE(nn.status, 0);
    QVERIFY(nn.out.contains("Left modules[1] (cudnn.LSTM) as it is"));
  }

  void writesADifferentModelOnlyOnInsistence() {
    ModelMaker make;
    const Value scale = make.layer("nn.Linear", {2, 2}, {{"bias", make.tensorOf({1, 1e6})}});
    const std::string out = scratchFile("out.t7");
    std::vector<std::string> command{"convert", saved(make.file(scale)), "-o", out, "--type",
                                     "half"};
    const WickResult refused = runWick(command);
    QCOMPARE(refused.status, 1);
    QVERIFY(refused.out.contains("Overflow in half"));
    QVERIFY(!fs::exists(out));
    command.emplace_back("--insist");
    QCOMPARE(runWick(command).status, 1);
    QVERIFY(fs::exists(out));
  }

  void goesOnPastABadFile() {
    const std::string bad = scratchFile("bad.t7");
    writeBytes(bad, "<html>");
    const fs::path folder = scratchFile("new") / "";
    const WickResult result =
        runWick({"clean", bad, siamese_, checkpointFile("convnet"), siamese_, "-o", folder});
    QCOMPARE(result.status, 2);
    const QStringList lines = result.out.trimmed().split('\n');
    QCOMPARE(lines.size(), 4);
    QVERIFY(lines[3].startsWith("Total of 2 files: "));
    QVERIFY(lines[0].contains("bad.t7: failed: "));
    QVERIFY(lines[1].contains("saved; verified; wrote "));
    QVERIFY(fs::exists(folder / "siamese.t7") && fs::exists(folder / "convnet.t7"));
    QVERIFY(!fs::exists(folder / "bad.t7"));
  }

  void keepsFilesOfOneNameApart() {
    const fs::path root = scratchFile("runs");
    for (const char* run : {"a", "b", "out/a"}) {
      fs::create_directories(root / run);
      fs::copy_file(siamese_, root / run / "model.t7");
    }
    const WickResult apart = runWick(
        {"clean", root / "a/model.t7", root / "b/model.t7", "-o", root / "clean/", "--json"});
    QCOMPARE(apart.status, 0);
    QCOMPARE(apart.json()["files"].toArray().size(), 2);
    QVERIFY(fs::exists(root / "clean/a/model.t7") && fs::exists(root / "clean/b/model.t7"));

    const WickResult clash = runWick(
        {"clean", root / "a/model.t7", root / "out/a/model.t7", "-o", root / "out", "--force"});
    QCOMPARE(clash.status, 2);
    QVERIFY(readBytes(root / "out/a/model.t7") == readBytes(siamese_));
  }

  void refusesWrongUsage_data() {
    QTest::addColumn<QString>("words");
    QTest::addColumn<QString>("message");
    QTest::newRow("no output") << "--cpu" << "pass -o OUT";
    QTest::newRow("two files, no folder") << "other.t7 -o none.t7" << "need a folder";
    QTest::newRow("gradients") << "--dry-run --strip-gradients --restore-gradients" << "not both";
    QTest::newRow("cpu and cuda") << "--dry-run --cpu --type cuda" << "contradicts";
    QTest::newRow("cpu and cudnn") << "--dry-run --cpu --backend cudnn" << "contradicts";
    QTest::newRow("type") << "--dry-run --type int" << "int";
    QTest::newRow("path") << "--dry-run --drop nothing" << "nothing";
    QTest::newRow("within") << "--dry-run --within modules[1]" << "needs an edit";
  }

  void refusesWrongUsage() {
    QFETCH(QString, words);
    QFETCH(QString, message);
    std::vector<std::string> command{"convert", siamese_};
    for (const QString& word : words.split(' ')) command.push_back(word.toStdString());
    const WickResult result = runWick(command);
    QCOMPARE(result.status, 2);
    QVERIFY2(result.err.contains(message), qPrintable(result.err));
  }
};

QTEST_GUILESS_MAIN(ConvertTest)
#include "convert_test.moc"

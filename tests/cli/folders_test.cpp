// Many files at once, and what people type.

#include <QJsonArray>
#include <QProcess>

#include "engine/run/input.h"
#include "io/checkpoint/checkpoint.h"
#include "io/t7/t7.h"
#include "tests/support/files.h"
#include "tests/support/messages.h"
#include "tests/support/net_builder.h"
#include "tests/support/wick_process.h"

using namespace wick;
using namespace wick::test;
namespace fs = std::filesystem;

class FoldersTest : public QObject {
  Q_OBJECT

  static Graph epoch(int number, double loss, double lastWeight = 0) {
    NetBuilder net;
    std::vector<double> weights(100'000);
    weights[54'321] = lastWeight;
    return net.file(
        net.set(net.graph.add(Table()),
                {{"epoch", number}, {"val_loss", loss}, {"w", net.tensor({100'000}, weights)}}));
  }

private slots:
  void scansAFolder() {
    const fs::path folder = scratchFile("runs");
    fs::create_directories(folder / "deep");
    fs::create_directory_symlink(folder, folder / "deep/loop");
    writeT7File(epoch(1, 2.5), {}, folder / "a");
    writeT7File(epoch(1, 2.5), {}, folder / "deep/b.dat");
    writeT7File(epoch(1, 2.5, 1), {}, folder / "c.t7");
    writeT7File(epoch(2, 1.5), {}, folder / "d.t7");
    fs::copy(checkpointFile("convnet"), folder / "used.t7");
    writeBytes(folder / "cut", readBytes(checkpointFile("convnet")).substr(0, 5000));
    writeBytes(folder / "pointer.pt", "version https://git-lfs.github.com/spec/v1\n");
    writeBytes(folder / "numbers.txt", "1\n2\n");
    writeBytes(folder / "notes.zip", "PK\3\4 and so on");
    const QJsonObject report = runWick({"scan", folder, "--json", "--sort", "loss"}).json();
    QMap<QString, QJsonValue> files;
    for (const QJsonValue file : report["files"].toArray())
      files[QFileInfo(file["path"].toString()).fileName()] = file;
    QCOMPARE(files.keys().join(' '), "a b.dat c.t7 cut d.t7 pointer.pt used.t7");
    QCOMPARE(report["files"][0]["epoch"], 2);
    QCOMPARE(files["b.dat"]["copy_of"], files["a"]["path"]);
    QCOMPARE(report["copied_bytes"], files["a"]["file_bytes"]);
    WICK_VERIFY_CONTAINS(files["cut"]["error"].toString(), "cut off");
    WICK_VERIFY_CONTAINS(files["pointer.pt"]["error"].toString(), "Git LFS");
    const std::string cleaned = scratchFile("cleaned.t7");
    QCOMPARE(runWick({"clean", folder / "used.t7", "-o", cleaned}).status, 0);
    QCOMPARE(report["reclaimable_bytes"].toDouble(),
             static_cast<double>(fs::file_size(folder / "used.t7") - fs::file_size(cleaned)));
    WICK_VERIFY_CONTAINS(runWick({"scan", folder}).out, "2 files cannot be read.");
    QCOMPARE(runWick({"scan", folder / "absent"}).status, 2);
  }

  void inspectsAndChecksSeveralFiles() {
    for (const char* command : {"inspect", "check"}) {
      const WickResult result = runWick(
          {command, checkpointFile("siamese"), "absent.t7", checkpointFile("convnet"), "--json"});
      QCOMPARE(result.status, 2);
      const QJsonValue files = result.json().value("files");
      QVERIFY(files[1]["report"].isNull() && files[1]["error"].toString().contains("absent.t7"));
      QCOMPARE(files[2]["report"].toObject(),
               runWick({command, checkpointFile("convnet"), "--json"}).json());
    }
  }

  void aFindingStatesWhatItsMendSaves() {
    NetBuilder net;
    const std::string bloated = scratchFile("bloated.t7");
    const NodeId scratch = net.graph.addTensor({Scalar::Float}, {3'000'000});
    writeT7File(net.file(net.set(net.convolution(2, 2, 3), {{"finput", scratch}})), {}, bloated);
    for (const auto& [file, kind] :
         {std::pair(bloated, "saved-buffers"), {checkpointFile("sequencer-lstm"), "step-clones"}}) {
      const std::string out = scratchFile("cleared.t7");
      QCOMPARE(runWick({"convert", file, "--clear-state", "--no-run", "-o", out}).status, 0);
      double stated = 0;
      for (const QJsonValue finding :
           runWick({"check", file, "--json"}).json()["findings"].toArray())
        stated += finding["kind"] == kind ? finding["bytes"].toDouble() : 0;
      QCOMPARE(stated, static_cast<double>(fs::file_size(file) - fs::file_size(out)));
    }
    WICK_VERIFY_CONTAINS(runWick({"check", bloated, "--json"}).out, "finput, with 12.0 MB.");
  }

  void cleansManyFilesInOrderAndSumsThem() {
    const std::string folder = scratchFile("small").string() + '/';
    std::vector<std::string> command{"clean", "-o", folder};
    for (const char* name : {"sequencer-lstm", "siamese", "convnet", "char-rnn"})
      command.push_back(checkpointFile(name));
    const WickResult result = runWick(command);
    WICK_VERIFY_CONTAINS(result.out,
                         QRegularExpression("lstm.*\n.*siamese.*\n.*convnet.*\n.*char"));
    WICK_VERIFY_CONTAINS(result.out, QRegularExpression("Total of 4 files: .* saved"));
  }

  void readsShapesAsPeopleWriteThem() {
    for (const char* text : {"1 3 24", "[1, 3, 24]", "(1,3,24)", "1×3×24", "1 x 3 x 24", "1*3*24"})
      QCOMPARE(formatTypes(parseTypes(text)), "1x3x24");
    for (const char* text : {"[2, 3], (4,)", "[2 3] [4]", "2 3, 4"})
      QCOMPARE(formatTypes(parseTypes(text)), "{2x3, 4}");
    const auto inputOf = [](const std::string& model, const char* shape) {
      return runWick({"run", model, "--shape", shape, "--json"}).json().value("input");
    };
    QCOMPARE(inputOf(checkpointFile("convnet"), "2,3,16,16"), "2x3x16x16");
    QCOMPARE(inputOf(checkpointFile("sequencer-lstm"), "5,5"), "{5, 5}");
  }

  void refusesAnotherFormatsName() {
    for (const char* name : {"m.onnx", "m.H5", "m.safetensors"}) {
      const std::string out = scratchFile(name);
      WICK_VERIFY_CONTAINS(runWick({"clean", checkpointFile("convnet"), "-o", out}).err,
                           "export writes that format");
      QVERIFY(!fs::exists(out));
    }
    WICK_VERIFY_CONTAINS(runWick({"inspect", "-"}).err, "cannot read standard input");
    WICK_VERIFY_CONTAINS(runWick({"clean", checkpointFile("convnet"), "-o", "-"}).err,
                         "cannot write to standard output");
  }

  void completesCommandsOptionsAndChoices() {
    const auto complete = [](const QString& words) {
      QProcess bash;
      const QString script = R"(source "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1))
                                _wick wick "${@: -1}" "${@: -2:1}"; echo "${COMPREPLY[*]}")";
      const QString file = QCoreApplication::applicationDirPath() + "/../../wick.bash";
      bash.start("bash", QStringList{"-c", script, file, "wick"} + words.split(' '));
      bash.waitForFinished();
      return bash.readAllStandardOutput().trimmed();
    };
    QCOMPARE(complete("pr"), "profile");
    QCOMPARE(complete("profile m.t7 --bu"), "--budget");
    QCOMPARE(complete("run m.t7 --mode e"), "evaluate");
    QCOMPARE(complete("run m"), "");
  }
};

QTEST_GUILESS_MAIN(FoldersTest)
#include "folders_test.moc"

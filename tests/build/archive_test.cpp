// The portable archive, as a user would unpack and run it.

#include <QJsonDocument>
#include <QTest>

#include "tests/support/files.h"
#include "tests/support/wick_process.h"

using namespace wick::test;
namespace fs = std::filesystem;

class ArchiveTest : public QObject {
  Q_OBJECT

  fs::path source_ = sourceFolder();
  fs::path build_ = wickProgram().parent_path().parent_path();
  fs::path root_ = scratchFile("root");
  fs::path archive_ = root_ / "wick.tar.xz";
  fs::path top_ = root_ / "my tools/wick";

  /// The script's result, and the report that it wrote.
  std::pair<WickResult, QJsonObject> checkGpu(const fs::path& wick, const fs::path& data,
                                              const char* device) const {
    const fs::path report = scratchFile("report.json");
    // -S hides any PyTorch, and shows that the script needs no other package.
    const WickResult result = runProgram("python3",
                                         {"-IS", source_ / "tests/cuda/check_gpu.py", wick,
                                          "--data", data, "--device", device, "--report", report},
                                         {"CUDA_VISIBLE_DEVICES=-1"});
    return {result, QJsonDocument::fromJson(readBytes(report).c_str()).object()};
  }

private slots:
  void initTestCase() {
    create_directories(top_.parent_path());
    // The script fails if the archive is too large.
    const WickResult made = runProgram(source_ / "cmake/archive.sh", {build_, "wick", root_});
    QVERIFY2(made.status == 0, qPrintable(made.err));
    QCOMPARE(runProgram("tar", {"-xf", archive_, "-C", top_.parent_path()}).status, 0);
  }

  void holdsEveryPluginAndLicenceButNotGlibcOrNvidias() {
    for (const auto& plugin : fs::directory_iterator(build_ / "lib/wick"))
      QVERIFY(exists(top_ / "lib/wick" / plugin.path().filename()));
    for (const auto& file : fs::directory_iterator(top_ / "lib")) {
      const QString name = file.path().filename().c_str();
      for (const char* start : {"libc.so", "libm.so", "ld-", "libcuda", "libcublas", "libcudnn"})
        QVERIFY2(!name.startsWith(start), qPrintable(name));
    }
    const QStringList listed =
        QString::fromStdString(readBytes(top_ / "licences/README")).split('\n').filter("\t");
    QVERIFY(!listed.filter("libdnnl").empty() && !listed.filter("libhdf5").empty());
    for (const QString& line : listed)
      QVERIFY(file_size(top_ / "licences" / line.section('\t', 0, 0).toStdString()) > 100);
  }

  void runsInARootWithOnlyGlibc() {
    if (runProgram("unshare", {"--map-root-user", "--mount", "true"}).status != 0)
      QSKIP("this user may not mount a file system");
    copy_file(checkpointFile("convnet"), root_ / "model.t7");
    // The loader and the plugins find the program through /proc, which every Linux has.
    const char* script = R"(
        cd "$0"
        dpkg-query -L libc6 | grep -E '/(ld-|lib)[^/]*\.so\.[0-9]+$' | xargs cp -L --parents -t .
        mkdir proc
        mount --rbind /proc proc
        wick() { env -i /usr/sbin/chroot . '/my tools/wick/bin/wick' "$@"; }
        wick clean model.t7 -o clean.t7
        for format in onnx h5 safetensors; do wick export clean.t7 -o "model.$format"; done)";
    const WickResult result =
        runProgram("unshare", {"--map-root-user", "--mount", "bash", "-euc", script, root_});
    QVERIFY2(result.status == 0, qPrintable(result.err));
    QVERIFY2(result.out.contains("verified: 13 of 13") && !result.out.contains("not run"),
             qPrintable(result.out));
    for (const char* file : {"model.onnx", "model.h5", "model.safetensors"})
      QVERIFY(file_size(root_ / file) > 1000);
  }

  void theGpuScriptPassesOnTheCpu() {
    const auto [result, report] = checkGpu(archive_, dataFile("layers").parent_path(), "cpu");
    QVERIFY2(result.status == 0, qPrintable(result.out + result.err.right(2000)));
    QCOMPARE(report["self_test"]["status"], "passed");
    QVERIFY(report["reference"]["cases"].toObject().size() > std::ssize(modelNames("layers")));
    QCOMPARE(report["resnet50"]["status"], "skipped");
  }

  void theGpuScriptNoticesAWrongResult() {
    const fs::path data = scratchFile("data");
    create_directories(data / "layers");
    std::string bytes = readBytes(dataFile("layers/Tanh.t7"));
    writeBytes(data / "layers/right.t7", bytes);
    writeBytes(data / "layers/wrong.t7", bytes.replace(bytes.find("nn.Tanh"), 7, "nn.Sqrt"));
    const auto [result, report] = checkGpu(top_, data, "cpu");
    QCOMPARE(result.status, 1);
    QCOMPARE(report["reference"]["cases"]["layers/right"]["passed"], true);
    QCOMPARE(report["reference"]["cases"]["layers/wrong"]["passed"], false);
  }

  void theGpuScriptDoesNotPassWithoutAGpu() {
    const auto [result, report] = checkGpu(top_, dataFile("layers").parent_path(), "cuda");
    QCOMPARE(result.status, 2);
    QCOMPARE(report["self_test"]["status"], "no device");
  }
};

QTEST_GUILESS_MAIN(ArchiveTest)
#include "archive_test.moc"

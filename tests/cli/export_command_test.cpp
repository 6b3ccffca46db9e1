#include <QJsonArray>
#include <QTest>

#include "tests/support/files.h"
#include "tests/support/messages.h"
#include "tests/support/wick_process.h"

using namespace wick::test;

namespace {

WickResult runExport(std::string_view checkpoint, const std::filesystem::path& target,
                     std::vector<std::string> options = {}) {
  options.insert(options.begin(), {"export", checkpointFile(checkpoint), "-o", target});
  return runWick(options);
}

}  // namespace

class ExportCommandTest : public QObject {
  Q_OBJECT

private slots:
  void choosesTheFormatByExtension() {
    const std::vector<std::pair<const char*, const char*>> marks{
        {"a.h5", "\x89HDF"},
        {"a.HDF5", "\x89HDF"},
        {"a.safetensors", "\"dtype\":\"F32\""},
        {"a.onnx", "Gemm"}};
    for (const auto& [name, mark] : marks) {
      const std::filesystem::path target = scratchFile(name);
      const WickResult result = runExport("convnet", target);
      QCOMPARE(result.status, 0);
      WICK_VERIFY_CONTAINS(result.out, "13 tensors");
      QVERIFY(readBytes(target).find(mark) != std::string::npos);
    }
  }

  void reportsAsJson() {
    const std::filesystem::path target = scratchFile("a.onnx");
    const QJsonObject json =
        runExport("siamese", target, {"--shape", "1x20,1x20", "--json"}).json();
    QCOMPARE(json["format"], "onnx");
    QCOMPARE(json["file_bytes"].toInteger(), std::ssize(readBytes(target)));
    QCOMPARE(json["tensors"], 4);
    QCOMPARE(json["ties"], 4);
    const QJsonObject second{
        {"name", "input_1"}, {"type", "float32"}, {"shape", QJsonArray{"batch", 20}}};
    QCOMPARE(json["inputs"][1].toObject(), second);
  }

  void takesAnInputFromHdf5() {
    const std::filesystem::path data = scratchFile("case.h5");
    QCOMPARE(runExport("convnet.case", data).status, 0);
    const WickResult result = runExport("convnet", scratchFile("a.onnx"),
                                        {"--input", data.string() + ":/input", "--fixed-shapes"});
    WICK_VERIFY_CONTAINS(result.out, "input: float32 [2, 3, 16, 16]");
  }

  void replacesOnlyWithForceAndNeverItsSource() {
    const std::filesystem::path target = scratchFile("a.h5");
    const std::string model = readBytes(checkpointFile("convnet"));
    writeBytes(target, model);
    WICK_VERIFY_CONTAINS(runExport("convnet", target).err, "--force");
    WICK_VERIFY_CONTAINS(runWick({"export", target, "-o", target, "--force"}).err, "itself");
    QCOMPARE(readBytes(target), model);
    QCOMPARE(runExport("convnet", target, {"--force"}).status, 0);
    QVERIFY(readBytes(target).starts_with("\x89HDF"));
  }

  void refusesAndLeavesNothing() {
    struct Refusal {
      const char* checkpoint;
      const char* target;
      std::vector<std::string> options;
      const char* message;
    };
    for (const Refusal& refusal : std::vector<Refusal>{
             {"convnet", "a.npz", {}, "must end in .h5, .safetensors, .onnx, .pt or .py"},
             {"convnet", "a.safetensors", {"--compress", "4"}, "--compress does not apply"},
             {"convnet", "a.h5", {"--compress", "10"}, "from 0 to 9"},
             {"convnet", "a.h5", {"--batch-statistics"}, "does not apply to hdf5"},
             {"convnet", "a.h5", {"--module", "modules[40]"}, "modules"},
             {"convnet", "a.onnx", {"--gradients"}, "does not apply to onnx"},
             {"convnet", "a.onnx", {"--type", "half"}, "does not apply to onnx"},
             {"convnet", "a.onnx", {"--shape", "1x4x16x16"}, "modules[1]: nn.SpatialConvolution"},
             {"tensors-only", "a.onnx", {}, "no model"}}) {
      const std::filesystem::path target = scratchFile(refusal.target);
      const WickResult result = runExport(refusal.checkpoint, target, refusal.options);
      QCOMPARE(result.status, 2);
      WICK_VERIFY_CONTAINS(result.err, refusal.message);
      QVERIFY(std::filesystem::is_empty(target.parent_path()));
    }
  }

  void startsWithoutTheLibrariesOfTheFormats() {
    const WickResult result = runWick({"inspect", checkpointFile("convnet")}, {"LD_DEBUG=libs"});
    WICK_VERIFY_CONTAINS(result.err, "libstdc++");
    for (const char* library : {"libhdf5", "libonnx", "libprotobuf"})
      QVERIFY(!result.err.contains(library));
  }
};

QTEST_GUILESS_MAIN(ExportCommandTest)
#include "export_command_test.moc"

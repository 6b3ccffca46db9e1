#include <QJsonArray>

#include "tests/support/files.h"
#include "tests/support/messages.h"
#include "tests/support/pytorch.h"
#include "tests/support/wick_process.h"

using namespace wick::test;
using namespace std::string_literals;
namespace fs = std::filesystem;

namespace {

fs::path reference(std::string_view name) {
  return dataFile("pytorch") / name;
}

WickResult inspectIn100Megabytes(const std::string& bytes) {
  const fs::path file = scratchFile("bomb.pt");
  writeBytes(file, bytes);
  return runProgram("/bin/sh",
                    {"-c", "ulimit -v 100000 && exec \"$0\" inspect \"$1\"", wickProgram(), file});
}

}  // namespace

class PyTorchCommandsTest : public QObject {
  Q_OBJECT

private slots:
  void inspectHasTheKeysOfTorch7AndTheOptimiser() {
    const QJsonObject json = runWick({"inspect", reference("training_adam.pt"), "--json"}).json();
    const QJsonObject torch7 = runWick({"inspect", checkpointFile("siamese"), "--json"}).json();
    QCOMPARE(json.keys(), torch7.keys());
    QJsonObject roles = json["bytes_by_role"].toObject();
    qint64 sum = 0;
    for (const QJsonValueRef bytes : roles) sum += bytes.toInteger();
    QCOMPARE(sum, 35616);
    QCOMPARE(roles.take("optimizer").toInteger(), 35616 - 15352);
    QCOMPARE(roles.keys(), torch7["bytes_by_role"].toObject().keys());
    QCOMPARE(
        runWick({"inspect", reference("same_object.pt"), "--json"}).json()["ties"].toArray().size(),
        4);
  }

  void cleanOnlyCompactsAndCpuKeepsThePrecision() {
    const fs::path target = scratchFile("out.pt");
    const QJsonObject cleaned =
        runWick({"clean", reference("module_custom.pt"), "-o", target, "--json"}).json();
    QCOMPARE(cleaned["storage_bytes_after"].toInteger(), 37296);
    QCOMPARE(cleaned["verification"]["tensors"]["identical"].toInteger(), 9);
    const QJsonObject half =
        runWick({"convert", reference("tie_lost.pt"), "--cpu", "--dry-run", "--json"}).json();
    QCOMPARE(half["storage_bytes_after"].toInteger(), 18816);
    const QJsonObject both =
        runWick({"convert", reference("cuda.pt"), "--cpu", "--type", "half", "--dry-run", "--json"})
            .json();
    QCOMPARE(both["storage_bytes_after"].toInteger(), 10288 / 2 + 8);
  }

  void shardsGoIntoAFolderAsOneFile() {
    const fs::path folder = scratchFile("merged") / "";
    QCOMPARE(runWick({"convert", reference("sharded_safetensors"),
                      reference("sharded_bin/pytorch_model.bin.index.json"), "-o", folder})
                 .status,
             0);
    QCOMPARE(runWick({"verify", reference("sharded_bin"), folder / "pytorch_model.bin", "--strict"})
                 .status,
             0);
    QCOMPARE(
        runWick({"verify", reference("plain.safetensors"), folder / "model.safetensors"}).status,
        0);
  }

  void whatNeedsCodeSaysWhy() {
    for (const WickResult& result :
         {runWick({"run", reference("tied.pt"), "-o", scratchFile("a.t7")}),
          runWick({"plan", reference("tied.pt")})}) {
      QCOMPARE(result.status, 2);
      WICK_VERIFY_CONTAINS(result.err, "Python code");
    }
  }

  void bombsAreRefusedWithinAMemoryCap() {
    const std::string nested = pickleOf(std::string(200'000'000, ']'));
    const std::string copies = "c__builtin__\nset\nq\0]("s + repeated("N", 50000) + "e\205q\1" +
                               repeated("h\0h\1R"s, 50000);
    const std::pair<std::string, const char*> bombs[]{
        {deflatedPickle(nested, nested.size()), "more than Wick accepts"},
        {pickleOf("]r\xff\xff\xff\x7f"), "far past all others"},
        {pickleOf(copies), "too many times over"}};
    for (const auto& [bytes, message] : bombs) {
      const WickResult result = inspectIn100Megabytes(bytes);
      QCOMPARE(result.status, 2);
      WICK_VERIFY_CONTAINS(result.err, message);
    }
    // A value that doubles 200 times is no danger, since nothing unfolds it.
    QCOMPARE(inspectIn100Megabytes(pickleOf("]" + repeated("2\x86", 200))).status, 0);
  }
};

QTEST_GUILESS_MAIN(PyTorchCommandsTest)
#include "pytorch_commands_test.moc"

#include <pty.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <clocale>
#include <csignal>

#include "io/checkpoint/export.h"
#include "io/file/descriptor.h"
#include "io/t7/t7.h"
#include "tests/support/files.h"
#include "tests/support/messages.h"
#include "tests/support/t7_bytes.h"
#include "tests/support/wick_process.h"

using namespace wick;
using namespace wick::test;
namespace fs = std::filesystem;

namespace {

/// `wick` on a terminal of its own.
class TerminalRun {
public:
  explicit TerminalRun(std::vector<std::string> words) {
    words.insert(words.begin(), wickProgram());
    std::vector<char*> arguments(words.size() + 1);
    std::ranges::transform(words, arguments.begin(), [](std::string& word) { return word.data(); });
    int terminal = -1;
    child_ = ::forkpty(&terminal, nullptr, nullptr, nullptr);
    if (child_ < 0) throwSystemError("open", "a terminal");
    if (child_ == 0) {
      std::signal(SIGINT, SIG_DFL);
      ::execv(arguments[0], arguments.data());
      ::_exit(127);
    }
    terminal_ = Descriptor(terminal);
  }

  /// False if the program ends first.
  bool awaitText(const char* text) {
    std::array<char, 256> chunk{};
    while (!screen.contains(text)) {
      const ssize_t count = ::read(terminal_.get(), chunk.data(), chunk.size());
      if (count <= 0) return false;
      screen += QByteArray(chunk.data(), count);
    }
    return true;
  }

  bool pressCtrlC() const { return ::write(terminal_.get(), "\3", 1) == 1; }

  int awaitStatus() const {
    int status = 0;
    ::waitpid(child_, &status, 0);
    return WIFEXITED(status) ? WEXITSTATUS(status) : -1;
  }

  QByteArray screen;

private:
  pid_t child_ = 0;
  Descriptor terminal_;
};

/// 8 GB of zeros that take no room on the disk.
fs::path sparseFile() {
  constexpr int64_t count = 2'000'000'000;
  fs::path path = scratchFile("sparse.t7");
  writeBytes(path, T7Bytes().object(1, "torch.FloatStorage").int64(count).bytes);
  fs::resize_file(path, fs::file_size(path) + count * sizeof(float));
  return path;
}

}  // namespace

// Terminals, signals, limits, names and locales.
class SurroundingsTest : public QObject {
  Q_OBJECT

private slots:
  void aLongSaveShowsProgressAndCtrlCStopsIt() {
    const fs::path target = scratchFile("out.t7");
    writeBytes(target, "old");
    TerminalRun run({"convert", sparseFile(), "-o", target, "--force", "--format", "ascii"});
    QVERIFY2(run.awaitText("Writing ["), run.screen);
    QVERIFY(run.pressCtrlC());
    QVERIFY2(run.awaitText("\r\033[Kwick: stopped"), run.screen);
    QCOMPARE(run.awaitStatus(), 130);
    QCOMPARE(readBytes(target), "old");
    QCOMPARE(std::distance(fs::directory_iterator(target.parent_path()), {}), 1);
  }

  void aFailedWriteEndsWithStatus2() {
    for (const char* name : {"out.t7", "out.h5", "out.safetensors", "out.onnx"}) {
      const fs::path target = scratchFile(name);
      const WickResult result =
          runProgram("sh", {"-c", R"(ulimit -f 4; exec "$0" "$@")", wickProgram(),
                            exportFormatOf(target) ? "export" : "clean", checkpointFile("convnet"),
                            "-o", target});
      QCOMPARE(result.status, 2);
      WICK_VERIFY_CONTAINS(result.err, "File too large");
      QCOMPARE(result.err.count('\n'), 1);
      QVERIFY(fs::is_empty(target.parent_path()));
    }
  }

  void outputThatIsLostIsAnError() {
    const WickResult result =
        runProgram("sh", {"-c", R"(exec "$0" inspect "$1" --json > /dev/full)", wickProgram(),
                          checkpointFile("convnet")});
    QCOMPARE(result.status, 2);
    WICK_VERIFY_CONTAINS(result.err, "cannot write the output");
  }

  void namesMayHaveSpacesAndAnyLetters() {
    const fs::path source = scratchFile("mein Modell größer 模型");
    const fs::path target = source.parent_path() / "- é.t7";
    fs::copy_file(checkpointFile("siamese"), source);
    const WickResult result = runWick({"convert", source, "-o", target, "--no-run"}, {"LC_ALL=C"});
    QCOMPARE(result.status, 0);
    WICK_VERIFY_CONTAINS(result.out, target.c_str());
    QVERIFY(readBytes(target) == readBytes(source));
  }

  void aDecimalCommaChangesNothing() {
    const fs::path locale = scratchFile("de_DE.UTF-8");
    if (runProgram("localedef", {"-i", "de_DE", "-f", "UTF-8", locale}).status != 0) {
      QSKIP("the package locales is not installed");
    }
    qputenv("LOCPATH", locale.parent_path().c_str());
    const fs::path source = checkpointFile("convnet-ascii");
    const WickResult german = runWick({"inspect", source}, {"LC_ALL=de_DE.UTF-8"});
    QCOMPARE(german.out, runWick({"inspect", source}).out);

    // Qt sets the locale of the window's process.
    QVERIFY(std::setlocale(LC_ALL, "de_DE.UTF-8"));
    QCOMPARE(std::to_string(0.5), "0,500000");
    const T7File file = readT7(source);
    QVERIFY(writeT7ToMemory(file.graph, file.encoding) == readBytes(source));
  }
};

QTEST_GUILESS_MAIN(SurroundingsTest)
#include "surroundings_test.moc"

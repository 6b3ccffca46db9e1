// The build itself: its layers, its search paths, its tools and its count of skips.

#include <QRegularExpression>
#include <QTest>

#include "tests/support/files.h"
#include "tests/support/wick_process.h"

using namespace wick::test;
namespace fs = std::filesystem;

namespace {

void put(const fs::path& file, std::string_view content) {
  create_directories(file.parent_path());
  writeBytes(file, content);
}

WickResult checkLayers(std::string_view include) {
  const fs::path root = scratchFile("tree");
  put(root / "layers.txt", "src/low\nsrc/high src/low\nsrc/low/top src/high src/low\n");
  put(root / "src/high/high.h", "#include \"src/low/low.h\"\n");
  put(root / "src/low/top/top.h", "#include \"src/high/high.h\"\n");
  put(root / "src/low/low.h", include);
  return runProgram("cmake", {"-DROOT=" + root.string(), "-DFOLDERS=src",
                              "-DLAYERS=" + (root / "layers.txt").string(), "-P",
                              sourceFolder() / "cmake/check_layers.cmake"});
}

WickResult tally(std::string_view reason) {
  const fs::path log = scratchFile("log");
  writeBytes(log, "1/1 Test: a\nPASS   : A::b()\nSKIP   : A::c(row) " + std::string(reason) + "\n");
  return runProgram("awk", {"-v", "allowed=" + (sourceFolder() / ".ci/skips").string(), "-f",
                            sourceFolder() / "tests/tally.awk", log});
}

}  // namespace

class BuildTest : public QObject {
  Q_OBJECT

private slots:
  void anIncludeUpwardFails() {
    QCOMPARE(checkLayers("#include <vector>\n").status, 0);
    for (const char* include : {"#include \"src/high/high.h\"\n", "#include <src/high/high.h>\n",
                                "#include \"../high/high.h\"\n", "#include \"top/top.h\"\n"}) {
      const WickResult result = checkLayers(include);
      QVERIFY2(result.status != 0 && result.err.contains("src/low/low.h includes"), include);
    }
  }

  void onlyTheCatalogAndTheLayersNameClasses() {
    const QRegularExpression name(R"("(nn|cudnn|onmt|nngraph|inn|w2nn)\.\w*(@[\w-]+)?")");
    const QRegularExpression exempt(
        "^(engine/(catalog|layers/families|edits/backend)|io/export/python)/");
    QStringList named;
    size_t files = 0;
    for (const char* folder : {"engine", "io", "cli", "gui"}) {
      for (const auto& entry : fs::recursive_directory_iterator(sourceFolder() / folder)) {
        const QString path = relative(entry.path(), sourceFolder()).c_str();
        if (!path.endsWith(".cpp") || path.contains(exempt)) continue;
        ++files;
        if (QString::fromStdString(readBytes(entry.path())).contains(name)) named << path;
      }
    }
    QVERIFY(files > 100);
    QCOMPARE(named.join(' '), "");
  }

  void everySearchPathIsAbsolute() {
    const fs::path build = wickProgram().parent_path().parent_path();
    const QRegularExpression entry(R"(\(R(?:UN)?PATH\).*\[(.*)\])");
    size_t binaries = 0;
    for (const char* folder : {"bin", "lib/wick", "tests/bin"}) {
      for (const auto& file : fs::directory_iterator(build / folder)) {
        const WickResult dynamic = runProgram("readelf", {"--dynamic", file.path()}, {"LC_ALL=C"});
        QVERIFY2(dynamic.out.contains("(NEEDED)"), file.path().c_str());
        ++binaries;
        const QRegularExpressionMatch match = entry.match(dynamic.out);
        if (!match.hasMatch()) continue;
        for (const QString& path : match.captured(1).split(':')) {
          QVERIFY2(path.startsWith('/'), file.path().c_str());
        }
      }
    }
    QVERIFY(binaries >= 5);
  }

  void noLibraryIsLoadedFromBesideAModel() {
    const fs::path folder = scratchFile("download");
    for (const char* library : {"libdnnl.so.2", "libdnnl.so.3", "libsz.so.2", "libfmt.so.9",
                                "libfmt.so.10", "libgomp.so.1"}) {
      put(folder / library, "This is no library, so an attempt to load it fails.");
    }
    for (const auto& [command, output] : {std::pair{"clean", "out.t7"}, {"export", "out.h5"}}) {
      const WickResult result = runProgram("env", {"--chdir", folder, wickProgram(), command,
                                                   checkpointFile("siamese"), "-o", output});
      QVERIFY2(result.status == 0 && !result.out.contains("not run"),
               qPrintable(result.out + result.err));
    }
  }

  void theToolkitIsWhereNvccLivesAndNotWhereItsWrapperDoes() {
    const fs::path root = scratchFile("local");
    const fs::path real = root / "cuda-13/bin/nvcc";
    put(real, "#!/bin/sh\necho \"#\\$ _HERE_=${0%/*}\" >&2\n");
    put(root / "wrapped/nvcc", "#!/bin/sh\nexec '" + real.string() + "' \"$@\"\n");
    for (const fs::path& script : {real, root / "wrapped/nvcc"}) {
      permissions(script, fs::perms::owner_all);
    }
    create_directories(root / "linked");
    create_symlink(real, root / "linked/nvcc");
    for (const char* folder : {"cuda-13/bin", "wrapped", "linked"}) {
      const WickResult result =
          runProgram("bash",
                     {"-euc", R"(source "$0"; use_system_tools; echo "$CUDAToolkit_ROOT")",
                      sourceFolder() / "cmake/system_tools.sh"},
                     {"PATH=" + (root / folder).string() + ":/usr/bin:/bin", "CUDAToolkit_ROOT="});
      QCOMPARE(result.out.trimmed(), QString((root / "cuda-13").c_str()));
    }
  }

  void aCondaEnvironmentIsPassedOverAndForgotten() {
    const fs::path root = scratchFile("project");
    const fs::path conda = scratchFile("conda");
    put(conda / "conda-meta/history", "");
    put(conda / "bin/python", "");
    put(conda / "lib/cmake/fmt/fmt-config.cmake", "");
    put(root / "CMakeLists.txt",
        "cmake_minimum_required(VERSION 3.22)\nproject(P CXX)\nfind_package(fmt REQUIRED)\n");
    const auto takesConda = [&](const std::string& first) {
      const WickResult result = runProgram(
          "bash",
          {"-euc", R"(source "$0"; )" + first + R"(cmake -G Ninja -S "$1" -B "$1/build")",
           sourceFolder() / "cmake/system_tools.sh", root},
          {"PATH=" + (conda / "bin").string() + ":/usr/bin:/bin", "CONDA_PREFIX=" + conda.string(),
           "CMAKE_PREFIX_PATH=" + conda.string()});
      if (result.status != 0) throw std::runtime_error(result.err.toStdString());
      return readBytes(root / "build/CMakeCache.txt").find(conda) != std::string::npos;
    };
    const std::string asRunDoes = R"(use_system_tools; forget_foreign_cache "$1/build" "$1"; )";
    QVERIFY(takesConda(""));
    QVERIFY(takesConda("use_system_tools; "));
    QVERIFY(!takesConda(asRunDoes));
    put(root / "build/CMakeFiles/kept", "");
    QVERIFY(!takesConda(asRunDoes));
    QVERIFY(exists(root / "build/CMakeFiles/kept"));
  }

  void aSkipThatIsNotListedFails() {
    const WickResult listed = tally("there is no GPU: no driver");
    QCOMPARE(listed.status, 0);
    QVERIFY(listed.out.endsWith("1 passed, 0 failed, 1 skipped\n"));
    const WickResult other = tally("WICK_PYTHON is not set");
    QCOMPARE(other.status, 1);
    QVERIFY(other.out.endsWith("1 passed, 1 failed, 0 skipped\n"));
  }
};

QTEST_GUILESS_MAIN(BuildTest)
#include "build_test.moc"

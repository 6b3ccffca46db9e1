// Where `wick` finds NVIDIA's libraries. Any library under the driver's name makes it look: it is
// no driver, so CUDA then finds none.

#include "engine/compute/nvidia_libraries.h"

#include <QJsonArray>
#include <QTest>

#include "engine/base/plugin.h"
#include "tests/support/files.h"
#include "tests/support/wick_process.h"

using namespace wick::test;
namespace fs = std::filesystem;

class NvidiaLibrariesTest : public QObject {
  Q_OBJECT

  std::vector<wick::compute::NvidiaLibrary> real_;
  fs::path driver_ = scratchFile("driver");

  /// Links to the real libraries, in pip's folders if `asPip`.
  void install(const fs::path& folder, bool asPip) const {
    for (const auto& [name, path] : real_) {
      const bool isCudnn = name.starts_with("libcudnn");
      const fs::path place =
          !asPip ? folder : folder / "nvidia" / (isCudnn ? "cudnn" : "cu13") / "lib";
      create_directories(place);
      for (const auto& file : fs::directory_iterator(path.parent_path())) {
        const std::string other = file.path().filename();
        if (other == name || (isCudnn && other.starts_with("libcudnn_")))
          create_symlink(file, place / other);
      }
    }
  }

  WickResult wick(const std::vector<std::string>& settings,
                  const std::vector<std::string>& arguments, const fs::path& folder = "/") const {
    std::vector<std::string> command{"-i", "--chdir", folder,
                                     "LD_LIBRARY_PATH=" + driver_.string()};
    command.insert(command.end(), settings.begin(), settings.end());
    command.push_back(wickProgram());
    command.insert(command.end(), arguments.begin(), arguments.end());
    return runProgram("env", command);
  }

  size_t countLoadedFrom(const fs::path& root, const std::vector<std::string>& settings,
                         const fs::path& folder = "/") const {
    const QJsonArray libraries =
        wick(settings, {"devices", "--json"}, folder).json()["libraries"].toArray();
    if (libraries.size() != std::ssize(real_) + 1) throw std::runtime_error("not all were loaded");
    return std::ranges::count_if(libraries.toVariantList(), [&](const QVariant& library) {
      const QString path = library.toMap()["path"].toString();
      return path.startsWith(root.c_str()) || !path.startsWith('/');
    });
  }

private slots:
  void initTestCase() {
    real_ = wick::compute::findNvidiaLibraries();
    create_directories(driver_);
    create_symlink(wick::findPlugin("hdf5"), driver_ / "libcuda.so.1");
  }

  void findsThem_data() {
    QTest::addColumn<QString>("variable");
    QTest::addColumn<QString>("folder");
    const QString packages = "lib/python3.12/site-packages";
    QTest::newRow("conda") << "CONDA_PREFIX" << "lib";
    QTest::newRow("pip in conda") << "CONDA_PREFIX" << packages;
    QTest::newRow("pip in a virtual environment") << "VIRTUAL_ENV" << packages;
    QTest::newRow("a named folder") << "WICK_CUDA_PATH" << "";
    QTest::newRow("a named toolkit") << "WICK_CUDA_PATH" << "lib64";
    QTest::newRow("a named environment") << "WICK_CUDA_PATH" << packages;
  }

  void findsThem() {
    QFETCH(QString, variable);
    QFETCH(QString, folder);
    const fs::path root = scratchFile("my [env] {1,2}");
    install(root / folder.toStdString(), folder.contains("python"));
    QCOMPARE(countLoadedFrom(root, {variable.toStdString() + "=" + root.string()}), real_.size());
  }

  void neverLooksInTheCurrentFolder() {
    const fs::path here = scratchFile("download");
    install(here, false);
    install(here / "lib", false);
    QCOMPARE(countLoadedFrom(
                 here, {"CONDA_PREFIX=.", "VIRTUAL_ENV=", "PATH=:.", "HOME=.", "WICK_CUDA_PATH=:"},
                 here),
             0U);
    QVERIFY(wick({"WICK_CUDA_PATH=."}, {"devices"}, here)
                .out.contains("WICK_CUDA_PATH names ., which is not a full path"));
  }

  void aCudnnThatDoesNotLoadIsNamed() {
    const fs::path broken = scratchFile("broken");
    create_directories(broken);
    writeBytes(broken / "libcudnn.so.9", "a cut download");
    const std::vector<std::string> settings{"WICK_CUDA_PATH=" + broken.string()};
    QVERIFY(wick(settings, {"devices"}).out.contains("unavailable: libcudnn.so.9 does not load: "));
    const WickResult result = wick(settings, {"verify", checkpointFile("convnet"),
                                              checkpointFile("convnet"), "--device", "cuda"});
    QCOMPARE(result.status, 2);
    QVERIFY2(result.err.contains("cannot use cuda: libcudnn.so.9 does not load: "),
             qPrintable(result.err));

    // `auto` looks for a GPU only for a job that would take the CPU over a second.
    const WickResult automatic =
        wick(settings, {"run", checkpointFile("convnet"), "--shape", "2000x3x16x16", "--repeat",
                        "200", "-o", scratchFile("out.t7")});
    QCOMPARE(automatic.status, 0);
    QVERIFY2(automatic.err.contains("libcudnn.so.9 does not load"), qPrintable(automatic.err));
  }
};

QTEST_GUILESS_MAIN(NvidiaLibrariesTest)
#include "nvidia_libraries_test.moc"

#include <sys/resource.h>

#include <csignal>
#include <fstream>

#include "engine/edits/edit.h"
#include "io/checkpoint/export.h"
#include "io/checkpoint/save.h"
#include "io/t7/t7.h"
#include "tests/support/child.h"
#include "tests/support/files.h"
#include "tests/support/messages.h"

using namespace wick;
using namespace wick::test;
namespace fs = std::filesystem;

namespace {

constexpr const char* oldContent = "weeks of training";

/// The names in a folder, hidden ones too.
QStringList namesIn(const fs::path& folder) {
  QStringList names;
  for (const fs::path& file : fs::directory_iterator(folder)) names << file.filename().c_str();
  names.sort();
  return names;
}

}  // namespace

// Each test runs for a save and for each kind of export, over a target that holds `oldContent`.
class NothingLostTest : public QObject {
  Q_OBJECT

  fs::path source_;
  fs::path target_;
  std::optional<Inventory> open_;
  /// What an undisturbed write gives.
  std::string whole_;

  /// No model is run, so no thread starts and children can be forked.
  void write(const fs::path& target, const Progress& progress = {}) const {
    if (const auto format = exportFormatOf(target_)) {
      exportFile(*open_, {.target = target, .format = *format}, progress);
    } else {
      saveVerified(*open_, applyEdits(*open_, {{EditKind::ClearState}}).graph,
                   {.target = target, .replace = true, .verify = {.runModels = false}}, progress);
    }
  }

  bool isUntouched() const {
    return readBytes(target_) == oldContent && namesIn(target_.parent_path()).size() == 1;
  }

  /// Tries to write in a child, after `prepare`. Gives the error and the state of the target.
  QString failureAfter(const std::function<bool()>& prepare) const {
    return QString::fromStdString(resultInChild([&]() -> std::string {
      if (!prepare()) return "cannot prepare";
      const QString message = messageOf<FileError>([&] { write(target_); });
      return message.toStdString() + (isUntouched() ? "; untouched" : "; DAMAGED");
    }));
  }

  /// Calls `disturb` at the `point`th moment at which a write asks whether to stop.
  static Progress disturbedAt(int point, int& asked, const std::function<bool()>& disturb) {
    return {nullptr, [point, &asked, disturb] { return asked++ == point && disturb(); }};
  }

private slots:
  void initTestCase_data() {
    QTest::addColumn<QString>("name");
    for (const char* name :
         {"a model é.t7", "a model é.h5", "a model é.safetensors", "a model é.onnx"}) {
      QTest::newRow(fs::path(name).extension().c_str()) << name;
    }
  }

  void init() {
    QFETCH_GLOBAL(const QString, name);
    source_ = scratchFile("source.t7");
    target_ = scratchFile(name.toStdString());
    writeBytes(source_, readBytes(checkpointFile("convnet")));
    open_.emplace(readT7(source_).graph);
    write(target_);
    whole_ = readBytes(target_);
    writeBytes(target_, oldContent);
  }

  void aFullDisk() {
    const QString result = failureAfter([&] {
      if (!mountSmallDisk(target_.parent_path(), 8192)) return false;
      writeBytes(target_, oldContent);
      return true;
    });
    if (result == "cannot prepare") QSKIP("this user may not mount a file system");
    WICK_VERIFY_CONTAINS(result, (target_.string() + ": No space left on device").c_str());
    WICK_VERIFY_CONTAINS(result, "; untouched");
  }

  void aWriteThatFailsAnywhere() {
    for (const rlim_t bytes : {rlim_t{500}, whole_.size() / 2, whole_.size() - 1}) {
      const QString result = failureAfter([&] {
        const rlimit limit{bytes, bytes};
        return std::signal(SIGXFSZ, SIG_IGN) != SIG_ERR && ::setrlimit(RLIMIT_FSIZE, &limit) == 0;
      });
      WICK_VERIFY_CONTAINS(result, (target_.string() + ": File too large").c_str());
      WICK_VERIFY_CONTAINS(result, "; untouched");
    }
  }

  void aReadOnlyFolder() {
    fs::permissions(target_.parent_path(), fs::perms::owner_write, fs::perm_options::remove);
    const QString result = failureAfter([] { return dropPrivileges(), true; });
    fs::permissions(target_.parent_path(), fs::perms::owner_write, fs::perm_options::add);
    WICK_VERIFY_CONTAINS(result, "Permission denied; untouched");
  }

  void aKillBeforeEverySystemCall() {
    int keptOld = 0;
    int gotNew = 0;
    for (int call = 0;; ++call) {
      writeBytes(target_, oldContent);
      const std::optional<bool> killed = killBeforeSystemCall(call, [&] { write(target_); });
      if (!killed) QSKIP("this system lets no process trace its child");
      const std::string content = readBytes(target_);
      QVERIFY2(content == oldContent || content == whole_, qPrintable(QString::number(call)));
      ++(content == oldContent ? keptOld : gotNew);
      if (!*killed) break;
    }
    QVERIFY(keptOld > 10 && gotNew > 1);
  }

  void cancelAtEveryPoint() {
    for (int point = 0;; ++point) {
      int asked = 0;
      const QString message =
          messageOf([&] { write(target_, disturbedAt(point, asked, [] { return true; })); });
      if (asked <= point) {
        QVERIFY(point > 3 && readBytes(target_) == whole_);
        return;
      }
      QCOMPARE(message, "cancelled");
      QVERIFY(isUntouched());
    }
  }

  void aSourceThatIsRewrittenNeverGivesAMixture() {
    const std::string original = readBytes(source_);
    int noticed = 0;
    for (int point = 0, asked = 1; asked > point; point += 1 + point / 8) {
      writeBytes(source_, original);
      writeBytes(target_, oldContent);
      open_.emplace(readT7(source_).graph);
      asked = 0;
      const auto rewrite = [&] {
        writeBytes(source_, std::string(point % 2 == 0 ? original.size() : 100, 'x'));
        return false;
      };
      const QString message =
          messageOf([&] { write(target_, disturbedAt(point, asked, rewrite)); });
      if (message == "no error") {
        QVERIFY(readBytes(target_) == whole_);
      } else {
        WICK_VERIFY_CONTAINS(message, "source.t7 changed on disk");
        QVERIFY(isUntouched());
        ++noticed;
      }
    }
    QVERIFY(noticed > 0);
  }

  void overTheOpenFile() {
    write(source_);
    QVERIFY(readBytes(source_) == whole_);
    // The open graph still reads the file that it came from.
    write(target_);
    QVERIFY(readBytes(target_) == whole_);
  }

  void aLinkStaysALink() {
    const fs::path link = scratchFile("latest");
    fs::create_symlink(target_.lexically_relative(link.parent_path()), link);
    write(link);
    QVERIFY(fs::is_symlink(link));
    QVERIFY(readBytes(target_) == whole_);
    QCOMPARE(namesIn(link.parent_path()), QStringList{"latest"});
  }
};

QTEST_GUILESS_MAIN(NothingLostTest)
#include "nothing_lost_test.moc"

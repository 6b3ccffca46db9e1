#include "io/checkpoint/save.h"

#include "engine/edits/edit.h"
#include "engine/graph/path.h"
#include "io/t7/t7_format.h"
#include "tests/support/files.h"

using namespace wick;
using namespace wick::test;
namespace fs = std::filesystem;

namespace {

/// Gives other bytes each time, as failing memory or a failing disk would.
class Unsteady : public Source {
public:
  void read(uint64_t, std::span<std::byte> target) const override {
    std::ranges::fill(target, static_cast<std::byte>(++reads_));
  }

private:
  mutable int reads_ = 0;
};

}  // namespace

class SaveTest : public QObject {
  Q_OBJECT

  Inventory original_{readT7(checkpointFile("convnet")).graph};

  Graph withFirstWeightFrom(Bytes bytes) const {
    Graph graph = original_.graph();
    const NodeId weight = valueAt(graph, resolvePath(graph, "modules[1].weight")).id();
    graph.edit<Storage>(graph.tensor(weight)->storage).data = std::move(bytes);
    return graph;
  }

private slots:
  void anEditIsSavedAndVerifiedInEveryFormat() {
    const Graph stripped = applyEdits(original_, {{EditKind::StripGradients}}).graph;
    for (const T7Format format : {T7Format::Binary, T7Format::Binary32, T7Format::Ascii}) {
      const fs::path target = scratchFile("out.t7");
      const SaveResult result = saveVerified(original_, stripped, {target, t7Format({format})});
      QVERIFY(result.written && result.verification.verdict == Verdict::Verified);
      QCOMPARE(result.bytes, fs::file_size(target));
      QCOMPARE(nameOf(readT7(target).encoding.format), nameOf(format));
    }
  }

  void aModelThatDiffersIsWrittenOnlyOnInsistence() {
    SaveOptions options{scratchFile("out.t7")};
    const Graph zeroed = withFirstWeightFrom(zeroBytes());
    for (const bool insist : {false, true}) {
      options.insist = insist;
      const SaveResult result = saveVerified(original_, zeroed, options);
      QVERIFY(result.verification.verdict == Verdict::Differs);
      QCOMPARE(result.written, insist);
      QCOMPARE(fs::exists(options.target), insist);
    }
  }

  void whatDoesNotReadBackIsNotSaved() {
    const SaveOptions options{.target = scratchFile("out.t7"), .insist = true};
    const Graph unsteady = withFirstWeightFrom({std::make_shared<Unsteady>()});
    QVERIFY_THROWS_EXCEPTION(FileError, saveVerified(original_, unsteady, options));
    QVERIFY(fs::is_empty(options.target.parent_path()));
  }
};

QTEST_GUILESS_MAIN(SaveTest)
#include "save_test.moc"

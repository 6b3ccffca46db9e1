// Shares the buffers of every reference layer and model and of random networks, and has a real
// Torch7 run each beside its original. tests/lua/sharing_models.lua and sharing.lua are its halves.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <QTest>
#include <map>

#include "engine/edits/edit.h"
#include "engine/model/inventory.h"
#include "io/t7/t7.h"
#include "tests/engine/plan/backward_reads.h"
#include "tests/support/cases.h"
#include "tests/support/torch7.h"

using namespace wick;

namespace {

constexpr int randomModels = 40;

/// By the Lua packages that they need. Packages patch and collide with each other, so each set gets
/// a process of its own.
std::map<std::string, std::vector<std::string>> modelsByPackages() {
  std::map<std::string, std::vector<std::string>> models;
  for (const std::string& name : test::caseNames()) {
    if (name.starts_with("checkpoints/gpu-")) continue;
    const Inventory inventory(readT7(test::dataFile(name + ".t7")).graph);
    models[fmt::format("{}", fmt::join(inventory.packages(), ","))].push_back(name);
  }
  models["nngraph,onmt"].emplace_back("opennmt/opennmt-preallocated-clones");
  for (int seed = 1; seed <= randomModels; ++seed) {
    models["nn,nngraph"].push_back(fmt::format("random/{}", seed));
  }
  return models;
}

std::vector<std::string> joined(std::vector<std::string> first,
                                const std::vector<std::string>& rest) {
  first.insert(first.end(), rest.begin(), rest.end());
  return first;
}

}  // namespace

class SharingTorch7Test : public QObject {
  Q_OBJECT

  struct Outcome {
    std::shared_ptr<const test::Torch7Checks> checks;
    /// Whether each edit found something to share.
    bool hasPools = false;
    bool hasMarks = false;
  };

  std::map<std::string, Outcome> outcomes_;

  static void edit(const std::filesystem::path& folder, std::string name, Outcome& outcome) {
    name[name.find('/')] = '-';
    const std::string stem = folder / name;
    if (!std::filesystem::exists(stem + ".t7")) return;
    const Graph graph = readT7(stem + ".t7").graph;
    const EditResult pooled = applyEdit(graph, {.kind = EditKind::ShareForInference});
    const EditResult marked = applyEdit(graph, {.kind = EditKind::ShareBetweenClones});
    writeT7File(pooled.graph, {}, stem + ".inference.t7");
    writeT7File(marked.graph, {}, stem + ".clones.t7");
    outcome.hasPools = pooled.notes.back().find(" now share ") != std::string::npos;
    outcome.hasMarks = std::ranges::any_of(
        marked.notes, [](const std::string& note) { return note.starts_with("Marked "); });
  }

  void addRows(std::string_view except = "") const {
    QTest::addColumn<QString>("name");
    for (const auto& [name, outcome] : outcomes_) {
      if (name != except) QTest::newRow(name.c_str()) << QString::fromStdString(name);
    }
  }

  void expect(const QString& what, const QString& name) const {
    outcomes_.at(name.toStdString()).checks->expect(what + " " + name);
  }

private slots:
  void initTestCase() {
    WICK_NEEDS_TORCH7();
    const std::filesystem::path folder = test::scratchFile("models");
    std::filesystem::create_directory(folder);
    for (const auto& [packages, names] : modelsByPackages()) {
      test::runTorch7("sharing_models.lua", joined({test::dataFile(""), folder, packages}, names));
      for (const std::string& name : names) edit(folder, name, outcomes_[name]);
      const auto checks = std::make_shared<test::Torch7Checks>(
          test::runTorch7("sharing.lua", joined({folder, packages}, names)));
      for (const std::string& name : names) outcomes_[name].checks = checks;
    }
  }

  void thereIsSharingToTest() {
    for (const auto& [name, outcome] : outcomes_) {
      if (!name.starts_with("random/") && !name.starts_with("layers/Spatial")) continue;
      QVERIFY2(outcome.hasPools && outcome.hasMarks, name.c_str());
    }
  }

  void inferenceSharingKeepsOutputs_data() { addRows(); }
  void inferenceSharingKeepsOutputs() {
    QFETCH(QString, name);
    expect("inference", name);
  }

  void otherInputSizesWereAmongTheCalls_data() {
    QTest::addColumn<QString>("name");
    for (const char* name :
         {"checkpoints/convnet", "checkpoints/fast-neural-style", "checkpoints/unet-inplace-skip",
          "layers/SpatialConvolution", "random/1"}) {
      QTest::newRow(name) << name;
    }
  }
  void otherInputSizesWereAmongTheCalls() {
    QFETCH(QString, name);
    expect("resized", name);
  }

  void sharingSurvivesACastInTorch7() { expect("cast", "checkpoints/convnet"); }
  void clearStateMakesItTrainableAgain() { expect("cleared", "checkpoints/convnet"); }

  void sharingLiveOutputsIsNoticed() { expect("one storage", "checkpoints/unet-inplace-skip"); }

  void plannedBuffersKeepGradients_data() { addRows("checkpoints/optnet-inference"); }
  void plannedBuffersKeepGradients() {
    QFETCH(QString, name);
    expect("clones", name);
  }

  void sharingWhatBackwardReadsIsNoticed_data() {
    QTest::addColumn<QString>("name");
    std::vector<std::string> names{"checkpoints/peephole-lstm", "checkpoints/sequencer-lstm",
                                   "opennmt/opennmt-preallocated-clones"};
    for (const test::MeasuredReads& row : test::measuredReads()) {
      if (row.readsInput || row.readsOutput) names.push_back("layers/" + row.name);
    }
    for (const std::string& name : names)
      QTest::newRow(name.c_str()) << QString::fromStdString(name);
  }
  void sharingWhatBackwardReadsIsNoticed() {
    QFETCH(QString, name);
    expect("all outputs", name);
  }
};

QTEST_APPLESS_MAIN(SharingTorch7Test)
#include "sharing_torch7_test.moc"

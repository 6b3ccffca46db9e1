// A real Torch7 runs what Wick would call verified, beside its original.

#include <fmt/format.h>

#include <algorithm>
#include <random>
#include <set>

#include "engine/edits/report.h"
#include "io/t7/t7.h"
#include "tests/engine/verify/verifying.h"
#include "tests/support/changes.h"
#include "tests/support/files.h"
#include "tests/support/layer_sweep.h"
#include "tests/support/torch7.h"

using namespace wick;
using namespace wick::test;

namespace {

/// What goes to tests/lua/judge.lua. The cases are nodes of `graph`.
class Docket {
public:
  explicit Docket(Graph graph) : graph_(std::move(graph)) {}

  void add(const std::string& name, NodeId reference, const Graph& original, const Graph& changed,
           bool forwardOnly) {
    names_.push_back(fmt::format("{} {}", names_.size(), name));
    const NodeId data = graph_.add(Table());
    for (const char* field : {"input", "gradInput", "gradOutput"})
      graph_.setField(data, field, graph_.field(reference, field));
    const NodeId item = graph_.add(Table());
    graph_.setField(item, "name", graph_.string(names_.back()));
    graph_.setField(item, "case", Value::node(data));
    graph_.setField(item, "original", graph_.string(writeT7ToMemory(original)));
    graph_.setField(item, "changed", graph_.string(writeT7ToMemory(changed)));
    graph_.setField(item, "forwardOnly", Value::boolean(forwardOnly));
    items_.push_back(Value::node(item));
  }

  /// Fails for each that Torch7 finds to differ.
  void judge(const std::string& mode, const std::vector<std::string>& packages, size_t tried) {
    graph_.roots = {Value::node(graph_.addArray(items_))};
    std::vector<std::string> arguments{mode, scratchFile("docket.t7")};
    writeT7File(graph_, {}, arguments[1]);
    arguments.insert(arguments.end(), packages.begin(), packages.end());
    const Torch7Checks checks(runTorch7("judge.lua", arguments));
    if (checks.outcomeOf("packages").first != "ok") return checks.expect("packages");
    std::map<QString, size_t> counts;
    for (const std::string& name : names_) {
      const auto [status, message] = checks.outcomeOf(name.c_str());
      ++counts[status];
      if (status == "fail") qWarning("%s: %s", name.c_str(), qPrintable(message.left(200)));
    }
    qInfo("%zu tried, %zu passed by Wick, %zu of them confirmed, %zu with an original that fails",
          tried, names_.size(), counts["ok"], counts["skip"]);
    QCOMPARE(counts["fail"], 0U);
    if (counts["ok"] == 0) QSKIP("Torch7 cannot run the original so");
  }

private:
  Graph graph_;
  std::vector<Value> items_;
  std::vector<std::string> names_;
};

bool explains(const Verification& result, Rule rule) {
  return std::ranges::count(result.explanations, rule, &Explanation::rule) > 0;
}

std::vector<std::string> packagesOf(const std::string& group) {
  if (group == "rnn") return {"rnn", "nngraph"};
  if (group == "torch-rnn") return {"torch-rnn", "TemporalAdapter"};
  return group == "dpnn" || group == "later-rnn" ? std::vector{group} : std::vector<std::string>();
}

std::vector<Edit> randomChain(std::mt19937& random) {
  using enum EditKind;
  const std::vector<std::vector<Edit>> choices{
      {{ClearState}},
      {{Compact}},
      {{StripGradients}},
      {{RestoreGradients}},
      {{StripGradients}, {RestoreGradients}},
      {{TieGradients}},
      {{ShareForInference}},
      {{ShareBetweenClones}},
      {{DropFunctions}},
      {{Cpu}},
      {{.kind = Type, .type = {Scalar::Double}}},
      {{.kind = Backend, .backend = LayerBackend::Cudnn},
       {.kind = Type, .type = {Scalar::Float, Residence::Cuda}},
       {Cpu}}};
  std::vector<Edit> chain;
  for (size_t count = 1 + random() % 4; count > 0; --count) {
    std::ranges::copy(choices[random() % choices.size()], std::back_inserter(chain));
  }
  return chain;
}

}  // namespace

class JudgeTest : public QObject {
  Q_OBJECT

private slots:
  void noChangeThatMattersIsVerified_data() { addLayerGroups(); }

  /// For each class in the sweep, the last model that holds it, after a pass has filled its
  /// buffers.
  void noChangeThatMattersIsVerified() {
    WICK_NEEDS_TORCH7();
    const std::string group = QTest::currentDataTag();
    const std::filesystem::path fresh = scratchFile("cases.t7");
    const std::filesystem::path used = scratchFile("used.t7");
    writeT7File(recordedLayerCases(group), {}, fresh);
    runTorch7("reuse_cases.lua", {"use", group, fresh, used});
    if (!exists(used)) QSKIP("this Torch7 lacks a package of the group");

    const Graph graph = readT7(used).graph;
    std::vector<Value> cases = graph.array(graph.roots.at(0).id());
    std::ranges::reverse(cases);
    Docket docket(graph);
    std::set<std::string> seen;
    size_t tried = 0;
    for (const Value item : cases) {
      Graph alone = graph;
      alone.roots = {graph.field(item.id(), "model")};
      const Inventory before(readT7FromMemory(writeT7ToMemory(alone)).graph);
      const size_t known = seen.size();
      for (const Module& module : before.modules()) seen.insert(module.info->id);
      if (seen.size() == known) continue;

      std::vector<Change> changes = singleChanges(before);
      std::ranges::shuffle(changes, std::mt19937());
      changes.resize(std::min<size_t>(changes.size(), 300));
      for (const Change& change : changes) {
        ++tried;
        const Graph changed = change.appliedTo(before.graph());
        const Verification result = verifyFiles(before, Inventory(changed), {.runModels = false});
        // A change of mode is allowed to change the results, and is noted.
        if (result.verdict == Verdict::Differs || result.notRun.size() > 1 ||
            explains(result, Rule::Mode))
          continue;
        docket.add(fmt::format("{}, {}", graph.field(item.id(), "name").text(), change.description),
                   item.id(), before.graph(), changed, explains(result, Rule::GradientsStripped));
      }
    }
    docket.judge("once", packagesOf(group), tried);
  }

  void whatIsCalledTrainableTrainsAlike_data() {
    QTest::addColumn<QString>("name");
    for (const std::string& name : modelNames("checkpoints")) {
      if (!exists(dataFile("checkpoints/" + name + ".case.t7"))) continue;
      const Inventory inventory(readT7(checkpointFile(name)).graph);
      const bool needsGpu = std::ranges::count(inventory.packages(), "cutorch") > 0;
      if (!needsGpu && trainingOf(inventory) == Training::Possible)
        QTest::newRow(name.c_str()) << QString::fromStdString(name);
    }
  }

  void whatIsCalledTrainableTrainsAlike() {
    WICK_NEEDS_TORCH7();
    constexpr size_t chains = 25;
    const std::string name = QTest::currentDataTag();
    const Inventory before(readT7(checkpointFile(name)).graph);
    const Graph reference = readT7(dataFile("checkpoints/" + name + ".case.t7")).graph;
    Docket docket(reference);
    std::mt19937 random(name.size());
    for (size_t i = 0; i < chains; ++i) {
      const std::vector<Edit> chain = randomChain(random);
      const Inventory after(applyEdits(before, chain).graph);
      std::string titles;
      for (const Edit& edit : chain) titles += titleOf(edit) + "; ";
      const Verification result =
          verifyEdited(before, after, {.run = {.device = "cpu"}, .edits = chain});
      QVERIFY2(result.verdict != Verdict::Differs,
               qPrintable(titles.c_str() + explanation(result)));
      if (trainingOf(after) == Training::Possible)
        docket.add(titles, reference.roots.at(0).id(), before.graph(), after.graph(), false);
    }
    docket.judge("train", before.packages(), chains);
  }
};

QTEST_GUILESS_MAIN(JudgeTest)
#include "judge_test.moc"

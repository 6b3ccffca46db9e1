// Whatever one thing is changed in a reference file, the verdict is "differs" unless a rule covers
// it.

#include <algorithm>
#include <random>

#include "io/t7/t7.h"
#include "tests/engine/verify/verifying.h"
#include "tests/support/changes.h"
#include "tests/support/files.h"

using namespace wick;
using namespace wick::test;

namespace {

using Kind = Change::Kind;

/// The rules that may cover a change at a place. It is worked out from the place alone, so that a
/// rule which reaches too far fails the test.
std::vector<Rule> rulesFor(const Inventory& inventory, const Change& change) {
  const Graph& graph = inventory.graph();
  const Value value = valueAt(graph, change.slot);
  const bool isRemoval = change.kind == Kind::Presence;
  std::vector<Rule> rules;
  if (change.kind == Kind::Type && graph.tensor(value.id())) rules.push_back(Rule::Cast);
  if (isRemoval && graph.function(value.id())) rules.push_back(Rule::KnownFunction);

  // The field of a module or of a graph's node that the slot lies in.
  for (Slot slot = change.slot; slot.holder != noNode; slot = inventory.placeOf(slot.holder)) {
    const std::string_view name = keyOf(graph, slot).text();
    const Slot above = inventory.placeOf(slot.holder);
    if (keyOf(graph, above).text() == "data" && kindOfGraphNodeField(name) == FieldKind::Transient)
      return {Rule::Buffers};
    if (graph.function(slot.holder) && keyOf(graph, change.slot).text() == "id")
      return {Rule::Buffers};
    const ModuleIndex owner =
        inventory.moduleAt(graph.object(above.holder) ? above.holder : slot.holder);
    if (owner == noModule || graph.table(slot.holder) == nullptr) continue;
    const ClassInfo& info = *inventory.modules()[owner].info;
    const FieldKind kind = info.kindOf(name);
    if (kind >= FieldKind::Buffer && kind <= FieldKind::CachedSize) return {Rule::Buffers};
    if (std::ranges::count(info.contract.derived, name) > 0) return {Rule::Buffers};
    if (kind == FieldKind::Gradient) {
      if (change.kind == Kind::Value || change.kind == Kind::Overlap) return {Rule::GradientValues};
      rules.push_back(Rule::GradientsStripped);
    }
    if (kind == FieldKind::Clones || (name == "modules" && info.is(Trait::MapsOneChild)))
      rules.push_back(Rule::Clones);
    if (name == "modules") rules.push_back(Rule::Nesting);
    if (name == "train") rules.push_back(Rule::Mode);
    if (name == "inplace") rules.push_back(Rule::InPlace);
    if (name == "step" || name == "rho") rules.push_back(Rule::Recomputed);
    if (name == "__memoryOptimized") rules.push_back(Rule::Buffers);
    if (name == "__gradParamsInfo") rules.push_back(Rule::GradientsRestored);
    if (name.ends_with("SharedIdx")) rules.push_back(Rule::CloneMarks);
    if (name == "shouldScaleGradByFreq" && !value.isTrue()) rules.push_back(Rule::Recomputed);
    return rules;
  }
  if (isRemoval || change.kind == Kind::Size) rules.push_back(Rule::Dropped);
  if (!value.isNode()) rules.push_back(Rule::TopValue);
  if (change.kind == Kind::Value && graph.tensor(value.id())) rules.push_back(Rule::GradientValues);
  return rules;
}

/// Wick reads neither a buffer's values nor a gradient's, so it cannot report that they changed.
bool isCovered(const Verification& result, const std::vector<Rule>& rules) {
  if (rules.size() == 1 && (rules[0] == Rule::Buffers || rules[0] == Rule::GradientValues))
    return true;
  return std::ranges::any_of(result.explanations, [&](const Explanation& each) {
    return std::ranges::count(rules, each.rule) > 0;
  });
}

}  // namespace

class OneChangeTest : public QObject {
  Q_OBJECT

private slots:
  void isNeverPassedOver_data() {
    QTest::addColumn<QString>("file");
    QTest::addColumn<int>("tries");
    for (const auto& [folder, tries] : {std::pair{"checkpoints", 60}, {"layers", 30}}) {
      for (const std::string& name : modelNames(folder)) {
        QTest::newRow((std::string(folder) + "/" + name).c_str())
            << QString::fromStdString(dataFile(folder) / (name + ".t7")) << tries;
      }
    }
  }

  /// WICK_SEED picks other changes, and WICK_TRIES more of them.
  void isNeverPassedOver() {
    QFETCH(QString, file);
    QFETCH(int, tries);
    const Inventory before(readT7(file.toStdString()).graph);
    std::vector<Change> changes = singleChanges(before);
    std::ranges::shuffle(changes, std::mt19937(qEnvironmentVariableIntValue("WICK_SEED")));
    changes.resize(std::min<size_t>(changes.size(),
                                    std::max(tries, qEnvironmentVariableIntValue("WICK_TRIES"))));
    QVERIFY(!changes.empty());

    // Without runs, what is found owes nothing to the input.
    const VerifyOptions options{.runModels = false};
    const size_t notRun = verifyFiles(before, before, options).notRun.size();
    QStringList missed;
    for (const Change& change : changes) {
      const Verification result =
          verifyFiles(before, Inventory(change.appliedTo(before.graph())), options);
      if (result.verdict == Verdict::Differs || result.notRun.size() > notRun) continue;
      if (!isCovered(result, rulesFor(before, change)))
        missed << QString::fromStdString(change.description);
    }
    QCOMPARE(missed.join("; "), "");
  }
};

QTEST_APPLESS_MAIN(OneChangeTest)
#include "one_change_test.moc"

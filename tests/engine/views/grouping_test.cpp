#include <fmt/format.h>

#include <QTest>

#include "engine/graph/path.h"
#include "engine/views/breakdown.h"
#include "engine/views/listing.h"
#include "tests/support/editing.h"
#include "tests/support/files.h"
#include "tests/support/pytorch.h"
#include "tests/support/sketch.h"

using namespace wick;
using namespace wick::test;

namespace {

struct File {
  explicit File(Graph graph, const OutlineOptions& options = {}, const File* original = nullptr)
      : inventory(std::move(graph)),
        accounting(inventory),
        outline(inventory, accounting, original ? &original->outline : nullptr, options) {}

  QString text(const ListingQuery& query = {}) const {
    const Listing listing(outline, query);
    std::string text = "\n";
    for (const Line& line : listing.lines()) {
      for (LineIndex up = line.parent; up != noLine; up = listing.lines()[up].parent) text += "  ";
      const Row& row = outline.rows()[line.row];
      text += fmt::format("{} [{}] {}", outline.label(line.row), outline.detail(line.row),
                          outline.bytes(line.row).total());
      if (row.kind == Row::Kind::View && row.sharing != BondKind::None)
        text += fmt::format(" {}", nameOf(row.sharing));
      text += '\n';
    }
    return QString::fromStdString(text);
  }

  Inventory inventory;
  Accounting accounting;
  Outline outline;
};

/// After a forward pass. `isPooled` puts the first layer's output into the last one's storage.
Graph usedModel(bool isPooled = false) {
  Sketch sketch;
  const NodeId last = sketch.tensor({10});
  const NodeId first = isPooled ? sketch.view(last, 0, {5}, {1}) : sketch.tensor({5});
  const NodeId model = sketch.sequence(
      {sketch.object("nn.Linear", {{"weight", sketch.tensor({5, 5})}, {"output", first}}),
       sketch.object("nn.Tanh", {{"output", last}})});
  sketch.graph.setField(model, "output", Value::node(last));
  return sketch.rootedAt(model);
}

void checkSums(const File& file, const Part& whole) {
  if (!whole.hasParts()) return;
  RoleBytes sum;
  for (const Part& part : partsOf(file.inventory, file.accounting, whole)) {
    sum += part.bytes;
    checkSums(file, part);
  }
  QCOMPARE(sum, whole.bytes);
}

std::vector<std::string> namesIn(const Category& category) {
  std::vector<std::string> names;
  names.reserve(category.parts.size());
  for (const Category& part : category.parts) names.push_back(part.name);
  std::ranges::sort(names);
  return names;
}

}  // namespace

class GroupingTest : public QObject {
  Q_OBJECT

private Q_SLOTS:
  void addsUpEachFieldAndEachClass() {
    QCOMPARE(File(usedModel(), {Grouping::Field}).text(), R"(
weight [in 1 layer] 100
  Linear [in 1 layer] 100
    modules[1].weight [5x5 float] 100
output [in 2 layers] 60
  Tanh [in 1 layer] 40
    modules[2].output [10 float] 40
  Linear [in 1 layer] 20
    modules[1].output [5 float] 20
)");
    QCOMPARE(File(usedModel(), {Grouping::Class}).text({.filter = "linear"}), R"(
Linear [in 1 layer] 120
  weight [in 1 layer] 100
    modules[1].weight [5x5 float] 100
  output [in 1 layer] 20
    modules[1].output [5 float] 20
)");
  }

  void everyGroupingAddsUpToTheFile() {
    for (const std::string& name : modelNames("checkpoints")) {
      for (const Grouping grouping : {Grouping::Class, Grouping::Field}) {
        const File file(readCheckpoint(name), {grouping});
        const Listing listing(file.outline, {});
        const auto top = listing.childrenOf(noLine);
        QVERIFY2(listing.total({top.begin(), top.end()}) == file.accounting.file(), name.c_str());
        const Category all = categorise(file.inventory, file.accounting, grouping);
        checkSums(file, categoryPart(all));
      }
    }
  }

  void aStateDictIsGroupedByItsNames() {
    const File file(openPyTorch("training_adam.pt").graph());
    const auto fields = namesIn(categorise(file.inventory, file.accounting, Grouping::Field));
    for (const char* field : {"weight", "bias", "exp_avg", "exp_avg_sq"})
      QVERIFY2(std::ranges::count(fields, field) == 1, field);
  }

  void aCategoryShowsWhatAnEditTookFromIt() {
    const File before(usedModel(), {Grouping::Field});
    const File after(applyEdit(before.inventory.graph(), {EditKind::ClearState}).graph,
                     {Grouping::Field}, &before);
    const Listing listing(after.outline, {.filter = "output"});
    const RowIndex output = listing.lines()[0].row;
    QCOMPARE(after.outline.label(output), "output");
    QCOMPARE(after.outline.bytesBefore(output), 60U);
    QCOMPARE(after.outline.bytes(output).total(), 0U);
  }

  void aliasesAreListedOnlyOnRequestAndAreNoSharing() {
    const File file(usedModel());
    QVERIFY(!file.text().contains("alias") && !file.text().contains("shared"));
    QCOMPARE(file.text({.onlyShared = true}), "\n");
    QVERIFY(file.text({.showsAliases = true}).contains("\n  output [10 float] 0 alias\n"));
    QCOMPARE(File(usedModel(true)).text({.onlyShared = true}).count("shared"), 2);
  }

  void theInnermostContainerOwnsWhatOnlyContainersHold() {
    Sketch sketch;
    const NodeId sum = sketch.tensor({10});
    const NodeId inner =
        sketch.sequence({sketch.object("nn.Tanh", {{"output", sketch.tensor({})}})});
    const NodeId outer = sketch.sequence({inner});
    for (const NodeId container : {inner, outer})
      sketch.graph.setField(container, "gradInput", Value::node(sum));
    QCOMPARE(File(sketch.rootedAt(outer)).text(), R"(
Sequential [] 40
  1 Sequential [] 40
    gradInput [10 float] 40
    1 Tanh [] 0
)");
  }

  void foldedClonesKeepEveryFigure() {
    const File whole(readCheckpoint("sequencer-lstm"));
    const File folded(whole.inventory.graph(), {.mostInClones = 0});
    QVERIFY(folded.outline.rows().size() * 4 < whole.outline.rows().size());
    NodeId clone = noNode;
    for (const Row& row : folded.outline.rows()) {
      if (row.isFolded) clone = folded.inventory.modules()[row.subject].node;
      if (row.kind != Row::Kind::Module && row.kind != Row::Kind::View) continue;
      const Row& same =
          whole.outline
              .rows()[row.kind == Row::Kind::View ? whole.outline.rowOfView(row.subject)
                                                  : whole.outline.rowOfModule(row.subject)];
      QCOMPARE(row.viewed, same.viewed);
      QCOMPARE(row.keptAlive, same.keptAlive);
      const View& view = whole.inventory.views()[row.kind == Row::Kind::View ? row.subject : 0];
      if (row.kind == Row::Kind::View && view.role == Role::Parameter)
        QCOMPARE(row.sharing, same.sharing);
    }

    const File opened(whole.inventory.graph(), {.unfolded = {clone}, .mostInClones = 0});
    const auto rowsUnder = [&](const File& file) {
      const RowIndex row = file.outline.find({Row::Kind::Module, clone});
      return file.outline.rows()[row].end - row;
    };
    QCOMPARE(rowsUnder(folded), 1U);
    QCOMPARE(rowsUnder(opened), rowsUnder(whole));
  }
};

QTEST_GUILESS_MAIN(GroupingTest)
#include "grouping_test.moc"

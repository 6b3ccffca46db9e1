#include "engine/views/outline.h"

#include <fmt/format.h>

#include <QTest>

#include "engine/graph/path.h"
#include "engine/views/listing.h"
#include "tests/support/editing.h"
#include "tests/support/files.h"
#include "tests/support/sketch.h"

using namespace wick;
using namespace wick::test;

namespace {

struct File {
  explicit File(Graph graph, const File* original = nullptr)
      : inventory(std::move(graph)),
        accounting(inventory),
        outline(inventory, accounting, original ? &original->outline : nullptr) {}

  RowIndex rowAt(std::string_view path) const {
    const Slot slot = resolvePath(inventory.graph(), path);
    return std::ranges::find(outline.rows(), slot, &Row::slot) - outline.rows().begin();
  }

  /// A line each: the label, the detail, the bytes and what it shares itself.
  QString text(const ListingQuery& query = {}) const {
    const Listing listing(outline, query);
    std::string text = "\n";
    for (const Line& line : listing.lines()) {
      for (LineIndex up = line.parent; up != noLine; up = listing.lines()[up].parent) text += "  ";
      const Row& row = outline.rows()[line.row];
      text += fmt::format("{} [{}] {}", outline.label(line.row), outline.detail(line.row),
                          outline.bytes(line.row).total());
      if (row.bond != noBond) text += fmt::format(" {}", nameOf(row.sharing));
      text += '\n';
    }
    return QString::fromStdString(text);
  }

  Inventory inventory;
  Accounting accounting;
  Outline outline;
};

/// Two layers with one weight, and an activation that is used twice.
Graph tiedModel() {
  Sketch sketch;
  const NodeId weight = sketch.tensor({3, 2});
  const NodeId tanh = sketch.object("nn.Tanh", {{"output", sketch.tensor({10})}});
  const NodeId second = sketch.object(
      "nn.Linear",
      {{"weight", sketch.view(weight, 0, {2, 3}, {1, 2})}, {"bias", sketch.tensor({2})}});
  return sketch.rootedAt(sketch.sequence(
      {sketch.object("nn.Linear", {{"weight", weight}, {"output", sketch.tensor({})}}), tanh,
       second, tanh}));
}

}  // namespace

class OutlineTest : public QObject {
  Q_OBJECT

private Q_SLOTS:
  void listsModulesTensorsTiesAndLinks() {
    QCOMPARE(File(tiedModel()).text(), R"(
Sequential [] 72
  1 Linear [(2 -> 3, without bias)] 24
    weight [3x2 float] 24 tied
  2 Tanh [] 40 linked
    output [10 float] 40
  3 Linear [(3 -> 2)] 8
    weight [2x3 float] 0 tied
    bias [2 float] 8
  4 Tanh [-> modules[2]] 0 linked
)");
  }

  void gathersTheTensorsUnderOneField() {
    Sketch sketch;
    const NodeId moments = sketch.list(
        {sketch.tensor({1}), sketch.tensor({2}), sketch.tensor({3}), sketch.tensor({4})});
    const File file(sketch.rootedAt(
        sketch.table({{"optim", sketch.table({{"m", moments}})},
                      {"mean", sketch.tensor({3}, {Scalar::Half, Residence::Cuda})},
                      {"model", sketch.object("my.Layer", {{"output", sketch.tensor({})},
                                                           {"gradInput", sketch.tensor({})}})}})));
    QCOMPARE(file.text(), R"(
model my.Layer [unknown class] 0
mean [3 cuda-half] 6
optim.m [4 tensors] 40
  optim.m[1] [1 float] 4
  optim.m[2] [2 float] 8
  optim.m[3] [3 float] 12
  optim.m[4] [4 float] 16
)");
  }

  void tellsSlicesFromTies() {
    const File file(readCheckpoint("convnet-flattened"));
    const Row& weight = file.outline.rows()[file.rowAt("modules[1].weight")];
    QCOMPARE(weight.sharing, BondKind::Flat);
    QCOMPARE(weight.keptAlive, file.accounting.file()[Role::Parameter]);
    QVERIFY(weight.viewed < weight.keptAlive);
    QVERIFY(Listing(file.outline, {}).tiedLines().empty());
  }

  void foldsClonesIntoOneRow() {
    const File file(readCheckpoint("sequencer-lstm"));
    const Listing listing(file.outline, {});
    const RowIndex clones = file.rowAt("modules[1].modules[1].modules[1].sharedClones");
    QCOMPARE(file.outline.label(clones), "9 clones");
    QCOMPARE(listing.childrenOf(listing.lineOf(clones)).size(), 9U);
    // Clones own no parameters, and are no tie.
    QCOMPARE(file.outline.bytes(clones)[Role::Parameter], 0U);
    QCOMPARE(std::ranges::count(file.outline.bonds(), BondKind::Tied, &Bond::sharing), 0);
    for (const LineIndex line : listing.firstExpansion()) {
      QVERIFY(listing.rowAt(line).kind != Row::Kind::Clones);
    }
  }

  void namesGraphNodesByTheirAnnotations() {
    const File file(readCheckpoint("char-rnn"));
    QCOMPARE(Listing(file.outline, {.filter = "i2h_1"}).matches(), 1U);
    QVERIFY(file.text({.filter = "i2h_1"}).contains("Linear [(12 -> 20) \"i2h_1\"]"));
  }

  void pagesThousandsOfChildren() {
    Sketch sketch;
    std::vector<NodeId> layers(1700);
    for (NodeId& layer : layers) layer = sketch.object("nn.Tanh", {{"output", sketch.tensor({1})}});
    const File file(sketch.rootedAt(sketch.sequence(layers)));
    QCOMPARE(Listing(file.outline, {}).childrenOf(0).size(), 4U);
    QCOMPARE(file.text({.filter = "1600"}), R"(
Sequential [] 6800
  1,501 to 1,700 [200 modules] 800
    1600 Tanh [] 4
      output [1 float] 4
)");
  }

  void survivesAnyDepth() {
    Sketch sketch;
    NodeId model = sketch.linear(1, 1);
    for (int i = 0; i < 20'000; ++i) model = sketch.sequence({model});
    const File file(sketch.rootedAt(model));
    const Listing listing(file.outline, {.filter = "weight"});
    QCOMPARE(listing.lines().size(), 20'003U);
    QVERIFY(listing.firstExpansion().size() < 100);
    QVERIFY(listing.expansionUnder(0, 1'000'000).size() < 100);
  }

  void addsUp_data() {
    QTest::addColumn<QString>("name");
    for (const std::string& name : modelNames("checkpoints")) {
      QTest::newRow(name.c_str()) << QString::fromStdString(name);
    }
  }
  void addsUp() {
    QFETCH(QString, name);
    const File file(readCheckpoint(name.toStdString()));
    const Listing listing(file.outline, {});
    const auto totalUnder = [&](LineIndex line) {
      return listing.total({listing.childrenOf(line).begin(), listing.childrenOf(line).end()});
    };
    QCOMPARE(totalUnder(noLine), file.accounting.file());
    const std::vector<uint64_t> keptAlive = keptAliveByModule(file.inventory);
    for (LineIndex line = 0; line < listing.lines().size(); ++line) {
      const Row& row = listing.rowAt(line);
      if (row.kind != Row::Kind::View) QCOMPARE(totalUnder(line), listing.total({line}));
      if (row.kind != Row::Kind::Module) continue;
      QCOMPARE(row.keptAlive, keptAlive[row.subject]);
      QCOMPARE(row.viewed, file.accounting.viewedBy(row.subject));
    }
  }

  void filtersByNameClassAndRole() {
    const File file(tiedModel());
    QCOMPARE(file.text({.filter = "NN.LINEAR  2x3"}), R"(
Sequential [] 72
  3 Linear [(3 -> 2)] 8
    weight [2x3 float] 0 tied
)");
    QCOMPARE(file.text({.filter = "buffers"}), R"(
Sequential [] 72
  2 Tanh [] 40 linked
    output [10 float] 40
)");
    QCOMPARE(file.text({.filter = "absent"}), "\n");
    const Listing linears(file.outline, {.filter = "linear"});
    QCOMPARE(linears.matches(), 2U);
    QCOMPARE(linears.matchedBytes()[Role::Parameter], 32U);
    QCOMPARE(linears.firstExpansion(), std::vector<LineIndex>{0});
  }

  void showsOnlyWhatIsShared() {
    QCOMPARE(File(tiedModel()).text({.filter = "linear", .onlyShared = true}), R"(
Sequential [] 72
  1 Linear [(2 -> 3, without bias)] 24
    weight [3x2 float] 24 tied
  3 Linear [(3 -> 2)] 8
    weight [2x3 float] 0 tied
)");
  }

  void sortsWithinEachParent() {
    QCOMPARE(File(tiedModel()).text({.order = ListingQuery::Order::Size, .descending = true}), R"(
Sequential [] 72
  2 Tanh [] 40 linked
    output [10 float] 40
  1 Linear [(2 -> 3, without bias)] 24
    weight [3x2 float] 24 tied
  3 Linear [(3 -> 2)] 8
    bias [2 float] 8
    weight [2x3 float] 0 tied
  4 Tanh [-> modules[2]] 0 linked
)");
  }

  void comparesWithTheOriginal() {
    const File before(tiedModel());
    const File after(applyEdit(before.inventory.graph(), {EditKind::ClearState}).graph, &before);
    const RowIndex output = after.rowAt("modules[2].output");
    QCOMPARE(after.outline.bytes(output).total(), 0U);
    QCOMPARE(after.outline.bytesBefore(output), 40U);
    QCOMPARE(after.outline.bytesBefore(0), 72U);
    // What was emptied keeps its row, and what was always empty gets none.
    QVERIFY(!after.outline.isVacant(output));
    QVERIFY(after.outline.isVacant(after.rowAt("modules[1].output")));
    QCOMPARE(counterpartOf(after.inventory, after.outline.rows()[output].subject, before.inventory),
             before.outline.rows()[before.rowAt("modules[2].output")].subject);
  }
};

QTEST_APPLESS_MAIN(OutlineTest)
#include "outline_test.moc"

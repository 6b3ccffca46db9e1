#include "engine/model/accounting.h"

#include <fstream>
#include <set>

#include "engine/model/ties.h"
#include "io/t7/t7.h"
#include "tests/support/files.h"
#include "tests/support/sketch.h"

using namespace wick;
using namespace wick::test;

namespace {

using Names = std::vector<std::string>;

/// An accounting that fails the test unless all its figures add up.
struct Books {
  explicit Books(Graph graph) : inventory(std::move(graph)) {
    checkStorages();
    for (ModuleIndex module = 0; module < inventory.modules().size(); ++module) checkModule(module);
  }

  void checkStorages() const {
    RoleBytes file;
    for (const NodeId id : reachable(inventory.graph())) {
      const Storage* storage = inventory.graph().storage(id);
      if (!storage) continue;
      RoleBytes owned;
      for (const ViewIndex view : inventory.viewsOf(id)) owned += accounting.ofView(view);
      QCOMPARE(owned.total(), storage->bytes());
      file += owned;
    }
    QCOMPARE(accounting.file().bytes, file.bytes);
  }

  void checkModule(ModuleIndex module) const {
    RoleBytes owned;
    for (const View& view : inventory.viewsIn(module)) {
      owned += accounting.ofView(inventory.indexOf(view));
    }
    for (const Mention& child : inventory.mentionsIn(module)) {
      if (!child.isLink) owned += accounting.ofModule(child.module);
    }
    QCOMPARE(accounting.ofModule(module).bytes, owned.bytes);

    uint64_t viewed = 0;
    uint64_t alive = 0;
    std::set<NodeId> storages{noNode};
    for (const View& view : inventory.viewsUnder(module)) {
      viewed += viewedBytes(inventory.graph(), view);
      if (storages.insert(view.storage).second)
        alive += inventory.graph().storage(view.storage)->bytes();
    }
    QCOMPARE(accounting.viewedBy(module), viewed);
    QCOMPARE(keptAlive[module], alive);
  }

  Inventory inventory;
  Accounting accounting{inventory};
  std::vector<uint64_t> keptAlive = keptAliveByModule(inventory);
};

Graph checkpoint(std::string_view name) {
  return readT7(checkpointFile(name)).graph;
}

Names pathsOf(const Inventory& inventory, const Tie& tie) {
  Names paths;
  for (const ViewIndex view : tie.views)
    paths.push_back(inventory.pathOf(inventory.views()[view].slot));
  return paths;
}

}  // namespace

class AccountingTest : public QObject {
  Q_OBJECT

private slots:
  void checkpointsHaveTheSizesThatTorch7Counted() {
    std::ifstream sizes(dataFile("checkpoints/sizes.tsv"));
    std::string name;
    std::string rest;
    std::getline(sizes, rest);
    size_t count = 0;
    for (uint64_t file = 0, storages = 0, bytes = 0;
         sizes >> name >> file >> storages >> bytes && std::getline(sizes, rest); ++count) {
      const Books books(checkpoint(name));
      QVERIFY2(books.inventory.storages().size() == storages, name.c_str());
      QVERIFY2(books.accounting.file().total() == bytes, name.c_str());
    }
    QCOMPARE(count, modelNames("checkpoints").size());
  }

  void everyLayerAddsUp() {
    for (const std::string& name : modelNames("layers")) {
      const Books books(readT7(dataFile("layers/" + name + ".t7")).graph);
      QVERIFY2(books.accounting.file().total() > 0, name.c_str());
    }
  }

  void filesSavedByOthersAddUp() {
    WICK_NEEDS_CORPUS();
    for (const char* name :
         {"ENet-training/model-best.net", "FluidNet/myModel2D", "demos/face.net.ascii",
          "dynamics/epoch2.00_0.0250.t7", "word2vec_torch/model.t7"}) {
      QVERIFY2(Books(readT7(corpusFile(name)).graph).accounting.file()[Role::Parameter] > 0, name);
    }
  }

  void aSliceKeepsItsWholeStorageAlive() {
    const Books books(checkpoint("one-layer-of-flattened"));
    QCOMPARE(books.accounting.file()[Role::Parameter], 560U);
    QCOMPARE(books.accounting.file()[Role::Gradient], 560U);
    QCOMPARE(books.accounting.file()[Role::Unreferenced], 13248U - 1120);
    QCOMPARE(books.accounting.viewedBy(0), 1120U);
    QCOMPARE(books.keptAlive[0], 13248U);
  }

  void aSharedByteIsOwnedOnce() {
    Sketch s;
    const NodeId weight = s.tensor({10});
    const NodeId first = s.object("nn.Linear", {{"output", s.view(weight, 0, {10}, {1})}});
    const NodeId second = s.object("nn.Linear", {{"weight", s.view(weight, 0, {6}, {1})}});
    const Books books(s.rootedAt(s.sequence({first, second})));
    QCOMPARE(books.accounting.ofModule(1)[Role::Buffer], 16U);
    QCOMPARE(books.accounting.ofModule(2)[Role::Parameter], 24U);
    QCOMPARE(books.keptAlive, (std::vector<uint64_t>{40, 40, 40}));
  }

  void aLayerOwnsTheOutputThatItsContainerRepeats() {
    Sketch s;
    const NodeId output = s.tensor({10});
    const NodeId model = s.sequence({s.object("nn.Tanh", {{"output", output}})});
    s.set(model, "output", output);
    QCOMPARE(Books(s.rootedAt(model)).accounting.ofModule(1)[Role::Buffer], 40U);
  }

  void anEmptyTensorLeavesItsStorageUnreferenced() {
    Sketch s;
    const Books books(
        s.rootedAt(s.object("nn.Tanh", {{"output", s.view(s.tensor({5}), 0, {}, {})}})));
    QCOMPARE(books.accounting.file()[Role::Unreferenced], 20U);
  }

  void clonesOwnNoParameters() {
    const Books books(checkpoint("sequencer-lstm"));
    for (ModuleIndex module = 0; module < books.inventory.modules().size(); ++module) {
      if (!books.inventory.modules()[module].inClone) continue;
      QCOMPARE(books.accounting.ofModule(module)[Role::Parameter], 0U);
    }
  }

  void viewedBytesStopAtTheLargestNumber() {
    Sketch s;
    const NodeId huge = s.view(s.tensor({1}), 0, {int64_t{1} << 59}, {0});
    const Inventory inventory(
        s.rootedAt(s.object("nn.Tanh", {{"output", s.list(std::vector(9, huge))}})));
    const Accounting accounting(inventory);
    QCOMPARE(accounting.viewedBy(0), UINT64_MAX);
    QCOMPARE(accounting.file().total(), 4U);
  }

  void flatteningAndCloningAreNotTying() {
    QVERIFY(findTies(Inventory(checkpoint("convnet-flattened"))).empty());
    QVERIFY(findTies(Inventory(checkpoint("siamese-sharing-lost"))).empty());
    const Inventory recurrent(checkpoint("sequencer-lstm"));
    QVERIFY(findTies(recurrent).empty());
    QCOMPARE(findTies(recurrent, {.includeClones = true}).at(0).views.size(), 10U);
  }

  void tiesAreFoundInsideAFlattenedStorage() {
    const Inventory inventory(checkpoint("siamese"));
    const std::vector<Tie> ties = findTies(inventory);
    QCOMPARE(ties.size(), 4U);
    QCOMPARE(pathsOf(inventory, ties[0]), (Names{"modules[1].modules[1].modules[1].weight",
                                                 "modules[1].modules[2].modules[1].weight"}));
    QCOMPARE(ties[0].bytes, 1600U);
    QCOMPARE(findTies(inventory, {Role::Gradient}).size(), 4U);
    QVERIFY(
        findTies(Inventory(checkpoint("siamese-gradients-not-shared")), {Role::Gradient}).empty());
  }

  void aTransposeIsTiedAndInterleavedColumnsAreNot() {
    QCOMPARE(findTies(Inventory(checkpoint("autoencoder-tied-transposed"))).size(), 1U);
    Sketch s;
    const NodeId base = s.tensor({4, 4});
    const NodeId halves = s.object("nn.Linear", {{"weight", s.view(base, 0, {4, 2}, {4, 1})},
                                                 {"bias", s.view(base, 2, {4, 2}, {4, 1})}});
    QVERIFY(findTies(Inventory(s.rootedAt(halves))).empty());
  }
};

QTEST_GUILESS_MAIN(AccountingTest)
#include "accounting_test.moc"

#include "engine/model/inventory.h"

#include "engine/graph/path.h"
#include "engine/model/unfolding.h"
#include "io/t7/t7.h"
#include "tests/support/files.h"
#include "tests/support/messages.h"
#include "tests/support/sketch.h"

using namespace wick;
using namespace wick::test;

namespace {

using Names = std::vector<std::string>;

/// "path class" for each mention, with "-> target" for a link, indented by depth.
QString outline(const Inventory& inventory, ModuleIndex parent = noModule, int depth = 0) {
  QString text;
  for (const Mention& mention : inventory.mentionsIn(parent)) {
    const NodeId node = inventory.modules()[mention.module].node;
    text +=
        QString(depth, ' ') +
        QString::fromStdString(displayPath(inventory.pathWithin(parent, mention.slot)) + " " +
                               (mention.isLink ? "-> " + displayPath(inventory.pathOf(node))
                                               : std::string(inventory.graph().className(node)))) +
        "\n";
    if (!mention.isLink) text += outline(inventory, mention.module, depth + 1);
  }
  return text;
}

Inventory inventoryOf(std::string_view checkpoint) {
  return Inventory(readT7(checkpointFile(checkpoint)).graph);
}

std::string_view roleAt(const Inventory& inventory, std::string_view path) {
  const Slot slot = resolvePath(inventory.graph(), path);
  const auto view = std::ranges::find(inventory.views(), slot, &View::slot);
  return view == inventory.views().end() ? "none" : nameOf(view->role);
}

}  // namespace

class InventoryTest : public QObject {
  Q_OBJECT

private slots:
  void aModuleReachedTwiceIsALink() {
    Sketch s;
    const NodeId shared = s.linear(2, 2);
    const NodeId model = s.sequence({shared, s.object("nn.Tanh"), shared});
    const Inventory inventory(s.rootedAt(s.table({{"first", shared}, {"model", model}})));
    QCOMPARE(outline(inventory),
             "first -> model.modules[1]\n"
             "model nn.Sequential\n"
             " modules[1] nn.Linear\n"
             " modules[2] nn.Tanh\n"
             " modules[3] -> model.modules[1]\n");
    QCOMPARE(inventory.views().size(), 2U);
    QCOMPARE(inventory.models().size(), 1U);
  }

  void childrenAreInTheOrderOfTheirKeys() {
    Sketch s;
    const NodeId list = s.list({s.object("nn.Tanh"), s.object("nn.ReLU")});
    std::ranges::reverse(s.graph.edit<Table>(list).entries);
    QCOMPARE(outline(Inventory(s.rootedAt(s.object("nn.Sequential", {{"modules", list}})))),
             "(root) nn.Sequential\n modules[1] nn.Tanh\n modules[2] nn.ReLU\n");
  }

  void modulesAreFoundAnywhere() {
    Sketch s;
    const NodeId keyed = s.table();
    s.graph.edit<Table>(keyed).set(Value::node(s.object("nn.ReLU")), Value::boolean(true));
    const NodeId function =
        s.graph.add(Function{8, s.graph.string("code"), Value::node(s.list({s.object("nn.Abs")}))});
    const NodeId trainer = s.object("Trainer", {{"net", s.object("nn.Tanh")}});
    const Inventory inventory(s.rootedAt(s.list({trainer, keyed, function})));
    QCOMPARE(inventory.modules().size(), 3U);
    for (const Module& module : inventory.modules()) {
      const Slot slot = resolvePath(inventory.graph(), inventory.pathOf(module.node));
      QCOMPARE(valueAt(inventory.graph(), slot).id(), module.node);
    }
    QCOMPARE(inventory.functions(), std::vector{function});
  }

  void aModuleMayContainItself() {
    Sketch s;
    const NodeId model = s.sequence({});
    s.set(model, "modules", s.list({s.sequence({model})}));
    QCOMPARE(outline(Inventory(s.rootedAt(model))),
             "(root) nn.Sequential\n modules[1] nn.Sequential\n  modules[1] -> (root)\n");
    QCOMPARE(messageOf([&] { checkUnfolding(Inventory(s.rootedAt(model)), 0, 100); }),
             "(root) contains itself");
  }

  void anExponentialTreeStaysLinear() {
    Sketch s;
    NodeId model = s.linear(1, 1);
    for (int level = 0; level < 100; ++level) model = s.sequence({model, model});
    const Inventory inventory(s.rootedAt(model));
    QCOMPARE(inventory.modules().size(), 101U);
    QVERIFY_THROWS_EXCEPTION(LimitError, checkUnfolding(inventory, 0, 1'000'000));
    // Three levels above the last module, the tree has 15.
    checkUnfolding(inventory, 97, 15);
    QVERIFY_THROWS_EXCEPTION(LimitError, checkUnfolding(inventory, 97, 14));
  }

  void depthCostsNoStack() {
    constexpr uint32_t depth = 50'000;
    Sketch s;
    NodeId model = s.linear(1, 1);
    for (uint32_t level = 0; level < depth; ++level) model = s.sequence({model});
    const Inventory inventory(s.rootedAt(model));
    QCOMPARE(inventory.modules().back().depth, depth);
    const std::string path = inventory.pathOf(inventory.views()[0].slot);
    QVERIFY(path.starts_with("...") && path.ends_with("modules[1].weight") && path.size() < 200);
  }

  void aTableOfChildrenSharedByThousandsIsRefused() {
    Sketch s;
    const NodeId children = s.list(std::vector(3000, s.object("nn.Tanh")));
    std::vector<NodeId> owners(3000);
    for (NodeId& owner : owners) owner = s.object("nn.Sequential", {{"modules", children}});
    QVERIFY_THROWS_EXCEPTION(LimitError, Inventory(s.rootedAt(s.list(owners))));
  }

  void fieldsHaveRoles() {
    const Inventory inventory = inventoryOf("char-rnn");
    QCOMPARE(roleAt(inventory, "protos.rnn.modules[3].weight"), "parameter");
    QCOMPARE(roleAt(inventory, "protos.rnn.modules[3].gradBias"), "gradient");
    QCOMPARE(roleAt(inventory, "protos.rnn.modules[2]._eye"), "state");
    QCOMPARE(roleAt(inventory, "protos.rnn.modules[3].addBuffer"), "buffer");
    QCOMPARE(roleAt(inventory, "protos.rnn.forwardnodes[51].data.gradOutputBuffer"), "buffer");
  }

  void anUnknownClassKeepsItsOwnFieldsAsOther() {
    Sketch s;
    const Inventory inventory(s.rootedAt(s.object(
        "my.Layer",
        {{"gradInput", s.tensor({1})}, {"weight", s.tensor({1})}, {"cache", s.tensor({1})}})));
    QVERIFY(!inventory.modules().at(0).info->known);
    QCOMPARE(roleAt(inventory, "weight"), "parameter");
    QCOMPARE(roleAt(inventory, "gradInput"), "buffer");
    QCOMPARE(roleAt(inventory, "cache"), "other");
    QCOMPARE(inventory.packages(), (Names{"my", "nn"}));
  }

  void clonesAreFoundAndMarked() {
    const Inventory inventory = inventoryOf("sequencer-lstm");
    const auto linears = [&](bool inClone) {
      return std::ranges::count_if(inventory.modules(), [&](const Module& module) {
        return module.info->name == "nn.Linear" && module.inClone == inClone;
      });
    };
    // One in each of the four gates of two LSTMs and one between them, over ten steps.
    QCOMPARE(linears(false), 9);
    QCOMPARE(linears(true), 81);
  }

  void packagesAreThoseThatLoadingNeeds() {
    QCOMPARE(inventoryOf("convnet").packages(), Names{"nn"});
    QCOMPARE(inventoryOf("tensors-only").packages(), Names());
    QCOMPARE(inventoryOf("char-rnn").packages(), (Names{"char-rnn", "nn", "nngraph"}));
    QCOMPARE(inventoryOf("torch-rnn").packages(), (Names{"nn", "torch-rnn"}));
    QCOMPARE(inventoryOf("gpu-resnet-parallel").packages(),
             (Names{"cudnn", "cunn", "cutorch", "nn"}));
  }

  void theOnlyModelIsChosenAndCriteriaDoNotCount() {
    const Inventory one = inventoryOf("char-rnn");
    QCOMPARE(one.pathOf(one.modules()[one.chooseModule({})].node), "protos.rnn");
    WICK_VERIFY_CONTAINS(messageOf([&] { one.chooseModule("protos"); }), "protos is not a module");
    Sketch s;
    const Inventory two(s.rootedAt(s.table({{"g", s.linear(1, 1)}, {"d", s.linear(1, 1)}})));
    QCOMPARE(messageOf([&] { two.chooseModule({}); }),
             "the file holds 2 models: pass --module with one of g, d");
    QCOMPARE(messageOf([&] { inventoryOf("tensors-only").chooseModule({}); }),
             "the file holds no model");
  }
};

QTEST_GUILESS_MAIN(InventoryTest)
#include "inventory_test.moc"

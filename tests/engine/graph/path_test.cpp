#include "engine/graph/path.h"

#include "engine/model/inventory.h"
#include "io/t7/t7.h"
#include "tests/support/files.h"
#include "tests/support/messages.h"
#include "tests/support/sketch.h"

using namespace wick;
using namespace wick::test;

class PathTest : public QObject {
  Q_OBJECT

  Sketch sketch_;
  NodeId weight_ = sketch_.tensor({2, 3});
  NodeId model_ = sketch_.sequence({sketch_.object("nn.Linear", {{"weight", weight_}})});
  Graph graph_ = sketch_.rootedAt(sketch_.table({{"model", model_}}));

  NodeId at(std::string_view path) const { return valueAt(graph_, resolvePath(graph_, path)).id(); }

private slots:
  void luaSpellingsLeadToTheSameNode() {
    for (const char* path : {"model.modules[1].weight", ".model:get(1).weight",
                             "[\"model\"]['modules'][1.0].weight"}) {
      QCOMPARE(at(path), weight_);
    }
    for (const char* path : {"", ".", "(root)"}) QCOMPARE(at(path), graph_.roots[0].id());
  }

  void aMissingStepSaysWhatIsThere() {
    QCOMPARE(messageOf<RequestError>([&] { at("model.modules[1].bias"); }),
             "model.modules[1].bias leads nowhere: model.modules[1] (nn.Linear) has no bias; it "
             "has weight");
  }

  void badSyntaxIsRefused() {
    for (const char* path : {"model..modules", "model[", "model[x]", "model[\"a", "model[#99]",
                             "model.modules[1]weight", "model:get(1", "model[\"\\"}) {
      WICK_VERIFY_CONTAINS(messageOf<RequestError>([&] { at(path); }), "is not a path");
    }
  }

  void everyKeyHasAStepThatLeadsBack() {
    Graph graph;
    Table table;
    for (const Value key :
         {graph.string("plain"), graph.string("two words"), graph.string("1"), graph.string(""),
          graph.string("q\"\\1\x1b\xff"), graph.string("a.b[c]"),
          graph.string(std::string(300, 'k')), Value::number(1), Value::number(-2.5),
          Value::number(1e300), Value::boolean(false), Value::node(graph.add(Table()))}) {
      table.entries.push_back({key, Value::boolean(true)});
    }
    const NodeId root = graph.add(table);
    graph.roots = {Value::node(root)};
    for (size_t i = 0; i < table.entries.size(); ++i) {
      const std::string path = joinPath("", stepTo(graph, Slot::ofEntry(root, i)));
      QCOMPARE(displayPath(path), path);
      QVERIFY2(resolvePath(graph, path) == Slot::ofEntry(root, i), path.c_str());
    }
  }

  void severalRootsAreNumbered() {
    Graph graph = graph_;
    graph.roots.push_back(Value::node(weight_));
    QCOMPARE(valueAt(graph, resolvePath(graph, "[2]")).id(), weight_);
    QCOMPARE(valueAt(graph, resolvePath(graph, "[1].model")).id(), model_);
    WICK_VERIFY_CONTAINS(messageOf([&] { resolvePath(graph, "model"); }), "with [1] to [2]");
  }

  void valuesAreDescribedBriefly() {
    QCOMPARE(describeValue(graph_, Value::node(weight_)), "torch.FloatTensor 2x3");
    QCOMPARE(describeValue(graph_, graph_.roots[0]), "table of 1");
    QCOMPARE(describeValue(graph_, Value::number(0.25)), "0.25");
    QCOMPARE(describeValue(graph_, graph_.string("a\n")), "\"a\\010\"");
  }

  void everyShownPathResolves() {
    for (const std::string& name : modelNames("checkpoints")) {
      const Inventory inventory(readT7(checkpointFile(name)).graph);
      for (const View& view : inventory.views()) {
        const std::string path = inventory.pathOf(view.slot);
        QVERIFY2(resolvePath(inventory.graph(), path) == view.slot, path.c_str());
      }
    }
  }
};

QTEST_GUILESS_MAIN(PathTest)
#include "path_test.moc"

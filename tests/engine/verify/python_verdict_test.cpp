#include <random>

#include "engine/graph/elements.h"
#include "engine/graph/path.h"
#include "engine/graph/python.h"
#include "engine/verify/python/verify.h"
#include "tests/support/messages.h"
#include "tests/support/pytorch.h"

using namespace wick;
using namespace wick::test;

namespace {

NodeId nodeAt(const Graph& graph, std::string_view path) {
  return valueAt(graph, resolvePath(graph, path)).id();
}

/// The verdict with the rules that it took, or with the first difference.
QString outline(const Verification& result) {
  std::string text(nameOf(result.verdict));
  if (!result.differences.empty()) text += ": " + result.differences[0].message;
  for (const Explanation& explanation :
       result.differences.empty() ? result.explanations : std::vector<Explanation>())
    text += " " + std::string(rowOf(explanation.rule).name);
  return QString::fromStdString(text);
}

/// Through a file, so that the second graph has ids and texts of its own.
QString judge(const Checkpoint& file, const Graph& changed, bool strict = false) {
  return outline(
      file.compareWith(Checkpoint::fromContent(bytesOf(changed, "zip")), {.strict = strict}));
}

QString judge(std::string_view name, const std::function<void(Graph&)>& change,
              bool strict = false) {
  const Checkpoint file = openPyTorch(name);
  Graph changed = file.graph();
  change(changed);
  return judge(file, changed, strict);
}

void flipBit(Graph& graph, const Tensor& tensor) {
  Storage& storage = graph.edit<Storage>(tensor.storage);
  std::string bytes = Piece{storage.data, storage.bytes()}.text();
  bytes[(tensor.offset + tensor.span() - 1) * widthOf(tensor.type.scalar)] ^= 1;
  storage.data = ownedBytes(bytes);
}

/// Changes one thing that Python would see. False if the node has nothing of the chosen kind.
bool changeOneThing(Graph& graph, NodeId id, std::mt19937& random) {
  const size_t choice = random() % 4;
  if (graph.tensor(id) && !graph.tensor(id)->isEmpty() && !graph.tensor(id)->marks.isSpliced) {
    Tensor& tensor = graph.edit<Tensor>(id);
    if (choice == 0) flipBit(graph, tensor);
    if (choice == 1) tensor.marks.requiresGrad = !tensor.marks.requiresGrad;
    if (choice == 2) tensor.marks.isParameter = !tensor.marks.isParameter;
    if (choice == 3 && !tensor.marks.isScalar) tensor = withSize(tensor, 0, tensor.size[0] - 1);
    if (choice == 3) tensor.marks.isScalar = false;
    return true;
  }
  if (graph.object(id)) {
    graph.edit<Object>(id).extra[callableSlot] = globalOf(graph, "other", "Class");
    return true;
  }
  if (!graph.table(id) || graph.table(id)->entries.empty()) return false;
  Table& table = graph.edit<Table>(id);
  const auto entry =
      table.entries.begin() + static_cast<ptrdiff_t>(random() % table.entries.size());
  if (choice == 0) table.entries.erase(entry);
  if (choice == 1) entry->value = graph.string("another");
  if (choice == 2) table.entries.push_back({graph.string("added"), Value::integer(-7)});
  if (choice == 3) entry->key = graph.string("renamed");
  return choice < 3 || table.isDict();
}

}  // namespace

class PythonVerdictTest : public QObject {
  Q_OBJECT

private slots:
  void anyOneChangeDiffersUnderStrict() {
    std::mt19937 random(15);
    int judged = 0;
    for (const QString& name : pytorchExpectations().keys()) {
      if (name.contains("safetensors")) continue;
      const Checkpoint file = openPyTorch(name.toStdString());
      QCOMPARE(judge(file, file.graph(), true), "verified");
      const std::vector<NodeId> nodes = reachable(file.graph());
      for (int round = 0; round < 30; ++round) {
        Graph changed = file.graph();
        const NodeId id = nodes[random() % nodes.size()];
        if (!changeOneThing(changed, id, random)) continue;
        QString verdict = "differs";
        // A file that no longer reads is not verified either.
        messageOf<FormatError>([&] { verdict = judge(file, changed, true); });
        QVERIFY2(verdict.startsWith("differs"),
                 qPrintable(name + " " + file.inventory().pathOf(id).c_str() + " " + verdict));
        ++judged;
      }
    }
    QVERIFY(judged > 500);
  }

  void aTieCountsEitherWay() {
    const auto untie = [](Graph& graph) {
      const NodeId head = nodeAt(graph, "head.weight");
      graph.edit<Tensor>(head).storage =
          graph.add(Storage(*graph.storage(graph.tensor(head)->storage)));
    };
    WICK_VERIFY_CONTAINS(judge("tied.pt", untie), "is lost");
    const Checkpoint lost = openPyTorch("tie_lost.pt");
    WICK_VERIFY_CONTAINS(judge(lost, lost.edit({{EditKind::TieDuplicates}}).checkpoint.graph()),
                         "only the second file ties");
  }

  void onlyWholeThingsBesideAModelMayGo() {
    const Checkpoint file = openPyTorch("training_adam.pt");
    const auto without = [&](const char* path) {
      return judge(file, file.edit({{EditKind::Drop, path}}).checkpoint.graph());
    };
    QCOMPARE(without("optimizer"), "verified dropped");
    QCOMPARE(without("epoch"), "verified dropped");
    for (const char* path :
         {"model", "model.0.bias", "optimizer.state.0", "optimizer.param_groups[0].lr"})
      QVERIFY2(without(path).startsWith("differs"), path);
    QCOMPARE(judge(file, file.edit({{EditKind::Extract, "model"}}).checkpoint.graph()),
             "verified dropped");
  }

  void eachRuleExplainsItsOwnChange() {
    const auto setEpoch = [](Graph& graph) {
      graph.setField(graph.roots[0].id(), "epoch", Value::integer(99));
    };
    QCOMPARE(judge("training_adam.pt", setEpoch), "verified top-value");
    QVERIFY(judge("training_adam.pt", setEpoch, true).startsWith("differs"));
    const auto reverse = [](const char* field) {
      return [field](Graph& graph) {
        const NodeId root = graph.roots[0].id();
        std::ranges::reverse(
            graph.edit<Table>(graph.fieldsOf(field ? graph.field(root, field).id() : root))
                .entries);
      };
    };
    QCOMPARE(judge("state_dict.pt", reverse(nullptr)), "verified key-order");
    QCOMPARE(judge("module_sequential.pt", reverse("_modules")),
             "differs: its entries are in another order");
    const Checkpoint cuda = openPyTorch("cuda.pt");
    QCOMPARE(judge(cuda, cuda.edit({{EditKind::Cpu}}).checkpoint.graph()), "verified device-tag");
    const Edit cast{.kind = EditKind::Type, .type = {Scalar::BFloat16}};
    QCOMPARE(judge(cuda, cuda.edit({cast}).checkpoint.graph()), "verified cast");
    const Checkpoint plain = openPyTorch("state_dict.pt");
    QCOMPARE(outline(plain.compareWith(
                 Checkpoint::fromContent(bytesOf(plain.graph(), "safetensors")), {})),
             "verified key-order container");
  }

  void aCastThatOverflowsOrRoundsACountDiffers() {
    const auto withNumber = [](const char* key, double number) {
      Graph graph = openPyTorch("state_dict.pt").graph();
      graph.setField(graph.roots[0].id(), key,
                     Value::node(addTensorOf(graph, {Scalar::Float}, {1}, {&number, 1})));
      return Checkpoint::fromContent(bytesOf(graph, "zip"));
    };
    const Edit half{.kind = EditKind::Type, .type = {Scalar::Half}};
    WICK_VERIFY_CONTAINS(outline(withNumber("big", 1e5).edit({half}).checkpoint.verify({})),
                         "100000 overflows to inf");
    const Checkpoint counted = withNumber("step", 4097);
    Graph rounded = counted.edit({half}).checkpoint.graph();
    QCOMPARE(readDoubles(rounded, nodeAt(rounded, "step")), std::vector{4097.0});
    rounded.setField(rounded.roots[0].id(), "step",
                     Value::node(addTensorOf(rounded, {Scalar::Half}, {1}, std::vector{4097.0})));
    WICK_VERIFY_CONTAINS(judge(counted, rounded), "4097 becomes 4096");
  }

  void anEditExplainsOnlyWhatItWasAskedFor() {
    const Checkpoint file = openPyTorch("ema.pt");
    const auto judgeAs = [&](const Edit& done, EditKind asked) {
      const Checkpoint edited = file.edit({done}).checkpoint;
      return outline(verifyPythonEdit(file.inventory(), edited.graph(), edited.inventory(),
                                      {.edits = {{asked}}}, {}));
    };
    QCOMPARE(judgeAs({EditKind::Drop, "optimizer"}, EditKind::DropOptimizer), "verified intended");
    WICK_VERIFY_CONTAINS(judgeAs({EditKind::Drop, "ema"}, EditKind::DropOptimizer),
                         "no edit was to do that");
    WICK_VERIFY_CONTAINS(judgeAs({EditKind::Extract, "ema"}, EditKind::Compact),
                         "no edit was to extract");
    WICK_VERIFY_CONTAINS(
        judgeAs({.kind = EditKind::Type, .type = {Scalar::Half}}, EditKind::Compact),
        "its type was float32");

    Graph swapped = file.graph();
    auto& entries = swapped.edit<Table>(swapped.fieldsOf(nodeAt(swapped, "model"))).entries;
    std::swap(entries[1].key, entries[2].key);
    const Inventory wrong(swapped);
    QCOMPARE(verifyEdited(file.inventory(), wrong,
                          {.edits = {{EditKind::StripPrefix}, {EditKind::Drop}}})
                 .verdict,
             Verdict::Differs);
    Graph moved = file.graph();
    flipBit(moved, *moved.tensor(nodeAt(moved, "ema.0.weight")));
    QCOMPARE(
        verifyEdited(file.inventory(), Inventory(moved), {.edits = {{EditKind::Compact}}}).verdict,
        Verdict::Differs);
  }
};

QTEST_GUILESS_MAIN(PythonVerdictTest)
#include "python_verdict_test.moc"

// What holds for any sequence of edits on any graph. RC_PARAMS sets another seed or more cases.

#include <rapidcheck.h>

#include <QTest>

#include "engine/edits/gradients.h"
#include "engine/graph/elements.h"
#include "engine/graph/path.h"
#include "io/t7/t7.h"
#include "tests/support/editing.h"

using namespace wick;
using namespace wick::test;
using enum EditKind;

namespace {

/// From 0 to `count` - 1, whatever the size of the case.
int64_t pick(int64_t count) {
  return *rc::gen::resize(100, rc::gen::inRange<int64_t>(0, count));
}

template <typename Item>
Item pickFrom(const std::vector<Item>& items) {
  return items[pick(std::ssize(items))];
}

/// A checkpoint whose parameters, gradients, buffers and other tensors view the same few storages.
class RandomFile {
public:
  RandomFile() : make_(pickFrom<TensorType>({floatType, cudaType, {Scalar::Double}})) {
    for (int64_t count = 1 + pick(3); count > 0; --count)
      storages_.push_back(make_.tensor({storageSize}));
    for (int64_t count = 1 + pick(7); count > 0; --count)
      modules_.push_back(pick(3) > 0 || modules_.empty() ? layer() : container());
    const Value root = make_.table(
        {{"model", make_.sequential(modules_)}, {"best", pickFrom(modules_)}, {"data", view({3})}});
    make_.set(modules_.front(), {{"checkpoint", root}});
    graph = make_.file(root);
  }

  Graph graph;

private:
  static constexpr int64_t storageSize = 40;

  /// Contiguous, transposed or with gaps; or the very tensor that is already elsewhere.
  Value view(const Shape& size) {
    std::vector<Value>& same = views_[size];
    if (!same.empty() && pick(4) == 0) return pickFrom(same);
    const Shape stride = size.size() == 1 ? Shape{1 + pick(3)}
                                          : pickFrom<Shape>({{size[1], 1}, {1, size[0]}, {7, 2}});
    return same.emplace_back(make_.view(pickFrom(storages_), pick(storageSize - 12), size, stride));
  }

  Value gradient(const Shape& size) {
    const int64_t kind = pick(5);
    return kind == 0   ? Value()
           : kind == 1 ? make_.tensorOf({})
           : kind == 2 ? view(size)
                       : make_.tensor(size);
  }

  Value layer() {
    const Value layer =
        make_.module(pickFrom<const char*>({"nn.Linear", "my.Layer", "nn.TemporalConvolution",
                                            "cudnn.BatchNormalization"}),
                     {{"weight", view({2, 3})},
                      {"bias", view({2})},
                      {"gradWeight", gradient({2, 3})},
                      {"gradBias", gradient({2})},
                      {"output", view({2, 3})},
                      {"gradInput", make_.array({view({2})})},
                      {"extra", view({3})}});
    if (pick(4) == 0) make_.set(layer, {{"accUpdateGradParameters", make_.function()}});
    return layer;
  }

  Value container() {
    const Value child = pickFrom(modules_);
    const std::string name =
        pickFrom<std::string>({"nn.Sequential", "nn.DataParallelTable", "nn.Recursor"});
    const Value container = make_.container(name, {child});
    if (name == "nn.Recursor") {
      const Value clone = make_.module(
          "nn.Linear", {{"weight", make_.get(child, "weight")}, {"output", view({2})}});
      make_.set(container,
                {{"recurrentModule", child}, {"sharedClones", make_.array({child, clone})}});
    }
    return container;
  }

  ModelMaker make_;
  std::vector<Value> storages_;
  std::map<Shape, std::vector<Value>> views_;
  std::vector<Value> modules_;
};

Edit randomEdit(const Inventory& inventory) {
  Edit edit{.kind = pickFrom<EditKind>({Drop, Extract, ClearState, DropFunctions, UnwrapParallel,
                                        Cpu, Backend, Type, StripGradients, RestoreGradients,
                                        TieGradients, Compact}),
            .backend = pickFrom<LayerBackend>({LayerBackend::Nn, LayerBackend::Cudnn})};
  if (edit.kind == Type)
    edit.type = parseCastType(pickFrom(std::vector<std::string_view>{"float", "double", "half",
                                                                     "cuda", "cuda-half"}))
                    .value();
  const bool needsPath = edit.kind == Drop || edit.kind == Extract;
  if (inventory.modules().empty()) return {Compact};
  if (needsPath || pick(3) == 0) edit.path = inventory.pathOf(pickFrom(inventory.modules()).node);
  if (edit.kind == Drop && edit.path->empty()) return {Compact};
  return edit;
}

struct Element {
  double value = 0;
  std::pair<NodeId, int64_t> address;
};

/// Every element of every parameter outside clones: by module, field and position.
std::map<std::tuple<NodeId, std::string, int64_t>, Element> elementsOf(const Inventory& inventory) {
  std::map<std::tuple<NodeId, std::string, int64_t>, Element> elements;
  const Graph& graph = inventory.graph();
  for (const Module& module : inventory.modules()) {
    for (const char* field : {"weight", "bias"}) {
      const NodeId id = graph.field(module.node, field).id();
      if (id == noNode || module.inClone) continue;
      const Tensor& tensor = *graph.tensor(id);
      const std::vector<double> values = readDoubles(graph, id);
      for (int64_t i = 0; i < tensor.count(); ++i) {
        const int64_t columns = tensor.size.back();
        const int64_t at = tensor.offset + i / columns * tensor.stride.front() +
                           i % columns * tensor.stride.back();
        elements[{module.node, field, i}] = {values[i], {tensor.storage, at}};
      }
    }
  }
  return elements;
}

/// A cast of a subtree cuts ties to the rest, and cuDNN keeps batch norm out of half.
bool mayBreakTies(const Edit& edit) {
  return (edit.kind == Type || edit.kind == Cpu) &&
         (edit.path || edit.type == parseCastType("cuda-half"));
}

void checkParameters(const Inventory& before, const Inventory& after, const Edit& edit) {
  const auto old = elementsOf(before);
  const auto now = elementsOf(after);
  if (edit.kind != Drop && edit.kind != Extract) RC_ASSERT(now.size() == old.size());
  std::map<std::pair<NodeId, int64_t>, std::pair<NodeId, int64_t>> forward;
  std::map<std::pair<NodeId, int64_t>, std::pair<NodeId, int64_t>> backward;
  bool isBroken = false;
  for (const auto& [key, element] : now) {
    // A clone that is extracted, or outlives its container, is a module like any other.
    if (!old.contains(key)) continue;
    const Element& was = old.at(key);
    RC_ASSERT(element.value == was.value);
    RC_ASSERT(backward.emplace(element.address, was.address).first->second == was.address);
    isBroken |= forward.emplace(was.address, element.address).first->second != element.address;
  }
  RC_ASSERT(!isBroken || mayBreakTies(edit));
  const bool isReported = !reportEdits(before, after).tiesBroken.empty();
  RC_ASSERT(isReported == isBroken || (isReported && mayBreakTies(edit)));
}

/// Calls `check` after each edit of a random sequence.
void forRandomEdits(
    const std::function<void(const Inventory&, const Inventory&, const Edit&)>& check) {
  Graph graph = RandomFile().graph;
  for (int64_t count = 1 + pick(6); count > 0; --count) {
    const Inventory before(graph);
    const Edit edit = randomEdit(before);
    RC_LOG() << titleOf(edit) << '\n';
    // Such as for a parallel container whose model was dropped.
    if (edit.kind == Cpu && !refusalOf(graph, {edit}).empty()) continue;
    graph = applyEdits(before, {edit}).graph;
    check(before, Inventory(graph), edit);
  }
}

}  // namespace

class EditPropertiesTest : public QObject {
  Q_OBJECT

private slots:
  void initTestCase() {
    if (!qEnvironmentVariableIsSet("RC_PARAMS")) qputenv("RC_PARAMS", "seed=7 max_success=150");
  }

  void keepParametersAndTies() {
    QVERIFY(rc::check([] { forRandomEdits(checkParameters); }));
  }

  void undoToTheSameBytes() {
    QVERIFY(rc::check([] {
      std::vector<std::pair<Graph, std::string>> history;
      forRandomEdits([&](const Inventory& before, const Inventory& after, const Edit&) {
        history.emplace_back(before.graph(), writeT7ToMemory(before.graph()));
        // Its bytes are taken before the edit that follows, which must leave them as they are.
        history.emplace_back(after.graph(), writeT7ToMemory(after.graph()));
      });
      for (const auto& [graph, bytes] : history) RC_ASSERT(writeT7ToMemory(graph) == bytes);
    }));
  }

  void writeThePredictedSize() {
    QVERIFY(rc::check([] {
      forRandomEdits([](const Inventory&, const Inventory& after, const Edit&) {
        const T7Encoding encoding{
            pickFrom<T7Format>({T7Format::Binary, T7Format::Binary32, T7Format::Ascii})};
        const std::string bytes = writeT7ToMemory(after.graph(), encoding);
        RC_ASSERT(predictT7Bytes(after.graph(), encoding) == bytes.size());
        RC_ASSERT(readT7FromMemory(bytes).bytes == bytes.size());
      });
    }));
  }

  void changeNothingWhenRunAgain() {
    QVERIFY(rc::check([] {
      forRandomEdits([](const Inventory& before, const Inventory& after, Edit edit) {
        if (edit.kind == Drop) return;
        if (edit.path) {
          // Unwrapping may have moved the subtree, or taken its root away.
          const NodeId root = valueAt(before.graph(), resolvePath(before.graph(), *edit.path)).id();
          if (after.moduleAt(root) == noModule) return;
          edit.path = after.pathOf(root);
        }
        RC_ASSERT(!applyEdits(after, {edit}).changed);
      });
    }));
  }

  void restoreAModelThatTrains() {
    QVERIFY(rc::check([] {
      const Edited result(RandomFile().graph, {{StripGradients}, {Compact}, {RestoreGradients}});
      // The random layers keep no contract, so only their gradients are judged.
      const Inventory restored(result.graph);
      const std::vector<ParameterUse> uses = parameterUses(restored);
      RC_ASSERT(result.report.training == Training::Possible ||
                result.report.training == Training::Broken);
      RC_ASSERT(usesWithUntiedGradients(restored, uses).empty());
    }));
  }
};

QTEST_GUILESS_MAIN(EditPropertiesTest)
#include "edit_properties_test.moc"

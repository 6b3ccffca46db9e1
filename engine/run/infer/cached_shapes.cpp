#include "engine/run/infer/cached_shapes.h"

#include <algorithm>

#include "engine/graph/elements.h"
#include "engine/model/dataflow/composition.h"

namespace wick {
namespace {

using layers::Types;

class CachedShapes {
public:
  explicit CachedShapes(const Inventory& inventory)
      : inventory_(inventory), graph_(inventory.graph()) {}

  std::vector<Types> of(ModuleIndex module) {
    std::vector<Types> found;
    addFromBefore(module, found);
    addFromInside(module, 0, found);
    return found;
  }

private:
  static constexpr int deepest = 32;

  /// Empty unless `value` is a tensor with elements, or tables of such.
  std::optional<Types> typesAt(Value value) const {
    if (!value.isNode()) return std::nullopt;
    try {
      const Types types = layers::readTypes(graph_, value);
      if (types.flatten().empty()) return std::nullopt;
      return types.map(
          [](const compute::ValueType& type) { return layers::realType(type.shape).tensor(); });
    } catch (const Error&) {
      return std::nullopt;
    }
  }

  void add(Value value, std::vector<Types>& found) const {
    if (std::optional<Types> types = typesAt(value)) found.push_back(std::move(*types));
  }

  /// In a Sequential the input is the previous module's output; in a graph, the node remembers it.
  void addFromBefore(ModuleIndex module, std::vector<Types>& found) const {
    const ModuleIndex parent = inventory_.modules()[module].parent;
    if (parent == noModule) return;
    const Composition parts = compositionOf(inventory_, parent);
    const auto place = std::ranges::find(parts.children, module);
    if (parts.routing == Routing::Sequential && place != parts.children.begin() &&
        place != parts.children.end()) {
      add(graph_.field(inventory_.modules()[place[-1]].node, "output"), found);
    }
    for (const WiredNode& node : parts.nodes) {
      if (node.module == inventory_.modules()[module].node) addNodeInput(node.data, found);
    }
  }

  void addNodeInput(NodeId data, std::vector<Types>& found) const {
    const Value list = graph_.field(data, "input");
    const std::vector<Value> items = graph_.array(list.id());
    add(items.size() == 1 ? items[0] : list, found);
  }

  void addFromInside(ModuleIndex index, int depth, std::vector<Types>& found) {
    if (depth > deepest || --visitsLeft_ < 0) return;
    const Module& module = inventory_.modules()[index];
    const Composition parts = compositionOf(inventory_, index);
    if (parts.routing == Routing::Graph) {
      addNodeInput(graph_.field(graph_.field(module.node, "innode").id(), "data").id(), found);
    }
    add(graph_.field(module.node, "gradInput"), found);
    const ModuleIndex net = inventory_.moduleAt(graph_.field(module.node, "net").id());
    if (parts.routing == Routing::ParallelTable) {
      addFromBranches(parts.children, depth, found);
    } else if (!parts.children.empty() && graph_.field(module.node, "modules").isNode()) {
      addFromInside(parts.children[0], depth + 1, found);
    } else if (net != noModule) {
      addFromInside(net, depth + 1, found);
    } else {
      addFromLayer(module.node, *module.info, found);
    }
  }

  void addFromBranches(const std::vector<ModuleIndex>& branches, int depth,
                       std::vector<Types>& found) {
    std::vector<Types> items;
    for (const ModuleIndex branch : branches) {
      std::vector<Types> guesses;
      addFromInside(branch, depth + 1, guesses);
      if (guesses.empty()) return;
      items.push_back(guesses[0]);
    }
    if (!items.empty()) found.push_back(Types::table(std::move(items)));
  }

  int64_t setting(NodeId module, std::string_view name, int64_t least) const {
    return std::clamp<int64_t>(graph_.field(module, name).toInteger().value_or(least), least,
                               1 << 16);
  }

  /// Of the extents that a convolution turns into `after`, the nearest to whole strides.
  int64_t extentBefore(NodeId module, const std::string& axis, int64_t after) const {
    const int64_t stride = setting(module, "d" + axis, 1);
    const int64_t whole = checkedMultiply(after, stride);
    const int64_t reach =
        (setting(module, "k" + axis, 1) - 1) * setting(module, "dilation" + axis, 1);
    const int64_t padding =
        std::max(setting(module, "pad" + axis, 0), setting(module, "padding", 0));
    const int64_t most = whole + reach - 2 * padding;
    return std::max<int64_t>(std::clamp(whole, most - stride + 1, most), 1);
  }

  /// A first layer often has no gradInput, on purpose or because it only ever ran forward.
  void addFromLayer(NodeId module, const ClassInfo& info, std::vector<Types>& found) const {
    const NodeId cudnnSize = graph_.field(module, "iSize").id();
    if (const Storage* size = graph_.storage(cudnnSize);
        size && size->count > 0 && size->count <= 5) {
      const Shape shape = readIntegers(graph_, cudnnSize);
      if (*std::min_element(shape.begin(), shape.end()) > 0)
        found.push_back(layers::realType(shape));
    }
    const std::optional<Types> output = typesAt(graph_.field(module, "output"));
    if (!output) return;
    Shape shape = output->tensor().shape;
    if (shape.size() > 1 && info.is(Trait::TakesIndices)) {
      shape.pop_back();
    } else if (shape.size() >= 3 && info.is(Trait::Convolution) && shape.back() < 1 << 20) {
      shape.end()[-3] = setting(module, "nInputPlane", 1);
      shape.end()[-2] = extentBefore(module, "H", shape.end()[-2]);
      shape.end()[-1] = extentBefore(module, "W", shape.end()[-1]);
    } else if (shape.size() >= 3 && graph_.field(module, "pad_l").isNumber()) {
      const auto margin = [&](std::string_view name) {
        return graph_.field(module, name).toInteger().value_or(0);
      };
      shape.end()[-2] -= margin("pad_t") + margin("pad_b");
      shape.end()[-1] -= margin("pad_l") + margin("pad_r");
      if (shape.end()[-2] < 1 || shape.end()[-1] < 1) return;
    }
    found.push_back(output->isTable() ? *output : layers::realType(shape));
  }

  const Inventory& inventory_;
  const Graph& graph_;
  int visitsLeft_ = 1000;
};

}  // namespace

std::vector<Types> cachedInputShapes(const Inventory& inventory, ModuleIndex module) {
  return CachedShapes(inventory).of(module);
}

}  // namespace wick

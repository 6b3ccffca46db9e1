#include "gui/core/selection.h"
#include "engine/graph/path.h"

namespace wick::gui {
namespace {

bool exists(const Graph& graph, Slot slot) {
  if (slot.holder == noNode) return slot.index < graph.roots.size();
  return slot.holder < graph.size() && slot.index < slotCount(graph, slot.holder);
}

/// The view of `node` in `slot`. Removing a field shifts the slots after it, so another slot of the
/// same holder will do.
std::optional<ViewIndex> findView(const Inventory& inventory, NodeId node, Slot slot) {
  const Graph& graph = inventory.graph();
  if (node >= graph.size()) return {};
  const Tensor* tensor = graph.tensor(node);
  const NodeId storage = tensor != nullptr ? tensor->storage : node;
  std::optional<ViewIndex> moved;
  const auto isExact = [&](const View& view) {
    if (view.node != node || view.slot.holder != slot.holder) return false;
    moved = inventory.indexOf(view);
    return view.slot == slot;
  };
  if (graph.storage(storage) != nullptr) {
    for (const ViewIndex view : inventory.viewsOf(storage)) {
      if (isExact(inventory.views()[view])) break;
    }
  } else {
    for (const View& view : inventory.views()) {
      if (isExact(view)) break;
    }
  }
  return moved;
}

}  // namespace

Item Item::ofModule(const Inventory& inventory, ModuleIndex module) {
  if (module == noModule) return {};
  return {Kind::Module, inventory.modules()[module].node, {}};
}

Item Item::ofView(const Inventory& inventory, ViewIndex view) {
  const View& found = inventory.views()[view];
  return {Kind::View, found.node, found.slot};
}

Item Item::ofSlot(const Inventory& inventory, Slot slot) {
  const Graph& graph = inventory.graph();
  const NodeId node = valueAt(graph, slot).id();
  if (node != noNode && inventory.moduleAt(node) != noModule) return {Kind::Module, node, {}};
  const bool isView = graph.tensor(node) != nullptr || graph.storage(node) != nullptr;
  return {isView ? Kind::View : Kind::Field, node, slot};
}

std::optional<ViewIndex> viewOf(const Inventory& inventory, const Item& item) {
  if (item.kind == Item::Kind::View) return findView(inventory, item.node, item.slot);
  if (item.kind != Item::Kind::Storage || item.node >= inventory.graph().size()) return {};
  const auto views = inventory.viewsOf(item.node);
  return views.empty() ? std::nullopt : std::optional(views.front());
}

ModuleIndex moduleOf(const Inventory& inventory, const Item& item) {
  if (item.kind == Item::Kind::Module) {
    return item.node < inventory.graph().size() ? inventory.moduleAt(item.node) : noModule;
  }
  const auto view = viewOf(inventory, item);
  return view ? inventory.views()[*view].module : noModule;
}

std::optional<Slot> slotOf(const Inventory& inventory, const Item& item) {
  const Graph& graph = inventory.graph();
  if (item.kind == Item::Kind::Field) {
    const bool holds = exists(graph, item.slot) && valueAt(graph, item.slot).id() == item.node;
    return holds ? std::optional(item.slot) : std::nullopt;
  }
  if (const auto view = viewOf(inventory, item)) return inventory.views()[*view].slot;
  if (moduleOf(inventory, item) != noModule) return inventory.placeOf(item.node);
  return {};
}

Item itemAtPath(const Inventory& inventory, const std::string& path, NodeId module) {
  const Item around = module == noNode ? Item() : Item{Item::Kind::Module, module, {}};
  try {
    const Item exact = Item::ofSlot(inventory, resolvePath(inventory.graph(), path));
    return !around || exact.kind == Item::Kind::View ? exact : around;
  } catch (const RequestError&) {
    return around;  // Only the second file has it.
  }
}

void Selection::select(const Item& item) {
  select(item ? std::vector{item} : std::vector<Item>());
}

void Selection::select(std::vector<Item> items) {
  if (items == items_) return;
  items_ = std::move(items);
  Q_EMIT changed();
}

}  // namespace wick::gui

#include "engine/edits/editor.h"

#include "engine/base/text.h"
#include "engine/graph/path.h"
#include "engine/graph/python.h"

namespace wick {

Editor::Editor(const Inventory& inventory, const std::vector<Edit>& edits, const Progress& progress)
    : original_(inventory),
      edits_(edits),
      progress_(progress),
      inventory_(&inventory),
      result_{.graph = inventory.graph()} {}

void Editor::begin(std::vector<Aim> aims, size_t position) {
  aims_ = std::move(aims);
  position_ = position;
  atBeginning_ = result_.graph;
  refresh();
}

std::shared_ptr<const Inventory> Editor::keepInventory() const {
  return {ownInventory_, inventory_};
}

void Editor::declareIntent() {
  if (!atBeginning_.isSameSnapshot(result_.graph))
    result_.intents.push_back({aims_, atBeginning_, result_.graph, position_});
}

void Editor::refresh() {
  progress_.throwIfCancelled();
  if (isStale_) {
    ownInventory_.reset();
    ownInventory_ = std::make_shared<const Inventory>(result_.graph, progress_);
    inventory_ = ownInventory_.get();
    isStale_ = false;
  }
  for (Aim& aim : aims_) {
    while (successors_.contains(aim.value.id()))
      aim.value = Value::node(successors_.at(aim.value.id()));
  }
  scope_ = aims_.empty() || !target().edit.path ? Scope() : Scope(*inventory_, target().value);
}

std::vector<Module> Editor::modules() const {
  std::vector<Module> inScope;
  for (const Module& module : inventory_->modules()) {
    if (scope_.holds(module.node)) inScope.push_back(module);
  }
  return inScope;
}

Graph& Editor::change() {
  isStale_ = true;
  result_.changed = true;
  if (result_.graph.isPython() && result_.graph.python->isAsRead) {
    PythonFile& file = editPythonFile(result_.graph);
    file.isAsRead = file.isDeflated = false;
    file.refusedSpellings.clear();
    file.hiddenCalls.clear();
  }
  return result_.graph;
}

void Editor::setField(NodeId id, std::string_view name, Value value) {
  if (graph().field(id, name) != value) change().setField(id, name, value);
}

void Editor::setSlot(Slot slot, Value value) {
  if (valueAt(graph(), slot) != value) setValueAt(change(), slot, value);
}

void Editor::leave(const Module& module, std::string reason) {
  if (module.inClone) return;
  result_.left.push_back({.node = module.node,
                          .path = displayPath(inventory_->pathOf(module.node)),
                          .className = printable(before().className(module.node)),
                          .reason = std::move(reason)});
}

bool EmptyTensors::holdsData(Value value) const {
  if (const Storage* storage = editor_.graph().storage(value.id())) return storage->count > 0;
  const Tensor* tensor = editor_.graph().tensor(value.id());
  return tensor && (tensor->storage != noNode || !tensor->size.empty());
}

Value EmptyTensors::standInFor(Value value) {
  if (!holdsData(value)) return value;
  const auto [entry, isNew] = made_.try_emplace(value.id());
  if (isNew) {
    Graph& graph = editor_.change();
    const Tensor* tensor = graph.tensor(value.id());
    entry->second =
        tensor ? graph.addTensor(tensor->type)
               : graph.add(Storage{.type = graph.storage(value.id())->type, .data = zeroBytes()});
  }
  return Value::node(entry->second);
}

Value EmptyTensors::madeFor(Value value) const {
  const auto entry = made_.find(value.id());
  return entry == made_.end() ? Value() : Value::node(entry->second);
}

}  // namespace wick

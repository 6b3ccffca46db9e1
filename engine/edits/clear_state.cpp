#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "engine/base/text.h"
#include "engine/edits/gradients.h"
#include "engine/edits/steps.h"
#include "engine/graph/elements.h"

namespace wick {
namespace {

/// The entry of a list of clones that the others are made from; nil where it holds only copies.
Value originalAmong(const Graph& graph, const Module& module, const Table& clones) {
  if (module.info->is(Trait::ClonesItsStep)) return recurrentStepOf(graph, module.node);
  const bool hasNoOther = module.info->isCriterion && graph.field(module.node, "criterion").isNil();
  return hasNoOther || module.info->clonesAreTransient ? clones.get(Value::number(1)) : Value();
}

/// Replaces the clones of one field by what the class starts with. Returns how many there were.
size_t dropClones(Editor& editor, const Module& module, std::string_view field) {
  const Graph& graph = editor.before();
  const Table* clones = graph.table(graph.field(module.node, field).id());
  if (!clones) return 0;
  const Value original = originalAmong(graph, module, *clones);
  const size_t count = std::count_if(clones->entries.begin(), clones->entries.end(),
                                     [&](const Entry& entry) { return entry.value != original; });
  if (module.info->clonesAreTransient) {
    editor.setField(module.node, field, {});
    return count;
  }
  if (count == 0) return 0;
  const NodeId kept = editor.change().addArray(original.isNil() ? std::vector<Value>()
                                                                : std::vector<Value>{original});
  editor.setField(module.node, field, Value::node(kept));
  return count;
}

size_t dropClones(Editor& editor) {
  size_t count = 0;
  for (const Module& module : editor.inventory().modules()) {
    for (const auto& [field, kind] : module.info->fields) {
      if (kind != FieldKind::Clones || !editor.scope().holds(module.node)) continue;
      count += dropClones(editor, module, field);
      for (const std::string_view counter : {"nSharedClone", "step"}) {
        if (editor.before().field(module.node, counter).isNumber()) {
          editor.setField(module.node, counter, Value::number(1));
        }
      }
    }
  }
  return count;
}

/// Empties buffer fields. Neither a tensor nor a table is changed in place, since the file may hold
/// it for another purpose too; each gets one stand-in, so that one object stays one object.
class BufferClearer {
public:
  explicit BufferClearer(Editor& editor)
      : editor_(editor), graph_(editor.before()), empties_(editor) {}

  void add(const Module& module) {
    addFields(module.node, [&](std::string_view field) { return module.info->kindOf(field); });
    // rnn's lazy Dropout reuses its noise until `flag` asks for more.
    if (module.info->is(Trait::Dropout) && graph_.field(module.node, "lazy").isTrue()) {
      editor_.setField(module.node, "flag", Value::boolean(true));
    }
    if (module.info->routing != Routing::Graph) return;
    for (const NodeId data : graphNodeData(graph_, module.node)) {
      addFields(data, kindOfGraphNodeField);
    }
  }

  /// Returns how many fields were changed.
  size_t finish() {
    copyTablesWithData();
    for (const Field& field : buffers_) set(field, cleared(field.value));
    if (!editor_.scope().isWholeFile()) followOutsideScope();
    for (const Field& field : transients_) set(field, Value());
    return changed_;
  }

private:
  struct Field {
    NodeId owner = noNode;
    std::string_view name;
    Value value;
  };

  template <typename KindOf>
  void addFields(NodeId owner, KindOf kindOf) {
    const Table* fields = graph_.table(graph_.fieldsOf(owner));
    if (!fields) return;
    for (const Entry& entry : fields->entries) {
      if (!entry.key.isString()) continue;
      const Field field{owner, entry.key.text(), entry.value};
      const FieldKind kind = kindOf(field.name);
      if (kind == FieldKind::Steps) forgetSteps(field.value.id());
      if (kind == FieldKind::Steps || kind == FieldKind::Buffer) buffers_.push_back(field);
      // A false in place of a tensor is a setting: `zeroMask = false` turns masking off.
      if (kind == FieldKind::Transient && !field.value.isBoolean()) transients_.push_back(field);
      if (kind == FieldKind::CachedSize) resetSize(field);
    }
  }

  void set(const Field& field, Value value) {
    if (editor_.graph().field(field.owner, field.name) == value) return;
    editor_.setField(field.owner, field.name, value);
    ++changed_;
  }

  void forgetSteps(NodeId table) {
    if (isPlainTable(table) && !graph_.table(table)->entries.empty() && !tables_.contains(table)) {
      tables_[table] = editor_.change().add(Table());
    }
  }

  void resetSize(const Field& field) {
    constexpr int64_t mostDimensions = 64;
    const Storage* sizes = graph_.storage(field.value.id());
    if (!sizes || sizes->count > mostDimensions) return;
    if (readIntegers(graph_, field.value.id()) == Shape(sizes->count)) return;
    Storage zeros = *sizes;
    zeros.data = zeroBytes();
    set(field, Value::node(editor_.change().add(std::move(zeros))));
  }

  bool isPlainTable(NodeId id) const {
    return graph_.table(id) && editor_.inventory().moduleAt(id) == noModule;
  }

  /// The tables in buffers that hold data at any depth. They may nest deeply, or in cycles.
  std::vector<NodeId> tablesWithData() const {
    std::unordered_map<NodeId, std::vector<NodeId>> holders;
    std::vector<NodeId> pending;
    const auto reach = [&](NodeId id) {
      if (!isPlainTable(id) || tables_.contains(id)) return false;
      if (holders.try_emplace(id).second) pending.push_back(id);
      return true;
    };
    for (const Field& field : buffers_) reach(field.value.id());

    std::vector<NodeId> withData;
    for (size_t next = 0; next < pending.size(); ++next) {
      const NodeId table = pending[next];
      bool holdsData = false;
      for (const Entry& entry : graph_.table(table)->entries) {
        if (reach(entry.value.id())) holders[entry.value.id()].push_back(table);
        holdsData |= empties_.holdsData(entry.value) || tables_.contains(entry.value.id());
      }
      if (holdsData) withData.push_back(table);
    }
    for (size_t next = 0; next < withData.size(); ++next) {
      const std::vector<NodeId> above = std::exchange(holders[withData[next]], {});
      withData.insert(withData.end(), above.begin(), above.end());
    }
    return withData;
  }

  void copyTablesWithData() {
    std::vector<NodeId> copied;
    for (const NodeId table : tablesWithData()) {
      if (tables_.contains(table)) continue;
      tables_[table] = editor_.change().add(Table());
      copied.push_back(table);
    }
    for (const NodeId table : copied) {
      Table copy = *graph_.table(table);
      for (Entry& entry : copy.entries) entry.value = cleared(entry.value);
      editor_.change().edit<Table>(tables_.at(table)) = std::move(copy);
    }
  }

  Value cleared(Value value) {
    const auto table = tables_.find(value.id());
    return table != tables_.end() ? Value::node(table->second) : empties_.standInFor(value);
  }

  /// A buffer outside the scope that is the same object as one inside stays so.
  void followOutsideScope() {
    const Inventory& inventory = editor_.inventory();
    for (const View& view : inventory.views()) {
      const Value standIn = empties_.madeFor(Value::node(view.node));
      if (view.role != Role::Buffer || view.module == noModule || standIn.isNil()) continue;
      const NodeId owner = inventory.modules()[view.module].node;
      if (!editor_.scope().holds(owner) && view.slot.holder == graph_.fieldsOf(owner)) {
        editor_.setSlot(view.slot, standIn);
      }
    }
  }

  Editor& editor_;
  const Graph& graph_;
  EmptyTensors empties_;
  std::vector<Field> buffers_;
  std::vector<Field> transients_;
  std::unordered_map<NodeId, NodeId> tables_;
  size_t changed_ = 0;
};

/// What a constructor would have put in a field. Nil where that cannot be told.
Value freshBuffer(Editor& editor, const Need& need, TensorType type) {
  Graph& graph = editor.change();
  if (need.kind == Need::Kind::Sizes) return Value::node(addLongStorage(graph, Shape(need.count)));
  if (need.kind == Need::Kind::Tensor) return Value::node(graph.addTensor(type));
  if (need.kind != Need::Kind::Table) return {};
  // Classes that take a pair start with two tensors, and those that take any number drop the rest.
  std::vector<Value> items(need.count);
  for (Value& item : items) item = Value::node(graph.addTensor(type));
  return Value::node(graph.addArray(items));
}

/// Makes again the buffers that a class cannot run without, and that another tool has taken away,
/// or that are one object with a buffer that is still needed when they are written.
void remakeBuffers(Editor& editor) {
  const Inventory& inventory = editor.inventory();
  size_t count = 0;
  for (const Breach& breach : findBreaches(inventory, editor.progress())) {
    const Module& module = inventory.modules()[breach.module];
    const bool isBuffer =
        breach.kind == Breach::Kind::MissingBuffer || breach.kind == Breach::Kind::SharedBuffer;
    if (!isBuffer || breach.mayBeMeant || !editor.scope().holds(module.node)) continue;
    const Need* need = module.info->contract.needOf(breach.field);
    const Value old = inventory.graph().field(module.node, breach.field);
    const Tensor* shared =
        breach.kind == Breach::Kind::SharedBuffer ? inventory.graph().tensor(old.id()) : nullptr;
    const Need asItWas{.kind = inventory.graph().table(old.id()) ? Need::Kind::Table
                                                                 : Need::Kind::Tensor};
    editor.setField(
        module.node, breach.field,
        freshBuffer(
            editor, need ? *need : asItWas,
            shared ? shared->type : typeAround(inventory, breach.module).value_or(TensorType())));
    ++count;
  }
  if (count > 0)
    editor.note(fmt::format("Made {} again, for Torch7 to run the model rightly.",
                            plural(count, "buffer")));
}

/// Cleared buffers share nothing. The mark stays while restoring gradients has more of optnet's
/// work to undo.
void removeInferenceMarks(Editor& editor) {
  const Graph& graph = editor.before();
  for (const Module& module : editor.modules()) {
    if (isMarkedForInference(graph, module.node) &&
        graph.field(module.node, "__gradParamsInfo").isNil() &&
        graph.field(module.node, "updateGradInput").isNil() &&
        graph.field(module.node, "getParameters").isNil()) {
      editor.setField(module.node, "__memoryOptimized", {});
    }
  }
}

/// Points at tensors that may be buffers, and are kept because the catalog does not know them.
void noteUnknownFields(Editor& editor) {
  const Inventory& inventory = editor.inventory();
  const View* largest = nullptr;
  uint64_t mostBytes = 0;
  size_t count = 0;
  for (const View& view : inventory.views()) {
    if (view.role != Role::Other || view.module == noModule) continue;
    const Tensor* tensor = editor.before().tensor(view.node);
    if (!tensor || tensor->isEmpty() || !editor.scope().holds(view)) continue;
    ++count;
    if (largest && tensor->viewedBytes() <= mostBytes) continue;
    largest = &view;
    mostBytes = tensor->viewedBytes();
  }
  if (!largest) return;
  editor.note(
      fmt::format("Kept {} in fields that Wick does not know. The largest has {}: {}, in {}.",
                  plural(count, "tensor"), formatBytes(mostBytes), inventory.pathOf(largest->slot),
                  printable(editor.before().className(inventory.modules()[largest->module].node))));
}

}  // namespace

size_t emptyBuffers(Editor& editor, const std::vector<Module>& modules) {
  BufferClearer clearer(editor);
  for (const Module& module : modules) clearer.add(module);
  return clearer.finish();
}

void clearBuffers(Editor& editor, const std::vector<Module>& modules) {
  if (const size_t count = emptyBuffers(editor, modules)) {
    editor.note(fmt::format("Cleared {}.", plural(count, "buffer")));
  }
}

void clearState(Editor& editor, const Edit&) {
  // Clones go first, so that their buffers are never visited.
  if (const size_t count = dropClones(editor)) {
    editor.note(fmt::format("Dropped {}.", plural(count, "time-step clone")));
  }
  editor.refresh();
  clearBuffers(editor, editor.modules());
  removeInferenceMarks(editor);
  noteUnknownFields(editor);
  editor.refresh();
  remakeBuffers(editor);
}

}  // namespace wick

#pragma once

#include <memory>
#include <unordered_map>

#include "engine/edits/edit.h"
#include "engine/edits/scope.h"

namespace wick {

/// Carries a graph through a sequence of edits, and is all that one of them works with.
///
/// An edit reads from `inventory()` and `before()`, which stay as they were when it began, and
/// writes through `change()` or the setters, so that an edit with nothing to do leaves no trace.
class Editor {
public:
  /// `inventory` is that of the graph to edit, and outlives the editor.
  Editor(const Inventory& inventory, const std::vector<Edit>& edits, const Progress& progress);

  /// Starts the edits from `position` on, which are one step. Without any, or without a path,
  /// the scope is the whole file.
  void begin(std::vector<Aim> aims, size_t position);
  /// Brings the inventory and the scope up to date, for an edit in several passes. References into
  /// the old ones end here.
  void refresh();
  /// The inventory, which then outlives a refresh.
  std::shared_ptr<const Inventory> keepInventory() const;
  /// Records all that this step has changed so far as deliberate. What it changes later must be
  /// harmless.
  void declareIntent();
  EditResult finish() { return std::move(result_); }

  const Inventory& inventory() const { return *inventory_; }
  const Graph& before() const { return inventory_->graph(); }
  /// The graph as it was before the first edit, when modules still had their outputs and sizes.
  const Graph& original() const { return original_.graph(); }
  const Inventory& originalInventory() const { return original_; }
  /// The graph with every change so far.
  const Graph& graph() const { return result_.graph; }
  const std::vector<Edit>& edits() const { return edits_; }
  const Progress& progress() const { return progress_; }

  const std::vector<Aim>& aims() const { return aims_; }
  const Aim& target() const { return aims_.front(); }
  const Scope& scope() const { return scope_; }
  /// The modules in scope, in the order of the tree.
  std::vector<Module> modules() const;

  Graph& change();
  /// Nil removes the field.
  void setField(NodeId id, std::string_view name, Value value);
  void setSlot(Slot slot, Value value);
  /// Tells later edits whose path led to `old` what has taken its place.
  void recordSuccessor(NodeId old, NodeId successor) { successors_[old] = successor; }
  /// The slots that earlier edits have dropped, as they were in the original.
  std::vector<Slot>& dropped() { return dropped_; }

  void note(std::string sentence) { result_.notes.push_back(std::move(sentence)); }
  void leave(const Module& module, std::string reason);
  const std::vector<LeftModule>& left() const { return result_.left; }

private:
  const Inventory& original_;
  const std::vector<Edit>& edits_;
  const Progress& progress_;
  const Inventory* inventory_;
  std::shared_ptr<const Inventory> ownInventory_;
  bool isStale_ = false;
  std::vector<Aim> aims_;
  size_t position_ = 0;
  Graph atBeginning_;
  Scope scope_;
  std::unordered_map<NodeId, NodeId> successors_;
  std::vector<Slot> dropped_;
  EditResult result_;
};

/// Hands out empty tensors to stand in for others: of the same type, and the same one each time
/// for the same tensor. The tensor itself is never emptied, as a parameter may be the same object.
class EmptyTensors {
public:
  explicit EmptyTensors(Editor& editor) : editor_(editor) {}

  /// Whether `value` is a tensor with a shape or a storage, or a storage with elements.
  bool holdsData(Value value) const;
  /// `value` itself unless it holds data.
  Value standInFor(Value value);
  /// How many have been made.
  size_t count() const { return made_.size(); }
  /// The stand-in that has been made for `value`, or nil.
  Value madeFor(Value value) const;

private:
  Editor& editor_;
  std::unordered_map<NodeId, NodeId> made_;
};

}  // namespace wick

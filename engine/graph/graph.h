#pragma once

#include <map>
#include <memory>
#include <string_view>
#include <tuple>
#include <vector>

#include "engine/graph/node.h"
#include "engine/graph/shared_blocks.h"

namespace wick {

struct PythonFile;

/// dpnn's Serial saves a module as a table with its class in this field.
inline constexpr std::string_view serialClassField = "dpnn_typename";

/// The language in which a file was saved. It decides how paths and types are spelt, where modules
/// and roles come from, and which edits and findings apply.
enum class Dialect : uint8_t { Lua, Python };

/// The objects of one file. Nodes live in a list for each kind, and refer to each other by id.
///
/// A copy is a cheap snapshot: it shares blocks of nodes until one side edits them. So an edit
/// works on a copy, undo keeps the old one, and each thread may hold its own. Nodes are never
/// removed; those that the roots no longer reach are simply not written.
///
/// A pointer from a look-up survives `add`, but may show the old content after any edit.
class Graph {
public:
  Graph();

  /// The top-level values. Most files have one.
  std::vector<Value> roots;

  /// Null for Torch7. See python.h.
  std::shared_ptr<const PythonFile> python;
  /// By the table of a state_dict. See key_groups.h.
  std::map<NodeId, NodeId> keyIndexes;

  Dialect dialect() const { return python ? Dialect::Python : Dialect::Lua; }
  bool isPython() const { return python != nullptr; }

  /// Neither has been edited since one was copied from the other.
  bool isSameSnapshot(const Graph& other) const {
    return entries_ == other.entries_ && lists_ == other.lists_ && roots == other.roots;
  }

  /// One more than the highest id.
  size_t size() const { return entries_.size(); }
  NodeKind kindOf(NodeId id) const { return static_cast<NodeKind>(entries_[id] % kindRoom); }

  /// Null if `id` is noNode or another kind of node.
  template <typename Kind>
  const Kind* find(NodeId id) const {
    if (id >= size() || kindOf(id) != kindFor<Kind>) return nullptr;
    return &std::get<SharedBlocks<Kind>>(lists_)[entries_[id] / kindRoom];
  }
  const Table* table(NodeId id) const { return find<Table>(id); }
  const Object* object(NodeId id) const { return find<Object>(id); }
  const Tensor* tensor(NodeId id) const { return find<Tensor>(id); }
  const Storage* storage(NodeId id) const { return find<Storage>(id); }
  const Function* function(NodeId id) const { return find<Function>(id); }

  /// Calls `use` with the node as its own kind.
  template <typename Use>
  auto visit(NodeId id, Use use) const {
    const uint32_t at = entries_[id] / kindRoom;
    switch (kindOf(id)) {
      case NodeKind::Table:
        return use(std::get<SharedBlocks<Table>>(lists_)[at]);
      case NodeKind::Object:
        return use(std::get<SharedBlocks<Object>>(lists_)[at]);
      case NodeKind::Tensor:
        return use(std::get<SharedBlocks<Tensor>>(lists_)[at]);
      case NodeKind::Storage:
        return use(std::get<SharedBlocks<Storage>>(lists_)[at]);
      case NodeKind::Function:
        break;
    }
    return use(std::get<SharedBlocks<Function>>(lists_)[at]);
  }
  Node copyOf(NodeId id) const;

  /// The Table that holds the fields of an object, a table itself, or else noNode.
  NodeId fieldsOf(NodeId id) const;
  /// `id.name` for an object or a table; nil when there is no such thing.
  Value field(NodeId id, std::string_view name) const;
  /// `id[1]`, `id[2]`, ... for an object or a table; empty for anything else.
  std::vector<Value> array(NodeId id) const;
  /// The class of an object, or of a table that dpnn's Serial marked with one. Otherwise empty.
  std::string_view className(NodeId id) const;

  /// The one Value for this text.
  Value string(std::string_view text, Value::Kind kind = Value::Kind::String) const;

  NodeId add(Node node);
  /// For a reader: adds a default node, with its memory from `arena`, for the caller to fill in.
  /// Its id is `size() - 1`.
  template <typename Kind>
  Kind& append(const std::shared_ptr<Arena>& arena) {
    if (size() >= mostNodes) failFull();
    auto& list = std::get<SharedBlocks<Kind>>(lists_);
    entries_.append(arena) = entryOf<Kind>(list.size());
    return list.append(arena);
  }
  /// A table with the values at 1, 2, ...
  NodeId addArray(const std::vector<Value>& values);
  NodeId addObject(std::string_view className, int version = 1);
  /// A contiguous tensor over a storage of its own. No sizes give an empty tensor.
  NodeId addTensor(TensorType type, const Shape& size = {}, Bytes data = zeroBytes());

  /// Changes a node in place, for every reference to it: `graph.edit<Tensor>(id).offset = 0`.
  template <typename Kind>
  Kind& edit(NodeId id) {
    if (!find<Kind>(id)) failAbsent();
    return std::get<SharedBlocks<Kind>>(lists_).edit(entries_[id] / kindRoom);
  }
  /// The same with a whole node, which may be of another kind.
  void replace(NodeId id, Node node);
  /// Sets `id.name` of an object or a table. Nil removes the field.
  void setField(NodeId id, std::string_view name, Value value);
  void setClassName(NodeId id, std::string_view className);

private:
  class Strings;

  static constexpr uint32_t kindRoom = 8;
  static constexpr size_t mostNodes = UINT32_MAX / kindRoom;
  template <typename Kind>
  static constexpr NodeKind kindFor = std::is_same_v<Kind, Table>     ? NodeKind::Table
                                      : std::is_same_v<Kind, Object>  ? NodeKind::Object
                                      : std::is_same_v<Kind, Tensor>  ? NodeKind::Tensor
                                      : std::is_same_v<Kind, Storage> ? NodeKind::Storage
                                                                      : NodeKind::Function;
  template <typename Kind>
  static uint32_t entryOf(size_t position) {
    return position * kindRoom + static_cast<uint32_t>(kindFor<Kind>);
  }
  [[noreturn]] static void failFull();
  [[noreturn]] static void failAbsent();

  /// By id: the node's position in the list of its kind, times `kindRoom`, plus the kind.
  SharedBlocks<uint32_t> entries_;
  std::tuple<SharedBlocks<Table>, SharedBlocks<Object>, SharedBlocks<Tensor>, SharedBlocks<Storage>,
             SharedBlocks<Function>>
      lists_;
  std::shared_ptr<Strings> strings_;
};

}  // namespace wick

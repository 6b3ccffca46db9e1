#pragma once

#include <map>
#include <memory>
#include <string_view>
#include <vector>

#include "engine/graph/node.h"

namespace wick {

struct PythonFile;

/// The language in which a file was saved. It decides how paths and types are spelt, where modules
/// and roles come from, and which edits and findings apply.
enum class Dialect : uint8_t { Lua, Python };

/// The objects of one file. Nodes live in an arena and refer to each other by id.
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
    return blocks_ == other.blocks_ && roots == other.roots;
  }

  /// One more than the highest id.
  size_t size() const { return size_; }
  const Node& node(NodeId id) const { return (*blocks_[id / blockSize])[id % blockSize]; }

  // Each is null if `id` is noNode or another kind of node.
  const Table* table(NodeId id) const;
  const Object* object(NodeId id) const;
  const Tensor* tensor(NodeId id) const;
  const Storage* storage(NodeId id) const;
  const Function* function(NodeId id) const;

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
  /// A table with the values at 1, 2, ...
  NodeId addArray(const std::vector<Value>& values);
  NodeId addObject(std::string_view className, int version = 1);
  /// A contiguous tensor over a storage of its own. No sizes give an empty tensor.
  NodeId addTensor(TensorType type, const Shape& size = {}, Bytes data = zeroBytes());

  /// Changes a node in place, for every reference to it: `graph.edit<Tensor>(id).offset = 0`.
  template <typename Kind>
  Kind& edit(NodeId id) {
    return std::get<Kind>(editNode(id));
  }
  Node& editNode(NodeId id);
  /// Sets `id.name` of an object or a table. Nil removes the field.
  void setField(NodeId id, std::string_view name, Value value);
  void setClassName(NodeId id, std::string_view className);

private:
  class Strings;
  using Block = std::vector<Node>;
  static constexpr size_t blockSize = 512;

  Block& ownBlock(size_t index);

  std::vector<std::shared_ptr<Block>> blocks_;
  std::shared_ptr<Strings> strings_;
  size_t size_ = 0;
};

}  // namespace wick

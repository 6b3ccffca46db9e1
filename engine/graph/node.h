#pragma once

#include <variant>
#include <vector>

#include "engine/graph/shared_shape.h"
#include "engine/graph/slim_vector.h"
#include "engine/graph/source.h"
#include "engine/graph/tensor_type.h"
#include "engine/graph/value.h"

// A file with time-step clones has ten million nodes, so each kind is laid out without gaps.

namespace wick {

/// The class version of the oldest files, which have no "V n" before the class name.
inline constexpr int unversioned = -1;

struct Entry {
  Value key;
  Value value;
};

/// A Lua table or one of Python's containers, in the order of the file. A look-up is a linear
/// search.
struct Table {
  enum class Kind : uint8_t {
    Lua,
    Dict,
    Attributes,  ///< the dict of an object
    Members,     ///< the dict of a module's parameters, buffers or children
    // The keys of these four are positions from 0. A string in a key's place is the step of a path.
    List,
    Tuple,
    Set,
    FrozenSet,
    // No file holds these two. See key_groups.h.
    KeyIndex,
    KeyGroup,
  };

  [[no_unique_address]] SlimVector<Entry> entries;
  Kind kind = Kind::Lua;

  bool isDict() const { return kind >= Kind::Dict && kind <= Kind::Members; }
  bool isSequence() const { return kind >= Kind::List && kind <= Kind::FrozenSet; }

  /// Nil when absent.
  Value get(std::string_view name) const;
  Value get(Value key) const;

  /// The values at 1, 2, ... up to the first gap, as `ipairs` gives them. Linear time.
  std::vector<Value> array() const;

  /// Replaces in place or appends. Nil erases the key.
  void set(Value key, Value value);
};

/// An instance of a Lua class, or what a pickle asks Python to make.
struct Object {
  /// How the class writes itself.
  enum class Body : uint8_t {
    Fields,           ///< one table
    HeaderAndFields,  ///< `extra[0]`, then the table: nn.GPU, nn.DataParallelTable from version 2
    FieldsAndList,    ///< the table, a count, then pairs in `extra`: torch.MultiCudaTensor
    Hash,       ///< tds.Hash: a count and the entries of `fields`, which has no id in the file
    Vec,        ///< tds.Vec: a count and the values of `fields`, likewise
    Counter,    ///< tds.AtomicCounter: the number `extra[0]`
    Generator,  ///< torch.Generator: raw state, the string `extra[0]`
    // Python's ways to make an object. See partsOf in python.h.
    Call,              ///< `callable(*arguments)`
    New,               ///< `callable.__new__(callable, *arguments)`
    NewWithKeywords,   ///< the same, where the arguments are a tuple and a dict
    OldStyleInstance,  ///< of Python 2
  };

  Value className;
  int version = 1;
  /// A Table, or noNode for Counter and Generator.
  NodeId fields = noNode;
  [[no_unique_address]] SlimVector<Value> extra;
  Body body = Body::Fields;
};

/// What PyTorch keeps of a tensor beside its view.
struct TensorMarks {
  /// It has no dimensions. Its sizes here are {1}.
  bool isScalar : 1 = false;
  bool requiresGrad : 1 = false;
  bool isParameter : 1 = false;
  /// It stands for four arguments of a call: storage, offset, sizes and strides.
  bool isSpliced : 1 = false;

  bool operator==(const TensorMarks&) const = default;
};

/// A view of a storage. The reader guarantees, and edits must keep, that a tensor with elements
/// has a storage of its own type, sizes and strides of at least 0, and no element outside it.
struct Tensor {
  TensorType type;
  int8_t version = 1;
  TensorMarks marks;
  NodeId storage = noNode;
  /// In elements, from 0. Torch7's files count from 1.
  int64_t offset = 0;
  SharedShape size;
  SharedShape stride;

  /// 0 for rank 0, which is Torch7's empty tensor.
  int64_t count() const { return size.empty() ? 0 : elementCount(size); }
  /// The sizes as PyTorch has them.
  Shape shape() const { return marks.isScalar ? Shape() : size.get(); }
  bool isEmpty() const { return count() == 0; }
  /// Elements from the first to the last, gaps included.
  int64_t span() const;
  bool isContiguous() const;
  /// count() times the element width, so an expanded tensor may view more than its storage holds.
  uint64_t viewedBytes() const { return count() * widthOf(type.scalar); }
};

struct Storage {
  TensorType type;
  int8_t version = 1;
  /// PyTorch saved it as bytes, and its tensors name their type.
  bool isUntyped = false;
  int64_t count = 0;
  /// `count` packed little-endian elements of `type.scalar`.
  Bytes data;
  /// PyTorch's tag for the device: "cpu", "cuda:1". Nil where the format has none.
  Value location;

  uint64_t bytes() const { return count * widthOf(type.scalar); }
};

/// A saved Lua function. Its bytecode is kept as bytes and never run.
struct Function {
  /// The file's tag: 6 has no id; 7 lists plain upvalues; 8 lists `{name, id, value}` tables.
  int tag = 8;
  Value bytecode;
  Value upvalues;
};

using Node = std::variant<Table, Object, Tensor, Storage, Function>;
/// In the order of Node.
enum class NodeKind : uint8_t { Table, Object, Tensor, Storage, Function };

}  // namespace wick

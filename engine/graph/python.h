#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "engine/graph/graph.h"

// How a graph holds Python's values. Nothing in it is ever run: a call is a node like any other.

namespace wick {

/// What a PyTorch or safetensors file says beside its values.
struct PythonFile {
  enum class Kind : uint8_t { Pickle, TorchScript, Safetensors };

  /// Stored bytes, and the CRC-32 that the file gives for them.
  struct Checksum {
    std::string name;
    /// noNode for the pickle.
    NodeId storage = noNode;
    Piece content;
    uint32_t crc = 0;
  };

  struct ShardFlaw {
    /// Tensors are absent. Otherwise the index or a file beside it is out of date.
    bool isMissing = false;
    /// A whole sentence.
    std::string message;
  };

  Kind kind = Kind::Pickle;
  int protocol = 2;
  /// Early PyTorch saved the source of each module's class: by the bytes of its Global, the name of
  /// a file and the text.
  std::map<std::string, std::pair<std::string, std::string>, std::less<>> classSources;
  /// By name, the records of a zip that PyTorch does not need for the values, such as the code of
  /// TorchScript.
  std::map<std::string, Piece> attachments;
  std::vector<Checksum> checksums;
  std::vector<ShardFlaw> shardFlaws;

  /// No edit has changed the graph. The next three hold only as long as that is so.
  bool isAsRead = true;
  /// Another program has zipped it again, and compressed its tensors.
  bool isDeflated = false;
  /// What `weights_only` refuses in the spelling of the file, as phrases.
  std::vector<std::string> refusedSpellings;
  /// What the file would call or import without keeping the result.
  std::vector<std::string> hiddenCalls;
};

/// Gives the graph its own copy of the facts, to change.
PythonFile& editPythonFile(Graph& graph);

/// Whether a device tag names anything but the CPU.
bool isOnDevice(const Storage& storage);

/// Positions in Object::extra.
enum CallSlot : uint8_t { callableSlot, argumentsSlot, stateSlot, appendedSlot, callSlots };

/// All that a pickle says of an object. Those that it lacks are nil.
struct CallParts {
  Value callable;
  Value arguments;
  Value state;
  /// A List.
  Value appended;
  /// A dict.
  Value items;
};

/// The part that a user thinks of as the content of an object is in Object::fields: its items, or
/// else its attributes, or the arguments of a call that makes a tensor. The rest are in `extra`.
CallParts partsOf(const Graph& graph, const Object& object);

Value globalOf(const Graph& graph, std::string_view module, std::string_view name);
/// "builtins.set", also for Python 2's name of that. Empty unless `value` is a Global.
std::string nameOfGlobal(Value value);

NodeId addCall(Graph& graph, Object::Body body, Value callable, Value arguments);
NodeId addSequence(Graph& graph, Table::Kind kind, std::span<const Value> values);
NodeId addOrderedDict(Graph& graph, const std::vector<Entry>& entries);
/// Gives the entries of a sequence their positions as keys.
void renumber(Table& sequence);

/// The values of a list, a tuple or a set. Empty for anything else.
std::vector<Value> itemsOf(const Graph& graph, Value sequence);
/// The table of a dict, or of the items of an object. Null for anything else.
const Table* dictOf(const Graph& graph, NodeId id);

/// What Python would print for a value that is no node, cut short. Printable.
std::string spellPython(Value value);
/// See describeValue.
std::string describePython(const Graph& graph, Value value);

}  // namespace wick

#include "io/pytorch/pickler.h"

#include <fmt/format.h>

#include <bit>
#include <unordered_map>

#include "engine/graph/walk.h"
#include "io/format/output.h"
#include "io/pytorch/calls.h"
#include "io/pytorch/opcodes.h"

namespace wick::pytorch {
namespace {

/// As Python does, so that no reader needs a deep stack.
constexpr size_t batchSize = 1000;

class Pickler {
public:
  Pickler(const Graph& graph, bool isLegacy, const Progress& progress)
      : graph_(graph), file_(*graph.python), isLegacy_(isLegacy), progress_(progress) {}

  Pickle run() && {
    put(Op::Protocol, file_.protocol, 1);
    // A value in a cycle of tuples and calls is begun twice, and in a forged file without end.
    uint64_t budget = 1 << 20;
    for (NodeId id = 0; id < graph_.size(); ++id) budget += 8 * (slotCount(graph_, id) + 1);
    tasks_.push_back({Step::Write, graph_.roots.at(0)});
    for (uint64_t done = 0; !tasks_.empty(); ++done) {
      if (done + tasks_.size() > budget)
        throw LimitError("a value contains itself in a way that no pickle can spell");
      if (done % 65536 == 0) progress_.throwIfCancelled();
      const Task task = tasks_.back();
      tasks_.pop_back();
      perform(task);
      tasks_.insert(tasks_.end(), next_.rbegin(), next_.rend());
      next_.clear();
    }
    put(Op::Stop);
    return std::move(out_);
  }

private:
  enum class Step : uint8_t {
    Write,
    Put,       ///< the instruction
    Complete,  ///< the instruction has made the value from those before it
  };

  struct Task {
    Step step;
    Value value;
    Op op = Op::Stop;
  };

  void put(Op op) { out_.bytes += static_cast<char>(op); }
  void put(Op op, uint64_t number, size_t bytes) {
    put(op);
    out_.bytes += littleEndian(number, bytes);
  }
  void putCounted(Op brief, Op usual, std::string_view bytes) {
    if (bytes.size() > INT32_MAX) throw LimitError("a value in the pickle has more than 2 GB");
    bytes.size() < 256 && brief != usual ? put(brief, bytes.size(), 1)
                                         : put(usual, bytes.size(), 4);
    out_.bytes += bytes;
  }

  void thenWrite(Value value) { next_.push_back({Step::Write, value}); }
  void thenPut(Op op) { next_.push_back({Step::Put, {}, op}); }

  bool recall(Value value) {
    const auto found = memo_.find(value);
    if (found == memo_.end()) return false;
    found->second < 256 ? put(Op::Get1, found->second, 1) : put(Op::Get4, found->second, 4);
    return true;
  }

  void remember(Value value) {
    const size_t index = memo_.size();
    memo_.emplace(value, index);
    index < 256 ? put(Op::Put1, index, 1) : put(Op::Put4, index, 4);
  }

  void perform(const Task& task) {
    if (task.step == Step::Write) return write(task.value);
    put(task.op);
    if (task.step == Step::Put) return;
    if (memo_.contains(task.value)) {
      // Writing its parts has already led to it.
      put(Op::Pop);
      recall(task.value);
      return;
    }
    remember(task.value);
    if (const Object* object = graph_.object(task.value.id())) fillObject(partsOf(graph_, *object));
  }

  void write(Value value) {
    if (!value.isNode()) return writeScalar(value);
    const NodeId id = value.id();
    if (graph_.storage(id)) return writeStorage(id);
    if (graph_.tensor(id) && graph_.tensor(id)->marks.isSpliced)
      return writeView(*graph_.tensor(id));
    if (recall(value)) return;
    if (const Table* table = graph_.table(id)) return writeTable(value, *table);
    if (const Object* object = graph_.object(id)) return writeObject(value, *object);
    writeTensor(*graph_.tensor(id));
    remember(value);
  }

  void writeScalar(Value value) {
    using Kind = Value::Kind;
    if (value.isBoolean()) return put(value.isTrue() ? Op::True : Op::False);
    if (value.isNumber())
      return put(Op::Float, __builtin_bswap64(std::bit_cast<uint64_t>(*value.toNumber())), 8);
    if (value.kind() == Kind::Integer) return writeInteger(*value.toInteger());
    if (!value.holdsBytes()) return put(Op::None);
    if (recall(value)) return;
    if (value.kind() == Kind::String) putCounted(Op::String4, Op::String4, value.bytes());
    if (value.kind() == Kind::OldString) putCounted(Op::OldString1, Op::OldString4, value.bytes());
    if (value.kind() == Kind::BigInteger) putCounted(Op::Long1, Op::Long4, value.bytes());
    if (value.kind() == Kind::Blob) writeBlob(value.bytes());
    if (value.kind() == Kind::Global) writeNewGlobal(value.bytes());
    remember(value);
  }

  void writeInteger(int64_t number) {
    if (number >= 0 && number < 256) return put(Op::Int1, number, 1);
    if (number >= 0 && number < 65536) return put(Op::Int2, number, 2);
    if (number >= INT32_MIN && number <= INT32_MAX) return put(Op::Int4, number, 4);
    putCounted(Op::Long1, Op::Long4, littleEndian(number, 8));
  }

  void writeText(std::string_view text) { writeScalar(graph_.string(text)); }
  void writeGlobal(std::string_view module, std::string_view name) {
    writeScalar(globalOf(graph_, module, name));
  }
  std::string_view builtins() const { return file_.protocol < 3 ? "__builtin__" : "builtins"; }

  void writeBlob(std::string_view bytes) {
    if (file_.protocol >= 3) return putCounted(Op::Bytes1, Op::Bytes4, bytes);
    std::string text;
    for (const unsigned char byte : bytes) {
      if (byte >= 0x80) text += static_cast<char>(0xc0U | byte >> 6U);
      text += static_cast<char>(byte & (byte >= 0x80 ? 0xbfU : 0xffU));
    }
    writeGlobal("_codecs", "encode");
    putCounted(Op::String4, Op::String4, text);
    writeText("latin1");
    put(Op::Tuple2);
    put(Op::Reduce);
  }

  void writeNewGlobal(std::string_view text) {
    const auto source = isLegacy_ ? file_.classSources.find(text) : file_.classSources.end();
    if (source != file_.classSources.end()) {
      put(Op::Mark);
      writeText("module");
    }
    put(Op::Global);
    out_.bytes.append(text) += '\n';
    if (source == file_.classSources.end()) return;
    writeText(source->second.first);
    writeText(source->second.second);
    put(Op::Tuple);
    put(Op::PersistentId);
  }

  static bool isUntyped(const Storage& storage) {
    return storage.isUntyped || !hasStorageClass(storage.type.scalar);
  }

  void writeStorage(NodeId id) {
    const Storage& storage = *graph_.storage(id);
    const Scalar scalar = storage.type.scalar;
    if (scalar == Scalar::Float6E2M3 || scalar == Scalar::Float6E3M2 ||
        (isLegacy_ && isUntyped(storage))) {
      throw RequestError(fmt::format("PyTorch cannot load {} from this format", dtypeOf(scalar)));
    }
    const auto [key, isNew] = keys_.try_emplace(id, out_.storages.size());
    if (isNew) out_.storages.push_back(id);
    put(Op::Mark);
    writeText("storage");
    isUntyped(storage) ? writeGlobal("torch.storage", "UntypedStorage")
                       : writeGlobal("torch", fmt::format("{}Storage", nameOf(scalar)));
    putCounted(Op::String4, Op::String4, std::to_string(key->second));
    writeText(storage.location.isNil() ? "cpu" : storage.location.text());
    writeInteger(isUntyped(storage) ? static_cast<int64_t>(storage.bytes()) : storage.count);
    if (isLegacy_) put(Op::None);
    put(Op::Tuple);
    put(Op::PersistentId);
  }

  void writeView(const Tensor& tensor) {
    writeStorage(tensor.storage);
    writeInteger(tensor.offset);
    for (const SharedShape* numbers : {&tensor.size, &tensor.stride}) {
      put(Op::Mark);
      for (size_t d = 0; d < numbers->size() && !tensor.marks.isScalar; ++d)
        writeInteger((*numbers)[d]);
      put(Op::Tuple);
    }
  }

  void writeFlagAndHooks(bool requiresGrad) {
    put(requiresGrad ? Op::True : Op::False);
    writeGlobal("collections", "OrderedDict");
    put(Op::EmptyTuple);
    put(Op::Reduce);
  }

  void writeTensor(const Tensor& tensor) {
    const bool namesType = isUntyped(*graph_.storage(tensor.storage));
    if (tensor.marks.isParameter) writeGlobal("torch._utils", "_rebuild_parameter");
    writeGlobal("torch._utils", namesType ? "_rebuild_tensor_v3" : "_rebuild_tensor_v2");
    put(Op::Mark);
    writeView(tensor);
    writeFlagAndHooks(tensor.marks.requiresGrad && !tensor.marks.isParameter);
    if (namesType) writeGlobal("torch", dtypeOf(tensor.type.scalar));
    put(Op::Tuple);
    put(Op::Reduce);
    if (!tensor.marks.isParameter) return;
    writeFlagAndHooks(tensor.marks.requiresGrad);
    put(Op::Tuple3);
    put(Op::Reduce);
  }

  void fill(const Table& table, Op op) {
    for (size_t i = 0; i < table.entries.size(); ++i) {
      if (i % batchSize == 0) thenPut(Op::Mark);
      if (table.isDict()) thenWrite(table.entries[i].key);
      thenWrite(table.entries[i].value);
      if ((i + 1) % batchSize == 0 || i + 1 == table.entries.size()) thenPut(op);
    }
  }

  void writeTable(Value value, const Table& table) {
    using Kind = Table::Kind;
    if (table.kind == Kind::Tuple && table.entries.empty()) return put(Op::EmptyTuple);
    if (table.kind == Kind::Tuple) {
      put(Op::Mark);
      for (const Entry& entry : table.entries) thenWrite(entry.value);
      return next_.push_back({Step::Complete, value, Op::Tuple});
    }
    if (table.kind == Kind::Set || table.kind == Kind::FrozenSet) {
      writeGlobal(builtins(), table.kind == Kind::Set ? "set" : "frozenset");
      put(Op::EmptyList);
      fill(table, Op::Appends);
      thenPut(Op::Tuple1);
      return next_.push_back({Step::Complete, value, Op::Reduce});
    }
    put(table.isDict() ? Op::EmptyDict : Op::EmptyList);
    remember(value);
    fill(table, table.isDict() ? Op::SetItems : Op::Appends);
  }

  void writeObject(Value value, const Object& object) {
    using Body = Object::Body;
    const CallParts parts = partsOf(graph_, object);
    // A legacy file gives its storages their data only after all values have been made.
    if (isLegacy_ && object.className.text() == "torch._utils._rebuild_nested_tensor")
      throw RequestError("PyTorch cannot load a nested tensor from this format");
    if (object.body == Body::OldStyleInstance) put(Op::Mark);
    thenWrite(parts.callable);
    if (object.body == Body::Call || object.body == Body::New) {
      thenWrite(parts.arguments);
    } else {
      for (const Value argument : itemsOf(graph_, parts.arguments)) thenWrite(argument);
    }
    next_.push_back({Step::Complete, value,
                     object.body == Body::Call              ? Op::Reduce
                     : object.body == Body::New             ? Op::New
                     : object.body == Body::NewWithKeywords ? Op::NewWithKeywords
                                                            : Op::OldInstance});
  }

  void fillObject(const CallParts& parts) {
    if (parts.appended.isNode()) fill(*graph_.table(parts.appended.id()), Op::Appends);
    if (parts.items.isNode()) fill(*graph_.table(parts.items.id()), Op::SetItems);
    if (parts.state.isNil()) return;
    thenWrite(parts.state);
    thenPut(Op::Build);
  }

  const Graph& graph_;
  const PythonFile& file_;
  bool isLegacy_;
  const Progress& progress_;
  Pickle out_;
  /// The last is the next.
  std::vector<Task> tasks_;
  /// Those that the present task leads to, in their order.
  std::vector<Task> next_;
  std::unordered_map<Value, size_t> memo_;
  std::unordered_map<NodeId, size_t> keys_;
};

}  // namespace

Pickle pickle(const Graph& graph, bool isLegacy, const Progress& progress) {
  return Pickler(graph, isLegacy, progress).run();
}

}  // namespace wick::pytorch

#include "engine/graph/python.h"

#include <fmt/format.h>

#include "engine/base/text.h"
#include "engine/graph/numpy.h"
#include "engine/graph/path.h"

namespace wick {
namespace {

constexpr size_t longestText = 80;

std::string spellBigInteger(std::string_view bytes) {
  if (bytes.size() > longestText / 2) return fmt::format("an integer of {} bytes", bytes.size());
  const bool isNegative = static_cast<signed char>(bytes.back()) < 0;
  std::vector<unsigned> digits;  // of the magnitude in base 256, the lowest first
  unsigned carry = isNegative ? 1 : 0;
  for (const unsigned char byte : bytes) {
    carry += isNegative ? 255U - byte : byte;
    digits.push_back(carry % 256);
    carry /= 256;
  }
  std::string text;
  while (!digits.empty()) {
    unsigned rest = 0;
    for (size_t i = digits.size(); i-- > 0; rest %= 10) {
      rest = rest * 256 + digits[i];
      digits[i] = rest / 10;
    }
    text.insert(0, 1, static_cast<char>('0' + rest));
    while (!digits.empty() && digits.back() == 0) digits.pop_back();
  }
  return (isNegative ? "-" : "") + text;
}

std::string_view nameOf(Table::Kind kind) {
  switch (kind) {
    case Table::Kind::List:
      return "list";
    case Table::Kind::Tuple:
      return "tuple";
    case Table::Kind::Set:
      return "set";
    case Table::Kind::FrozenSet:
      return "frozenset";
    default:
      return "dict";
  }
}

std::string describeObject(const Graph& graph, NodeId id) {
  if (const std::optional<NumpyValue> array = readNumpy(graph, id)) {
    if (!array->isScalar)
      return fmt::format("numpy {} {}", dtypeOf(array->scalar), formatShape(array->shape));
    if (const Value plain = array->toValue(); !plain.isNil())
      return fmt::format("numpy {} {}", dtypeOf(array->scalar), spellPython(plain));
  }
  std::string name = printable(graph.className(id).substr(0, longestText));
  if (const Table* items = dictOf(graph, id))
    return fmt::format("{} of {}", name, items->entries.size());
  const Table* arguments = graph.table(graph.object(id)->extra[argumentsSlot].id());
  if (arguments && arguments->entries.size() == 1 && !arguments->entries[0].value.isNode())
    return fmt::format("{}({})", name, spellPython(arguments->entries[0].value));
  return name;
}

}  // namespace

PythonFile& editPythonFile(Graph& graph) {
  const auto own = std::make_shared<PythonFile>(graph.python ? *graph.python : PythonFile());
  graph.python = own;
  return *own;
}

bool isOnDevice(const Storage& storage) {
  return !storage.location.isNil() && storage.location.text() != "cpu";
}

CallParts partsOf(const Graph& graph, const Object& object) {
  CallParts parts{object.extra[callableSlot], object.extra[argumentsSlot], object.extra[stateSlot],
                  object.extra[appendedSlot]};
  if (const Table* fields = graph.table(object.fields)) {
    (fields->kind == Table::Kind::Tuple        ? parts.arguments
     : fields->kind == Table::Kind::Attributes ? parts.state
                                               : parts.items) = Value::node(object.fields);
  }
  return parts;
}

Value globalOf(const Graph& graph, std::string_view module, std::string_view name) {
  return graph.string(fmt::format("{}\n{}", module, name), Value::Kind::Global);
}

std::string nameOfGlobal(Value value) {
  if (value.kind() != Value::Kind::Global) return "";
  const size_t end = value.bytes().find('\n');
  std::string_view module = value.bytes().substr(0, end);
  if (module == "__builtin__") module = "builtins";
  if (module == "copy_reg") module = "copyreg";
  return fmt::format("{}.{}", module, value.bytes().substr(end + 1));
}

NodeId addCall(Graph& graph, Object::Body body, Value callable, Value arguments) {
  std::string name = nameOfGlobal(callable);
  if (const Table* table = graph.table(arguments.id());
      name == "copyreg._reconstructor" && table && !table->entries.empty()) {
    name = nameOfGlobal(table->entries[0].value);
  }
  return graph.add(Object{.className = graph.string(name.empty() ? "the result of a call" : name),
                          .version = unversioned,
                          .extra = {callable, arguments, {}, {}},
                          .body = body});
}

NodeId addSequence(Graph& graph, Table::Kind kind, std::span<const Value> values) {
  Table table{.kind = kind};
  table.entries.reserve(values.size());
  for (const Value value : values) table.entries.push_back({{}, value});
  renumber(table);
  return graph.add(std::move(table));
}

NodeId addOrderedDict(Graph& graph, const std::vector<Entry>& entries) {
  const Value none = Value::node(addSequence(graph, Table::Kind::Tuple, {}));
  const NodeId items = graph.add(Table{entries, Table::Kind::Dict});
  const NodeId id =
      addCall(graph, Object::Body::Call, globalOf(graph, "collections", "OrderedDict"), none);
  graph.edit<Object>(id).fields = items;
  return id;
}

void renumber(Table& sequence) {
  int64_t position = 0;
  for (Entry& entry : sequence.entries) entry.key = Value::integer(position++);
}

std::vector<Value> itemsOf(const Graph& graph, Value sequence) {
  std::vector<Value> values;
  const Table* table = graph.table(sequence.id());
  if (!table || !table->isSequence()) return values;
  values.reserve(table->entries.size());
  for (const Entry& entry : table->entries) values.push_back(entry.value);
  return values;
}

const Table* dictOf(const Graph& graph, NodeId id) {
  const Table* table = graph.table(graph.fieldsOf(id));
  if (!table || !table->isDict()) return nullptr;
  return table->kind == Table::Kind::Attributes && graph.object(id) ? nullptr : table;
}

std::string spellPython(Value value) {
  switch (value.kind()) {
    case Value::Kind::Boolean:
      return value.isTrue() ? "True" : "False";
    case Value::Kind::Integer:
      return std::to_string(*value.toInteger());
    case Value::Kind::Number: {
      const std::string text = fmt::format("{}", *value.toNumber());
      return text.find_first_of(".en") == std::string::npos ? text + ".0" : text;
    }
    case Value::Kind::String:
    case Value::Kind::OldString:
      return quoteText(value.text().substr(0, longestText)) +
             (value.text().size() > longestText ? "..." : "");
    case Value::Kind::Blob:
      return plural(value.bytes().size(), "byte");
    case Value::Kind::BigInteger:
      return spellBigInteger(value.bytes());
    case Value::Kind::Global:
      return printable(nameOfGlobal(value));
    default:
      return value.isNil() ? "nothing" : "None";
  }
}

std::string describePython(const Graph& graph, Value value) {
  const NodeId id = value.id();
  if (id == noNode) return spellPython(value);
  if (const Tensor* tensor = graph.tensor(id)) {
    return fmt::format("{} {} {}", tensor->marks.isParameter ? "Parameter" : "tensor",
                       dtypeOf(tensor->type.scalar), describeShape(*tensor));
  }
  if (const Storage* storage = graph.storage(id))
    return fmt::format("storage {} {}", dtypeOf(storage->type.scalar), storage->count);
  const Table* table = graph.table(id);
  if (!table) return describeObject(graph, id);
  if (table->kind == Table::Kind::KeyGroup) return "the keys that start so";
  return fmt::format("{} of {}", nameOf(table->kind), table->entries.size());
}

}  // namespace wick

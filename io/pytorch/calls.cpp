#include "io/pytorch/calls.h"

#include <fmt/format.h>

#include <algorithm>

#include "engine/base/text.h"
#include "engine/graph/walk.h"
#include "engine/model/python/kinds.h"

namespace wick::pytorch {
namespace {

constexpr std::string_view rebuild = "torch._utils._rebuild_";
constexpr size_t mostDimensions = 64;
constexpr int64_t mostElements = int64_t{1} << 58;

/// What `text.encode('latin1')` gives, where `text` is UTF-8.
std::optional<std::string> latin1Of(std::string_view text) {
  std::string bytes;
  for (size_t i = 0; i < text.size(); ++i) {
    unsigned code = static_cast<unsigned char>(text[i]);
    if (code >= 0x80) {
      const unsigned next = ++i < text.size() ? static_cast<unsigned char>(text[i]) : 0;
      if ((code & 0xfeU) != 0xc2 || (next & 0xc0U) != 0x80) return std::nullopt;
      code = (code & 3U) << 6U | (next & 0x3fU);
    }
    bytes += static_cast<char>(code);
  }
  return bytes;
}

bool isKind(const Graph& graph, Value value, Table::Kind kind) {
  return graph.table(value.id()) && graph.table(value.id())->kind == kind;
}

std::optional<Shape> sizesOf(const Graph& graph, Value tuple) {
  if (graph.className(tuple.id()) == "torch.Size") {
    const Table* arguments = graph.table(partsOf(graph, *graph.object(tuple.id())).arguments.id());
    if (arguments->entries.size() == 1) tuple = arguments->entries[0].value;
  }
  const Table* table = graph.table(tuple.id());
  if (!table || !table->isSequence() || table->entries.size() > mostDimensions) return std::nullopt;
  Shape sizes;
  for (const Entry& entry : table->entries) {
    if (entry.value.kind() != Value::Kind::Integer) return std::nullopt;
    sizes.push_back(*entry.value.toInteger());
  }
  return sizes;
}

}  // namespace

bool hasStorageClass(Scalar scalar) {
  return scalar <= Scalar::Bool || scalar == Scalar::ComplexFloat ||
         scalar == Scalar::ComplexDouble || (scalar >= Scalar::QInt8 && scalar <= Scalar::QUInt2x4);
}

Calls::Calls(Reading& reading)
    : reading_(reading),
      graph_(reading.graph),
      emptyTuple_(Value::node(addSequence(graph_, Table::Kind::Tuple, {}))) {}

/// A few bytes can name a large value again, and so ask for it to be copied any number of times.
void Calls::spend(const Input& input, size_t amount) {
  constexpr uint64_t allowance = 1 << 20;
  spent_ += amount;
  if (spent_ > allowance + 4 * input.position())
    input.fail("it uses the same values too many times over");
}

std::vector<Value> Calls::itemsOf(const Input& input, Value sequence) {
  std::vector<Value> items = wick::itemsOf(graph_, sequence);
  spend(input, items.size());
  return items;
}

Value Calls::make(const Input& input, Object::Body body, Value callable, Value arguments) {
  if (!isKind(graph_, arguments, Table::Kind::Tuple))
    input.fail("the arguments of a call are no tuple");
  if (body == Object::Body::Call) {
    const std::string name = nameOfGlobal(callable);
    const bool makesTensor = name.starts_with(rebuild) ||
                             name.starts_with("torch._tensor._rebuild_") ||
                             name == "torch.nn.parameter.Parameter";
    const std::vector<Value> items = itemsOf(input, arguments);
    const Value value =
        makesTensor ? makeTensor(input, callable, items) : makePlain(input, name, items);
    if (!value.isNil()) {
      if (!graph_.object(value.id())) reading_.globals.erase(callable);
      return value;
    }
  }
  return Value::node(addCall(graph_, body, callable, arguments));
}

Value Calls::makePlain(const Input& input, const std::string& name,
                       const std::vector<Value>& arguments) {
  const Value first = arguments.empty() ? Value() : arguments[0];
  const bool takesList = arguments.size() == 1 && isKind(graph_, first, Table::Kind::List);
  if (name == "builtins.set" && takesList)
    return Value::node(addSequence(graph_, Table::Kind::Set, itemsOf(input, first)));
  if (name == "builtins.frozenset" && takesList) {
    reading_.noteSpelling("a frozenset");
    return Value::node(addSequence(graph_, Table::Kind::FrozenSet, itemsOf(input, first)));
  }
  if (name == "builtins.bytes" && arguments.empty()) {
    reading_.noteSpelling("empty bytes");
    return graph_.string("", Value::Kind::Blob);
  }
  if (name == "_codecs.encode" && arguments.size() == 2 && first.kind() == Value::Kind::String &&
      arguments[1].text() == "latin1") {
    spend(input, first.text().size());
    if (const auto bytes = latin1Of(first.text())) return graph_.string(*bytes, Value::Kind::Blob);
  }
  if (name == "torch.storage._load_from_bytes" && arguments.size() == 1 && readEmbedded) {
    spend(input, first.bytes().size());
    reading_.noteSpelling("storages that plain pickle.dump wrote");
    return readEmbedded({ownedBytes(first.bytes()), first.bytes().size()});
  }
  if (name != "collections.OrderedDict" || !takesList) return {};
  // Python 2 passes the items to the constructor.
  std::vector<Entry> entries;
  for (const Value item : itemsOf(input, first)) {
    const std::vector<Value> pair = itemsOf(input, item);
    if (pair.size() != 2) return {};
    entries.push_back({pair[0], pair[1]});
  }
  if (!entries.empty()) return Value::node(addOrderedDict(graph_, entries));
  return Value::node(addCall(graph_, Object::Body::Call,
                             globalOf(graph_, "collections", "OrderedDict"), emptyTuple_));
}

bool Calls::isEmptyHooks(Value hooks) const {
  const Object* object = graph_.object(hooks.id());
  return hooks == Value::none() ||
         (object && object->className.text() == "collections.OrderedDict" &&
          object->fields == noNode &&
          graph_.table(object->extra[argumentsSlot].id())->entries.empty() &&
          object->extra[stateSlot].isNil());
}

Value Calls::addLabelled(const std::vector<Value>& values,
                         const std::vector<std::string_view>& labels) {
  const NodeId tuple = addSequence(graph_, Table::Kind::Tuple, values);
  for (size_t i = 0; i < std::min(values.size(), labels.size()); ++i) {
    if (values[i].isNode() && labels[i] != "-")
      graph_.edit<Table>(tuple).entries[i].key = graph_.string(labels[i]);
  }
  return Value::node(tuple);
}

Value Calls::makeTensor(const Input& input, Value callable, std::vector<Value> arguments) {
  const std::string name = nameOfGlobal(callable);
  constexpr std::string_view marker = "._rebuild_";
  const size_t start = name.find(marker);
  const std::string function = start == name.npos ? name : name.substr(start + marker.size());
  const auto areUsual = [&](size_t count) {
    return arguments.size() == count && arguments[1].isBoolean() && isEmptyHooks(arguments[2]);
  };
  std::vector<std::string_view> labels{""};
  if (std::optional<Tensor> view = takeView(input, name, arguments)) {
    if ((function == "tensor" && arguments.size() == 1) ||
        (function == "tensor_v2" && areUsual(3)) || (function == "tensor_v3" && areUsual(4))) {
      view->marks.requiresGrad = arguments.size() > 1 && arguments[1].isTrue();
      return Value::node(graph_.add(*view));
    }
    view->marks.isSpliced = true;
    arguments[0] = Value::node(graph_.add(*view));
    if (function == "qtensor" && arguments.size() > 1 &&
        isKind(graph_, arguments[1], Table::Kind::Tuple)) {
      arguments[1] = addLabelled(itemsOf(input, arguments[1]),
                                 {"-", "q_per_channel_scales()", "q_per_channel_zero_points()"});
      labels = {"", ""};
    }
  } else if (function == "parameter" && areUsual(3) && graph_.tensor(arguments[0].id())) {
    Tensor parameter = *graph_.tensor(arguments[0].id());
    parameter.marks.isParameter = true;
    parameter.marks.requiresGrad = arguments[1].isTrue();
    return Value::node(graph_.add(parameter));
  } else if (function.starts_with("from_type") && arguments.size() == 4 &&
             isKind(graph_, arguments[2], Table::Kind::Tuple)) {
    std::vector<Value> inner = itemsOf(input, arguments[2]);
    if (std::optional<Tensor> own = takeView(input, nameOfGlobal(arguments[0]), inner)) {
      own->marks.isSpliced = true;
      inner[0] = Value::node(graph_.add(*own));
      arguments[2] = addLabelled(inner, {""});
    }
    labels = {"-", "-", ""};
  } else if (function == "sparse_tensor" && arguments.size() == 2 &&
             isKind(graph_, arguments[1], Table::Kind::Tuple)) {
    const std::vector<Value> parts = itemsOf(input, arguments[1]);
    const bool isCompressed = parts.size() > 2 && graph_.tensor(parts[2].id());
    arguments[1] = isCompressed
                       ? addLabelled(parts, {"crow_indices()", "col_indices()", "values()"})
                       : addLabelled(parts, {"_indices()", "_values()"});
    labels = {"-", ""};
  }
  const NodeId content = addLabelled(arguments, labels).id();
  const NodeId call = addCall(graph_, Object::Body::Call, callable, {});
  graph_.edit<Object>(call).fields = content;
  return Value::node(call);
}

/// Leaves the first argument in place of the four that spell a view.
std::optional<Tensor> Calls::takeView(const Input& input, std::string_view function,
                                      std::vector<Value>& arguments) {
  if (!function.starts_with(rebuild) || arguments.size() < 4) return std::nullopt;
  function.remove_prefix(rebuild.size());
  const bool namesType = function == "tensor_v3";
  if (!namesType && function != "tensor" && function != "tensor_v2" && function != "qtensor")
    return std::nullopt;
  const NodeId storage = arguments[0].id();
  const std::optional<Shape> size = sizesOf(graph_, arguments[2]);
  const std::optional<Shape> stride = sizesOf(graph_, arguments[3]);
  if (!graph_.storage(storage) || arguments[1].kind() != Value::Kind::Integer || !size || !stride)
    return std::nullopt;

  constexpr std::string_view torch = "torch.";
  const std::string dtype = namesType && arguments.size() > 6 ? nameOfGlobal(arguments[6]) : "";
  const std::optional<Scalar> named =
      dtype.starts_with(torch) ? scalarOfDtype(dtype.substr(torch.size())) : std::nullopt;
  if (graph_.storage(storage)->isUntyped ? !takeType(storage, named) : namesType)
    return std::nullopt;
  // The sizes of these count values, several to an element of the storage.
  const Scalar scalar = graph_.storage(storage)->type.scalar;
  if (scalar == Scalar::QUInt4x2 || scalar == Scalar::QUInt2x4) return std::nullopt;
  // Before PyTorch 0.4, no sizes meant no elements.
  if (size->empty() && graph_.storage(storage)->count == 0) return std::nullopt;

  std::optional<Tensor> view = viewOf(storage, *arguments[1].toInteger(), *size, *stride);
  if (!view) {
    input.fail(fmt::format("a tensor of size {} does not fit its storage of {}", formatShape(*size),
                           plural(graph_.storage(storage)->count, "element")));
  }
  arguments.erase(arguments.begin() + 1, arguments.begin() + 4);
  return view;
}

/// An untyped storage takes the type of its first tensor.
bool Calls::takeType(NodeId storage, std::optional<Scalar> scalar) {
  if (!scalar || slices_.contains(storage)) return false;
  if (typed_.contains(storage)) return graph_.storage(storage)->type.scalar == *scalar;
  if (graph_.storage(storage)->count % widthOf(*scalar) != 0) return false;
  Storage& bytes = graph_.edit<Storage>(storage);
  bytes.count /= static_cast<int64_t>(widthOf(*scalar));
  bytes.type.scalar = *scalar;
  typed_.insert(storage);
  return true;
}

std::optional<Tensor> Calls::viewOf(NodeId storage, int64_t offset, Shape size,
                                    Shape stride) const {
  const auto isWrong = [](int64_t number) { return number < 0 || number > mostElements; };
  if (size.size() != stride.size() || isWrong(offset) || std::ranges::any_of(size, isWrong) ||
      std::ranges::any_of(stride, isWrong)) {
    return std::nullopt;
  }
  Tensor view{.type = graph_.storage(storage)->type,
              .marks = {.isScalar = size.empty()},
              .storage = storage,
              .offset = offset,
              .size = size,
              .stride = stride};
  if (view.marks.isScalar) view.size = view.stride = {1};
  if (view.count() > mostElements ||
      (!view.isEmpty() && view.span() > graph_.storage(storage)->count - offset))
    return std::nullopt;
  if (const auto slice = slices_.find(storage); slice != slices_.end()) {
    view.storage = slice->second.first;
    view.offset += slice->second.second;
  }
  return view;
}

NodeId Calls::addStorage(const Input& input, Value type, Value location, int64_t count) {
  const std::string name = nameOfGlobal(type);
  constexpr std::string_view suffix = "Storage";
  const std::string_view last = std::string_view(name).substr(name.rfind('.') + 1);
  const bool isUntyped = last == "UntypedStorage";
  const std::string_view stem =
      last.ends_with(suffix) ? last.substr(0, last.size() - suffix.size()) : "";
  const Scalar scalar = scalarNamed(stem).value_or(Scalar::Byte);
  if (!name.starts_with("torch.") || (!isUntyped && stem != nameOf(scalar)) ||
      !hasStorageClass(scalar))
    input.fail(fmt::format("a storage has the unknown type {}", spellPython(type)));
  if (count < 0 || count > mostElements || !location.isString())
    input.fail("a storage has no proper size or device");
  return graph_.add(Storage{.type = {scalar},
                            .isUntyped = isUntyped,
                            .count = count,
                            .data = zeroBytes(),
                            .location = graph_.string(location.text())});
}

NodeId Calls::addSlice(const Input& input, NodeId whole, int64_t offset, int64_t count) {
  Storage slice = *graph_.storage(whole);
  if (offset < 0 || count < 0 || count > slice.count - offset || slice.isUntyped ||
      slices_.contains(whole))
    input.fail("a part of a storage lies outside it");
  slice.count = count;
  const NodeId id = graph_.add(std::move(slice));
  slices_[id] = {whole, offset};
  return id;
}

void Calls::fillSlices() {
  for (const auto& [slice, place] : slices_) {
    const Storage whole = *graph_.storage(place.first);
    graph_.edit<Storage>(slice).data =
        whole.data.advanced(place.second * widthOf(whole.type.scalar));
  }
}

Table& Calls::tableToFill(const Input& input, Value target, Table::Kind kind) {
  const NodeId id = target.id();
  if (const Table* table = graph_.table(id);
      table && (table->kind == kind || (kind == Table::Kind::Dict && table->isDict())))
    return graph_.edit<Table>(id);
  // A pickler gives an object its items before its state.
  if (!graph_.object(id) || kind == Table::Kind::Set || isTensorLike(graph_, id) ||
      !partsOf(graph_, *graph_.object(id)).state.isNil()) {
    input.fail("it adds items to a value that cannot take them");
  }
  const Slot slot{id, kind == Table::Kind::Dict ? 0U : appendedSlot + 1U};
  if (valueAt(graph_, slot).isNil())
    setValueAt(graph_, slot, Value::node(graph_.add(Table{.kind = kind})));
  return graph_.edit<Table>(valueAt(graph_, slot).id());
}

void Calls::build(const Input& input, Value object, Value state) {
  const NodeId id = object.id();
  if (!graph_.object(id) || !partsOf(graph_, *graph_.object(id)).state.isNil())
    input.fail("it gives a state to a value that cannot take one");
  const Table* dict = graph_.table(state.id());
  const bool areAttributes = dict && dict->isDict();
  if (areAttributes && dict->kind != Table::Kind::Attributes) {
    graph_.edit<Table>(state.id()).kind = Table::Kind::Attributes;
    markMembers(state.id());
  }
  Object& target = graph_.edit<Object>(id);
  if (areAttributes && target.fields == noNode) {
    target.fields = state.id();
  } else {
    target.extra[stateSlot] = state;
  }
}

void Calls::markMembers(NodeId attributes) {
  if (graph_.field(attributes, "_parameters").isNil() ||
      graph_.field(attributes, "_modules").isNil())
    return;
  for (const char* name : {"_parameters", "_buffers", "_modules"}) {
    const NodeId members = graph_.fieldsOf(graph_.field(attributes, name).id());
    if (isKind(graph_, Value::node(members), Table::Kind::Dict))
      graph_.edit<Table>(members).kind = Table::Kind::Members;
  }
}

}  // namespace wick::pytorch

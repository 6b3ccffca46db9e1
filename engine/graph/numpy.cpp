#include "engine/graph/numpy.h"

#include <algorithm>

#include "engine/graph/elements.h"
#include "engine/graph/python.h"

namespace wick {
namespace {

constexpr size_t mostDimensions = 64;

/// The items of a tuple that is no longer than numpy makes any.
std::vector<Value> fewItemsOf(const Graph& graph, Value tuple) {
  const Table* table = graph.table(tuple.id());
  return table && table->entries.size() <= mostDimensions ? itemsOf(graph, tuple)
                                                          : std::vector<Value>();
}

/// numpy 2 renamed `numpy.core` to `numpy._core`.
bool isNumpyFunction(std::string_view name, std::string_view rest) {
  return name == std::string("numpy.core.").append(rest) ||
         name == std::string("numpy._core.").append(rest);
}

bool readType(const Graph& graph, Value dtype, NumpyValue& array) {
  using enum Scalar;
  constexpr std::pair<std::string_view, Scalar> codes[]{
      {"b1", Bool},  {"i1", Char},   {"i2", Short},        {"i4", Int},           {"i8", Long},
      {"u1", Byte},  {"u2", UInt16}, {"u4", UInt32},       {"u8", UInt64},        {"f2", Half},
      {"f4", Float}, {"f8", Double}, {"c8", ComplexFloat}, {"c16", ComplexDouble}};
  if (graph.className(dtype.id()) != "numpy.dtype") return false;
  const CallParts parts = partsOf(graph, *graph.object(dtype.id()));
  const std::vector<Value> arguments = fewItemsOf(graph, parts.arguments);
  const std::vector<Value> state = fewItemsOf(graph, parts.state);
  if (arguments.empty() || state.size() < 2) return false;
  const auto* code =
      std::ranges::find(codes, arguments[0].text(), [](auto row) { return row.first; });
  if (code == std::end(codes)) return false;
  array.scalar = code->second;
  array.isBigEndian = state[1].text() == ">";
  return true;
}

bool readShape(const Graph& graph, Value sizes, NumpyValue& array) {
  for (const Value size : fewItemsOf(graph, sizes))
    array.shape.push_back(size.toInteger().value_or(-1));
  return graph.table(sizes.id()) && graph.table(sizes.id())->entries.size() == array.shape.size();
}

bool readData(const Graph& graph, Value data, NumpyValue& array) {
  if (graph.className(data.id()) == "builtins.bytearray") {
    const auto arguments = fewItemsOf(graph, partsOf(graph, *graph.object(data.id())).arguments);
    if (arguments.size() == 1) data = arguments[0];
  }
  array.data = data.bytes();
  int64_t bytes = widthOf(array.scalar);
  int64_t room = 1;
  for (const int64_t size : array.shape) {
    // An empty array must have strides that fit, too.
    if (size < 0 || __builtin_mul_overflow(bytes, size, &bytes) ||
        __builtin_mul_overflow(room, std::max<int64_t>(size, 1), &room)) {
      return false;
    }
  }
  return (data.kind() == Value::Kind::Blob || data.kind() == Value::Kind::OldString) &&
         bytes == std::ssize(array.data);
}

}  // namespace

Bytes NumpyValue::bytes() const {
  return isBigEndian ? swappedBytes(ownedBytes(data), scalar) : ownedBytes(data);
}

Value NumpyValue::toValue() const {
  if (data.empty() || componentOf(scalar)) return {};
  const auto first = [&]<typename Number>(Scalar as, Number number) {
    castBytes(bytes(), scalar, as).read(0, std::as_writable_bytes(std::span(&number, 1)));
    return number;
  };
  if (isFloating(scalar)) return Value::number(first(Scalar::Double, 0.0));
  const int64_t whole = first(scalar == Scalar::UInt64 ? scalar : Scalar::Long, int64_t{0});
  if (scalar == Scalar::UInt64 && whole < 0) return {};
  return scalar == Scalar::Bool ? Value::boolean(whole != 0) : Value::integer(whole);
}

Tensor tensorOfArray(Graph& graph, const NumpyValue& array) {
  const Scalar scalar = array.scalar == Scalar::UInt16   ? Scalar::Int
                        : array.scalar == Scalar::UInt32 ? Scalar::Long
                                                         : array.scalar;
  Shape size = array.shape.empty() ? Shape{1} : array.shape;
  if (array.isFortran) std::ranges::reverse(size);
  Tensor tensor = *graph.tensor(
      graph.addTensor({scalar}, size, castBytes(array.bytes(), array.scalar, scalar)));
  if (array.isFortran) tensor = transposeOf(tensor);
  tensor.marks.isScalar = array.shape.empty();
  return tensor;
}

std::optional<NumpyValue> readNumpy(const Graph& graph, NodeId id) {
  const std::string_view name = graph.className(id);
  if (!name.starts_with("numpy.")) return std::nullopt;
  const CallParts parts = partsOf(graph, *graph.object(id));
  const std::vector<Value> arguments = fewItemsOf(graph, parts.arguments);
  const std::vector<Value> state = fewItemsOf(graph, parts.state);
  NumpyValue array;
  bool isRead = false;
  if (isNumpyFunction(name, "multiarray.scalar") && arguments.size() == 2) {
    array.isScalar = true;
    isRead = readType(graph, arguments[0], array) && readData(graph, arguments[1], array);
  } else if (isNumpyFunction(name, "multiarray._reconstruct") && state.size() == 5) {
    array.isFortran = state[3] == Value::boolean(true) || state[3] == Value::integer(1);
    isRead = readShape(graph, state[1], array) && readType(graph, state[2], array) &&
             readData(graph, state[4], array);
  } else if (isNumpyFunction(name, "numeric._frombuffer") && arguments.size() == 4) {
    array.isFortran = arguments[3].text() == "F";
    isRead = readType(graph, arguments[1], array) && readShape(graph, arguments[2], array) &&
             readData(graph, arguments[0], array);
  }
  return isRead ? std::optional(array) : std::nullopt;
}

}  // namespace wick

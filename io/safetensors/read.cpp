#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "engine/base/text.h"
#include "io/safetensors/safetensors.h"
#include "io/safetensors/types.h"

namespace wick::safetensors {
namespace {

using Json = nlohmann::json;

constexpr uint64_t lengthBytes = 8;
constexpr size_t mostDimensions = 64;

struct Listed {
  std::string_view name;
  Scalar scalar = Scalar::Float;
  Shape shape;
  uint64_t begin = 0;
  uint64_t end = 0;
};

[[noreturn]] void fail(const std::string& problem) {
  throw FormatError(problem, lengthBytes);
}

Json parseHeader(const Piece& content, uint64_t length) {
  constexpr ptrdiff_t mostContainers = 6'000'000;
  if (length > content.size - lengthBytes) {
    fail(fmt::format(
        "it is cut off inside its header, so no tensor is whole. It is missing more than {}",
        plural(length - (content.size - lengthBytes), "byte")));
  }
  const std::string text = Piece{content.bytes.advanced(lengthBytes), length}.text();
  if (std::ranges::count_if(text, [](char c) { return c == '[' || c == '{'; }) > mostContainers)
    fail("its header has more than 6 million lists and objects");
  Json header = Json::parse(text, nullptr, false);
  if (!header.is_object()) fail("its header is not valid JSON");
  return header;
}

Shape numbersIn(const Json& entry, const char* field, std::string_view name) {
  const auto list = entry.find(field);
  const auto isCount = [](const Json& number) {
    return number.is_number_unsigned() && number.get<uint64_t>() <= INT64_MAX;
  };
  if (list == entry.end() || !list->is_array() || list->size() > mostDimensions ||
      !std::ranges::all_of(*list, isCount))
    fail(fmt::format("{} has no proper {}", printable(name), field));
  return list->get<Shape>();
}

Listed parseEntry(std::string_view name, const Json& entry) {
  const auto dtype = entry.find("dtype");
  const std::string type =
      dtype != entry.end() && dtype->is_string() ? dtype->get<std::string>() : "";
  const auto* row = std::ranges::find(types, type, &TypeRow::name);
  if (row == types.end())
    fail(fmt::format("{} has the unknown dtype \"{}\"", printable(name), printable(type)));
  Shape shape = numbersIn(entry, "shape", name);
  if (row->bits != 8) {
    if (shape.empty() || checkedMultiply(shape.back(), row->bits) % 8 != 0)
      fail(fmt::format("the rows of {} do not end on whole bytes", printable(name)));
    shape.back() = shape.back() * row->bits / 8;
  }
  const Shape offsets = numbersIn(entry, "data_offsets", name);
  const int64_t bytes =
      checkedMultiply(elementCount(shape), static_cast<int64_t>(widthOf(row->scalar)));
  if (offsets.size() != 2 || offsets[1] - offsets[0] != bytes)
    fail(fmt::format("the offsets of {} do not span the {} that its shape needs", printable(name),
                     plural(bytes, "byte")));
  return {name, row->scalar, std::move(shape), static_cast<uint64_t>(offsets[0]),
          static_cast<uint64_t>(offsets[1])};
}

void addMetadata(Graph& graph, NodeId root, const Json& metadata) {
  if (metadata.is_null()) return;
  if (!metadata.is_object() || !std::ranges::all_of(metadata, &Json::is_string))
    fail("its metadata is not a map of strings");
  Table dict{.kind = Table::Kind::Dict};
  for (const auto& item : metadata.items())
    dict.entries.push_back(
        {graph.string(item.key()), graph.string(item.value().get_ref<const std::string&>())});
  const Value value = Value::node(graph.add(std::move(dict)));
  const NodeId state =
      graph.add(Table{{{graph.string(metadataKey), value}}, Table::Kind::Attributes});
  graph.edit<Object>(root).extra[stateSlot] = Value::node(state);
}

}  // namespace

bool recognises(std::string_view head) {
  if (head.size() < lengthBytes + 2) return false;
  const uint64_t length = fromLittleEndian(head.substr(0, lengthBytes));
  return length >= 2 && length <= longestHeader && head[lengthBytes] == '{' &&
         std::string_view("\"} \t\r\n").find(head[lengthBytes + 1]) != std::string_view::npos;
}

Value read(Reading& reading, const Piece& content) {
  Graph& graph = reading.graph;
  reading.file.kind = PythonFile::Kind::Safetensors;
  const uint64_t length = fromLittleEndian(Piece{content.bytes, lengthBytes}.text());
  const Json header = parseHeader(content, length);
  std::vector<Listed> tensors;
  for (auto item = header.begin(); item != header.end(); ++item) {
    if (item.key() != metadataKey) tensors.push_back(parseEntry(item.key(), item.value()));
  }
  std::ranges::stable_sort(
      tensors, {}, [](const Listed& tensor) { return std::pair(tensor.begin, tensor.end); });

  const Piece data{content.bytes.advanced(lengthBytes + length),
                   content.size - lengthBytes - length};
  std::vector<Entry> entries;
  uint64_t end = 0;
  for (const Listed& tensor : tensors) {
    reading.progress.report("Reading", entries.size(), tensors.size());
    if (tensor.begin != end)
      fail(fmt::format("{} overlaps another tensor, or leaves a hole before it",
                       printable(tensor.name)));
    end = tensor.end;
    const NodeId id =
        graph.addTensor({tensor.scalar}, tensor.shape.empty() ? Shape{1} : tensor.shape,
                        data.bytes.advanced(tensor.begin));
    graph.edit<Tensor>(id).marks.isScalar = tensor.shape.empty();
    entries.push_back({graph.string(tensor.name), Value::node(id)});
  }
  const NodeId root = addOrderedDict(graph, entries);
  if (const auto metadata = header.find(metadataKey); metadata != header.end())
    addMetadata(graph, root, *metadata);
  if (end < data.size)
    fail(fmt::format("it has {} after its last tensor", plural(data.size - end, "byte")));
  if (end > data.size) {
    reading.failCut(Value::node(root), plural(end - data.size, "byte"), [&](const Tensor& tensor) {
      const Storage& storage = *graph.storage(tensor.storage);
      return storage.data.offset - content.bytes.offset + storage.bytes() <= content.size;
    });
  }
  return Value::node(root);
}

}  // namespace wick::safetensors

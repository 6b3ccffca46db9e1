#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "engine/base/text.h"
#include "engine/graph/elements.h"
#include "engine/graph/path.h"
#include "engine/model/ties.h"
#include "io/safetensors/safetensors.h"
#include "io/safetensors/types.h"

namespace wick::safetensors {
namespace {

void refuseTies(const Graph& graph, const Progress& progress) {
  const Inventory inventory(graph, progress);
  const std::vector<Tie> ties = findTies(inventory);
  if (ties.empty()) return;
  const auto pathOf = [&](size_t member) {
    return inventory.pathOf(inventory.views()[ties[0].views[member]].slot);
  };
  throw RequestError(fmt::format(
      "safetensors cannot hold the tie between {} and {}: pass --format zip to keep it, "
      "or export the file to write a copy for each",
      pathOf(0), pathOf(1)));
}

}  // namespace

std::string preambleOf(std::vector<Record>& records,
                       const std::map<std::string, std::string>& metadata) {
  // The widest first, so that every tensor is aligned when the file is mapped.
  std::ranges::stable_sort(records, std::greater(),
                           [](const Record& record) { return widthOf(record.scalar); });
  nlohmann::json header = nlohmann::json::object();
  if (!metadata.empty()) header[metadataKey] = metadata;
  int64_t offset = 0;
  for (const Record& record : records) {
    const auto* row = std::ranges::find(types, record.scalar, &TypeRow::scalar);
    if (row == types.end() || record.name == metadataKey || header.contains(record.name) ||
        (row->bits != 8 && record.shape.empty())) {
      throw RequestError(fmt::format("safetensors cannot hold {}, a tensor of {}",
                                     printable(record.name), dtypeOf(record.scalar)));
    }
    const int64_t end = checkedAdd(
        offset,
        checkedMultiply(elementCount(record.shape), static_cast<int64_t>(widthOf(record.scalar))));
    Shape shape = record.shape;
    if (row->bits != 8) shape.back() = checkedMultiply(shape.back(), 8) / row->bits;
    header[record.name] = {{"dtype", row->name}, {"shape", shape}, {"data_offsets", {offset, end}}};
    offset = end;
  }
  std::string text;
  try {
    text = header.dump();
  } catch (const nlohmann::json::type_error&) {
    throw RequestError("safetensors cannot hold a key that is not UTF-8");
  }
  text.append(-text.size() % sizeof(uint64_t), ' ');
  if (text.size() > longestHeader)
    throw LimitError("there are too many tensors for a safetensors header: export to HDF5");
  return littleEndian(text.size(), sizeof(uint64_t)) + text;
}

std::map<std::string, std::string> metadataOf(const Graph& graph) {
  std::map<std::string, std::string> metadata;
  const Object* root = graph.isPython() ? graph.object(graph.roots.at(0).id()) : nullptr;
  const Table* dict =
      root ? dictOf(graph, graph.field(root->extra[stateSlot].id(), metadataKey).id()) : nullptr;
  if (!dict) return metadata;
  for (const auto& [key, value] : dict->entries) metadata.emplace(key.text(), value.text());
  return metadata;
}

void write(const Graph& graph, Output& output, const Progress& progress) {
  const Table* dict = dictOf(graph, graph.roots.at(0).id());
  if (!dict) {
    throw RequestError(
        fmt::format("safetensors holds tensors by name, and not {}: pass --format zip",
                    describeValue(graph, graph.roots[0])));
  }
  std::vector<Record> records;
  std::unordered_set<NodeId> storages;
  for (const auto& [key, value] : dict->entries) {
    const Tensor* tensor = graph.tensor(value.id());
    if (!tensor || !key.isString()) {
      throw RequestError(fmt::format(
          "safetensors holds only tensors by name, and {} is {}: export the file instead",
          describeValue(graph, key), describeValue(graph, value)));
    }
    storages.insert(tensor->storage);
    records.push_back(
        {std::string(key.text()), tensor->type.scalar, tensor->shape(), records.size()});
  }
  if (storages.size() < records.size()) refuseTies(graph, progress);
  output.put(preambleOf(records, metadataOf(graph)));
  for (const Record& record : records) {
    const Tensor& tensor = *graph.tensor(dict->entries[record.origin].value.id());
    output.put({denseBytes(graph, tensor), tensor.viewedBytes()});
  }
}

}  // namespace wick::safetensors

#include "io/pytorch/storage_ids.h"

namespace wick::pytorch {
namespace {

constexpr size_t longestId = 6;
constexpr size_t longestKey = 1000;

std::vector<Value> partsOfId(const Graph& graph, Value id) {
  const Table* table = graph.table(id.id());
  return table && table->entries.size() <= longestId ? itemsOf(graph, id) : std::vector<Value>();
}

}  // namespace

Value StorageIds::operator()(Value id) {
  const Graph& graph = calls_.reading().graph;
  const std::vector<Value> parts = partsOfId(graph, id);
  if (!parts.empty() && parts[0].text() == "module")
    return takeClassSource(calls_.reading(), input_, std::span(parts).subspan(1));
  if (parts.size() < 5 || parts[0].text() != "storage" || !parts[2].isString() ||
      parts[2].text().size() > longestKey)
    input_.fail("it has a persistent id that is not PyTorch's");
  auto storage = storages.find(parts[2].text());
  // As in PyTorch, the first use of a key decides what it is.
  if (storage == storages.end()) {
    const NodeId added =
        calls_.addStorage(input_, parts[1], parts[3], parts[4].toInteger().value_or(-1));
    storage = storages.emplace(parts[2].text(), added).first;
  }
  if (parts.size() == 5 || parts[5] == Value::none()) return Value::node(storage->second);
  const std::vector<Value> slice = partsOfId(graph, parts[5]);
  if (slice.size() != 3) input_.fail("it has a persistent id that is not PyTorch's");
  return Value::node(calls_.addSlice(input_, storage->second, slice[1].toInteger().value_or(-1),
                                     slice[2].toInteger().value_or(-1)));
}

Value takeClassSource(Reading& reading, const Input& input,
                      std::span<const Value> classFileAndSource) {
  constexpr size_t mostSources = 1000;
  constexpr size_t longestSource = 200'000;
  if (classFileAndSource.size() != 3 || classFileAndSource[0].kind() != Value::Kind::Global)
    input.fail("it has a persistent id that is not PyTorch's");
  reading.noteSpelling("the saved source of a module's class");
  const std::string_view file = classFileAndSource[1].text();
  const std::string_view source = classFileAndSource[2].text();
  if (reading.file.classSources.size() == mostSources ||
      file.size() + source.size() > longestSource)
    input.fail("it holds the sources of too many classes, or one that is too long");
  if (!source.empty())
    reading.file.classSources.try_emplace(std::string(classFileAndSource[0].bytes()), file, source);
  return classFileAndSource[0];
}

}  // namespace wick::pytorch

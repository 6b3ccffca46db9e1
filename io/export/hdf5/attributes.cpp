#include "io/export/hdf5/attributes.h"

#include <utility>

#include "engine/base/text.h"
#include "engine/catalog/catalog.h"
#include "engine/graph/elements.h"
#include "io/export/names.h"

namespace wick::hdf5 {
namespace {

/// An attribute, with its name, must fit in 64 KB.
constexpr size_t mostNumbers = 4096;
constexpr size_t longestName = 1024;

std::optional<Array<double>> numbersOf(const Graph& graph, Value value, int rank) {
  if (const auto number = value.toNumber()) return Array<double>{{}, {*number}};
  if (rank == 0) return std::nullopt;
  if (const Storage* storage = graph.storage(value.id())) {
    if (storage->count == 0 || std::cmp_greater(storage->count, mostNumbers)) return std::nullopt;
    return Array<double>{{storage->count}, readDoubles(graph, value.id())};
  }
  const Table* table = graph.table(value.id());
  if (!table || table->entries.empty() || table->entries.size() > mostNumbers) return std::nullopt;
  const std::vector<Value> items = table->array();
  if (items.size() != table->entries.size()) return std::nullopt;

  Array<double> all;
  for (const Value item : items) {
    const auto row = numbersOf(graph, item, rank - 1);
    if (!row || (!all.elements.empty() && row->shape != all.shape)) return std::nullopt;
    all.shape = row->shape;
    all.elements.insert(all.elements.end(), row->elements.begin(), row->elements.end());
    if (all.elements.size() > mostNumbers) return std::nullopt;
  }
  all.shape.insert(all.shape.begin(), std::ssize(items));
  return all;
}

std::optional<Attribute> attributeOf(const Graph& graph, Value value) {
  if (value.isBoolean()) return value.isTrue();
  if (value.isString()) return printable(value.text());
  const auto numbers = numbersOf(graph, value, 2);
  if (!numbers) return std::nullopt;
  Array<int64_t> integers{numbers->shape};
  for (const double number : numbers->elements) {
    const std::optional<int64_t> integer = Value::number(number).toInteger();
    if (!integer) return *numbers;
    integers.elements.push_back(*integer);
  }
  return integers;
}

}  // namespace

std::map<std::string, Attribute> attributesOf(const Graph& graph, NodeId module) {
  std::map<std::string, Attribute> attributes{{"class", printable(graph.className(module))}};
  const ClassInfo* info = classOf(graph, module);
  for (const auto& [key, value] : graph.table(graph.fieldsOf(module))->entries) {
    if (!key.isString() || key.text().size() > longestName) continue;
    const FieldKind kind = info->kindOf(key.text());
    if (kind != FieldKind::Unknown && kind != FieldKind::State) continue;
    if (auto attribute = attributeOf(graph, value)) {
      attributes.emplace(escapeKey(key.text()), std::move(*attribute));
    }
  }
  return attributes;
}

}  // namespace wick::hdf5

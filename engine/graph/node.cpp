#include "engine/graph/node.h"

#include <algorithm>

namespace wick {

// Searches run backwards: of two equal keys, Lua keeps the later one.

Value Table::get(std::string_view name) const {
  for (size_t i = entries.size(); i-- > 0;) {
    if (entries[i].key.isString() && entries[i].key.text() == name) return entries[i].value;
  }
  return {};
}

Value Table::get(Value key) const {
  for (size_t i = entries.size(); i-- > 0;) {
    if (entries[i].key == key) return entries[i].value;
  }
  return {};
}

std::vector<Value> Table::array() const {
  std::vector<Value> values(entries.size());
  for (const Entry& entry : entries) {
    const int64_t index = entry.key.toInteger().value_or(0);
    if (index >= 1 && index <= std::ssize(values)) values[index - 1] = entry.value;
  }
  values.erase(std::find(values.begin(), values.end(), Value()), values.end());
  return values;
}

void Table::set(Value key, Value value) {
  if (value.isNil()) {
    entries.eraseIf([&](const Entry& entry) { return entry.key == key; });
    return;
  }
  bool found = false;
  for (Entry& entry : entries) {
    if (entry.key == key) {
      entry.value = value;
      found = true;
    }
  }
  if (!found) entries.push_back({key, value});
}

int64_t Tensor::span() const {
  if (isEmpty()) return 0;
  const Shape& sizes = size;
  const Shape& strides = stride;
  int64_t span = 1;
  for (size_t i = 0; i < sizes.size(); ++i) {
    span = checkedAdd(span, checkedMultiply(sizes[i] - 1, strides[i]));
  }
  return span;
}

bool Tensor::isContiguous() const {
  if (isEmpty()) return true;
  const Shape& sizes = size;
  const Shape& strides = stride;
  int64_t expected = 1;
  for (size_t i = sizes.size(); i-- > 0;) {
    if (sizes[i] != 1 && strides[i] != expected) return false;
    expected *= sizes[i];
  }
  return true;
}

}  // namespace wick

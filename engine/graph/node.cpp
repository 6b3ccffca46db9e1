#include "engine/graph/node.h"

#include <algorithm>
#include <cmath>

namespace wick {

std::optional<int64_t> Value::toInteger() const {
  if (kind_ == Kind::Integer) return static_cast<int64_t>(bits());
  const std::optional<double> number = toNumber();
  if (!number || !(std::abs(*number) <= 0x1p53) || *number != std::trunc(*number)) {
    return std::nullopt;
  }
  return static_cast<int64_t>(*number);
}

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
    std::erase_if(entries, [&](const Entry& entry) { return entry.key == key; });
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
  int64_t span = 1;
  for (size_t i = 0; i < size.size(); ++i) {
    span = checkedAdd(span, checkedMultiply(size[i] - 1, stride[i]));
  }
  return span;
}

bool Tensor::isContiguous() const {
  if (isEmpty()) return true;
  int64_t expected = 1;
  for (size_t i = size.size(); i-- > 0;) {
    if (size[i] != 1 && stride[i] != expected) return false;
    expected *= size[i];
  }
  return true;
}

}  // namespace wick

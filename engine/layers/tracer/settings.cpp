#include "engine/layers/tracer/settings.h"

#include <fmt/format.h>

#include <cmath>

#include "engine/compute/tensor.h"
#include "engine/graph/elements.h"
#include "engine/graph/path.h"

namespace wick::layers {

namespace {

[[noreturn]] void wrongField(const Graph& graph, std::string_view name, Value value,
                             std::string_view expected) {
  if (value.isNil()) invalid(fmt::format("{} is missing", name));
  invalid(fmt::format("{} must be {}, not {}", name, expected, describeValue(graph, value)));
}

int64_t wholeNumber(const Graph& graph, std::string_view name, Value value) {
  const std::optional<double> number = value.toNumber();
  if (!number || !(std::abs(*number) <= Settings::maxInteger)) {
    wrongField(graph, name, value, "a number below 2^31");
  }
  return static_cast<int64_t>(*number);
}

}  // namespace

void unsupported(const std::string& message) {
  throw LayerError(message, {.fault = Fault::Unsupported});
}

void invalid(const std::string& message) {
  throw LayerError(message, {.fault = Fault::Invalid});
}

void badInput(const std::string& message, std::optional<SizeMismatch> mismatch) {
  throw LayerError(message, {.fault = Fault::BadInput, .mismatch = mismatch});
}

int Settings::version() const {
  const Object* object = graph_.object(module_);
  return object != nullptr ? object->version : unversioned;
}

Value Settings::field(std::string_view name) const {
  return graph_.field(module_, name);
}

bool Settings::flag(std::string_view name, bool fallback) const {
  const Value value = field(name);
  return value.isNil() ? fallback : value.isTrue();
}

double Settings::number(std::string_view name, std::optional<double> fallback) const {
  const Value value = field(name);
  if (!value.isTrue() && fallback) return *fallback;
  const std::optional<double> number = value.toNumber();
  if (!number || std::isnan(*number)) wrongField(graph_, name, value, "a number");
  return *number;
}

int64_t Settings::integer(std::string_view name, std::optional<int64_t> fallback) const {
  const Value value = field(name);
  return !value.isTrue() && fallback ? *fallback : wholeNumber(graph_, name, value);
}

int64_t Settings::positive(std::string_view name, std::optional<int64_t> fallback) const {
  const int64_t result = integer(name, fallback);
  if (result < 1) wrongField(graph_, name, field(name), "at least 1");
  return result;
}

int64_t Settings::nonNegative(std::string_view name, std::optional<int64_t> fallback) const {
  const int64_t result = integer(name, fallback);
  if (result < 0) wrongField(graph_, name, field(name), "at least 0");
  return result;
}

Shape Settings::sizesIn(Value value, std::string_view name) const {
  std::vector<Value> items;
  if (const Storage* storage = graph_.storage(value.id())) {
    if (storage->count <= compute::maxRank) {
      for (const double size : readDoubles(graph_, value.id()))
        items.push_back(Value::number(size));
    }
  } else {
    items = graph_.array(value.id());
  }
  if (items.empty() || items.size() > compute::maxRank) {
    wrongField(graph_, name, value, fmt::format("1 to {} sizes", compute::maxRank));
  }
  Shape sizes;
  for (const Value item : items) sizes.push_back(wholeNumber(graph_, name, item));
  return sizes;
}

const Tensor& Settings::storedTensor(std::string_view name) const {
  const Value value = field(name);
  const Tensor* tensor = graph_.tensor(value.id());
  if (tensor == nullptr) wrongField(graph_, name, value, "a tensor");
  if (tensor->isEmpty()) invalid(fmt::format("{} is empty", name));
  if (tensor->size.size() > compute::maxRank) {
    unsupported(fmt::format("{} has over {} dimensions", name, compute::maxRank));
  }
  return *tensor;
}

NodeId Settings::child(std::string_view name) const {
  const Value value = field(name);
  if (graph_.className(value.id()).empty()) wrongField(graph_, name, value, "a module");
  return value.id();
}

std::vector<NodeId> Settings::children() const {
  const Value modules = field("modules");
  if (graph_.table(modules.id()) == nullptr) wrongField(graph_, "modules", modules, "a table");
  std::vector<NodeId> result;
  for (const Value item : graph_.array(modules.id())) {
    if (graph_.className(item.id()).empty()) {
      wrongField(graph_, fmt::format("modules[{}]", result.size() + 1), item, "a module");
    }
    result.push_back(item.id());
  }
  return result;
}

NodeId Settings::firstChild() const {
  if (!has("modules") && has("module")) return child("module");
  const std::vector<NodeId> all = children();
  if (all.empty()) invalid("it holds no module");
  return all.front();
}

}  // namespace wick::layers

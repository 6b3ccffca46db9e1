#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "engine/graph/graph.h"
#include "engine/layers/trace.h"

namespace wick::layers {

// How a layer gives up. The tracer adds the module and its class.
[[noreturn]] void unsupported(const std::string& message);
[[noreturn]] void invalid(const std::string& message);
[[noreturn]] void badInput(const std::string& message, std::optional<SizeMismatch> mismatch = {});

/// The fields of one module, checked as they are read. One that is absent without a fallback, of
/// the wrong kind or out of range is Fault::Invalid.
class Settings {
public:
  /// The largest magnitude of a whole-number setting, which THNN takes as an int.
  static constexpr int64_t maxInteger = INT32_MAX;

  Settings(const Graph& graph, NodeId module) : graph_(graph), module_(module) {}

  const Graph& graph() const { return graph_; }
  NodeId module() const { return module_; }
  /// Of the class, as the file gives it.
  int version() const;

  Value field(std::string_view name) const;
  /// Lua's `if self.name then`.
  bool has(std::string_view name) const { return field(name).isTrue(); }
  bool flag(std::string_view name, bool fallback) const;
  std::string_view text(std::string_view name) const { return field(name).text(); }

  double number(std::string_view name, std::optional<double> fallback = {}) const;
  /// A fraction is cut off, as LuaJIT does when it passes `(kW - 1) / 2` to THNN.
  int64_t integer(std::string_view name, std::optional<int64_t> fallback = {}) const;
  int64_t positive(std::string_view name, std::optional<int64_t> fallback = {}) const;
  int64_t nonNegative(std::string_view name, std::optional<int64_t> fallback = {}) const;

  /// The sizes in a LongStorage or a table of numbers.
  Shape sizes(std::string_view name) const { return sizesIn(field(name), name); }
  Shape sizesIn(Value value, std::string_view name) const;

  /// The tensor in a field, which must have elements.
  const Tensor& storedTensor(std::string_view name) const;

  /// The module in a field.
  NodeId child(std::string_view name) const;
  /// The items of `modules`.
  std::vector<NodeId> children() const;
  /// `modules[1]`, or where an early decorator has no such table, `module`.
  NodeId firstChild() const;

private:
  const Graph& graph_;
  NodeId module_;
};

}  // namespace wick::layers

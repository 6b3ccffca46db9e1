#pragma once

#include <bit>
#include <cmath>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace wick {

/// Names a node of a Graph. Edits never renumber nodes, so an id holds in every later snapshot.
using NodeId = uint32_t;
inline constexpr NodeId noNode = UINT32_MAX;

/// A value in 8 bytes: nil, a boolean, a number, a string, a reference to a node, or one of the
/// values that only Python has. Texts come from a Graph, and live as long as any snapshot of it.
class Value {
public:
  enum class Kind : uint8_t {
    Nil,  ///< no value at all, which Python's None is not
    Boolean,
    Number,
    String,
    Node,
    None,
    Integer,
    // These hold bytes, as a String does.
    OldString,   ///< a str of Python 2, in no known encoding
    Blob,        ///< bytes
    BigInteger,  ///< past 64 bits: little-endian, in two's complement
    Global,      ///< a class or a function: its module, a line break and its name
  };

  Value() = default;
  static Value boolean(bool value) { return {tagOf(Kind::Boolean), value ? 1U : 0U}; }
  static Value number(double value) {
    const auto bits = std::bit_cast<uint64_t>(value);
    if (bits + leastNumber < leastNumber) return boxed(tagOf(Kind::Number), bits);
    return {0, bits + leastNumber};
  }
  static Value integer(int64_t value) {
    const Value small(tagOf(Kind::Integer), static_cast<uint64_t>(value) & payloadMask);
    return small.integerValue() == value ? small : boxed(wideInteger, value);
  }
  static Value none() { return {tagOf(Kind::None), 0}; }
  /// Nil for noNode.
  static Value node(NodeId id) { return id == noNode ? Value() : Value(tagOf(Kind::Node), id); }

  Kind kind() const {
    if (bits_ >= leastNumber) return Kind::Number;
    return tag() == wideInteger ? Kind::Integer : static_cast<Kind>(tag());
  }
  bool isNil() const { return bits_ == 0; }
  bool isBoolean() const { return is(Kind::Boolean); }
  bool isNumber() const { return bits_ >= leastNumber || is(Kind::Number); }
  bool isString() const { return is(Kind::String) || is(Kind::OldString); }
  bool holdsBytes() const { return is(Kind::String) || kind() >= Kind::OldString; }
  bool isNode() const { return is(Kind::Node); }

  /// Lua's truth: everything but nil and false.
  bool isTrue() const { return isBoolean() ? payload() == 1 : !isNil(); }

  std::optional<double> toNumber() const {
    if (kind() == Kind::Integer) return static_cast<double>(integerValue());
    return isNumber() ? std::optional(numberValue()) : std::nullopt;
  }

  /// An Integer, or a Number that is whole and at most 2^53 in magnitude.
  std::optional<int64_t> toInteger() const {
    if (kind() == Kind::Integer) return integerValue();
    if (!isNumber() || !(std::abs(numberValue()) <= 0x1p53)) return std::nullopt;
    const auto whole = static_cast<int64_t>(numberValue());
    return static_cast<double>(whole) == numberValue() ? std::optional(whole) : std::nullopt;
  }

  /// Empty unless this is a string.
  std::string_view text() const { return isString() ? pointee<std::string>() : empty; }
  /// Empty unless holdsBytes.
  std::string_view bytes() const { return holdsBytes() ? pointee<std::string>() : empty; }

  /// noNode unless this is a reference.
  NodeId id() const { return isNode() ? static_cast<NodeId>(bits_) : noNode; }

  /// Identity within one graph and its snapshots. Numbers compare by their bits.
  bool operator==(const Value&) const = default;
  size_t hash() const { return (bits_ ^ bits_ >> 32U) * 0x9e3779b97f4a7c15U >> 20U; }

private:
  friend class Graph;

  // A number is its bits plus `leastNumber`. What lies below that is a tag of 4 bits over a payload
  // of 48, which holds any pointer. The rare numbers that do not fit (minus infinity, negative NaNs
  // and long integers) are boxed: the payload points to the program's one copy of their bits.
  static constexpr unsigned payloadBits = 48;
  static constexpr uint64_t payloadMask = (uint64_t{1} << payloadBits) - 1;
  static constexpr uint64_t leastNumber = uint64_t{16} << payloadBits;
  static constexpr uint64_t wideInteger = 15;
  static constexpr std::string_view empty = "";

  Value(uint64_t tag, uint64_t payload) : bits_(tag << payloadBits | payload) {}
  static Value boxed(uint64_t tag, uint64_t bits);
  static uint64_t tagOf(Kind kind) { return static_cast<uint64_t>(kind); }

  uint64_t tag() const { return bits_ >> payloadBits; }
  bool is(Kind kind) const { return tag() == tagOf(kind); }
  uint64_t payload() const { return bits_ & payloadMask; }
  template <typename Target>
  const Target& pointee() const {
    return *std::bit_cast<const Target*>(payload());
  }
  double numberValue() const {
    return std::bit_cast<double>(bits_ >= leastNumber ? bits_ - leastNumber : pointee<uint64_t>());
  }
  int64_t integerValue() const {
    if (tag() == wideInteger) return static_cast<int64_t>(pointee<uint64_t>());
    return static_cast<int64_t>(bits_ << (64 - payloadBits)) >> (64 - payloadBits);
  }

  uint64_t bits_ = 0;
};

}  // namespace wick

template <>
struct std::hash<wick::Value> {
  size_t operator()(wick::Value value) const { return value.hash(); }
};

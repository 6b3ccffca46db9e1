#pragma once

#include <bit>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace wick {

/// Names a node of a Graph. Edits never renumber nodes, so an id holds in every later snapshot.
using NodeId = uint32_t;
inline constexpr NodeId noNode = UINT32_MAX;

/// A value in 12 bytes: nil, a boolean, a number, a string, a reference to a node, or one of the
/// values that only Python has. Texts come from a Graph, and live as long as any snapshot of it.
class Value {
public:
  enum class Kind : uint32_t {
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
  static Value boolean(bool value) { return {Kind::Boolean, value ? 1U : 0U}; }
  static Value number(double value) { return {Kind::Number, std::bit_cast<uint64_t>(value)}; }
  static Value integer(int64_t value) { return {Kind::Integer, static_cast<uint64_t>(value)}; }
  static Value none() { return {Kind::None, 0}; }
  /// Nil for noNode.
  static Value node(NodeId id) { return id == noNode ? Value() : Value(Kind::Node, id); }

  Kind kind() const { return kind_; }
  bool isNil() const { return kind_ == Kind::Nil; }
  bool isBoolean() const { return kind_ == Kind::Boolean; }
  bool isNumber() const { return kind_ == Kind::Number; }
  bool isString() const { return kind_ == Kind::String || kind_ == Kind::OldString; }
  bool holdsBytes() const { return kind_ == Kind::String || kind_ >= Kind::OldString; }
  bool isNode() const { return kind_ == Kind::Node; }

  /// Lua's truth: everything but nil and false.
  bool isTrue() const { return isBoolean() ? bits() == 1 : !isNil(); }

  std::optional<double> toNumber() const {
    if (kind_ == Kind::Integer) return static_cast<double>(static_cast<int64_t>(bits()));
    return isNumber() ? std::optional(std::bit_cast<double>(bits())) : std::nullopt;
  }

  /// An Integer, or a Number that is whole and at most 2^53 in magnitude.
  std::optional<int64_t> toInteger() const;

  /// Empty unless this is a string.
  std::string_view text() const { return isString() ? bytes() : ""; }
  /// Empty unless holdsBytes.
  std::string_view bytes() const {
    return holdsBytes() ? std::string_view(*std::bit_cast<const std::string*>(bits())) : "";
  }

  /// noNode unless this is a reference.
  NodeId id() const { return isNode() ? payload_[0] : noNode; }

  /// Identity within one graph and its snapshots. Numbers compare by their bits.
  bool operator==(const Value& other) const {
    return kind_ == other.kind_ && bits() == other.bits();
  }
  size_t hash() const { return (bits() * 0x9e3779b97f4a7c15U >> 20U) + static_cast<size_t>(kind_); }

private:
  friend class Graph;

  Value(Kind kind, uint64_t bits)
      : kind_(kind), payload_{static_cast<uint32_t>(bits), static_cast<uint32_t>(bits >> 32U)} {}
  uint64_t bits() const { return payload_[0] | uint64_t{payload_[1]} << 32U; }

  Kind kind_ = Kind::Nil;
  uint32_t payload_[2]{};
};

}  // namespace wick

template <>
struct std::hash<wick::Value> {
  size_t operator()(wick::Value value) const { return value.hash(); }
};

#pragma once

// Python's spelling. Text from a file enters the source only through `stringLiteral` and
// `identifierOf`.

#include <fmt/format.h>

#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "engine/base/shape.h"

namespace wick::python {

/// A constant as Python writes it.
struct Literal {
  // NOLINTBEGIN(google-explicit-constructor)
  Literal(bool value) : text(value ? "True" : "False") {}
  Literal(int value) : text(std::to_string(value)) {}
  Literal(int64_t value) : text(std::to_string(value)) {}
  Literal(double value);
  Literal(const Shape& tuple);
  // NOLINTEND(google-explicit-constructor)
  Literal(const char*) = delete;

  static Literal code(std::string text);
  /// One number where all of them are equal, as torch.nn takes the sizes of a window.
  static Literal perAxis(const Shape& sizes);

  std::string text;
};

/// A string literal of printable ASCII. Other bytes become the characters of their codes.
std::string stringLiteral(std::string_view bytes);

/// "i2h_1" as it is, "inputGate" as "input_gate". Empty if the text has no letter to start with.
std::string identifierOf(std::string_view text);
/// "nn.SpatialFoo" as "SpatialFoo". Never empty.
std::string classNameOf(std::string_view luaClass);

/// Hands out the names of one scope, none twice and none that is `taken`.
class Names {
public:
  explicit Names(const std::set<std::string>& taken) : taken_(taken) {}

  /// `wish`, or `wish` with a number.
  std::string claim(const std::string& wish);

private:
  const std::set<std::string>& taken_;
  std::set<std::string> claimed_;
  std::map<std::string, int> counts_;
};

/// Keywords, and the builtins and imports that generated code relies on.
const std::set<std::string>& reservedWords();
/// Those, and the attributes of nn.Module.
const std::set<std::string>& reservedAttributes();

/// The names that code mentions outside strings and comments, attributes left out.
std::set<std::string> namesIn(std::string_view code);

/// How tightly an expression holds together.
enum class Grip : uint8_t { Loose, Sum, Product, Atom };
Grip gripOf(std::string_view expression);

/// A statement as lines of at most 88 columns where brackets allow, each ending in a line break.
std::string layOut(size_t indent, std::string_view statement);

}  // namespace wick::python

template <>
struct fmt::formatter<wick::python::Literal> : fmt::formatter<std::string_view> {
  auto format(const wick::python::Literal& literal, fmt::format_context& context) const {
    return formatter<std::string_view>::format(literal.text, context);
  }
};

#pragma once

#include <map>
#include <string>
#include <vector>

#include "engine/layers/nested.h"
#include "io/export/python/part.h"

namespace wick::python {

/// A value in a `forward`: a Python expression, or a table whose items are known one by one. An
/// expression may itself stand for a list. It refers to earlier values by marks, which `finish`
/// replaces.
using Symbol = layers::Nested<std::string>;
using Symbols = std::vector<Symbol>;

/// The expression, or a list of the items.
std::string textOf(const Symbol& symbol);

/// Builds one generated class. Values are defined one by one. At the end, those that nothing needs
/// are dropped, and most that are used once move into the expression that uses them.
class Function {
public:
  /// `annotation` is its type. A `name` may start with a star.
  Symbol argument(const std::string& name, std::string annotation);
  bool isArgument(const Symbol& value) const;
  /// It has nothing but arguments so far.
  bool isEmpty() const { return steps_.empty() || steps_.back().kind == Step::Kind::Argument; }
  /// Gives each expression in `value` a mark of its own, so that it is computed once. `wish` names
  /// the variable if one is needed.
  Symbol let(const Symbol& value, const std::string& wish);
  /// Keeps a value in a variable of this name, unless it has a name already.
  void name(const Symbol& value, const std::string& wish);
  /// A statement that is there for its effect.
  void perform(std::string statement);

  /// The items of a value that has just `count`.
  Symbols unpack(const Symbol& table, size_t count);
  /// A negative index counts from the end.
  Symbol item(const Symbol& table, int64_t index);

  /// Makes it an attribute, or finds an equal one that shares all its tensors. Returns "self.name".
  std::string hold(Part member, const std::string& wish);
  Symbol call(Part module, const Symbols& arguments, const std::string& wish);

  /// From now on `current` gives `result` for the tensor `target`.
  void overwrite(const Symbol& target, const Symbol& result, NodeId writer);
  /// What in-place modules have made of a value. Adds those modules to `writers`.
  Symbol current(const Symbol& value, std::set<NodeId>& writers);

  /// `more` ends the list of arguments.
  Part finish(std::string type, const std::string& result, const std::string& annotation,
              std::string_view more = {}) &&;

private:
  struct Step {
    enum class Kind : uint8_t { Argument, Value, Effect, Unpacking, Item };

    Kind kind = Kind::Value;
    /// For an argument, its type.
    std::string text;
    std::string wish;
    bool isNamed = false;
    /// The items follow an Unpacking.
    size_t items = 0;
    size_t uses = 0;
    bool isInlined = false;
  };
  /// A memory that in-place modules write to, and how many of the writes a value has seen.
  struct Sight {
    std::string memory;
    size_t writes = 0;
  };

  std::string add(Step step);
  void countUses();
  void inlineOperands(Step& step);
  std::vector<std::string> nameVariables() const;

  std::vector<Step> steps_;
  std::map<std::string, Symbols> unpacked_;
  std::map<std::string, Symbol> items_;
  std::map<std::string, Sight> sights_;
  std::map<std::string, std::vector<std::pair<std::string, NodeId>>> writes_;
  std::vector<Part> members_;
  std::map<std::string, std::string> attributeOf_;
  Names attributes_{reservedAttributes()};
};

}  // namespace wick::python

template <>
struct fmt::formatter<wick::python::Symbol> : fmt::formatter<std::string_view> {
  auto format(const wick::python::Symbol& symbol, fmt::format_context& context) const {
    return formatter<std::string_view>::format(wick::python::textOf(symbol), context);
  }
};

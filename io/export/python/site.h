#pragma once

#include <functional>

#include "io/export/python/function.h"
#include "io/export/python/observations.h"
#include "io/export/python/tensors.h"

namespace wick::python {

class Translator;

/// One module of the file where it is being translated: all that an emitter may ask.
class Site : public layers::Settings {
public:
  /// `function` is null where the module is to become a part of its own.
  Site(Translator& translator, NodeId module, Function* function, std::string wish);

  /// The same module, for a formula in another function.
  Site within(Function& function) const { return {translator_, module(), &function, {}}; }

  const ClassInfo& info() const { return info_; }
  const Translator& translator() const { return translator_; }
  /// A sentence for the report. It appears once, however often it is said.
  void note(std::string sentence);

  // What the traces have shown. Without them, each answer is the one that assumes least.

  std::span<const Use> uses() const;
  /// Whether there are uses, and all of them pass the test.
  bool always(const std::function<bool(const Use&)>& test) const;
  /// Of the first tensor of the input.
  bool alwaysHasRank(const std::function<bool(int)>& test) const;
  /// The same for the example alone.
  bool exampleHasRank(int rank) const;
  std::optional<bool> takesTable() const;
  /// The one axis that `rule` gives for every rank of the input, counted from the start or from the
  /// end. `added` dimensions are inserted before it counts.
  std::optional<int64_t> fixedAxis(const std::function<int64_t(int rank)>& rule,
                                   int added = 0) const;
  /// The axis of Torch7's `dimension` in `x`: one further if x has a dimension more than the field
  /// `rankField` gives for a sample.
  std::string axis(const Symbol& x, int64_t dimension, std::string_view rankField = {}) const;

  // Tensors.

  TensorSource& tensors() const;
  Binding tensor(std::string_view name) const { return tensor(name, storedTensor(name).size); }
  Binding tensor(std::string_view name, const Shape& shape) const;
  std::optional<Binding> optionalTensor(std::string_view name, const Shape& shape) const;
  bool holdsElements(std::string_view name) const;

  /// A child as a module of its own. With several `arguments`, it takes the items of a table.
  Part partOf(NodeId child, const std::vector<std::string>& arguments = {"x"}) const;
  /// Children that run in turn.
  Part chainOf(const std::vector<NodeId>& children) const;

  // Only for a formula.

  Function& function() const { return *function_; }
  /// Makes a tensor an attribute of the class, and returns the expression for it.
  std::string own(Binding tensor) const;
  Symbol call(Part layer, const Symbols& arguments) const;
  Symbol run(NodeId child, const Symbol& input, const std::string& wish = {}) const;
  /// Runs children in turn.
  Symbol runChain(const std::vector<NodeId>& children, const Symbol& input) const;
  /// What a value holds after the in-place children that have run.
  Symbol current(const Symbol& value) const;
  Symbol let(const Symbol& value, const std::string& wish) const;
  Symbol item(const Symbol& table, int64_t index) const;
  /// The first `count` items of the input.
  Symbols items(const Symbol& input, size_t count) const;

private:
  Translator& translator_;
  const ClassInfo& info_;
  Function* function_;
  /// The name that the file gives the module here. May be empty.
  std::string wish_;
};

}  // namespace wick::python

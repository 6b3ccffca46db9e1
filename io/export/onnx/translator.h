#pragma once

#include <optional>
#include <unordered_map>

#include "io/export/onnx/formulas.h"
#include "io/export/onnx/initializers.h"

namespace wick::onnx {

struct Translation {
  Model model;
  size_t ties = 0;
  std::vector<std::string> notes;
};

/// What the free sizes of the inputs are called: for each input, a name or nothing for each axis.
using AxisNames = std::vector<Names>;

/// Turns lined-up traces into one graph, an operation at a time. The functions in operators.h and
/// idioms.h use it to reach the current operation and what has been translated so far.
class Translator {
public:
  using ValueId = compute::ValueId;

  Translator(const Samples& samples, const Weights& weights, const Progress& progress);

  /// Throws NotFree, or a layers::LayerError for an operation that ONNX cannot express.
  Translation translate(const AxisNames& axisNames) &&;

  Builder& builder() { return builder_; }
  Initializers& initializers() { return initializers_; }
  const Samples& samples() const { return samples_; }
  const compute::Program& program() const { return *samples_.lead().program; }

  // The current operation.

  const compute::Operation& operation() const { return program().operations()[position_]; }
  NodeId module() const { return samples_.moduleOf(operation()); }
  ValueId operand(size_t index) const { return operation().operands.at(index); }
  const std::string& input(size_t index) const { return nameOf(operand(index)); }
  Names inputs() const;
  Sizes inputShape(size_t index) const { return samples_.shapeOf(operand(index)); }
  Sizes outputShape() const { return samples_.shapeOf(operation().firstResult); }
  /// Its settings in each sample; null where it was left out.
  template <typename Settings>
  std::vector<const Settings*> settings() const {
    std::vector<const Settings*> all;
    for (size_t i = 0; i < samples_.count(); ++i) {
      const compute::Operation* found = samples_.operation(i, position_);
      all.push_back(found ? &std::get<Settings>(found->primitive) : nullptr);
    }
    return all;
  }

  // Earlier values.

  const std::string& nameOf(ValueId value) const;
  /// The operation that makes a value, if that is a `Settings` and was translated on its own.
  template <typename Settings>
  const compute::Operation* madeBy(ValueId value) const {
    const compute::Operation& made = program().operations()[program().producer(value)];
    const bool fits = std::holds_alternative<Settings>(made.primitive) && !isIdiom(value);
    return fits ? &made : nullptr;
  }
  /// The earliest value with the same elements in the same order.
  ValueId sourceOf(ValueId value) const;
  /// The data of a constant in each sample. Empty for any other value.
  std::vector<compute::HostTensor> constantOf(ValueId value) const;

  // Numbers that may differ between the samples. Both throw NotFree if no formula gives them.

  std::string integers(const Sizes& sizes);
  std::string real(const std::vector<double>& values);
  Size fixed(int64_t value) const { return Size(samples_.count(), value); }
  /// `value`, whose sizes are 1 or those of `shape`, repeated to fill it.
  std::string expand(const std::string& value, const Sizes& from, const Sizes& shape);
  std::string zeros(const Sizes& shape);

  [[noreturn]] void throwNotFree() const;
  [[noreturn]] void throwUnsupported(std::string_view what) const;
  /// Adds a sentence to the notes, once.
  void note(const std::string& sentence);

private:
  bool isIdiom(ValueId value) const { return idioms_.contains(value); }
  std::vector<bool> neededValues() const;
  void bind(ValueId value, std::string name);
  Port portOf(const std::string& name, ValueId value, const Names& axisNames);
  void addInputs(const AxisNames& axisNames);
  void addOutputs();

  const Samples& samples_;
  const Progress& progress_;
  Builder builder_;
  Formulas formulas_;
  Initializers initializers_;
  /// Calls that become one operator, by their outputs.
  std::unordered_map<ValueId, const layers::ModuleCall*> idioms_;
  size_t position_ = 0;
  /// By value.
  Names names_;
  std::map<Size, std::string> sizeNames_;
  std::vector<std::string> notes_;
};

}  // namespace wick::onnx

#include "io/export/onnx/samples.h"

#include <algorithm>
#include <bit>

namespace wick::onnx {

using namespace compute;

namespace {

/// The settings that must not depend on sizes. The translation looks at the others in each sample.
class FixedSettings {
public:
  FixedSettings(const Program& program, const Primitive& primitive) {
    add(primitive.index());
    if (const auto* load = std::get_if<Load>(&primitive)) {
      const Leaf& leaf = program.leaves()[load->index];
      add(leaf.kind, leaf.tag, leaf.distribution.low, leaf.distribution.high);
    }
    std::visit([this](const auto& settings) { addAll(settings); }, primitive);
  }

  bool operator==(const FixedSettings&) const = default;

private:
  template <typename... Numbers>
  void add(Numbers... numbers) {
    (bits_.push_back(std::bit_cast<uint64_t>(static_cast<double>(numbers))), ...);
  }

  /// The primitives give like settings like names.
  template <typename Settings>
  void addAll(const Settings& s) {
    if constexpr (requires { s.window; }) {
      for (const WindowAxis& w : s.window)
        add(w.size, w.stride, w.padBefore, w.padAfter, w.dilation);
    }
    if constexpr (requires { s.axes; }) {
      for (const int axis : s.axes) add(axis);
    }
    if constexpr (requires { s.order; }) {
      for (const int axis : s.order) add(axis);
    }
    if constexpr (requires { s.axis; }) add(s.axis);
    if constexpr (requires { s.function; }) add(s.function);
    if constexpr (requires { s.groups; }) add(s.groups);
    if constexpr (requires { s.rounding; }) add(s.rounding);
    if constexpr (std::is_same_v<Settings, BatchNorm>) add(s.epsilon, s.batchStatistics);
    if constexpr (std::is_same_v<Settings, Convert>) add(s.offset);
    if constexpr (std::is_same_v<Settings, CrossMapLrn>) add(s.size, s.alpha, s.beta, s.k);
    if constexpr (std::is_same_v<Settings, MatMul>) add(s.transposeA, s.transposeB);
    if constexpr (std::is_same_v<Settings, Pad>) add(s.mode, s.value);
    if constexpr (std::is_same_v<Settings, Scatter>) add(s.accumulate);
    if constexpr (std::is_same_v<Settings, Softmax>) add(s.logarithm);
    if constexpr (std::is_same_v<Settings, Unary>) {
      if (s.function != UnaryFunction::Affine) add(s.a, s.b);
    }
  }

  std::vector<uint64_t> bits_;
};

/// Tracing skips these where they would change nothing, as they often would for a size of 1.
bool mayBeLeftOut(const Primitive& primitive) {
  return std::holds_alternative<Reshape>(primitive) ||
         std::holds_alternative<Broadcast>(primitive) || std::holds_alternative<Slice>(primitive) ||
         std::holds_alternative<Pad>(primitive);
}

[[noreturn]] void throwDiffers(NodeId module) {
  throw NotFree(module, "does different steps at other sizes");
}

}  // namespace

bool isFixed(const Size& size) {
  return isAlways(size, size.front());
}

bool isAlways(const Size& size, int64_t value) {
  return std::all_of(size.begin(), size.end(), [&](int64_t item) { return item == value; });
}

Samples::Samples(const Traces& traces)
    : lead_(*std::max_element(traces.begin(), traces.end(), [](const auto& a, const auto& b) {
        return a->program->operations().size() < b->program->operations().size();
      })) {
  for (const auto& trace : traces) samples_.push_back(align(trace));
}

Sizes Samples::shapeOf(ValueId value) const {
  Sizes shape(lead_->program->type(value).shape.size());
  for (const Sample& sample : samples_) {
    const Shape& sizes = sample.trace->program->type(sample.values[value]).shape;
    for (size_t axis = 0; axis < shape.size(); ++axis) shape[axis].push_back(sizes[axis]);
  }
  return shape;
}

NodeId Samples::moduleOf(const Operation& operation) const {
  return lead_->calls[operation.scope == noScope ? 0 : operation.scope].module;
}

bool Samples::matches(const Operation& ours, const Operation& theirs, const Sample& sample) const {
  const Program& program = *sample.trace->program;
  const compute::ValueType& ourType = lead_->program->type(ours.firstResult);
  const compute::ValueType& theirType = program.type(theirs.firstResult);
  return ours.scope == theirs.scope && ourType.element == theirType.element &&
         ourType.shape.size() == theirType.shape.size() &&
         std::equal(ours.operands.begin(), ours.operands.end(), theirs.operands.begin(),
                    theirs.operands.end(),
                    [&](ValueId our, ValueId their) { return sample.values[our] == their; }) &&
         FixedSettings(*lead_->program, ours.primitive) == FixedSettings(program, theirs.primitive);
}

Samples::Sample Samples::align(std::shared_ptr<const layers::Trace> trace) const {
  const Program& lead = *lead_->program;
  Sample sample{std::move(trace), std::vector<ValueId>(lead.valueCount())};
  const auto& operations = sample.trace->program->operations();
  auto next = operations.begin();
  for (const Operation& ours : lead.operations()) {
    if (next != operations.end() && matches(ours, *next, sample)) {
      for (uint32_t i = 0; i < ours.resultCount; ++i) {
        sample.values[ours.firstResult + i] = next->firstResult + i;
      }
      sample.operations.push_back(&*next++);
    } else if (mayBeLeftOut(ours.primitive) && lead.type(ours.firstResult).shape.size() ==
                                                   lead.type(ours.operands[0]).shape.size()) {
      sample.values[ours.firstResult] = sample.values[ours.operands[0]];
      sample.operations.push_back(nullptr);
    } else {
      throwDiffers(moduleOf(ours));
    }
  }
  const std::vector<Var> ours = lead_->output.flatten();
  const std::vector<Var> theirs = sample.trace->output.flatten();
  if (next != operations.end() ||
      !std::equal(ours.begin(), ours.end(), theirs.begin(), theirs.end(),
                  [&](Var our, Var their) { return sample.values[our.id()] == their.id(); })) {
    throwDiffers(lead_->calls.front().module);
  }
  return sample;
}

}  // namespace wick::onnx

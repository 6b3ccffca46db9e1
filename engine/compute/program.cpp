#include "engine/compute/program.h"

#include "engine/base/text.h"
#include "engine/compute/checks.h"

namespace wick::compute {
namespace {

/// Only Concatenate has many operands; this bounds the memory of a program made of wide ones.
constexpr size_t maxOperands = 8 * Program::maxOperations;

}  // namespace

Program& Var::program() const {
  if (!program_) reject("a tensor is missing");
  return *program_;
}

const ValueType& Var::type() const {
  return program().type(id_);
}

int64_t Var::size(int axis) const {
  return shape()[resolveAxis(axis, shape())];
}

Program::Program(Element real) : real_(real) {
  if (real == Element::Index) reject("a program computes in float or in double");
}

Program::~Program() = default;

Var Program::leaf(Shape shape, Leaf leaf) {
  return appendLeaf({real_, std::move(shape)}, std::move(leaf));
}

Var Program::indexLeaf(Shape shape, Leaf leaf) {
  return appendLeaf({Element::Index, std::move(shape)}, std::move(leaf));
}

Var Program::appendLeaf(ValueType type, Leaf leaf) {
  const Var value = append(Load{static_cast<uint32_t>(leaves_.size())}, {}, {std::move(type)});
  leaves_.push_back(std::move(leaf));
  return value;
}

Var Program::append(Primitive primitive, const std::vector<Var>& operands,
                    std::vector<ValueType> results) {
  if (operations_.size() >= maxOperations || operandCount_ + operands.size() > maxOperands) {
    throw LimitError(fmt::format("the computation is past the limit of {} operations",
                                 formatCount(maxOperations)));
  }
  for (const ValueType& result : results) checkShape(result.shape);

  const auto first = static_cast<ValueId>(values_.size());
  Operation operation{
      std::move(primitive), {}, first, static_cast<uint32_t>(results.size()), scope_};
  operation.operands.reserve(operands.size());
  for (Var operand : operands) {
    if (&operand.program() != this) reject("a tensor belongs to another program");
    operation.operands.push_back(operand.id());
  }
  for (ValueType& result : results) {
    values_.push_back({std::move(result), static_cast<uint32_t>(operations_.size())});
  }
  operations_.push_back(std::move(operation));
  operandCount_ += operands.size();
  return {*this, first};
}

const CustomGradient* Program::customGradient(ValueId value) const {
  const auto found = customGradients_.find(value);
  return found == customGradients_.end() ? nullptr : &found->second;
}

void Program::setCustomGradient(ValueId value, CustomGradient gradient) {
  customGradients_[value] = std::move(gradient);
}

}  // namespace wick::compute

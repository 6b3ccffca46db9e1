#include "engine/compute/effort.h"

#include <algorithm>
#include <thread>

namespace wick::compute {
namespace {

// Of one core, in float. Beyond a few cores, the small batches that Wick runs gain little.
constexpr double productsPerSecond = 4e10;
constexpr double elementsPerSecond = 2e9;
constexpr unsigned mostCores = 8;
constexpr double doubleCost = 4;

}  // namespace

double productsOf(const Program& program, const Operation& operation) {
  const auto count = [](const ValueType& type) { return static_cast<double>(type.count()); };
  const auto perPlane = [&](const ValueType& weight) {
    return count(weight) / static_cast<double>(weight.shape[0]);
  };
  const auto operand = [&](size_t i) -> const ValueType& {
    return program.type(operation.operands[i]);
  };
  const ValueType& result = program.type(operation.firstResult);
  const Primitive& primitive = operation.primitive;
  if (std::holds_alternative<Convolution>(primitive)) return count(result) * perPlane(operand(1));
  if (std::holds_alternative<TransposedConvolution>(primitive))
    return count(operand(0)) * perPlane(operand(1));
  if (std::holds_alternative<ConvolutionWeightGradient>(primitive))
    return count(operand(1)) * perPlane(result);
  const auto* product = std::get_if<MatMul>(&primitive);
  if (!product) return 0;
  const Shape& left = operand(0).shape;
  return count(result) * static_cast<double>(left[left.size() - (product->transposeA ? 2 : 1)]);
}

double estimateCpuSeconds(const Program& program) {
  double seconds = 0;
  for (const Operation& operation : program.operations()) {
    seconds += productsOf(program, operation) / productsPerSecond +
               static_cast<double>(program.type(operation.firstResult).count()) / elementsPerSecond;
  }
  const unsigned cores = std::clamp(std::thread::hardware_concurrency(), 1U, mostCores);
  return seconds * (program.real() == Element::Double ? doubleCost : 1) / cores;
}

}  // namespace wick::compute

#pragma once

#include <array>
#include <variant>

#include "engine/compute/primitives.h"

// Functions on runs of adjacent elements. An element's result does not depend on where in a run it
// lies, nor on the width of the processor's vectors.

namespace wick::compute::cpu {

/// x, mean, scale, bias -> (x - mean) * scale + bias.
struct Normalise {};

using ElementFunction = std::variant<Identity, Unary, Binary, Select, Normalise>;

template <class T>
using ElementOperands = std::array<const T*, 4>;

/// `result` may be one of the operands.
void apply(const ElementFunction& function, const ElementOperands<float>& operands, float* result,
           int64_t count);
void apply(const ElementFunction& function, const ElementOperands<double>& operands, double* result,
           int64_t count);

}  // namespace wick::compute::cpu

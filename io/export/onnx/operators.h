#pragma once

// Each primitive as ONNX operators. A function adds the nodes for the translator's current
// operation, and returns the name of its result.

#include "io/export/onnx/translator.h"

namespace wick::onnx {

// operators/windows.cpp
std::string emit(Translator& t, const compute::Convolution& settings);
std::string emit(Translator& t, const compute::TransposedConvolution& settings);
std::string emit(Translator& t, const compute::Pool& settings);
std::string emit(Translator& t, const compute::MaxPoolIndices& settings);

// operators/reductions.cpp
std::string emit(Translator& t, const compute::BatchNorm& settings);
std::string emit(Translator& t, const compute::CrossMapLrn& settings);
std::string emit(Translator& t, const compute::Softmax& settings);
std::string emit(Translator& t, const compute::MatMul& settings);
std::string emit(Translator& t, const compute::Reduce& settings);

// operators/elementwise.cpp
std::string emit(Translator& t, const compute::Load& settings);
std::string emit(Translator& t, const compute::Unary& settings);
std::string emit(Translator& t, const compute::Binary& settings);
std::string emit(Translator& t, const compute::Select& settings);
std::string emit(Translator& t, const compute::Convert& settings);

// operators/movement.cpp
std::string emit(Translator& t, const compute::Gather& settings);
std::string emit(Translator& t, const compute::Scatter& settings);
std::string emit(Translator& t, const compute::Slice& settings);
std::string emit(Translator& t, const compute::Concatenate& settings);
std::string emit(Translator& t, const compute::Pad& settings);
std::string emit(Translator& t, const compute::Permute& settings);
std::string emit(Translator& t, const compute::Reshape& settings);
std::string emit(Translator& t, const compute::Broadcast& settings);

inline std::string emit(Translator& t, const compute::Identity& /*settings*/) {
  return t.input(0);
}

template <typename Settings>
concept GradientPrimitive = std::is_same_v<Settings, compute::ConvolutionWeightGradient> ||
                            std::is_same_v<Settings, compute::PoolGradient> ||
                            std::is_same_v<Settings, compute::BatchNormGradient> ||
                            std::is_same_v<Settings, compute::CrossMapLrnGradient>;

std::string emit(Translator& t, const GradientPrimitive auto& /*settings*/) {
  t.throwUnsupported("a gradient");
}

}  // namespace wick::onnx

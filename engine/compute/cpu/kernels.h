#pragma once

// One function per primitive of primitives.h, which gives their meanings.

#include "engine/compute/chain.h"
#include "engine/compute/cpu/array.h"
#include "engine/compute/primitives.h"

namespace wick::compute::cpu {

class OneDnn;
struct PackedMatrices;
using Arrays = std::vector<Array>;

struct KernelCall {
  Arena& arena;
  OneDnn& oneDnn;
  const Arrays& operands;
  const ValueType& result;  ///< The first one.
  /// What matrix products keep with their second operand, for as long as that lives.
  PackedMatrices* packed = nullptr;
};

Array compute(const Convolution& settings, const KernelCall& call);
Array compute(const TransposedConvolution& settings, const KernelCall& call);
Array compute(const ConvolutionWeightGradient& settings, const KernelCall& call);

Array compute(const Pool& settings, const KernelCall& call);
Array compute(const PoolGradient& settings, const KernelCall& call);
Array compute(const MaxPoolIndices& settings, const KernelCall& call);

Arrays compute(const BatchNorm& settings, const KernelCall& call);
Arrays compute(const BatchNormGradient& settings, const KernelCall& call);

Array compute(const CrossMapLrn& settings, const KernelCall& call);
Array compute(const CrossMapLrnGradient& settings, const KernelCall& call);
Array compute(const Softmax& settings, const KernelCall& call);

Array compute(const MatMul& settings, const KernelCall& call);

/// The kept results of a Chain's links.
Arrays computeChain(Arena& arena, const ValueType& type, const std::vector<Chain::Link>& links,
                    const Arrays& inputs);
/// One primitive that may be a link.
Array computeAsChain(const Primitive& primitive, const KernelCall& call);

inline Array compute(const Unary& settings, const KernelCall& call) {
  return computeAsChain(settings, call);
}
inline Array compute(const Binary& settings, const KernelCall& call) {
  return computeAsChain(settings, call);
}
inline Array compute(const Select& settings, const KernelCall& call) {
  return computeAsChain(settings, call);
}
Array compute(const Convert& settings, const KernelCall& call);

Array compute(const Reduce& settings, const KernelCall& call);

Array compute(const Gather& settings, const KernelCall& call);
Array compute(const Scatter& settings, const KernelCall& call);

Array compute(const Slice& settings, const KernelCall& call);
Array compute(const Concatenate& settings, const KernelCall& call);
Array compute(const Pad& settings, const KernelCall& call);
Array compute(const Permute& settings, const KernelCall& call);
Array compute(const Reshape& settings, const KernelCall& call);
Array compute(const Broadcast& settings, const KernelCall& call);

/// y += bias, a vector along axis 1.
void addBias(Arena& arena, const Array& y, const Array& bias);

}  // namespace wick::compute::cpu

#pragma once

#include "engine/compute/backend.h"

namespace wick::compute {

/// Operations that each work element by element and give results of one type, so that they can
/// run in one pass over memory.
struct Chain {
  /// The most that the links and their operands may number together.
  static constexpr size_t mostParts = 48;

  struct Operand {
    bool isLink = false;
    /// Into `links` or into `inputs`.
    size_t index = 0;
  };

  /// A Unary, Binary, Select, Slice, or BatchNorm without batch statistics. The operand
  /// of a Slice, and the vectors of a BatchNorm, are inputs.
  struct Link {
    const Primitive* primitive = nullptr;
    std::vector<Operand> operands;
    /// Something after the chain needs its result.
    bool isKept = false;
  };

  ValueType type;
  std::vector<Link> links;
  /// As the operands of Backend::run.
  Buffers inputs;
};

/// A backend may also be this. The results have the same bits as from running each link alone.
class ChainRunner {
public:
  virtual ~ChainRunner() = default;

  /// The results of the links that are kept, in their order.
  virtual Buffers run(const Chain& chain) = 0;
};

}  // namespace wick::compute

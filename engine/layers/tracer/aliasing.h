#pragma once

#include <unordered_map>
#include <vector>

#include "engine/layers/trace.h"

namespace wick::layers {

/// Torch7's shared memory, over a program's immutable values. It knows which values are views of
/// one another and what in-place modules wrote, and so what a later reader of a tensor sees.
class Aliasing {
public:
  explicit Aliasing(std::vector<StaleRead>& staleReads) : staleReads_(staleReads) {}

  /// `view` lies in the memory of `base`, and was made from it by reshapes, slices, permutations
  /// and broadcasts alone.
  void addView(compute::Var base, compute::Var view);

  /// `result` now stands in the memory of `target`, which has its shape.
  void overwrite(compute::Var target, compute::Var result);

  /// What `tensor` holds now. Its gradient still flows to `tensor`: Torch7's backward pass follows
  /// the modules' connections, and knows nothing of what was written over them.
  compute::Var current(compute::Var tensor);

  bool anyOverwritten() const { return !blocks_.empty(); }
  bool isContiguous(compute::Var tensor) const { return handleOf(tensor.id()).contiguous; }

private:
  /// A place is a part of a memory, named by the first value that viewed it.
  struct Handle {
    compute::ValueId root;
    compute::ValueId place;
    /// How many writes to the memory the value reflects.
    size_t version = 0;
    bool contiguous = true;
  };
  struct Write {
    compute::ValueId place;
    compute::Var value;
    CallIndex writer;
  };
  /// A memory that has been written to. `content` is all of it after `applied` of the writes.
  struct Block {
    std::vector<Write> writes;
    compute::Var content;
    size_t applied = 0;
  };

  Handle handleOf(compute::ValueId value) const;
  /// The places from just below the root down to `place`.
  std::vector<compute::Var> pathTo(compute::Program& program, compute::ValueId place);
  bool areApart(compute::Program& program, compute::ValueId a, compute::ValueId b);
  compute::Var contentOf(Block& block, compute::ValueId root);

  std::vector<StaleRead>& staleReads_;
  std::unordered_map<compute::ValueId, Handle> handles_;
  /// The place that each place was cut from. Roots have none.
  std::unordered_map<compute::ValueId, compute::ValueId> parents_;
  std::unordered_map<compute::ValueId, Block> blocks_;
  size_t steps_ = 0;
};

}  // namespace wick::layers

#pragma once

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string_view>

#include "engine/graph/tensor_type.h"

// What other folders need to know of a class. They ask for a trait, and never for a name.

namespace wick {

/// How a module hands tensors on, to its children and to its caller. Values play no part here.
enum class Routing : uint8_t {
  Computes,      ///< writes an output of its own
  Views,         ///< gives views of its input
  InPlace,       ///< writes over its (first) input, and gives that
  Identity,      ///< gives its input itself
  SelectTable,   ///< gives one item of its input
  NarrowTable,   ///< gives a run of the items of its input
  FlattenTable,  ///< gives the tensors of its input
  // From here to Graph, data passes through children.
  Sequential,     ///< each child feeds the next
  Wrapper,        ///< leaves all to its one child
  CopiesChild,    ///< runs its first child, and copies that one's output
  ConcatTable,    ///< gives each child its input, and their outputs as a table
  ParallelTable,  ///< gives each child one item, and their outputs as a table
  Concat,         ///< gives each child its input, and then copies their outputs together
  Parallel,       ///< gives each child a slice, and copies their outputs together
  Graph,          ///< as its nngraph nodes say
  Opaque,         ///< may read, view or own anything: unknown, recurrent or built from children
};

enum class Trait : uint8_t {
  // Containers.
  OnlyChains,          ///< does nothing but run its children in turn
  ParallelWrapper,     ///< only places its first child on GPUs; other children are replicas
  MapsOneChild,        ///< runs clones of its first child, which it keeps in `modules`
  CopiesIntoHelpers,   ///< its children are helpers that hold copies of its own tensors
  SpareChildren,       ///< has helpers that Wick's layer computes without
  DerivesChildWeight,  ///< computes the weight of its child from parameters of its own
  Recurrent,           ///< runs over time steps
  /// Keeps a clone of its step module for each time step, and calls accGradParameters on them only
  /// after updateGradInput has gone through all steps.
  ClonesItsStep,

  // Layers.
  Convolution,        ///< has a kernel of kT, kH and kW; some keep it flat, as a matrix
  LocallyConnected,   ///< a Convolution with a kernel for each position
  FullConvolution,    ///< spreads each pixel of an image over its kernel
  BatchNorm,          ///< in training, normalises by the statistics of the batch
  InstanceNorm,       ///< normalises each plane of each sample
  Dropout,            ///< draws a mask, which the rnn package's `lazy` keeps until `flag` is set
  Unpooling,          ///< its `indices` are those that a pooling elsewhere writes
  NearestUpsampling,  ///< with LinearUpsampling too, its `mode` chooses
  LinearUpsampling,
  PixelShuffle,
  OnlyConstructs,  ///< it is its base class, with another constructor
  InfersBatch,     ///< reshapes to fixed sizes, and makes samples of whatever is left over

  /// Each plane of its output is a sum weighted by a part of `weight`, plus one value of `bias`.
  WeightedSum,
  Transposed,     ///< its weight has the input's planes first
  DropsValues,    ///< any dropout: in evaluation it at most multiplies by 1 - p
  ScalesAlways,   ///< a dropout that does so multiply, with no `v2` to say otherwise
  DerivesWeight,  ///< in training it computes `weight` from `v` and `g`, and in evaluation reads it

  PacksParameters,  ///< its `weight` holds the weights of all its parts, and then their biases
  /// The class of the file is unknown, and has the fields of this one. It may replace any method.
  KnownByFields,

  // What it takes and gives.
  TakesIndices,    ///< its output has the input's shape and one more dimension
  TimeFirst,       ///< a tensor input has its time steps first, unless `batchfirst` is set
  TakesTables,     ///< its input is a table of tables
  MayGiveTable,    ///< may replace the tensor in `output` with a table
  AnyStrides,      ///< its parameters need not be contiguous
  IgnoresInplace,  ///< cudnn.convert leaves `inplace` on it, which means nothing to this class
  /// Each element of the output is written after the last read of the same element of the (first)
  /// input, so both may be the same memory.
  MayOverwriteInput,
  DenseOutput,  ///< its output is contiguous from the start of its storage

  // Working in place.
  Rectifies,      ///< in place, it changes only elements whose gradient it makes zero
  RestoresInput,  ///< in place, it puts the input back in its backward pass
  SameInPlace,    ///< its gradient comes out the same whether or not it works in place

  // Layouts.
  StridedOutput,          ///< gives views that need not be contiguous, unless cut along dimension 1
  MakesContiguous,        ///< only copies an input or a gradOutput that is not contiguous
  CopiesStridedGradient,  ///< its gradInput is contiguous even in place
  NeedsContiguousInput,
  NeedsContiguousGradient,
  TakesNoTable,  ///< its twin in nn also takes a table
  BackwardOnlyInTraining,

  // Types.
  OnlyOnCuda,       ///< refuses tensors that are not on a CUDA device
  NamesDataType,    ///< keeps cuDNN's name for its type in `datatype`
  ConvertsTypes,    ///< joins modules of different types
  ShieldsChildren,  ///< a cast leaves its children alone
  /// Copies from the type of `gradInput` to that of `output`. Where the two are equal, it gives
  /// itself saved functions that skip the copy. A cast leaves it alone if `dontCast` is set.
  TypedCopy,
  SingleUnderHalf,  ///< in a half model, its parameters and statistics stay in single precision
  TypeInHeader,     ///< its saved header repeats its type, and says whether to load on a device
};

class Traits {
public:
  constexpr Traits() = default;
  constexpr Traits(std::initializer_list<Trait> traits) {
    for (const Trait trait : traits) bits_ |= bitOf(trait);
  }

  constexpr bool has(Trait trait) const { return (bits_ & bitOf(trait)) != 0; }
  constexpr void add(Traits more) { bits_ |= more.bits_; }
  constexpr void remove(Traits some) { bits_ &= ~some.bits_; }

private:
  static constexpr uint64_t bitOf(Trait trait) { return uint64_t{1} << static_cast<int>(trait); }

  uint64_t bits_ = 0;
};

/// A buffer of indices or flags whose type the class sets only when it is moved between devices.
struct DeviceField {
  std::string_view name;
  /// None where the field does not exist.
  std::optional<Scalar> onHost;
  Scalar onGpu = Scalar::Float;
};

}  // namespace wick

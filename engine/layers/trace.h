#pragma once

// Tracing turns a module and the shapes of its input into a compute::Program. It reads no tensor
// data but small settings, so it is also shape inference. The graph is never changed: running
// statistics are not updated, and recurrent modules start as after `forget()`: from zeros, or from
// the first state that the user gave them.

#include <functional>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "engine/base/progress.h"
#include "engine/catalog/catalog.h"
#include "engine/layers/errors.h"
#include "engine/layers/values.h"

namespace wick::layers {

/// Past these, tracing throws LimitError. A module that contains itself meets the first.
inline constexpr size_t maxModuleDepth = 256;
inline constexpr size_t maxCalls = 1'000'000;

enum class Mode : uint8_t {
  AsSaved,  ///< Each module follows its own `train` field.
  Training,
  Evaluation,
  BatchStatistics,  ///< Evaluation, but batch normalisation uses the statistics of the batch.
};

struct TraceOptions {
  /// Float or Double. See naturalPrecision.
  compute::Element precision = compute::Element::Float;
  Mode mode = Mode::AsSaved;
  /// The n-th random draw of a trace depends on the seed, on n and on its shape alone, so a model
  /// and its converted twin draw the same masks.
  uint64_t seed = 0;
  /// Only asked whether to stop.
  Progress progress;
};

/// A position in Trace::calls. It is also the compute::Scope of the operations of that call.
using CallIndex = uint32_t;
inline constexpr CallIndex noCall = compute::noScope;

/// One call of a module. A module in a Sequencer has one per time step; clones have none.
struct ModuleCall {
  NodeId module = noNode;
  CallIndex parent = noCall;
  /// The calls inside this one are those after it and before `end`.
  CallIndex end = 0;
  /// As the module saw and left them, whatever in-place modules did to them later.
  Values input;
  Values output;
  /// False in a failed trace for the call that failed and those around it. They have no output.
  bool returned = false;
};

/// A tensor of the file that the program loads: a parameter or state. Identical views are one.
struct LoadedTensor {
  /// Of the first use.
  NodeId module = noNode;
  std::string_view field;
  NodeId tensor = noNode;
  /// Has the tensor's shape. Its Leaf is a LeafKind::Parameter tagged with this entry's position.
  compute::Var leaf;
};

/// One entry of `model:parameters()`.
struct ParameterUse {
  NodeId module = noNode;
  std::string_view field;
  NodeId tensor = noNode;
  /// noNode if the gradient is absent, empty or of another size.
  NodeId gradient = noNode;
  /// What this module computes with: an Identity of a leaf, which tied parameters share. Empty if
  /// the trace did not use it.
  compute::Var value;
};

/// The values that one input tensor may hold.
struct InputDomain {
  enum class Kind : uint8_t {
    Any,
    Positive,  ///< It reaches a logarithm, a root or a divisor.
    Indices,   ///< Whole numbers from `low` to `high`, both included.
  };

  Kind kind = Kind::Any;
  int64_t low = 0;
  int64_t high = 0;
};

/// A read of a tensor that in-place modules have written over since it was made.
struct StaleRead {
  /// What the reader saw. Its scope is the call that handed it on.
  compute::Var seen;
  /// The calls that wrote.
  std::vector<CallIndex> writers;
  /// Each wrote to that very tensor, and not to another view of its memory.
  bool isDirect = true;
};

struct Trace {
  std::unique_ptr<compute::Program> program;
  /// The snapshot that the program's leaves read.
  std::shared_ptr<const Graph> graph;

  /// LeafKind::Input leaves, tagged with their positions in `flatten()`.
  Values input;
  Values output;
  /// In the order of `input.flatten()`.
  std::vector<InputDomain> domains;

  /// In the order in which they began. The first is the model's.
  std::vector<ModuleCall> calls;
  std::vector<ParameterUse> parameters;
  /// Those of modules that ran but that `parameters()` leaves out, such as the clone that
  /// nn.Recurrent keeps for its first step. Their gradients may be tied to listed ones.
  std::vector<ParameterUse> unlistedParameters;
  std::vector<LoadedTensor> tensors;
  std::vector<StaleRead> staleReads;
  /// Only from tryTrace. Then there is no output, and there are no parameters.
  std::optional<LayerError> error;

  /// Gives the input leaves their data, for every later run. Any element type is converted.
  /// Throws RequestError if the shapes are not those traced.
  void bind(const Tensors& data);

  /// For `bind`.
  std::shared_ptr<std::vector<compute::HostTensor>> boundInput;
};

/// Throws LayerError or LimitError.
Trace trace(const Graph& graph, NodeId module, const Types& input,
            const TraceOptions& options = {});

/// As `trace`, but a LayerError is returned, with the calls made up to it.
Trace tryTrace(const Graph& graph, NodeId module, const Types& input,
               const TraceOptions& options = {});

/// Whether there is a layer for this ClassInfo::id. Some settings may still be unsupported.
bool canRun(std::string_view classId);

/// Whether the file replaces the forward pass of this one module with a function. That of nn.Copy,
/// which returns the input, does not count.
bool hasOwnForward(const Graph& graph, NodeId module, const ClassInfo& info);

/// Double if the module's first parameter is, or without one its `_type` or `output`. Else Float.
compute::Element naturalPrecision(const Graph& graph, NodeId module);

/// `module:parameters()` without tracing, so with no values. Throws LimitError as `trace` does.
std::vector<ParameterUse> listParameters(const Graph& graph, NodeId module);

}  // namespace wick::layers

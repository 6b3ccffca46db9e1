#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "engine/base/progress.h"
#include "engine/graph/walk.h"

// An edit takes a snapshot of a graph and gives another, so undoing it is keeping the old one.
// Every module keeps its node id, whatever becomes of its class.

namespace wick {

class Inventory;

/// In the order in which combined edits run.
enum class EditKind : uint8_t {
  Drop,     ///< removes the field at `path`
  Extract,  ///< makes the value at `path` the whole file, compacted
  Evaluate,
  Training,
  Set,       ///< gives the field at `path` the `value`
  CutAfter,  ///< ends the model at the module at `path`
  Remove,    ///< takes the module at `path` out, and joins its neighbours
  DropOptimizer,
  /// Makes plain values of what `torch.load(weights_only=True)` refuses, or fails.
  WeightsOnly,
  StripPrefix,  ///< takes `module.` and `_orig_mod.` from the keys of state_dicts
  ClearState,
  DropFunctions,
  UnwrapParallel,
  RemoveDropout,
  FoldBatchNorm,
  /// UnwrapParallel, Backend nn and Type together. Fails if the result would still need a GPU.
  /// In a PyTorch file it changes the device tags alone.
  Cpu,
  Gpu,  ///< Backend cudnn, Type and RestoreGradients together
  Backend,
  Type,
  StripGradients,
  RestoreGradients,
  TieDuplicates,  ///< ties parameters that hold the same values, and their gradients
  TieGradients,   ///< gives tied parameters tied gradients
  /// Clears state, and marks the buffers that time-step clones may share, as OpenNMT does.
  ShareBetweenClones,
  /// Clears state, and lets buffers that are never needed together use one storage.
  ShareForInference,
  Compact,
};

/// The package whose classes do a model's convolutions, poolings and activations.
enum class LayerBackend : uint8_t { Nn, Cudnn };

struct Edit {
  EditKind kind = EditKind::ClearState;
  /// What an edit on a path acts on. For the others, the subtree to edit; none is the whole file.
  std::optional<std::string> path;
  /// For Backend.
  LayerBackend backend = LayerBackend::Nn;
  /// For Type, Cpu and Gpu.
  TensorType type{Scalar::Float};
  /// For TieDuplicates: the parameters to tie. None stands for all.
  std::vector<NodeId> tensors;
  /// For Set, as it was typed.
  std::string value;

  bool casts() const {
    return kind == EditKind::Type || kind == EditKind::Cpu || kind == EditKind::Gpu;
  }
  bool operator==(const Edit&) const = default;
};

/// For menus and history: "Clear state", "Convert to half in modules[2]", "Drop optimState".
std::string titleOf(const Edit& edit);

/// "float", "double", "half", "bfloat16", "cuda", "cuda-half": the types that a file can be cast
/// to.
std::optional<TensorType> parseCastType(std::string_view name);
std::string nameOfCastType(TensorType type);

/// Sorted by kind. Edits of one kind keep their order.
std::vector<Edit> inCanonicalOrder(std::vector<Edit> edits);

/// A module that an edit should have changed, and could not change faithfully.
struct LeftModule {
  NodeId node = noNode;
  /// Where it was when the edit ran. Like the other texts, printable.
  std::string path;
  std::string className;
  std::string reason;
};

/// An edit, and what its path led to before any edit ran.
struct Aim {
  Edit edit;
  Slot slot;
  Value value;
  /// Under which `slot.holder` held the value, or for Set is to hold it.
  Value key;
};

/// A deliberate change of what a model computes. Verification holds it to the promise of its edit,
/// and takes nothing else here on trust.
struct Intent {
  /// Of one kind. Several of Set or of Remove in a row are one change, as they may fit only
  /// together.
  std::vector<Aim> aims;
  Graph before;
  Graph after;
  /// How many edits came before it.
  size_t position = 0;

  EditKind kind() const { return aims.front().edit.kind; }
};

struct EditResult {
  Graph graph;
  /// False if `graph` would be written with the same bytes as before.
  bool changed = false;
  /// What was done and what the user should know of it, as printable sentences.
  std::vector<std::string> notes;
  /// Time-step clones of a module are not listed beside it.
  std::vector<LeftModule> left;
  std::vector<Intent> intents;
};

/// Runs edits in the given order. Every path is looked up in `graph`, before the first edit runs.
/// Takes linear time. Only TieDuplicates and Evaluate read more data than sizes and statistics.
/// Throws RequestError if a path leads nowhere or an edit has no faithful result.
EditResult applyEdits(const Graph& graph, const std::vector<Edit>& edits,
                      const Progress& progress = {});

/// The same, and quicker for a caller that already has the inventory of the graph.
EditResult applyEdits(const Inventory& inventory, const std::vector<Edit>& edits,
                      const Progress& progress = {});

inline EditResult applyEdit(const Graph& graph, const Edit& edit, const Progress& progress = {}) {
  return applyEdits(graph, {edit}, progress);
}

}  // namespace wick

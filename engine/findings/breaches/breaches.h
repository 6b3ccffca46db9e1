#pragma once

#include <string>
#include <vector>

#include "engine/model/dataflow/dataflow.h"

// Where Torch7 would raise an error or compute wrongly, though Wick's engine would not: the engine
// keeps buffers of its own, and reads only the settings that it needs.

namespace wick {

struct Breach {
  enum class Kind : uint8_t {
    MissingBuffer,  ///< clearing state makes it again
    BrokenField,    ///< a field is absent, or has the wrong type, size or values
    MixedTypes,     ///< the module computes in another type than the rest of its model
    SharedBuffer,   ///< a buffer lies in memory that is still needed; clearing state parts them
    Overwritten,    ///< likewise, because of how the model is built
    StridedInput,
    StridedGradient,
    TableInput,
    HostTensors,  ///< a cudnn module that runs only after a cast to cuda
  };

  Kind kind = Kind::BrokenField;
  ModuleIndex module = noModule;
  std::string_view field;
  /// What follows the module's path, without a full stop. Printable.
  std::string message;
  /// A forward pass still gives the right result.
  bool onlyBackward = false;
  /// People do this on purpose, as when they take a first layer's gradInput away.
  bool mayBeMeant = false;
};

/// In the order of the tree within each kind of check. Reads no data but small buffers of
/// constants.
std::vector<Breach> findBreaches(const Inventory& inventory, const Progress& progress = {});

/// Those of `after` that the same modules do not have in `before`, which edits have made it from.
std::vector<Breach> findNewBreaches(const Inventory& before, const Inventory& after,
                                    const Progress& progress = {});

/// Only those of layout: StridedInput, StridedGradient and TableInput.
std::vector<Breach> findLayoutBreaches(const Inventory& inventory);

/// By module: it does not work in place, and nothing would change if it did.
std::vector<bool> findSafeInPlace(const Inventory& inventory);

/// The modules that get a table for their input, as far as their model's structure shows.
std::vector<bool> findTableTakers(const Inventory& inventory);

/// The type of a module's parameters, or else of the output that it writes. None if it has neither.
std::optional<TensorType> computeTypeOf(const Graph& graph, const Module& module);

/// The type that a module shows by its parameters, its `_type` or its output, or else that of the
/// nearest module above it or of the first parameter under that one.
std::optional<TensorType> typeAround(const Inventory& inventory, ModuleIndex module);

/// Whether optnet, or Wick after it, has marked a model as having buffers shared for inference
/// only.
bool isMarkedForInference(const Graph& graph, NodeId module);
/// The same for a module or any above it.
bool isForInference(const Inventory& inventory, ModuleIndex module);

/// Whether a module of the model joins parts of different types.
bool convertsTypes(const Inventory& inventory, ModuleIndex model);

// The checks, a file for each.
void checkContracts(const Inventory& inventory, std::vector<Breach>& breaches,
                    const Progress& progress);
void checkOverwrites(const Inventory& inventory, const Dataflow& flow,
                     std::vector<Breach>& breaches);
void checkGradientMemory(const Inventory& inventory, std::vector<Breach>& breaches);
void checkLayouts(const Inventory& inventory, const Dataflow& flow, std::vector<Breach>& breaches);

}  // namespace wick

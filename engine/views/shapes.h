#pragma once

#include <string>

#include "engine/model/inventory.h"
#include "engine/plan/sizes.h"

namespace wick {

/// The model to show first: the one with the most modules outside its clones, and a criterion only
/// if there is nothing else. noModule for a file without modules.
ModuleIndex principalModel(const Inventory& inventory);

struct ModelShapes {
  /// Empty if nothing could be traced.
  CallShapes calls;
  /// What was traced, or why nothing could be. Printable.
  std::string note;
};

/// Traces a model on a shape such as "1x3x224x224", or on an inferred one if `input` is empty.
/// A model or an input that cannot be traced is no error.
ModelShapes findShapes(const Inventory& inventory, ModuleIndex model, std::string_view input,
                       const Progress& progress = {}, const Inventory* original = nullptr);

}  // namespace wick

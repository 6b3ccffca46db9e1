#pragma once

#include "engine/run/input.h"
#include "io/export/request.h"

namespace wick {

/// The input for which a model is exported.
struct Example {
  InputShape shape;
  /// Only from a file.
  std::optional<layers::Tensors> data;
};

/// From the request's `input` or `shape`, or else inferred. Throws what inferInput does.
Example exampleOf(const Inventory& inventory, ModuleIndex module, const ExportRequest& request,
                  InputSize size, const Progress& progress);

}  // namespace wick

#pragma once

#include "engine/model/inventory.h"
#include "io/export/python/part.h"

namespace wick::python {

/// What joins the parts of a model across its classes.
struct Wiring {
  /// For the end of Model's constructor: ties, frozen parameters and the links of unpoolings.
  std::vector<std::string> statements;
  /// For `load`: they put each part of `model` in its mode.
  std::vector<std::string> modes;
  /// The state_dict, under its whole names. A tied tensor stands under each.
  std::vector<Binding> tensors;
  size_t ties = 0;
};

/// `isTraining` is the mode of the model where no part has one that matters.
Wiring wire(const Inventory& inventory, const Part& model, Scalar real, bool isTraining);

}  // namespace wick::python

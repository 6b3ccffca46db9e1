#pragma once

#include <string_view>

#include "engine/catalog/catalog.h"

// What the name of a class says, by the conventions of nn that other packages follow.

namespace wick {

/// The traits of a known class that its entry need not spell out.
Traits traitsByConvention(const ClassInfo& info);

/// A guess at the input of a class, which tells a search what to try first.
struct UsualInput {
  /// With the batch. 0 if the name does not say.
  size_t rank = 0;
  bool isTable = false;
  /// A table with an item for each time step.
  bool isSequence = false;
};

UsualInput usualInputOf(std::string_view className);

/// Whether a setting of this name repeats a size of its module's parameters.
bool sizesParameters(std::string_view field);

/// Whether a setting of this name counts something, and so is a whole number.
bool isWholeSetting(std::string_view field);

/// Without a leading "nn.": "Linear", "cudnn.ReLU".
std::string_view withoutNn(std::string_view className);

}  // namespace wick

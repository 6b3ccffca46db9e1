#pragma once

#include <string>
#include <vector>

#include "engine/model/accounting.h"

// The bytes of a file from the bottom up: by the class or the field that holds them.

namespace wick {

enum class Grouping : uint8_t { Module, Class, Field };

struct Category {
  /// "finput", "SpatialConvolution". Printable.
  std::string name;
  RoleBytes bytes;
  /// How many modules outside clones hold data in it.
  uint32_t layers = 0;
  /// Both lists start with the largest. Aliases are left out, and the tensors of time-step clones
  /// are summed up in a part that lists nothing.
  std::vector<Category> parts;
  std::vector<ViewIndex> views;

  /// "in 53 layers", or empty.
  std::string spread() const;
};

/// The whole file, whose parts are the classes and theirs the fields, or the other way round. The
/// bytes of a category are those of its parts and views.
Category categorise(const Inventory& inventory, const Accounting& accounting, Grouping grouping,
                    const Progress& progress = {});

/// Whether a view is a container's buffer that is only a second name for a tensor of a module
/// inside it, as the `output` of a Sequential is.
bool isAlias(const Inventory& inventory, const Accounting& accounting, ViewIndex view);

}  // namespace wick

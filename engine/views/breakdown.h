#pragma once

#include <string>
#include <vector>

#include "engine/verify/diff/diff.h"
#include "engine/views/categories.h"

// The bytes of a file as parts within parts.

namespace wick {

struct Part {
  enum class Kind : uint8_t {
    Module,        ///< `module` with its descendants; the whole file for noModule
    Clones,        ///< the `count` time-step clones that `module` holds
    View,          ///< what `view` owns in its own role
    Unreferenced,  ///< the bytes of `view`'s storage that no view covers
    Rest,          ///< `count` small parts of `module`, taken together
    Category,      ///< `category`
  };

  Kind kind = Kind::Module;
  ModuleIndex module = noModule;
  ViewIndex view = 0;
  uint64_t count = 0;
  RoleBytes bytes;
  /// Also set for the views in it.
  const Category* category = nullptr;

  bool hasParts() const {
    if (kind == Kind::Category) return !category->parts.empty() || !category->views.empty();
    return kind == Kind::Module || kind == Kind::Clones;
  }
};

/// The part for a module, or for noModule the file.
Part modulePart(const Accounting& accounting, ModuleIndex module);

/// The category must outlive it.
Part categoryPart(const Category& category);

/// What `whole` is made of, largest first; their bytes sum to its own. Parts of no bytes are left
/// out. Where several are under `leastBytes`, one Rest at the end stands for them.
std::vector<Part> partsOf(const Inventory& inventory, const Accounting& accounting,
                          const Part& whole, uint64_t leastBytes = 0);

/// The parts that lead from the file down to a module, both included.
std::vector<Part> trailTo(const Inventory& inventory, const Accounting& accounting,
                          ModuleIndex module);

/// How far the tensors of a part have moved. None if none was compared.
std::optional<Magnitude> magnitudeOf(const Diff& diff, const Part& part);

/// "3 Linear", "weight", "40 clones". Printable.
std::string partLabel(const Inventory& inventory, const Part& part);
/// For a small tile: without the widths of a block, the layers of a category or the path of a view.
std::string briefPartLabel(const Inventory& inventory, const Part& part);

}  // namespace wick

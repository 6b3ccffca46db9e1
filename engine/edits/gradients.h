#pragma once

#include <set>
#include <vector>

#include "engine/edits/editor.h"
#include "engine/findings/breaches/breaches.h"

// What restoring, tying and reporting on gradients have in common.

namespace wick {

/// One module's use of a parameter that has elements.
struct ParameterUse {
  enum class Gradient : uint8_t {
    Present,
    Missing,  ///< empty, or nil in a model that has no gradients at all
    Frozen,   ///< nil in a model whose other gradients exist
  };

  ModuleIndex module = noModule;
  NodeId parameter = noNode;
  std::string_view gradientField;
  /// A tensor with elements if `state` is Present.
  NodeId gradient = noNode;
  Gradient state = Gradient::Present;
};

/// In the order of the tree, clones included.
std::vector<ParameterUse> parameterUses(const Inventory& inventory);
/// Those of the modules that are marked, by their index.
std::vector<ParameterUse> parameterUses(const Inventory& inventory,
                                        const std::vector<bool>& isWanted);

/// The uses, outside clones, of every tie whose gradients are not tied in the same way.
std::vector<ParameterUse> usesWithUntiedGradients(const Inventory& inventory,
                                                  const std::vector<ParameterUse>& uses);

/// Gives each of `storages` a gradient storage with the same layout, which ties and flattens the
/// gradients as their parameters are. It serves every use that has a gradient, whose values are
/// carried over, and those in scope that miss one, which start at zero.
void mirrorParameters(Editor& editor, const std::vector<ParameterUse>& uses,
                      const std::set<NodeId>& storages);

}  // namespace wick

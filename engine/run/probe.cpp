#include "engine/run/probe.h"

namespace wick {

std::optional<Probe> probeAround(const Inventory& inventory, ModuleIndex module,
                                 const Progress& progress, const Inventory* original) {
  // Each may cost a whole search.
  constexpr size_t mostTried = 6;
  std::vector<ModuleIndex> around;
  for (; module != noModule; module = inventory.modules()[module].parent) around.push_back(module);
  for (size_t tried = 0; tried < std::min(around.size(), mostTried); ++tried) {
    const ModuleIndex candidate = around[around.size() - 1 - tried];
    try {
      return Probe{inventory.modules()[candidate].node,
                   inferInput(inventory, candidate, InputSize::Small, progress, original),
                   tried == 0};
    } catch (const RequestError&) {
      continue;
    } catch (const LimitError&) {
      continue;
    }
  }
  return std::nullopt;
}

}  // namespace wick

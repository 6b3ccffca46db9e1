#include "engine/findings/breaches/breaches.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "engine/base/text.h"
#include "engine/findings/checkup.h"

namespace wick {

bool isMarkedForInference(const Graph& graph, NodeId module) {
  return graph.field(module, "__memoryOptimized").text() == "inference";
}

bool isForInference(const Inventory& inventory, ModuleIndex module) {
  // No model that can run is nested deeper.
  constexpr int mostLevels = 256;
  for (int level = 0; module != noModule && level < mostLevels; ++level) {
    if (isMarkedForInference(inventory.graph(), inventory.modules()[module].node)) return true;
    module = inventory.modules()[module].parent;
  }
  return false;
}

bool convertsTypes(const Inventory& inventory, ModuleIndex model) {
  const Graph& graph = inventory.graph();
  const auto converts = [&](const Module& module) {
    const Tensor* from = graph.tensor(graph.field(module.node, "gradInput").id());
    const Tensor* to = graph.tensor(graph.field(module.node, "output").id());
    return module.info->is(Trait::ConvertsTypes) ||
           (module.info->is(Trait::TypedCopy) && from != nullptr && to != nullptr &&
            from->type != to->type);
  };
  const std::vector<Module>& modules = inventory.modules();
  return std::any_of(modules.begin() + model, modules.begin() + modules[model].end, converts);
}

std::vector<Breach> findBreaches(const Inventory& inventory, const Progress& progress) {
  std::vector<Breach> breaches;
  checkContracts(inventory, breaches, progress);
  checkGradientMemory(inventory, breaches);
  std::vector<bool> getsModelInput(inventory.modules().size());
  const bool sawAll = forEachFlow(inventory, [&](const Dataflow& flow) {
    progress.throwIfCancelled();
    checkOverwrites(inventory, flow, breaches);
    checkLayouts(inventory, flow, breaches);
    for (const FlowCall& call : flow.calls) {
      if (call.input == flow.calls.front().input) getsModelInput[call.module] = true;
    }
  });
  if (!sawAll) {
    breaches.push_back({Breach::Kind::Overwritten, 0, "",
                        "runs its modules in too many places to be checked", false, true});
  }
  for (Breach& breach : breaches) {
    const bool isNil =
        inventory.graph().field(inventory.modules()[breach.module].node, breach.field).isNil();
    if (breach.field == "gradInput" && isNil && getsModelInput[breach.module])
      breach.mayBeMeant = true;
  }
  return breaches;
}

std::vector<Breach> findNewBreaches(const Inventory& before, const Inventory& after,
                                    const Progress& progress) {
  std::vector<Breach> found = findBreaches(after, progress);
  if (found.empty()) return found;
  // A mix of types is one fault, whichever modules show it.
  const auto keyOf = [](const Inventory& inventory, const Breach& breach) {
    const bool isMix = breach.kind == Breach::Kind::MixedTypes;
    return std::tuple(breach.kind, isMix ? noNode : inventory.modules()[breach.module].node,
                      isMix ? "" : breach.field);
  };
  std::set<std::tuple<Breach::Kind, NodeId, std::string_view>> old;
  for (const Breach& breach : findBreaches(before, progress)) old.insert(keyOf(before, breach));
  std::erase_if(found, [&](const Breach& breach) { return old.contains(keyOf(after, breach)); });
  return found;
}

void checkBreaches(Checkup& checkup) {
  using enum Breach::Kind;
  std::map<Breach::Kind, std::vector<Breach>> byKind;
  for (Breach& breach : findBreaches(checkup.inventory, checkup.progress)) {
    const bool isMeant = breach.mayBeMeant ||
                         (breach.onlyBackward && isForInference(checkup.inventory, breach.module));
    // checkTypes has a finding of its own for mixed types.
    if (!isMeant && breach.kind != MixedTypes) byKind[breach.kind].push_back(std::move(breach));
  }
  for (const auto& [kind, breaches] : byKind) {
    const FindingKind name = kind <= BrokenField ? FindingKind::BrokenField
                             : kind == Overwritten || kind == SharedBuffer
                                 ? FindingKind::OverwrittenBuffer
                                 : FindingKind::CudnnRefuses;
    // What makes Torch7 raise an error is a warning. What gives wrong numbers in silence is an
    // error, unless it is a buffer that only training reads.
    const bool isSilent =
        kind == Overwritten ||
        (kind == SharedBuffer && !std::ranges::all_of(breaches, &Breach::onlyBackward));
    Finding& finding = checkup.add(name, isSilent ? Severity::Error : Severity::Warning, 0);
    const auto nodeOf = [&](const Breach& breach) {
      return checkup.inventory.modules()[breach.module].node;
    };
    for (const Breach& breach : breaches) {
      const std::optional<Slot> field = findField(checkup.graph, nodeOf(breach), breach.field);
      addPlace(finding, field.value_or(checkup.inventory.placeOf(nodeOf(breach))));
    }
    finding.message =
        fmt::format("{} {}.", checkup.pathOf(nodeOf(breaches.front())), breaches.front().message);
    if (breaches.size() > 1)
      finding.message += fmt::format(" There are {} such places.", formatCount(breaches.size()));
    if (kind == MissingBuffer || kind == SharedBuffer) finding.remedy = Remedy{"clear-state"};
    if (kind == HostTensors) finding.remedy = Remedy{"type", "cuda"};
  }
}

}  // namespace wick

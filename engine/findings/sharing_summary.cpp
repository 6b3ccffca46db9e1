#include "engine/findings/sharing_summary.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "engine/base/text.h"
#include "engine/graph/elements.h"
#include "engine/model/clones.h"
#include "engine/model/ties.h"

namespace wick {
namespace {

struct Counts {
  size_t ties = 0;
  size_t reusedModules = 0;
  /// The outermost clones that have parameters, and those of them with one of their own.
  size_t clones = 0;
  size_t looseClones = 0;
};

/// Only a container's list counts: a class such as LSTM also names its parts in fields of its own.
size_t countReusedModules(const Inventory& inventory, const std::vector<bool>& inClone) {
  const Graph& graph = inventory.graph();
  const auto isParameter = [](const View& view) { return view.role == Role::Parameter; };
  std::vector<uint32_t> uses(inClone.size());
  size_t reused = 0;
  for (ModuleIndex holder = 0; holder < inClone.size(); ++holder) {
    if (inClone[holder]) continue;
    const NodeId list = graph.field(inventory.modules()[holder].node, "modules").id();
    for (const Mention& mention : inventory.mentionsIn(holder)) {
      const bool isListed =
          mention.kind == Mention::Kind::Child && (graph.isPython() || mention.slot.holder == list);
      if (isListed && ++uses[mention.module] == 2 &&
          std::ranges::any_of(inventory.viewsUnder(mention.module), isParameter))
        ++reused;
    }
  }
  return reused;
}

Counts countSharing(const Inventory& inventory) {
  const std::vector<bool> inClone = markClones(inventory, findCloneSets(inventory));
  const auto isOriginal = [&](ViewIndex view) {
    const ModuleIndex module = inventory.views()[view].module;
    return module == noModule || !inClone[module];
  };
  Counts counts{.reusedModules = countReusedModules(inventory, inClone)};
  std::vector<bool> followsOriginal(inventory.views().size());
  for (const Tie& tie : findTies(inventory, {.includeClones = true})) {
    const auto originals = std::ranges::count_if(tie.views, isOriginal);
    counts.ties += originals > 1 ? 1 : 0;
    for (const ViewIndex view : tie.views) followsOriginal[view] = originals > 0;
  }
  for (ModuleIndex module = 0; module < inClone.size();) {
    if (!inClone[module]) {
      ++module;
      continue;
    }
    bool hasParameter = false;
    bool isLoose = false;
    for (const View& view : inventory.viewsUnder(module)) {
      if (view.role != Role::Parameter || viewOf(inventory.graph(), view.node).isEmpty()) continue;
      hasParameter = true;
      isLoose = isLoose || !followsOriginal[inventory.indexOf(view)];
    }
    counts.clones += hasParameter ? 1 : 0;
    counts.looseClones += isLoose ? 1 : 0;
    module = inventory.modules()[module].end;
  }
  return counts;
}

/// Phrases such as "2 ties", for those counts that are not 0.
class Phrases {
public:
  void add(size_t count, std::string_view one, std::string_view many) {
    if (count > 0) phrases_.push_back(plural(count, one, many));
  }
  bool empty() const { return phrases_.empty(); }
  std::string after(std::string_view lead) const {
    return fmt::format("{}: {}.", lead, fmt::join(phrases_, ", "));
  }

private:
  std::vector<std::string> phrases_;
};

}  // namespace

std::string_view nameOf(SharingSummary::State state) {
  constexpr std::string_view names[]{"none", "intact", "doubtful", "broken"};
  return names[static_cast<size_t>(state)];
}

SharingSummary summariseSharing(const Inventory& inventory, const std::vector<Finding>& findings,
                                size_t tiesBroken) {
  using State = SharingSummary::State;
  const auto count = [&](FindingKind kind, Severity least) {
    size_t sum = 0;
    for (const Finding& finding : findings)
      sum += finding.kind == kind && finding.severity <= least ? finding.count : 0;
    return sum;
  };
  const Counts counts = countSharing(inventory);

  Phrases faults;
  faults.add(tiesBroken, "tie was lost in editing", "ties were lost in editing");
  faults.add(counts.looseClones, "clone has weights of its own",
             "clones have weights of their own");
  faults.add(count(FindingKind::UnsafeSharedBuffer, Severity::Error), "buffer is shared unsafely",
             "buffers are shared unsafely");
  if (!faults.empty()) return {State::Broken, faults.after("Sharing is broken")};

  faults.add(count(FindingKind::DuplicateParameters, Severity::Warning),
             "parameter has an untied copy", "parameters have untied copies");
  faults.add(count(FindingKind::GradientsNotTied, Severity::Warning), "tie has separate gradients",
             "ties have separate gradients");
  faults.add(count(FindingKind::UnsafeSharedBuffer, Severity::Warning),
             "shared buffer may be unsafe", "shared buffers may be unsafe");
  if (!faults.empty()) return {State::Doubtful, faults.after("Sharing is in doubt")};

  Phrases shared;
  shared.add(counts.ties, "tie", "ties");
  shared.add(counts.reusedModules, "module used in several places",
             "modules used in several places");
  shared.add(counts.clones, "clone tied to its original", "clones tied to their originals");
  if (shared.empty()) return {State::None, "No parameters are shared."};
  return {State::Intact, shared.after("Sharing is intact")};
}

}  // namespace wick

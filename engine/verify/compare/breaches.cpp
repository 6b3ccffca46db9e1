// A breach that both files have says nothing of the change. One that only the second has counts.

#include "engine/findings/breaches/breaches.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "engine/findings/findings.h"
#include "engine/verify/compare/comparison.h"

namespace wick {
namespace {

/// By module of the second file: its partner in the first, or else that of the nearest one above
/// it.
std::vector<ModuleIndex> findPartners(const Comparison& c) {
  std::vector<ModuleIndex> partners(c.after.modules().size(), noModule);
  for (const ModulePair& pair : c.pairs) partners[pair.after] = pair.before;
  for (ModuleIndex index = 0; index < partners.size(); ++index) {
    const ModuleIndex parent = c.after.modules()[index].parent;
    if (partners[index] == noModule && parent != noModule) partners[index] = partners[parent];
  }
  return partners;
}

/// The places where clones share a buffer that they must not, or where two buffers have one mark.
uint64_t countUnsafeSharing(const Inventory& inventory, const Progress& progress) {
  uint64_t count = 0;
  for (const Finding& finding : collectFindings(inventory, {.readData = false}, progress)) {
    if (finding.kind == FindingKind::UnsafeSharedBuffer) count += finding.placeCount;
  }
  std::set<double> marks;
  for (const Module& module : inventory.modules()) {
    if (module.parent == noModule) marks.clear();
    for (const std::string_view field : {"outputSharedIdx", "gradInputSharedIdx"}) {
      const std::optional<double> mark = inventory.graph().field(module.node, field).toNumber();
      if (mark && !module.inClone && !marks.insert(*mark).second) ++count;
    }
  }
  return count;
}

bool wasCastInPart(const Comparison& c) {
  return c.isEdit && std::ranges::any_of(c.options.edits, [](const Edit& edit) {
           return edit.casts() && edit.path;
         });
}

}  // namespace

void compareBreaches(Comparison& c) {
  if (c.mayShareBetweenClones) {
    const uint64_t unsafe = countUnsafeSharing(c.after, c.progress);
    if (unsafe > 0 && unsafe > countUnsafeSharing(c.before, c.progress)) {
      c.differ(
          Difference::Kind::Gradient, noModule,
          "only in the second file do time-step clones share a buffer that a backward pass reads");
    }
  }

  const std::vector<Breach> found = findBreaches(c.after, c.progress);
  if (found.empty()) return;
  using Key = std::tuple<Breach::Kind, ModuleIndex, std::string_view, bool>;
  std::map<Key, size_t> old;
  std::set<std::pair<Breach::Kind, std::string_view>> oldKinds;
  for (const Breach& breach : findBreaches(c.before, c.progress)) {
    ++old[{breach.kind, breach.module, breach.field, breach.onlyBackward}];
    oldKinds.emplace(breach.kind, breach.field);
  }

  const std::vector<ModuleIndex> partners = findPartners(c);
  std::vector<bool> isPaired(partners.size());
  for (const ModulePair& pair : c.pairs) isPaired[pair.after] = true;
  bool saidMixed = false;
  for (const Breach& breach : found) {
    const ModuleIndex module = partners[breach.module];
    if (module == noModule) continue;
    size_t& count = old[{breach.kind, module, breach.field, breach.onlyBackward}];
    if (count > 0) {
      --count;
      continue;
    }
    // A clone, or a part of a converted module, takes after what it was made from.
    const bool isDerived = !isPaired[breach.module] || breach.kind == Breach::Kind::MixedTypes;
    if (isDerived && oldKinds.contains({breach.kind, breach.field}) &&
        (breach.kind != Breach::Kind::MixedTypes || c.isEdit))
      continue;

    if (breach.kind == Breach::Kind::HostTensors) {
      c.explain(Rule::NeedsCuda, module);
    } else if (breach.kind == Breach::Kind::SharedBuffer && breach.onlyBackward &&
               isForInference(c.after, breach.module)) {
      c.explain(Rule::SharedForInference, module);
    } else if (breach.kind == Breach::Kind::MixedTypes && std::exchange(saidMixed, true)) {
      continue;
    } else if (breach.kind == Breach::Kind::MixedTypes && wasCastInPart(c)) {
      c.skip(module, "a part was cast as asked, so it " + breach.message);
    } else {
      c.differ(breach.onlyBackward ? Difference::Kind::Gradient : Difference::Kind::Structure,
               module, "only in the second file, it " + breach.message);
    }
  }
}

}  // namespace wick

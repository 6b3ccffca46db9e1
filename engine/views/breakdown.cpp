#include "engine/views/breakdown.h"

#include <algorithm>

#include "engine/base/text.h"
#include "engine/views/blocks.h"
#include "engine/views/names.h"

namespace wick {
namespace {

bool isPlacedClone(const Mention& mention) {
  return mention.kind == Mention::Kind::Clone && !mention.isLink;
}

Part clonesPart(const Inventory& inventory, const Accounting& accounting, ModuleIndex module) {
  Part clones{.kind = Part::Kind::Clones, .module = module};
  for (const Mention& mention : inventory.mentionsIn(module)) {
    if (!isPlacedClone(mention)) continue;
    ++clones.count;
    clones.bytes += accounting.ofModule(mention.module);
  }
  return clones;
}

/// "clone 3". The list's name is long, and would leave a small tile no room for the number.
std::optional<std::string> cloneLabel(const Inventory& inventory, ModuleIndex module) {
  const Module& entry = inventory.modules()[module];
  if (!entry.inClone || inventory.modules()[entry.parent].inClone) return {};
  const auto step = keyOf(inventory.graph(), inventory.placeOf(entry.node)).toInteger();
  return step ? std::optional("clone " + std::to_string(*step)) : std::nullopt;
}

void addViews(const Inventory& inventory, const Accounting& accounting, ModuleIndex module,
              std::vector<Part>& parts) {
  for (const View& view : inventory.viewsIn(module)) {
    const ViewIndex index = inventory.indexOf(view);
    const RoleBytes owned = accounting.ofView(index);
    for (const Role role : {view.role, Role::Unreferenced}) {
      if (owned[role] == 0) continue;
      const auto kind = role == Role::Unreferenced ? Part::Kind::Unreferenced : Part::Kind::View;
      parts.push_back({.kind = kind, .module = module, .view = index});
      parts.back().bytes[role] = owned[role];
    }
  }
}

}  // namespace

Part modulePart(const Accounting& accounting, ModuleIndex module) {
  return {.module = module,
          .bytes = module == noModule ? accounting.file() : accounting.ofModule(module)};
}

std::vector<Part> partsOf(const Inventory& inventory, const Accounting& accounting,
                          const Part& whole, uint64_t leastBytes) {
  if (!whole.hasParts()) return {};
  const bool ofClones = whole.kind == Part::Kind::Clones;
  std::vector<Part> parts;
  for (const Mention& mention : inventory.mentionsIn(whole.module)) {
    if (mention.isLink || isPlacedClone(mention) != ofClones) continue;
    parts.push_back(modulePart(accounting, mention.module));
  }
  if (!ofClones) {
    parts.push_back(clonesPart(inventory, accounting, whole.module));
    addViews(inventory, accounting, whole.module, parts);
  }
  std::erase_if(parts, [](const Part& part) { return part.bytes.total() == 0; });

  const auto small = std::stable_partition(parts.begin(), parts.end(), [&](const Part& part) {
    return part.bytes.total() >= leastBytes;
  });
  std::stable_sort(parts.begin(), small,
                   [](const Part& a, const Part& b) { return a.bytes.total() > b.bytes.total(); });
  if (parts.end() - small > 1) {
    Part rest{.kind = Part::Kind::Rest, .module = whole.module};
    rest.count = parts.end() - small;
    for (auto part = small; part != parts.end(); ++part) rest.bytes += part->bytes;
    parts.erase(small, parts.end());
    parts.push_back(rest);
  }
  return parts;
}

std::vector<Part> trailTo(const Inventory& inventory, const Accounting& accounting,
                          ModuleIndex module) {
  std::vector<Part> trail;
  while (module != noModule) {
    trail.push_back(modulePart(accounting, module));
    const ModuleIndex parent = inventory.modules()[module].parent;
    const auto mentions = inventory.mentionsIn(parent);
    if (std::any_of(mentions.begin(), mentions.end(), [&](const Mention& mention) {
          return mention.module == module && isPlacedClone(mention);
        })) {
      trail.push_back(clonesPart(inventory, accounting, parent));
    }
    module = parent;
  }
  trail.push_back(modulePart(accounting, noModule));
  std::reverse(trail.begin(), trail.end());
  return trail;
}

std::optional<Magnitude> magnitudeOf(const Diff& diff, const Part& part) {
  if (part.kind == Part::Kind::View) {
    const TensorChange* tensor = diff.find(part.view);
    return tensor ? std::optional(tensor->magnitude) : std::nullopt;
  }
  const bool isCompared = part.kind == Part::Kind::Module && part.module != noModule &&
                          diff.modules[part.module].count > 0;
  return isCompared ? std::optional(diff.modules[part.module]) : std::nullopt;
}

std::string partLabel(const Inventory& inventory, const Part& part) {
  switch (part.kind) {
    case Part::Kind::Module:
      if (part.module == noModule) return "File";
      return cloneLabel(inventory, part.module).value_or(blockLabel(inventory, part.module));
    case Part::Kind::Clones:
      return plural(part.count, "clone");
    case Part::Kind::View:
      return viewLabel(inventory, inventory.views()[part.view]);
    case Part::Kind::Unreferenced:
      return "unreferenced, kept by " + viewLabel(inventory, inventory.views()[part.view]);
    case Part::Kind::Rest:
      return plural(part.count, "small part");
  }
  return {};
}

}  // namespace wick

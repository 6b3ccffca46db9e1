#include "engine/views/breakdown.h"

#include <algorithm>

#include "engine/base/text.h"
#include "engine/graph/path.h"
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

void addView(const Inventory& inventory, const Accounting& accounting, ViewIndex index,
             const Category* category, std::vector<Part>& parts) {
  const View& view = inventory.views()[index];
  const RoleBytes owned = accounting.ofView(index);
  for (const Role role : {view.role, Role::Unreferenced}) {
    if (owned[role] == 0) continue;
    const auto kind = role == Role::Unreferenced ? Part::Kind::Unreferenced : Part::Kind::View;
    parts.push_back({.kind = kind, .module = view.module, .view = index, .category = category});
    parts.back().bytes[role] = owned[role];
  }
}

std::vector<Part> allPartsOf(const Inventory& inventory, const Accounting& accounting,
                             const Part& whole) {
  std::vector<Part> parts;
  if (whole.kind == Part::Kind::Category) {
    for (const Category& part : whole.category->parts) parts.push_back(categoryPart(part));
    for (const ViewIndex view : whole.category->views)
      addView(inventory, accounting, view, whole.category, parts);
    return parts;
  }
  const bool ofClones = whole.kind == Part::Kind::Clones;
  for (const Mention& mention : inventory.mentionsIn(whole.module)) {
    if (mention.isLink || isPlacedClone(mention) != ofClones) continue;
    parts.push_back(modulePart(accounting, mention.module));
  }
  if (ofClones) return parts;
  parts.push_back(clonesPart(inventory, accounting, whole.module));
  for (const View& view : inventory.viewsIn(whole.module))
    addView(inventory, accounting, inventory.indexOf(view), nullptr, parts);
  return parts;
}

/// Among the tensors of one field, only the module tells them apart.
std::string labelOfView(const Inventory& inventory, const Part& part) {
  const View& view = inventory.views()[part.view];
  if (!part.category) return viewLabel(inventory, view);
  return displayPath(view.module == noModule
                         ? inventory.pathOf(view.slot)
                         : inventory.pathOf(inventory.modules()[view.module].node));
}

}  // namespace

Part modulePart(const Accounting& accounting, ModuleIndex module) {
  return {.module = module,
          .bytes = module == noModule ? accounting.file() : accounting.ofModule(module)};
}

Part categoryPart(const Category& category) {
  return {.kind = Part::Kind::Category, .bytes = category.bytes, .category = &category};
}

std::vector<Part> partsOf(const Inventory& inventory, const Accounting& accounting,
                          const Part& whole, uint64_t leastBytes) {
  if (!whole.hasParts()) return {};
  std::vector<Part> parts = allPartsOf(inventory, accounting, whole);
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
      return labelOfView(inventory, part);
    case Part::Kind::Unreferenced:
      return "unreferenced, kept by " + labelOfView(inventory, part);
    case Part::Kind::Rest:
      return plural(part.count, "small part");
    case Part::Kind::Category:
      return part.category->layers < 2 ? part.category->name
                                       : part.category->name + " " + part.category->spread();
  }
  return {};
}

std::string briefPartLabel(const Inventory& inventory, const Part& part) {
  if (part.kind == Part::Kind::Category) return part.category->name;
  if (part.category) return {};
  std::string label = partLabel(inventory, part);
  if (part.kind != Part::Kind::Module || part.module == noModule) return label;
  const BlockName name = nameBlock(inventory, part.module);
  return name.replacesClass() ? label.substr(0, label.find(' ', label.rfind(name.text))) : label;
}

}  // namespace wick

// The promises of the edits that set fields: a mode, or any setting.

#include <fmt/format.h>

#include "engine/edits/deliberate/settings.h"
#include "engine/graph/path.h"
#include "engine/verify/promises/outcomes.h"

namespace wick {
namespace {

/// In evaluation Torch7 reads the stored weight, which Wick's layer does not. So the plain layer
/// is run in its place.
void checkDerivedWeight(Promise& p, ModuleIndex index) {
  const Module& module = p.moduleBefore(index);
  if (!p.was.tensor(p.was.field(module.node, "weight").id())) return;
  Graph plain = p.is;
  NodeId layer = module.node;
  if (module.info->is(Trait::DerivesChildWeight)) {
    if (p.seating.partsOf(index).children.empty()) return p.fail(index, "it holds no layer");
    layer = p.moduleBefore(p.seating.partsOf(index).children[0]).node;
    if (p.is.field(layer, "weight") != p.is.field(module.node, "weight"))
      p.fail(index, "after the edit, its weight is not that of its layer");
  } else {
    plain.setClassName(layer, module.info->base);
  }
  p.allow(module.node, {"weight"});
  p.allow(layer, {"weight"});
  const Tensor* weight = p.is.tensor(p.is.field(layer, "weight").id());
  expectSameChains(p, {index}, std::move(plain), {layer},
                   weight ? weight->type.scalar : Scalar::Double);
}

std::string kindAndSpelling(const Graph& graph, Value value) {
  return describeValue(graph, value) + spellSetting(graph, value).value_or("");
}

}  // namespace

void checkMode(Promise& p) {
  const Value wanted = Value::boolean(p.intent.kind() == EditKind::Training);
  const std::vector<bool> isCovered = p.markScope();
  for (ModuleIndex index = 0; index < isCovered.size(); ++index) {
    const Module& module = p.moduleBefore(index);
    if (!isCovered[index] || module.info->isCriterion) continue;
    p.allow(module.node, {"train"});
    if (p.is.field(module.node, "train") != wanted)
      p.fail(index, "the edit has left it in the other mode");
    if (module.info->is(Trait::DerivesWeight) && !wanted.isTrue() &&
        p.was.field(module.node, "train") != wanted)
      checkDerivedWeight(p, index);
  }
}

void checkSet(Promise& p) {
  Graph wanted = p.was;
  std::vector<std::pair<NodeId, Value>> fields;
  for (const Aim& aim : p.intent.aims) {
    const Value old = wanted.table(aim.slot.holder)->get(aim.key);
    const Value value = parseSetting(wanted, old, aim.edit.value);
    if (spellSetting(wanted, value) == spellSetting(wanted, old)) continue;
    for (const NodeId table : p.clones.withCopies(aim.slot.holder)) {
      std::vector<Entry> entries = entriesFollowing(wanted, table, aim.key, value);
      entries.push_back({aim.key, value});
      for (const Entry& entry : entries) {
        wanted.edit<Table>(table).set(entry.key, entry.value);
        fields.emplace_back(table, entry.key);
      }
    }
  }
  for (const auto& [table, key] : fields) {
    const Value value = wanted.table(table)->get(key);
    const Value found = p.is.table(table)->get(key);
    p.allow(table, key);
    if (kindAndSpelling(wanted, value) == kindAndSpelling(p.is, found)) continue;
    p.c.differ(Difference::Kind::Setting, moduleWithFields(p.c.before, table),
               joinPath(p.c.before.pathOf(table), stepFor(key)),
               fmt::format("it was to become {}, and is {}", *spellSetting(wanted, value),
                           spellSetting(p.is, found).value_or(describeValue(p.is, found))));
  }
}

}  // namespace wick

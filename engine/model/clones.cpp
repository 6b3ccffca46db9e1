#include "engine/model/clones.h"

#include <algorithm>
#include <map>
#include <set>
#include <unordered_set>

#include "engine/graph/elements.h"

namespace wick {
namespace {

/// By module: the first parameter of it or its descendants, or null. Linear time.
std::vector<const View*> firstParameters(const Inventory& inventory) {
  const std::vector<Module>& modules = inventory.modules();
  std::vector<const View*> first(modules.size());
  for (const View& view : inventory.views()) {
    if (view.role != Role::Parameter || view.storage == noNode) continue;
    for (ModuleIndex at = view.module; at != noModule && first[at] == nullptr;
         at = modules[at].parent) {
      first[at] = &view;
    }
  }
  return first;
}

class CloneSetFinder {
public:
  explicit CloneSetFinder(const Inventory& inventory)
      : inventory_(inventory), firstParameters_(firstParameters(inventory)) {
    for (ModuleIndex index = 0; index < inventory.modules().size(); ++index) {
      const Slot place = inventory.placeOf(inventory.modules()[index].node);
      if (firstParameters_[index] != nullptr && keyOf(inventory.graph(), place).isString()) {
        named_.insert(identityOf(index));
      }
    }
  }

  void addThoseOf(ModuleIndex holder, std::vector<CloneSet>& sets) const {
    std::map<NodeId, CloneSet> byTable;
    std::unordered_set<uint64_t> seen;
    for (const Mention& mention : inventory_.mentionsIn(holder)) {
      const NodeId table = mention.slot.holder;
      const bool isClone = mention.kind == Mention::Kind::Clone;
      const bool mayBeClone = mention.kind == Mention::Kind::Reference &&
                              keyOf(inventory_.graph(), mention.slot).isNumber();
      if (!isClone && !mayBeClone) continue;
      if (!seen.insert(uint64_t{table} << 32U | mention.module).second) continue;
      byTable.try_emplace(table, CloneSet{holder, table, {}, isClone})
          .first->second.members.push_back(mention.module);
    }
    for (auto& [table, set] : byTable) {
      if (!set.madeOnDemand && !areClones(set.members)) continue;
      set.firstIsOriginal = !set.madeOnDemand && !named_.contains(identityOf(set.members.front()));
      sets.push_back(std::move(set));
    }
  }

private:
  /// What clones have in common: their class, and where their first parameter lies.
  using Identity = std::tuple<const ClassInfo*, NodeId, int64_t>;

  Identity identityOf(ModuleIndex module) const {
    const View& parameter = *firstParameters_[module];
    return {inventory_.modules()[module].info, parameter.storage,
            viewOf(inventory_.graph(), parameter.node).offset};
  }

  bool areClones(const std::vector<ModuleIndex>& members) const {
    return members.size() > 1 && std::ranges::all_of(members, [&](ModuleIndex member) {
             return firstParameters_[member] != nullptr &&
                    identityOf(member) == identityOf(members.front());
           });
  }

  const Inventory& inventory_;
  std::vector<const View*> firstParameters_;
  /// Of the modules that are in a field with a name, as `protos.rnn` is, and not in a list.
  std::set<Identity> named_;
};

}  // namespace

std::vector<CloneSet> findCloneSets(const Inventory& inventory) {
  const CloneSetFinder finder(inventory);
  std::vector<CloneSet> sets;
  finder.addThoseOf(noModule, sets);
  for (ModuleIndex holder = 0; holder < inventory.modules().size(); ++holder) {
    finder.addThoseOf(holder, sets);
  }
  return sets;
}

std::vector<bool> markClones(const Inventory& inventory, const std::vector<CloneSet>& sets) {
  const std::vector<Module>& modules = inventory.modules();
  std::vector<bool> inClone(modules.size());
  for (const CloneSet& set : sets) {
    for (size_t i = set.firstIsOriginal ? 1 : 0; !set.madeOnDemand && i < set.members.size(); ++i) {
      // A list may also name the original.
      const NodeId member = modules[set.members[i]].node;
      if (inventory.placeOf(member).holder == set.table) inClone[set.members[i]] = true;
    }
  }
  for (ModuleIndex index = 0; index < modules.size(); ++index) {
    const Module& module = modules[index];
    if (module.inClone || (module.parent != noModule && inClone[module.parent])) {
      inClone[index] = true;
    }
  }
  return inClone;
}

std::vector<ModuleIndex> withoutClones(const Inventory& inventory,
                                       std::vector<ModuleIndex> modules) {
  if (modules.size() < 2) return modules;
  const std::vector<bool> inClone = markClones(inventory, findCloneSets(inventory));
  std::erase_if(modules, [&](ModuleIndex module) { return inClone[module]; });
  return modules;
}

}  // namespace wick

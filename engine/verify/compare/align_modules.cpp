#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "engine/verify/compare/comparison.h"

namespace wick {
namespace {

using Kind = Difference::Kind;
using Children = std::vector<std::pair<std::string, ModuleIndex>>;
using TensorsByName = std::map<std::string, std::vector<ViewIndex>>;

Children childrenOf(const Inventory& inventory, ModuleIndex module) {
  Children children;
  for (const Mention& mention : inventory.mentionsIn(module)) {
    // Only an unknown class may run a module that it keeps in an unknown field.
    const bool mayRun = mention.kind == Mention::Kind::Reference && !mention.isLink &&
                        !inventory.modules()[module].info->known;
    if (mention.kind == Mention::Kind::Child || mayRun) {
      children.emplace_back(inventory.pathWithin(module, mention.slot), mention.module);
    }
  }
  return children;
}

/// A module computes with these, so they must be on both sides. Other state may be absent from a
/// file that another tool cleaned.
bool isEssential(const View& view, const std::string& name) {
  return view.role == Role::Parameter || name.starts_with("running_");
}

int64_t countOf(const Inventory& inventory, ViewIndex view) {
  return inventory.graph().tensor(inventory.views()[view].node)->count();
}

void addTensors(const Inventory& inventory, ModuleIndex module, bool onlyEssential,
                TensorsByName& tensors) {
  const ClassInfo& info = *inventory.modules()[module].info;
  const bool hasVariance =
      !inventory.graph().field(inventory.modules()[module].node, "running_var").isNil();
  for (const View& view : inventory.viewsIn(module)) {
    const Tensor* tensor = inventory.graph().tensor(view.node);
    const bool compared = view.role == Role::Parameter || view.role == Role::State ||
                          (view.role == Role::Other && !info.known);
    if (!tensor || tensor->isEmpty() || !compared) continue;
    std::string name = inventory.pathWithin(module, view.slot);
    if (name == "running_std" && info.known && !hasVariance) name = "running_var";
    // A criterion's state includes its last loss.
    if (isEssential(view, name) || (!onlyEssential && (!info.isCriterion || name == "weights"))) {
      tensors[name].push_back(inventory.indexOf(view));
    }
  }
}

class Aligner {
public:
  explicit Aligner(Comparison& comparison)
      : c_(comparison),
        workLeft_(1000 + 16 * (c_.before.modules().size() + c_.after.modules().size())) {}

  void align(const std::vector<std::pair<ModuleIndex, ModuleIndex>>& roots) {
    for (const auto& [before, after] : roots) {
      c_.roots.push_back(pairOf(before, after));
      while (!pending_.empty()) {
        const size_t pair = pending_.back();
        pending_.pop_back();
        alignPair(pair);
      }
    }
  }

private:
  void spend() {
    if (workLeft_-- == 0)
      throw LimitError("the two files share modules in too many different ways to be compared");
  }

  size_t pairOf(ModuleIndex before, ModuleIndex after) {
    const auto [place, isNew] = known_.try_emplace({before, after}, c_.pairs.size());
    if (isNew) {
      spend();
      c_.pairs.push_back({before, after});
      pending_.push_back(place->second);
    }
    return place->second;
  }

  void alignPair(size_t pair) {
    const ModuleIndex before = c_.pairs[pair].before;
    const ModuleIndex after = c_.pairs[pair].after;
    const Children ours = childrenOf(c_.before, before);
    const Children theirs = childrenOf(c_.after, after);
    const bool wrapsOurs =
        c_.before.modules()[before].info->is(Trait::ParallelWrapper) && !ours.empty();
    const bool wrapsTheirs =
        c_.after.modules()[after].info->is(Trait::ParallelWrapper) && !theirs.empty();
    const size_t firstNew = pending_.size();
    std::vector<size_t> children;
    if (wrapsOurs != wrapsTheirs) {
      children = {
          pairOf(wrapsOurs ? ours[0].second : before, wrapsTheirs ? theirs[0].second : after)};
    } else if (std::equal(ours.begin(), ours.end(), theirs.begin(), theirs.end(),
                          [](const auto& a, const auto& b) { return a.first == b.first; })) {
      compareSettings(c_, before, after);
      TensorsByName ourTensors;
      TensorsByName theirTensors;
      addTensors(c_.before, before, false, ourTensors);
      addTensors(c_.after, after, false, theirTensors);
      matchTensors(before, ourTensors, theirTensors);
      for (size_t i = 0; i < ours.size(); ++i)
        children.push_back(pairOf(ours[i].second, theirs[i].second));
    } else {
      c_.builtDifferently = true;
      matchTensors(before, essentialsUnder(c_.before, before), essentialsUnder(c_.after, after));
    }
    c_.pairs[pair].children = std::move(children);
    std::reverse(pending_.begin() + static_cast<ptrdiff_t>(firstNew), pending_.end());
  }

  /// Modules that are built differently should still hold the same weights in the same order.
  TensorsByName essentialsUnder(const Inventory& inventory, ModuleIndex top) {
    TensorsByName tensors;
    std::set<ModuleIndex> seen;
    std::vector<ModuleIndex> pending{top};
    while (!pending.empty()) {
      const ModuleIndex module = pending.back();
      pending.pop_back();
      if (!seen.insert(module).second) continue;
      spend();
      addTensors(inventory, module, true, tensors);
      Children children = childrenOf(inventory, module);
      if (inventory.modules()[module].info->is(Trait::ParallelWrapper) && !children.empty())
        children.resize(1);
      for (size_t i = children.size(); i-- > 0;) pending.push_back(children[i].second);
    }
    return tensors;
  }

  void matchTensors(ModuleIndex module, const TensorsByName& ours, TensorsByName theirs) {
    for (const auto& [name, views] : ours) {
      const View& first = c_.before.views()[views[0]];
      const auto other = theirs.find(name);
      if (other == theirs.end()) {
        if (isEssential(first, name))
          c_.differ(Kind::Structure, first, "the second file lacks this tensor");
        continue;
      }
      if (!matchInOrder(views, other->second) &&
          (isEssential(first, name) || first.role == Role::Other)) {
        c_.differ(Kind::Structure, module,
                  fmt::format("{} has {} values in the first file and {} in the second", name,
                              totalOf(c_.before, views), totalOf(c_.after, other->second)));
      }
      theirs.erase(other);
    }
    for (const auto& [name, views] : theirs) {
      if (isEssential(c_.after.views()[views[0]], name)) {
        c_.differ(Kind::Structure, module, fmt::format("only the second file has {} here", name));
      }
    }
  }

  static int64_t totalOf(const Inventory& inventory, const std::vector<ViewIndex>& views) {
    int64_t total = 0;
    for (const ViewIndex view : views) total = checkedAdd(total, countOf(inventory, view));
    return total;
  }

  /// Cuts both lists wherever they have come to the same number of values.
  bool matchInOrder(const std::vector<ViewIndex>& ours, const std::vector<ViewIndex>& theirs) {
    if (totalOf(c_.before, ours) != totalOf(c_.after, theirs)) return false;
    for (size_t i = 0, j = 0; i < ours.size();) {
      TensorMatch& match = c_.matches.emplace_back();
      int64_t ahead = 0;
      do {
        if (ahead <= 0) {
          ahead += countOf(c_.before, match.before.emplace_back(ours[i++]));
        } else {
          ahead -= countOf(c_.after, match.after.emplace_back(theirs[j++]));
        }
      } while (ahead != 0);
    }
    return true;
  }

  Comparison& c_;
  size_t workLeft_;
  std::map<std::pair<ModuleIndex, ModuleIndex>, size_t> known_;
  std::vector<size_t> pending_;
};

}  // namespace

void alignModules(Comparison& comparison,
                  const std::vector<std::pair<ModuleIndex, ModuleIndex>>& roots) {
  Aligner(comparison).align(roots);
}

}  // namespace wick

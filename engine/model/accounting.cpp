#include "engine/model/accounting.h"

#include <algorithm>
#include <map>
#include <numeric>

#include "engine/model/footprints.h"

namespace wick {
namespace {

/// The elements of one storage that have an owner so far.
class Claims {
public:
  /// Returns how many elements of `range` were still free.
  int64_t claim(Range range) {
    int64_t free = range.size();
    Range joined = range;
    auto next = ends_.upper_bound(range.begin);
    if (next != ends_.begin() && std::prev(next)->second >= range.begin) --next;
    for (; next != ends_.end() && next->first <= range.end; next = ends_.erase(next)) {
      free -= std::min(next->second, range.end) - std::max(next->first, range.begin);
      joined = {std::min(joined.begin, next->first), std::max(joined.end, next->second)};
    }
    ends_.emplace_hint(next, joined.begin, joined.end);
    return free;
  }

private:
  /// By beginning.
  std::map<int64_t, int64_t> ends_;
};

}  // namespace

uint64_t saturatingAdd(uint64_t a, uint64_t b) {
  return a + std::min(b, UINT64_MAX - a);
}

RoleBytes& RoleBytes::operator+=(const RoleBytes& other) {
  for (size_t i = 0; i < bytes.size(); ++i) bytes[i] += other.bytes[i];
  return *this;
}

uint64_t RoleBytes::total() const {
  return std::accumulate(bytes.begin(), bytes.end(), uint64_t{0});
}

uint64_t viewedBytes(const Graph& graph, const View& view) {
  const Tensor* tensor = graph.tensor(view.node);
  return tensor ? tensor->viewedBytes() : graph.storage(view.node)->bytes();
}

Accounting::Accounting(const Inventory& inventory, const Progress& progress)
    : viewed_(inventory.modules().size()) {
  reserveLarge(views_, inventory.views().size());
  views_.resize(inventory.views().size());
  reserveLarge(modules_, viewed_.size());
  modules_.resize(viewed_.size());
  FootprintFinder finder(inventory);
  const std::vector<NodeId>& storages = inventory.storages();
  for (size_t i = 0; i < storages.size(); ++i) {
    if (i % 4096 == 0) progress.report("Counting bytes", i, storages.size());
    divideStorage(inventory, storages[i], finder);
  }
  roles_.reserve(views_.size());
  for (const View& view : inventory.views()) {
    roles_.push_back(view.role);
    const RoleBytes owned = ofView(inventory.indexOf(view));
    file_ += owned;
    if (view.module == noModule) continue;
    modules_[view.module] += owned;
    viewed_[view.module] =
        saturatingAdd(viewed_[view.module], viewedBytes(inventory.graph(), view));
  }
  for (size_t module = modules_.size(); module-- > 0;) {
    const ModuleIndex parent = inventory.modules()[module].parent;
    if (parent == noModule) continue;
    modules_[parent] += modules_[module];
    viewed_[parent] = saturatingAdd(viewed_[parent], viewed_[module]);
  }
}

RoleBytes Accounting::ofView(ViewIndex view) const {
  RoleBytes owned;
  owned[roles_[view]] = views_[view].covered;
  owned[Role::Unreferenced] = views_[view].unreferenced;
  return owned;
}

void Accounting::divideStorage(const Inventory& inventory, NodeId storage,
                               FootprintFinder& finder) {
  const Graph& graph = inventory.graph();
  const uint64_t bytes = graph.storage(storage)->bytes();
  const std::span<const ViewIndex> views = inventory.viewsOf(storage);
  const auto rank = [&](ViewIndex index) {
    const View& view = inventory.views()[index];
    if (view.module == noModule) return std::tuple(view.role, false, 0U, index);
    // A container's output is its last layer's, and should count there, or else in the innermost
    // container that holds it.
    const Module& module = inventory.modules()[view.module];
    const uint32_t distance = module.end > view.module + 1 ? UINT32_MAX - module.depth : 0;
    return std::tuple(view.role, bool{module.inClone}, distance, index);
  };
  // Most storages have one dense view, or one that covers all and leaves the others nothing.
  const ViewIndex first = views.size() == 1 ? views[0] : std::ranges::min(views, {}, rank);
  const Tensor* tensor = graph.tensor(inventory.views()[first].node);
  const uint64_t viewed = viewedBytes(graph, inventory.views()[first]);
  if ((views.size() == 1 || viewed == bytes) && (!tensor || tensor->isContiguous())) {
    views_[first] = {viewed, bytes - viewed};
    return;
  }

  std::vector<ViewIndex> ranked(views.begin(), views.end());
  std::sort(ranked.begin(), ranked.end(),
            [&](ViewIndex a, ViewIndex b) { return rank(a) < rank(b); });
  const Footprints footprints = finder.find(ranked);
  Claims claims;
  uint64_t unclaimed = bytes;
  uint32_t nextFootprint = 0;
  for (size_t i = 0; i < ranked.size(); ++i) {
    if (footprints.ofView[i] != nextFootprint) continue;
    for (const Range& range : footprints.ranges[nextFootprint++]) {
      views_[ranked[i]].covered +=
          claims.claim(range) * widthOf(graph.storage(storage)->type.scalar);
    }
    unclaimed -= views_[ranked[i]].covered;
  }
  views_[ranked.front()].unreferenced = unclaimed;
}

std::vector<uint64_t> keptAliveByModule(const Inventory& inventory) {
  // Each view adds its storage to its module, and takes it off again where the path to the root
  // meets that of the storage's previous view. Sums over subtrees then count a storage once.
  const std::vector<Module>& modules = inventory.modules();
  std::vector<uint64_t> bytes(modules.size());
  std::vector<ModuleIndex> ancestors;
  for (ModuleIndex module = 0; module < modules.size(); ++module) {
    ancestors.resize(modules[module].depth);
    ancestors.push_back(module);
    for (const View& view : inventory.viewsIn(module)) {
      if (view.storage == noNode) continue;
      const uint64_t size = inventory.graph().storage(view.storage)->bytes();
      bytes[module] += size;
      const std::span<const ViewIndex> views = inventory.viewsOf(view.storage);
      const auto self = std::lower_bound(views.begin(), views.end(), inventory.indexOf(view));
      const ModuleIndex previous =
          self == views.begin() ? noModule : inventory.views()[self[-1]].module;
      if (previous == noModule || previous < ancestors.front()) continue;
      bytes[std::upper_bound(ancestors.begin(), ancestors.end(), previous)[-1]] -= size;
    }
  }
  for (size_t module = modules.size(); module-- > 0;) {
    if (modules[module].parent != noModule) bytes[modules[module].parent] += bytes[module];
  }
  return bytes;
}

}  // namespace wick

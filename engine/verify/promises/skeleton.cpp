#include "engine/verify/promises/skeleton.h"

#include <algorithm>
#include <functional>

#include "engine/verify/compare/forms.h"
#include "engine/verify/promises/links.h"

namespace wick {
namespace {

/// A child, or a node of an nngraph, with what hands values on unchanged left out.
struct Bone {
  NodeId data = noNode;
  NodeId module = noNode;
  std::optional<size_t> selects;
  std::vector<NodeId> sources;

  bool operator==(const Bone&) const = default;
};

using Skeleton = std::vector<Bone>;
/// By the position of a child: whether it only hands its input on.
using IsVoid = std::function<bool(size_t)>;

Skeleton skeletonOf(const Inventory& inventory, const Composition& parts, const IsVoid& isVoid) {
  Skeleton bones;
  if (parts.routing != Routing::Graph) {
    for (size_t position = 0; position < parts.children.size(); ++position) {
      if (!isVoid(position)) {
        bones.push_back({.module = inventory.modules()[parts.children[position]].node});
      } else if (parts.routing != Routing::Sequential) {
        bones.emplace_back();
      }
    }
    return bones;
  }
  std::vector<NodeId> givers;
  size_t position = 0;
  for (const WiredNode& node : parts.nodes) {
    Bone bone{node.data, node.module, node.selects};
    for (const size_t source : node.sources) bone.sources.push_back(givers[source]);
    const bool handsOn = node.module != noNode && isVoid(position++);
    if (handsOn && bone.sources.size() == 1) {
      givers.push_back(bone.sources[0]);
      continue;
    }
    if (handsOn) bone.module = noNode;
    givers.push_back(node.data);
    bones.push_back(std::move(bone));
  }
  return bones;
}

bool isNewAndBare(const Promise& p, const Module& module) {
  return module.node >= p.was.size() && isBare(p.is, module);
}

/// The container after the edit, if it is still held and runs its children in a known way.
std::optional<Composition> partsAfter(Promise& p, ModuleIndex container) {
  const NodeId node = p.moduleBefore(container).node;
  const ModuleIndex now = p.c.after.moduleAt(node);
  if (now == noModule) return std::nullopt;
  Composition parts = compositionOf(p.c.after, now);
  if (!parts.isCertain) {
    p.fail(container, "after the edit, its modules are not all there or not wired");
    return std::nullopt;
  }
  p.allow(node, {"modules"});
  if (parts.routing == Routing::Graph) checkLinks(p, container, parts.nodes);
  return parts;
}

void expectSame(Promise& p, ModuleIndex container, const Skeleton& wanted, const Skeleton& found) {
  if (wanted != found)
    p.fail(container, "after the edit, it does not run the modules that it should");
}

/// `selector` is the node that is to end the graph if parts of splits are left idle.
Skeleton endOfGraph(const Promise& p, Seat seat, const Skeleton& whole, Bone selector) {
  const std::vector<WiredNode>& nodes = p.seating.partsOf(seat.container).nodes;
  const size_t last = p.seating.nodeOf(seat);
  std::vector<bool> isKept = markNeededBy(nodes, last);
  selector.sources = {whole[last].data};
  for (const size_t part : findIdleParts(nodes, isKept)) {
    isKept[part] = true;
    selector.sources.push_back(whole[part].data);
  }
  Skeleton kept;
  for (size_t node = 0; node < whole.size(); ++node) {
    if (isKept[node]) kept.push_back(whole[node]);
  }
  const bool selects = selector.sources.size() > 1;
  if (selects) kept.push_back(selector);
  kept.push_back(
      {.data = whole.back().data, .sources = {selects ? selector.data : whole[last].data}});
  return kept;
}

}  // namespace

void checkSeatsGone(Promise& p, const std::set<Seat>& seats) {
  std::set<ModuleIndex> containers;
  for (const Seat seat : seats) containers.insert(seat.container);
  for (const ModuleIndex container : containers) {
    const Composition& ours = p.seating.partsOf(container);
    // Any other container keeps its fields, which is then checked as for all that was not allowed.
    if (!p.seating.goesByList(container)) continue;
    const std::optional<Composition> theirs = partsAfter(p, container);
    if (!theirs) continue;
    const IsVoid wasToGo = [&](size_t position) { return seats.contains({container, position}); };
    const IsVoid standsIn = [&](size_t position) {
      const Module& child = p.c.after.modules()[theirs->children[position]];
      const ModuleIndex old = p.c.before.moduleAt(child.node);
      return old == noModule ? isNewAndBare(p, child) && child.info->routing == Routing::Identity
                             : p.isNeutralized(old);
    };
    expectSame(p, container, skeletonOf(p.c.before, ours, wasToGo),
               skeletonOf(p.c.after, *theirs, standsIn));
  }
}

void checkEndsAt(Promise& p, Seat seat) {
  const Composition& ours = p.seating.partsOf(seat.container);
  if (!p.seating.goesByList(seat.container)) return;
  const std::optional<Composition> theirs = partsAfter(p, seat.container);
  if (!theirs) return;
  const IsVoid never = [](size_t) { return false; };
  Skeleton wanted = skeletonOf(p.c.before, ours, never);
  Skeleton found = skeletonOf(p.c.after, *theirs, never);
  const auto newModuleIn = [&](const Bone& bone) {
    const ModuleIndex module = p.c.after.moduleAt(bone.module);
    return module != noModule && bone.module >= p.was.size() ? &p.c.after.modules()[module]
                                                             : nullptr;
  };
  if (ours.routing == Routing::Graph) {
    const Bone& end = found[std::max<size_t>(found.size(), 2) - 2];
    const Module* selector = newModuleIn(end);
    const bool takesFirst = selector && selector->info->routing == Routing::SelectTable &&
                            p.is.field(end.module, "index").toInteger() == 1;
    wanted = endOfGraph(p, seat, wanted, takesFirst ? end : Bone());
  } else if (ours.routing == Routing::Sequential) {
    wanted.resize(seat.position + 1);
  } else {
    wanted = {wanted[seat.position]};
    p.allowNewClass(seat.container);
    if (!classOf(p.is, p.moduleBefore(seat.container).node)->is(Trait::OnlyChains))
      p.fail(seat.container, "after the edit, it is no chain of the one branch that is left");
    // A new first module picks the branch's share of the input, and the run shows that it is that.
    const bool picks = ours.routing == Routing::ParallelTable || ours.routing == Routing::Parallel;
    const Module* first = newModuleIn(found.front());
    if (picks && first && p.is.field(first->node, "index").toInteger() == seat.position + 1)
      found.erase(found.begin());
  }
  expectSame(p, seat.container, wanted, found);
}

}  // namespace wick

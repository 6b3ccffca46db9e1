// Which tensors share memory in each file, and how they lie in it.

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <numeric>

#include "engine/findings/breaches/breaches.h"
#include "engine/graph/elements.h"
#include "engine/model/footprints.h"
#include "engine/model/ties.h"
#include "engine/verify/compare/comparison.h"

namespace wick {
namespace {

/// For each view, the position of the first that it is joined to by overlaps, which may be its own.
std::vector<size_t> findLeaders(const Inventory& inventory, const std::vector<ViewIndex>& views) {
  std::vector<size_t> leaders(views.size());
  std::iota(leaders.begin(), leaders.end(), 0);
  const auto leaderOf = [&](size_t at) {
    while (leaders[at] != at) at = leaders[at] = leaders[leaders[at]];
    return at;
  };
  const auto join = [&](size_t a, size_t b) {
    const auto [first, second] = std::minmax({leaderOf(a), leaderOf(b)});
    leaders[second] = first;
  };

  std::unordered_map<NodeId, std::vector<size_t>> byStorage;
  for (size_t at = 0; at < views.size(); ++at)
    byStorage[inventory.views()[views[at]].storage].push_back(at);
  FootprintFinder finder(inventory);
  for (const auto& [storage, members] : byStorage) {
    if (members.size() < 2) continue;
    std::vector<ViewIndex> indices;
    for (const size_t at : members) indices.push_back(views[at]);
    const Footprints footprints = finder.find(indices);
    std::vector<size_t> firsts(footprints.ranges.size(), SIZE_MAX);
    std::vector<std::pair<Range, size_t>> runs;
    for (size_t i = 0; i < members.size(); ++i) {
      size_t& first = firsts[footprints.ofView[i]];
      if (first != SIZE_MAX) {
        join(first, members[i]);
        continue;
      }
      first = members[i];
      for (const Range& range : footprints.ranges[footprints.ofView[i]])
        runs.emplace_back(range, first);
    }
    std::ranges::sort(runs, {}, [](const auto& run) { return run.first.begin; });
    for (size_t i = 1, furthest = 0; i < runs.size(); ++i) {
      if (runs[i].first.begin < runs[furthest].first.end)
        join(runs[i].second, runs[furthest].second);
      if (runs[i].first.end > runs[furthest].first.end) furthest = i;
    }
  }
  for (size_t at = 0; at < leaders.size(); ++at) leaders[at] = leaderOf(at);
  return leaders;
}

Tensor layoutOf(const Inventory& inventory, ViewIndex view) {
  return viewOf(inventory.graph(), inventory.views()[view].node);
}

/// Whether two views lie against each other as two others do.
bool lieAlike(const Tensor& a, const Tensor& aLeader, const Tensor& b, const Tensor& bLeader) {
  const auto stepAlike = [](const Tensor& x, const Tensor& y) {
    return x.stride == y.stride || (x.isContiguous() && y.isContiguous());
  };
  const auto areOne = [](const Tensor& x, const Tensor& y) {
    return x.offset == y.offset && x.size == y.size && x.stride == y.stride;
  };
  return (areOne(a, aLeader) && areOne(b, bLeader)) ||
         (a.offset - aLeader.offset == b.offset - bLeader.offset && stepAlike(a, b) &&
          stepAlike(aLeader, bLeader));
}

/// Some of the matches, with their overlaps in both files.
struct Overlaps {
  std::vector<ViewIndex> ours;
  std::vector<ViewIndex> theirs;
  std::vector<size_t> ourLeaders;
  std::vector<size_t> theirLeaders;

  Overlaps(const Comparison& c, const std::function<bool(const View&)>& isWanted) {
    for (const auto* matches : {&c.matches, &c.gradients, &c.buffers}) {
      for (const TensorMatch& match : *matches) {
        if (!isWanted(c.before.views()[match.before[0]])) continue;
        ours.push_back(match.before[0]);
        theirs.push_back(match.after[0]);
      }
    }
    ourLeaders = findLeaders(c.before, ours);
    theirLeaders = findLeaders(c.after, theirs);
  }

  bool isLost(size_t at) const { return theirLeaders[at] != theirLeaders[ourLeaders[at]]; }
  bool isNew(size_t at) const { return ourLeaders[at] != ourLeaders[theirLeaders[at]]; }
};

bool isInClone(const Inventory& inventory, const View& view) {
  return view.module != noModule && inventory.modules()[view.module].inClone;
}

/// The gradients of the second file that overlap otherwise than their parameters do.
std::vector<bool> findUnmirrored(const Inventory& inventory) {
  std::vector<ViewIndex> parameters;
  std::vector<ViewIndex> gradients;
  for (const View& view : inventory.views()) {
    const View* gradient = view.role == Role::Parameter ? inventory.gradientOf(view) : nullptr;
    if (!gradient) continue;
    parameters.push_back(inventory.indexOf(view));
    gradients.push_back(inventory.indexOf(*gradient));
  }
  const std::vector<size_t> ofParameters = findLeaders(inventory, parameters);
  const std::vector<size_t> ofGradients = findLeaders(inventory, gradients);
  std::vector<bool> unmirrored(inventory.views().size());
  for (size_t at = 0; at < gradients.size(); ++at) {
    const size_t leader = ofParameters[at];
    unmirrored[gradients[at]] =
        ofGradients[at] != leader ||
        (leader != at &&
         !lieAlike(layoutOf(inventory, parameters[at]), layoutOf(inventory, parameters[leader]),
                   layoutOf(inventory, gradients[at]), layoutOf(inventory, gradients[leader])));
  }
  return unmirrored;
}

void report(Comparison& c, const Overlaps& overlaps, const std::vector<bool>& unmirrored,
            bool mayTie) {
  for (size_t at = 0; at < overlaps.ours.size(); ++at) {
    const View& view = c.before.views()[overlaps.ours[at]];
    const auto pathOf = [&](size_t other) {
      return c.before.pathOf(c.before.views()[overlaps.ours[other]].slot);
    };
    const size_t leader = overlaps.ourLeaders[at];
    const size_t newLeader = overlaps.theirLeaders[at];
    if (overlaps.isLost(at)) {
      c.differ(
          Difference::Kind::Tie, view,
          fmt::format("the tie to {} is lost, so {} would let the two drift apart", pathOf(leader),
                      view.role == Role::Other ? "a change to one" : "training"));
      c.contrast("tied to " + pathOf(leader), "not tied");
    } else if (overlaps.isNew(at)) {
      const bool areGradients = view.role == Role::Gradient &&
                                c.before.views()[overlaps.ours[newLeader]].role == Role::Gradient;
      if (areGradients && !unmirrored[overlaps.theirs[at]]) {
        c.explain(mayTie ? Rule::Intended : Rule::GradientsTied, view.slot);
      } else if (mayTie && view.role == Role::Parameter) {
        c.explain(Rule::Intended, view.slot);
        if (!isInClone(c.before, view))
          c.result.notes.push_back(
              fmt::format("{} is now tied to {}", pathOf(at), pathOf(newLeader)));
      } else {
        c.differ(Difference::Kind::Tie, view,
                 fmt::format("only the second file ties this to {}", pathOf(newLeader)));
        c.contrast("not tied", "tied to " + pathOf(newLeader));
      }
    } else if (leader != at && !mayTie &&
               !lieAlike(layoutOf(c.before, overlaps.ours[at]),
                         layoutOf(c.before, overlaps.ours[leader]),
                         layoutOf(c.after, overlaps.theirs[at]),
                         layoutOf(c.after, overlaps.theirs[leader]))) {
      c.differ(Difference::Kind::Tie, view,
               fmt::format("it shares other elements with {} in the second file", pathOf(leader)));
    }
  }
}

void countTies(Comparison& c) {
  const Overlaps overlaps(c, [&](const View& view) {
    return isOfRole(c.before.graph(), view, Role::Parameter) && !isInClone(c.before, view);
  });
  std::map<size_t, bool> keptByLeader;
  std::map<size_t, bool> made;
  for (size_t at = 0; at < overlaps.ours.size(); ++at) {
    if (overlaps.theirLeaders[at] != at) made[overlaps.theirLeaders[at]] = true;
    if (overlaps.ourLeaders[at] == at) continue;
    bool& kept = keptByLeader.try_emplace(overlaps.ourLeaders[at], true).first->second;
    kept = kept && !overlaps.isLost(at);
  }
  c.result.tiesBefore = keptByLeader.size();
  c.result.tiesKept =
      std::ranges::count_if(keptByLeader, [](const auto& tie) { return tie.second; });
  c.result.tiesAfter = made.size();
}

/// By module: the dataflow in which what it does with its output and gradInput is understood, or 0.
std::vector<size_t> numberFlows(const Inventory& inventory) {
  std::vector<size_t> numbers(inventory.modules().size());
  size_t count = 0;
  forEachFlow(inventory, [&](const Dataflow& flow) {
    // A container that the flow does not follow may run a child again before its backward pass.
    if (inventory.modules()[flow.calls.front().module].parent != noModule) return;
    ++count;
    for (const FlowCall& call : flow.calls) {
      if (call.routing != Routing::Opaque) numbers[call.module] = count;
    }
  });
  return numbers;
}

/// Buffers may cease to share. They may begin to only where compareBreaches can follow every read
/// and write: among the outputs and gradInputs of different modules of one dataflow.
void checkBuffers(Comparison& c) {
  if (c.buffers.empty()) return;
  const Overlaps overlaps(c, [](const View& view) { return view.module != noModule; });
  std::map<size_t, std::vector<size_t>> grown;
  for (size_t at = 0; at < overlaps.ours.size(); ++at) {
    if (overlaps.isNew(at)) grown[overlaps.theirLeaders[at]];
  }
  if (grown.empty()) return;
  for (size_t at = 0; at < overlaps.ours.size(); ++at) {
    if (grown.contains(overlaps.theirLeaders[at])) grown[overlaps.theirLeaders[at]].push_back(at);
  }
  const std::vector<size_t> flows = numberFlows(c.after);
  const auto viewAt = [&](size_t at) -> const View& {
    return c.after.views()[overlaps.theirs[at]];
  };
  for (const auto& [leader, members] : grown) {
    const auto isBuffer = [&](size_t at) { return viewAt(at).role == Role::Buffer; };
    const auto buffer = std::ranges::find_if(members, isBuffer);
    // Among the others, `report` has spoken.
    if (buffer == members.end() ||
        (isForInference(c.after, viewAt(leader).module) && std::ranges::all_of(members, isBuffer)))
      continue;
    std::map<ModuleIndex, size_t> owners;
    const bool isFollowed = std::ranges::all_of(members, [&](size_t at) {
      const View& view = viewAt(at);
      if (!isBuffer(at))
        return c.wasAskedFor(EditKind::TieDuplicates) || c.wasAskedFor(EditKind::TieGradients);
      const std::string field = c.after.pathWithin(view.module, view.slot);
      const bool isLayer = c.after.modules()[view.module].info->routing == Routing::Computes;
      const bool isAlone =
          !isLayer || owners.emplace(view.module, overlaps.ourLeaders[at]).first->second ==
                          overlaps.ourLeaders[at];
      return (field.starts_with("output") || field.starts_with("gradInput")) && isAlone &&
             flows[view.module] != 0 && flows[view.module] == flows[viewAt(*buffer).module];
    });
    const auto other = std::ranges::find_if(members, [&](size_t at) {
      return overlaps.ourLeaders[at] != overlaps.ourLeaders[*buffer];
    });
    if (isFollowed) {
      c.explain(Rule::Buffers, c.before.views()[overlaps.ours[*buffer]].slot);
    } else {
      c.differ(Difference::Kind::Tie, c.before.views()[overlaps.ours[*buffer]],
               fmt::format("only in the second file does this buffer share its memory with {}",
                           c.before.pathOf(c.before.views()[overlaps.ours[*other]].slot)));
    }
  }
}

/// A gradient that only the second file has must lie as its parameter does.
void checkRestored(Comparison& c, const std::vector<bool>& unmirrored) {
  for (const TensorMatch& match : c.matches) {
    const View& parameter = c.before.views()[match.before[0]];
    if (parameter.role != Role::Parameter || c.before.gradientOf(parameter)) continue;
    const View* gradient = c.after.gradientOf(c.after.views()[match.after[0]]);
    if (gradient && unmirrored[c.after.indexOf(*gradient)]) {
      c.differ(Difference::Kind::Tie, parameter, "its new gradient is not tied as it is itself");
    }
  }
}

}  // namespace

void compareOverlaps(Comparison& c) {
  const std::vector<bool> unmirrored = findUnmirrored(c.after);
  const bool mayTie = c.wasAskedFor(EditKind::TieDuplicates);
  if (mayTie && !c.before.graph().isPython()) {
    // A parameter that is tied leaves the flat storage that it was in. The report on the edit says
    // so.
    const auto isTrained = [](const View& view) {
      return view.role == Role::Parameter || view.role == Role::Gradient;
    };
    report(c, Overlaps(c, isTrained), unmirrored, true);
    report(c,
           Overlaps(
               c, [&](const View& view) { return !isTrained(view) && view.role != Role::Buffer; }),
           unmirrored, false);
  } else {
    report(c, Overlaps(c, [](const View& view) { return view.role != Role::Buffer; }), unmirrored,
           mayTie);
  }
  checkRestored(c, unmirrored);
  checkBuffers(c);
  countTies(c);
}

}  // namespace wick

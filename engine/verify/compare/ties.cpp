#include "engine/model/ties.h"

#include <fmt/format.h>

#include <map>
#include <set>
#include <unordered_map>
#include <unordered_set>

#include "engine/verify/compare/comparison.h"

namespace wick {
namespace {

using ViewPairs = std::vector<std::pair<ViewIndex, ViewIndex>>;

/// Names each view's tie by its first member. A view that is tied to nothing names itself.
class TieNames {
public:
  TieNames(const Inventory& inventory, Role role) {
    for (const Tie& tie : findTies(inventory, {role})) {
      for (const ViewIndex view : tie.views) names_[view] = tie.views[0];
    }
  }

  ViewIndex of(ViewIndex view) const {
    const auto found = names_.find(view);
    return found == names_.end() ? view : found->second;
  }

private:
  std::unordered_map<ViewIndex, ViewIndex> names_;
};

/// The ties on the first side of some pairs of views, and which of them the second side lacks.
struct Outcome {
  size_t ties = 0;
  /// For each tie that is lacking, two of its members that are apart on the second side.
  std::vector<std::pair<size_t, size_t>> lacking;
};

Outcome followTies(const ViewPairs& pairs, const TieNames& from, const TieNames& to,
                   bool reversed) {
  std::map<ViewIndex, std::vector<size_t>> groups;
  for (size_t i = 0; i < pairs.size(); ++i)
    groups[from.of(reversed ? pairs[i].second : pairs[i].first)].push_back(i);
  const auto otherName = [&](size_t i) {
    return to.of(reversed ? pairs[i].first : pairs[i].second);
  };
  Outcome outcome;
  for (const auto& [name, members] : groups) {
    if (members.size() < 2) continue;
    ++outcome.ties;
    for (const size_t member : members) {
      if (otherName(member) == otherName(members[0])) continue;
      outcome.lacking.emplace_back(members[0], member);
      break;
    }
  }
  return outcome;
}

void compareRole(Comparison& c, Role role, const ViewPairs& pairs) {
  if (pairs.size() < 2) return;
  const TieNames ours(c.before, role);
  const TieNames theirs(c.after, role);
  const auto viewAt = [&](size_t pair) -> const View& {
    return c.before.views()[pairs[pair].first];
  };
  const Outcome kept = followTies(pairs, ours, theirs, false);
  for (const auto& [first, second] : kept.lacking) {
    c.differ(Difference::Kind::Tie, viewAt(second),
             fmt::format("the tie to {} is lost, so training would let the two drift apart",
                         c.before.pathOf(viewAt(first).slot)));
  }
  if (role != Role::Parameter) return;
  const Outcome made = followTies(pairs, theirs, ours, true);
  for (const auto& [first, second] : made.lacking) {
    const std::string other = c.before.pathOf(viewAt(first).slot);
    if (c.isEdit) {
      c.result.notes.push_back(
          fmt::format("{} is now tied to {}", c.before.pathOf(viewAt(second).slot), other));
    } else {
      c.differ(Difference::Kind::Tie, viewAt(second),
               fmt::format("only the second file ties this to {}", other));
    }
  }
  c.result.tiesBefore = kept.ties;
  c.result.tiesKept = kept.ties - kept.lacking.size();
  c.result.tiesAfter = made.ties;
}

/// A parameter of a time-step clone whose storage no other module's parameter views, or null.
const View* findLooseClone(const Inventory& inventory) {
  const auto isOf = [&](const View& view, bool clone) {
    return view.role == Role::Parameter && view.storage != noNode &&
           inventory.modules()[view.module].inClone == clone;
  };
  std::unordered_set<NodeId> storages;
  for (const View& view : inventory.views()) {
    if (isOf(view, false)) storages.insert(view.storage);
  }
  for (const View& view : inventory.views()) {
    if (isOf(view, true) && !storages.contains(view.storage)) return &view;
  }
  return nullptr;
}

/// Clones are neither paired nor run. They compute what their originals do while they are tied.
void compareClones(Comparison& c) {
  const View* loose = findLooseClone(c.after);
  if (loose == nullptr || findLooseClone(c.before) != nullptr) return;
  c.result.differences.push_back(
      {Difference::Kind::Tie, noNode, c.after.pathOf(loose->slot),
       "in the second file, this time-step clone no longer shares its original's parameters"});
}

}  // namespace

void compareTies(Comparison& comparison) {
  std::map<Role, ViewPairs> pairs;
  for (const TensorMatch& match : comparison.matches) {
    const std::pair first{match.before[0], match.after[0]};
    const View& view = comparison.before.views()[first.first];
    if (view.role == Role::State &&
        keyOf(comparison.before.graph(), view.slot).text() == "running_mean") {
      pairs[Role::State].push_back(first);
    }
    if (view.role != Role::Parameter ||
        comparison.after.views()[first.second].role != Role::Parameter)
      continue;
    pairs[Role::Parameter].push_back(first);
    const View* ours = comparison.before.gradientOf(view);
    const View* theirs = comparison.after.gradientOf(comparison.after.views()[first.second]);
    if (ours && theirs)
      pairs[Role::Gradient].emplace_back(comparison.before.indexOf(*ours),
                                         comparison.after.indexOf(*theirs));
  }
  // Gradients may overlap only because a tool pointed them all at one scratch storage. Their ties
  // matter where those of their parameters do.
  const TieNames parameterTies(comparison.before, Role::Parameter);
  std::set<ViewIndex> ofTiedParameters;
  for (const auto& [ours, theirs] : pairs[Role::Parameter]) {
    if (parameterTies.of(ours) == ours) continue;
    for (const ViewIndex tied : {ours, parameterTies.of(ours)}) {
      if (const View* gradient = comparison.before.gradientOf(comparison.before.views()[tied]))
        ofTiedParameters.insert(comparison.before.indexOf(*gradient));
    }
  }
  std::erase_if(pairs[Role::Gradient],
                [&](const auto& pair) { return !ofTiedParameters.contains(pair.first); });
  for (const auto& [role, views] : pairs) compareRole(comparison, role, views);
  compareClones(comparison);
}

}  // namespace wick

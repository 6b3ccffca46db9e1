#include "engine/verify/diff/diff.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "engine/base/text.h"
#include "engine/graph/elements.h"
#include "engine/graph/python.h"
#include "engine/model/clones.h"
#include "engine/model/python/loading.h"
#include "engine/verify/compare/comparison.h"
#include "engine/verify/python/steps.h"

namespace wick {
namespace {

ViewPair viewsOf(const Comparison& c, const TensorMatch& match) {
  return {viewOf(c.before.graph(), c.before.views()[match.before[0]].node),
          viewOf(c.after.graph(), c.after.views()[match.after[0]].node)};
}

/// Twin classes may keep the same numbers in other forms, which only verification can set side by
/// side.
bool isElementwise(const Comparison& c, const TensorMatch& match) {
  if (match.before.size() + match.after.size() > 2) return false;
  const auto isDeviation = [](const Inventory& inventory, ViewIndex view) {
    return !inventory.graph().isPython() &&
           keyOf(inventory.graph(), inventory.views()[view].slot).text() == "running_std";
  };
  const ViewPair pair = viewsOf(c, match);
  return pair.before.size == pair.after.size &&
         isDeviation(c.before, match.before[0]) == isDeviation(c.after, match.after[0]);
}

void walk(Comparison& c) {
  if (!c.before.graph().isPython()) {
    walkFiles(c);
    return compareGradients(c);
  }
  refuseIncomplete(c.before.graph());
  refuseIncomplete(c.after.graph());
  python::walkValues(c, {}, {}, false);
  python::compareFiles(c);
  python::compareTensors(c);
  std::erase_if(c.matches,
                [&](const TensorMatch& match) { return viewsOf(c, match).before.isEmpty(); });
  std::ranges::sort(c.matches, {}, [](const TensorMatch& match) { return match.before[0]; });
}

/// Leaves in the comparison the matches that it has not measured.
std::vector<TensorChange> measureMatches(Comparison& c) {
  const std::vector<bool> inClone = c.before.graph().isPython()
                                        ? std::vector<bool>(c.before.modules().size())
                                        : markClones(c.before, findCloneSets(c.before));
  std::vector<TensorChange> tensors;
  std::vector<ViewPair> pairs;
  std::vector<size_t> pairOf;
  std::map<std::tuple<NodeId, int64_t, Shape, Shape, NodeId, int64_t, Shape>, size_t> known;
  std::erase_if(c.matches, [&](const TensorMatch& match) {
    if (!isElementwise(c, match)) return false;
    const View& view = c.before.views()[match.before[0]];
    const auto [a, b] = viewsOf(c, match);
    if (view.role == Role::Parameter && view.module != noModule && inClone[view.module])
      return true;
    const auto [place, isNew] = known.try_emplace(
        {a.storage, a.offset, a.size, a.stride, b.storage, b.offset, b.stride}, pairs.size());
    if (isNew) pairs.push_back({a, b});
    pairOf.push_back(place->second);
    tensors.push_back({match.before[0], match.after[0], {}, !isNew});
    if (c.before.graph().isPython() && a.type.scalar != b.type.scalar)
      c.explain(Rule::Cast, view.slot);
    return true;
  });
  const std::vector<Magnitude> magnitudes =
      measureChanges(c.before.graph(), c.after.graph(), std::move(pairs), c.progress);
  for (size_t i = 0; i < tensors.size(); ++i) tensors[i].magnitude = magnitudes[pairOf[i]];
  return tensors;
}

std::vector<Magnitude> sumByModule(const Inventory& inventory,
                                   const std::vector<TensorChange>& tensors) {
  std::vector<Magnitude> own(inventory.modules().size());
  std::vector<Magnitude> sums(own.size());
  for (const TensorChange& tensor : tensors) {
    const View& view = inventory.views()[tensor.before];
    // The sizes of a View are state too, but say nothing of training.
    if (view.module != noModule && inventory.graph().tensor(view.node))
      (tensor.isRepeat ? own : sums)[view.module] += tensor.magnitude;
  }
  for (size_t index = sums.size(); index-- > 0;) {
    const ModuleIndex parent = inventory.modules()[index].parent;
    if (parent != noModule) {
      sums[parent] += sums[index];
      own[parent] += own[index];
    }
    // A module whose tensors are all tied to earlier ones has changed as they have.
    if (sums[index].count == 0 || (sums[index].changed == 0 && own[index].changed > 0))
      sums[index] += own[index];
  }
  return sums;
}

}  // namespace

const TensorChange* Diff::find(ViewIndex view) const {
  const auto found = std::ranges::lower_bound(tensors, view, {}, &TensorChange::before);
  return found != tensors.end() && found->before == view ? &*found : nullptr;
}

size_t Diff::countChangedTensors() const {
  return std::ranges::count_if(tensors, &TensorChange::differs);
}

Diff diffFiles(const Inventory& before, const Inventory& after, const Progress& progress) {
  if (before.graph().dialect() != after.graph().dialect())
    throw RequestError(
        "one file is Torch7's and the other is PyTorch's, so they cannot be compared");
  const VerifyOptions options{.runModels = false, .strict = true};
  Comparison c{.before = before,
               .after = after,
               .progress = progress,
               .options = options,
               .skipsElements = true};
  walk(c);
  compareOverlaps(c);
  Diff diff{.tensors = measureMatches(c)};
  if (!before.graph().isPython()) {
    compareStoredValues(c);
    compareBreaches(c);
  }
  diff.modules = sumByModule(before, diff.tensors);
  diff.differences = std::move(c.result.differences);
  diff.explanations = std::move(c.result.explanations);
  diff.unjudged = std::move(c.result.notRun);
  return diff;
}

std::vector<ModuleIndex> findUnchanged(const Inventory& before, const Diff& diff) {
  std::vector<ModuleIndex> unchanged;
  if (diff.countChangedTensors() == 0) return unchanged;
  for (ModuleIndex index = 0; index < diff.modules.size();) {
    const Module& module = before.modules()[index];
    const Magnitude& sum = diff.modules[index];
    if (sum.count > 0 && !sum.exceedsCast && !module.inClone) unchanged.push_back(index);
    index = sum.exceedsCast ? index + 1 : module.end;
  }
  return unchanged;
}

std::string summarize(const Diff& diff) {
  const size_t changed = diff.countChangedTensors();
  const std::string tensors = changed == 0 ? plural(diff.tensors.size(), "tensor") + " unchanged"
                                           : fmt::format("{} of {} changed", formatCount(changed),
                                                         plural(diff.tensors.size(), "tensor"));
  if (!diff.differs() && diff.explanations.empty() && diff.unjudged.empty())
    return "no changes, " + tensors;
  return fmt::format("{}, {}", tensors,
                     diff.differences.empty()
                         ? "no other difference"
                         : plural(diff.differences.size(), "other difference"));
}

std::string describeMagnitude(const Magnitude& magnitude) {
  if (magnitude.changed == 0) return "unchanged";
  const std::string counts =
      fmt::format("{} of {} {}", formatCount(magnitude.changed), plural(magnitude.count, "value"),
                  magnitude.exceedsCast ? "changed" : "rounded by a cast");
  if (std::isinf(magnitude.largest)) return counts + ", some to or from NaN or infinity";
  return fmt::format("{}, by up to {:.3g}, {}", counts, magnitude.largest,
                     magnitude.squaredBefore == 0
                         ? "from all zeros"
                         : "and by " + formatRelative(magnitude.relative()) + " in norm");
}

std::string formatRelative(double relative) {
  if (relative == 0 || std::isinf(relative)) return fmt::format("{}", relative);
  if (relative >= 9.995) return fmt::format("{:.3g}x", relative);
  return fmt::format("{:.{}g}%", 100 * relative, relative < 0.01 ? 2 : 3);
}

}  // namespace wick

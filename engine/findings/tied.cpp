// tied-parameters, flattened-parameters and gradients-not-tied.

#include <fmt/format.h>

#include <algorithm>

#include "engine/base/text.h"
#include "engine/findings/checkup.h"
#include "engine/graph/elements.h"
#include "engine/model/footprints.h"

namespace wick {
namespace {

/// "the same elements", or how the views of a tie differ.
std::string_view describeOverlap(const Checkup& checkup, const std::vector<ViewIndex>& views) {
  const std::vector<Ranges> footprints = FootprintFinder(checkup.inventory).find(views).ranges;
  if (std::adjacent_find(footprints.begin(), footprints.end(), std::not_equal_to()) !=
      footprints.end()) {
    return "overlapping elements";
  }
  const auto inOrder = [&](ViewIndex index) {
    const Tensor tensor = viewOf(checkup.graph, checkup.view(index).node);
    return tensor.isContiguous() || std::is_sorted(tensor.stride.rbegin(), tensor.stride.rend());
  };
  const bool transposed = std::any_of(views.begin(), views.end(), [&](ViewIndex index) {
    return inOrder(index) != inOrder(views.front());
  });
  return transposed ? "the same elements, transposed" : "the same elements";
}

void reportTie(Checkup& checkup, const Tie& tie) {
  Finding& finding = checkup.add(FindingKind::TiedParameters, Severity::Info, tie.bytes);
  for (const ViewIndex index : tie.views) addPlace(finding, checkup.view(index).slot);
  const std::string others = tie.views.size() == 2
                                 ? checkup.pathOf(checkup.view(tie.views[1]))
                                 : plural(tie.views.size() - 1, "other parameter");
  finding.message = fmt::format("{} and {} view {} ({}), so training one changes {}.",
                                checkup.pathOf(checkup.view(tie.views[0])), others,
                                describeOverlap(checkup, tie.views), formatBytes(tie.bytes),
                                tie.views.size() == 2 ? "the other" : "them all");
}

/// Ties within the model get a finding each, and those that clones make get one in all.
void reportTies(Checkup& checkup, const std::vector<Tie>& withClones) {
  for (Tie& tie : findTies(checkup.inventory)) {
    std::erase_if(tie.views, [&](ViewIndex index) { return checkup.inClone(checkup.view(index)); });
    if (tie.views.size() > 1) reportTie(checkup, tie);
  }

  std::vector<const Tie*> ofClones;
  uint64_t cloned = 0;
  for (const Tie& tie : withClones) {
    const auto count = std::count_if(tie.views.begin(), tie.views.end(), [&](ViewIndex index) {
      return checkup.inClone(checkup.view(index));
    });
    cloned += count;
    if (count > 0) ofClones.push_back(&tie);
  }
  if (ofClones.empty()) return;
  Finding& finding = checkup.add(FindingKind::TiedParameters, Severity::Info, 0);
  for (const Tie* tie : ofClones) {
    finding.bytes += tie->bytes;
    addPlace(finding, checkup.view(tie->views.front()).slot);
  }
  finding.message = fmt::format(
      "Time-step clones are tied to {} ({}) of their originals, as they should be: {} in all.",
      plural(ofClones.size(), "parameter"), formatBytes(finding.bytes), plural(cloned, "view"));
}

/// A storage is flattened if it holds several parameters that no overlap joins.
void reportFlattened(Checkup& checkup, const std::vector<Tie>& ties) {
  std::vector<bool> followsTie(checkup.inventory.views().size());
  for (const Tie& tie : ties) {
    for (size_t i = 1; i < tie.views.size(); ++i) followsTie[tie.views[i]] = true;
  }
  for (const NodeId storage : checkup.inventory.storages()) {
    std::vector<ViewIndex> slices;
    uint64_t bytes = 0;
    for (const ViewIndex index : checkup.inventory.viewsOf(storage)) {
      const View& view = checkup.view(index);
      if (view.role != Role::Parameter || viewOf(checkup.graph, view.node).isEmpty()) continue;
      bytes += checkup.accounting.ofView(index)[Role::Parameter];
      if (!followsTie[index]) slices.push_back(index);
    }
    if (slices.size() < 2) continue;
    Finding& finding = checkup.add(FindingKind::FlattenedParameters, Severity::Info, bytes);
    for (const ViewIndex index : slices) addPlace(finding, checkup.view(index).slot);
    finding.message = fmt::format(
        "{} ({}) lie side by side in one storage, as {} leaves them. That is no tie: "
        "the slices do not overlap.",
        plural(slices.size(), "parameter"), formatBytes(bytes),
        checkup.graph.isPython() ? "flattening" : "getParameters()");
  }
}

/// Whether gradient `b` lies to gradient `a` as its parameter does to the other parameter.
bool mirrors(const Graph& graph, std::pair<NodeId, NodeId> a, std::pair<NodeId, NodeId> b) {
  const Tensor& valueA = *graph.tensor(a.first);
  const Tensor& gradientA = *graph.tensor(a.second);
  const Tensor& valueB = *graph.tensor(b.first);
  const Tensor& gradientB = *graph.tensor(b.second);
  if (gradientA.storage != gradientB.storage ||
      gradientA.offset - valueA.offset != gradientB.offset - valueB.offset) {
    return false;
  }
  if (valueA.stride == valueB.stride) return gradientA.stride == gradientB.stride;
  for (size_t d = 0; d < valueB.size.size(); ++d) {
    if (valueB.size[d] > 1 && valueB.stride[d] != gradientB.stride[d]) return false;
  }
  return true;
}

void reportLooseGradients(Checkup& checkup, const Tie& tie) {
  std::vector<const View*> loose;
  std::pair<NodeId, NodeId> first{noNode, noNode};
  uint64_t bytes = 0;
  for (const ViewIndex index : tie.views) {
    const View& view = checkup.view(index);
    const View* gradient = checkup.inventory.gradientOf(view);
    const bool fits =
        gradient != nullptr && checkup.graph.tensor(view.node) != nullptr &&
        checkup.graph.tensor(gradient->node)->size == checkup.graph.tensor(view.node)->size;
    const std::pair pair{view.node, fits ? gradient->node : noNode};
    if (pair.second == noNode) continue;
    if (loose.empty()) {
      first = pair;
    } else if (mirrors(checkup.graph, first, pair)) {
      continue;
    } else {
      bytes += checkup.graph.tensor(pair.second)->viewedBytes();
    }
    loose.push_back(&view);
  }
  if (loose.size() < 2) return;
  Finding& finding = checkup.add(FindingKind::GradientsNotTied, Severity::Warning, bytes);
  for (const View* view : loose) addPlace(finding, view->slot);
  finding.message = fmt::format(
      "{} and {} are tied, but their gradients are not. getParameters() fails on such a model, "
      "since each gradient holds only a part of the true one. updateParameters() adds the parts "
      "up, and trains it rightly: tied gradients would multiply its steps.",
      checkup.pathOf(*loose[0]), checkup.pathOf(*loose[1]));
  const bool onlyClones = std::all_of(loose.begin() + 1, loose.end(), [&](const View* view) {
    return checkup.inventory.modules()[view->module].inClone;
  });
  finding.remedy = Remedy{onlyClones ? "clear-state" : "tie-gradients"};
}

}  // namespace

void checkTies(Checkup& checkup) {
  const std::vector<Tie> ties = findTies(checkup.inventory, {Role::Parameter, true});
  reportTies(checkup, ties);
  reportFlattened(checkup, ties);
  for (const Tie& tie : ties) reportLooseGradients(checkup, tie);
}

}  // namespace wick

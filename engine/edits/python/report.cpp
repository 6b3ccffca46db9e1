#include "engine/edits/report.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <set>

#include "engine/base/text.h"
#include "engine/model/python/loading.h"
#include "engine/model/ties.h"

namespace wick {
namespace {

bool holdsRole(const Inventory& inventory, Role role) {
  return std::ranges::count(inventory.views(), role, &View::role) > 0;
}

/// Edits keep the ids of tensors, so a tie is followed by those.
void compareTies(const Inventory& before, const Inventory& after, EditReport& report) {
  std::map<NodeId, size_t> formerTie;
  const std::vector<Tie> ties = findTies(before);
  for (size_t i = 0; i < ties.size(); ++i) {
    for (const ViewIndex view : ties[i].views) formerTie[before.views()[view].node] = i;
  }
  std::vector<std::vector<const View*>> remaining(ties.size());
  for (const View& view : after.views()) {
    const auto tie = formerTie.find(view.node);
    if (tie != formerTie.end() && isOfRole(after.graph(), view, Role::Parameter))
      remaining[tie->second].push_back(&view);
  }
  for (const std::vector<const View*>& members : remaining) {
    if (members.size() < 2) continue;
    if (std::ranges::all_of(
            members, [&](const View* view) { return view->storage == members[0]->storage; })) {
      ++report.tiesKept;
      continue;
    }
    std::vector<std::string>& paths = report.tiesBroken.emplace_back();
    for (const View* view : members) paths.push_back(after.pathOf(view->slot));
  }
  for (const Tie& tie : findTies(after)) {
    std::set<NodeId> formerStorages;
    for (const ViewIndex view : tie.views) {
      if (const Tensor* tensor = before.graph().tensor(after.views()[view].node))
        formerStorages.insert(tensor->storage);
    }
    report.tiesMade += formerStorages.size() > 1 ? 1 : 0;
  }
}

}  // namespace

void reportPythonEdits(const Inventory& before, const Inventory& after, EditReport& report) {
  compareTies(before, after, report);
  report.training = holdsRole(after, Role::Parameter) ? Training::Possible : Training::NoParameters;
  std::vector<std::string>& facts = report.pythonFacts.emplace();
  if (holdsRole(before, Role::Optimizer)) {
    facts.emplace_back(
        holdsRole(after, Role::Optimizer)
            ? "It keeps the optimiser's state."
            : "Without the optimiser's state, training cannot resume where it stopped.");
  }
  if (after.graph().python->kind == PythonFile::Kind::Pickle && !findForeignGlobals(after).empty())
    facts.emplace_back("It loads only with weights_only=False.");
  if (!report.packages.empty())
    facts.push_back(printable(fmt::format("It needs {}.", fmt::join(report.packages, ", "))));
}

}  // namespace wick

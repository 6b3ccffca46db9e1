#include "engine/model/duplicates.h"

#include <fmt/format.h>

#include <algorithm>

#include "engine/base/text.h"
#include "engine/findings/checkup.h"
#include "engine/graph/python.h"

namespace wick {

void checkDuplicates(Checkup& checkup) {
  for (const Duplicates& duplicates : findDuplicates(checkup.inventory, checkup.progress)) {
    Finding& finding =
        checkup.add(FindingKind::DuplicateParameters, Severity::Warning, duplicates.bytes);
    Remedy remedy{.edit = "tie-duplicates", .label = "Tie them"};
    for (const Duplicates::Member& member : duplicates.members) {
      addPlace(finding, checkup.view(member.view).slot);
      remedy.tensors.push_back(checkup.view(member.view).node);
    }
    // safetensors holds no ties.
    if (!checkup.graph.isPython() || checkup.graph.python->kind == PythonFile::Kind::Pickle)
      finding.remedy = std::move(remedy);
    const View& first = checkup.view(duplicates.members.front().view);
    const auto copy = std::find_if(
        duplicates.members.begin(), duplicates.members.end(),
        [&](const auto& member) { return checkup.view(member.view).storage != first.storage; });
    const View& second = checkup.view(copy->view);
    finding.message = fmt::format(
        "{} and {} hold the same values{} in separate storages. {} Tying them saves {}.",
        checkup.pathOf(first), checkup.pathOf(second), copy->transposed ? ", transposed," : "",
        checkup.inventory.modelAround(first.module) == checkup.inventory.modelAround(second.module)
            ? "That is probably a tie that a cast or a copy has lost: training will pull them "
              "apart."
            : "Unless one model is meant to be a copy of the other, a tie between them has been "
              "lost.",
        formatBytes(duplicates.bytes));
  }
}

}  // namespace wick

#include "engine/edits/report.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <map>
#include <set>
#include <tuple>

#include "engine/base/text.h"
#include "engine/edits/gradients.h"
#include "engine/graph/elements.h"
#include "engine/graph/path.h"
#include "engine/model/ties.h"

namespace wick {
namespace {

struct TrainingText {
  std::string_view name;
  std::string_view sentence;
};

constexpr std::array<TrainingText, 6> trainingTexts{{
    {"no-parameters", "It has no parameters to train."},
    {"possible", "It can be trained."},
    {"gradients-missing", "It can be trained only after its gradients are restored."},
    {"gradients-not-tied",
     "It can be trained with updateParameters(), but not through getParameters(): tied parameters "
     "have separate gradients."},
    {"broken", "Torch7 cannot train it as it is:"},
    {"buffers-shared", "It is for inference only: its modules share their buffers."},
}};

uint64_t storageBytes(const Inventory& inventory) {
  uint64_t bytes = 0;
  for (const NodeId storage : inventory.storages()) {
    bytes += inventory.graph().storage(storage)->bytes();
  }
  return bytes;
}

bool sharesBuffersForInference(const Inventory& inventory) {
  for (ModuleIndex index = 0; index < inventory.modules().size();) {
    const Module& module = inventory.modules()[index];
    if (!isMarkedForInference(inventory.graph(), module.node)) {
      ++index;
      continue;
    }
    for (const View& view : inventory.viewsUnder(index)) {
      const bool isTensor = inventory.graph().tensor(view.node) != nullptr;
      if (view.role == Role::Buffer && isTensor && view.storage != noNode) return true;
    }
    index = module.end;
  }
  return false;
}

/// The same parameter after edits, or null. A module that became a container has it in a child.
const View* counterpart(const Inventory& before, const View& view, const Inventory& after) {
  const ModuleIndex module = after.moduleAt(before.modules()[view.module].node);
  if (module == noModule) return nullptr;
  const bool isContainer = after.modules()[module].info != before.modules()[view.module].info;
  for (const View& candidate : isContainer ? after.viewsUnder(module) : after.viewsIn(module)) {
    if (candidate.role == Role::Parameter &&
        keyOf(after.graph(), candidate.slot) == keyOf(before.graph(), view.slot)) {
      return &candidate;
    }
  }
  return nullptr;
}

void compareTies(const Inventory& before, const Inventory& after, EditReport& report) {
  const std::vector<Tie> tiesAfter = findTies(after);
  std::unordered_map<ViewIndex, const Tie*> tieOf;
  for (const Tie& tie : tiesAfter) {
    for (const ViewIndex view : tie.views) tieOf[view] = &tie;
  }
  std::map<const Tie*, size_t> keptMembers;
  for (const Tie& tie : findTies(before)) {
    std::vector<const View*> members;
    for (const ViewIndex index : tie.views) {
      if (const View* view = counterpart(before, before.views()[index], after)) {
        members.push_back(view);
      }
    }
    if (members.size() < 2) continue;
    // The members that remain of a tie need not overlap: a dropped one may have joined them.
    const bool isWhole = members.size() == tie.views.size();
    const Tie* first = tieOf[after.indexOf(*members.front())];
    const bool holds = std::all_of(members.begin(), members.end(), [&](const View* view) {
      return isWhole ? first && tieOf[after.indexOf(*view)] == first
                     : view->storage == members.front()->storage;
    });
    if (holds) {
      ++report.tiesKept;
      keptMembers[first] = std::max(keptMembers[first], members.size());
      continue;
    }
    std::vector<std::string>& paths = report.tiesBroken.emplace_back();
    for (const View* view : members) paths.push_back(after.pathOf(view->slot));
  }
  for (const Tie& tie : tiesAfter) {
    const bool isConverted =
        before.moduleAt(after.modules()[after.views()[tie.views[0]].module].node) == noModule;
    if (!isConverted && keptMembers[&tie] < tie.views.size()) ++report.tiesMade;
  }
}

uint64_t countInfinities(const Graph& graph, const Tensor& view, Scalar as) {
  NonFinite found;
  streamElements(graph, view, as, [&](std::span<const std::byte> block) {
    countNonFinite(as, block.data(), block.size() / widthOf(as), found);
  });
  return found.infinities;
}

/// The tensor that an edited one was made from: itself, or what stood in its slot.
const Tensor* sourceOf(const Graph& before, const Graph& after, const View& view) {
  if (const Tensor* same = before.tensor(view.node)) return same;
  const Table* holder = before.table(view.slot.holder);
  return holder ? before.tensor(holder->get(keyOf(after, view.slot)).id()) : nullptr;
}

std::vector<HalfOverflow> halfOverflows(const Graph& before, const Inventory& after,
                                        const Progress& progress) {
  std::vector<HalfOverflow> overflows;
  std::set<std::tuple<NodeId, int64_t, Shape, Shape>> counted;
  for (const View& view : after.views()) {
    const Tensor* tensor = after.graph().tensor(view.node);
    if (!tensor || tensor->type.scalar != Scalar::Half || tensor->isEmpty()) continue;
    const Tensor* source = sourceOf(before, after.graph(), view);
    if (source && source->type.scalar == Scalar::Half) continue;
    if (!counted.emplace(tensor->storage, tensor->offset, tensor->size, tensor->stride).second) {
      continue;
    }
    progress.report("Checking the range of half", after.indexOf(view), after.views().size());
    uint64_t count = countInfinities(after.graph(), *tensor, Scalar::Half);
    if (count > 0 && source) {
      count -= std::min(count, countInfinities(before, *source, Scalar::Double));
    }
    if (count > 0) overflows.push_back({after.pathOf(view.slot), count});
  }
  return overflows;
}

std::vector<std::pair<std::string, CastLoss>> castLosses(const Graph& before,
                                                         const Inventory& after,
                                                         const Progress& progress) {
  std::vector<std::pair<std::string, CastLoss>> losses;
  for (const View& view : after.views()) {
    const Tensor* tensor = after.graph().tensor(view.node);
    if (!tensor || tensor->isEmpty() || !isCastable(tensor->type.scalar)) continue;
    // The moments of an optimiser often lie below the range of half.
    const bool mayVanish = view.role == Role::Optimizer && tensor->type.scalar == Scalar::Half;
    if (!mayVanish && view.role != Role::Other) continue;
    const Tensor* source = sourceOf(before, after.graph(), view);
    if (!source || source->type.scalar == tensor->type.scalar ||
        widthOf(source->type.scalar) < widthOf(tensor->type.scalar) ||
        (!mayVanish && !isBesideWeights(after, view))) {
      continue;
    }
    progress.throwIfCancelled();
    const CastLoss loss = measureCastLoss(before, *source, tensor->type.scalar);
    if (loss.count > 0) losses.emplace_back(after.pathOf(view.slot), loss);
  }
  return losses;
}

/// The first breach that stands in the way of training, or nothing.
std::string obstacleIn(const Inventory& inventory) {
  for (const Breach& breach : findBreaches(inventory)) {
    if (breach.mayBeMeant) continue;
    return fmt::format("{} {}",
                       displayPath(inventory.pathOf(inventory.modules()[breach.module].node)),
                       breach.message);
  }
  return "";
}

}  // namespace

std::string_view nameOf(Training training) {
  return trainingTexts[static_cast<size_t>(training)].name;
}

Training trainingOf(const Inventory& inventory) {
  const std::vector<ParameterUse> uses = parameterUses(inventory);
  if (uses.empty()) return Training::NoParameters;
  for (const ParameterUse& use : uses) {
    if (use.state == ParameterUse::Gradient::Missing) return Training::GradientsMissing;
  }
  if (sharesBuffersForInference(inventory)) return Training::BuffersShared;
  if (!obstacleIn(inventory).empty()) return Training::Broken;
  return usesWithUntiedGradients(inventory, uses).empty() ? Training::Possible
                                                          : Training::GradientsNotTied;
}

EditReport reportEdits(const Inventory& before, const Inventory& after, const Progress& progress) {
  EditReport report{.storageBytesBefore = storageBytes(before),
                    .storageBytesAfter = storageBytes(after),
                    .packages = after.packages(),
                    .overflows = halfOverflows(before.graph(), after, progress),
                    .losses = castLosses(before.graph(), after, progress)};
  if (after.graph().isPython()) {
    reportPythonEdits(before, after, report);
    return report;
  }
  report.training = trainingOf(after);
  if (report.training == Training::Broken) report.obstacle = obstacleIn(after);
  compareTies(before, after, report);
  return report;
}

std::vector<std::string> describeReport(const EditReport& report) {
  constexpr size_t mostLines = 10;
  constexpr size_t mostMembers = 4;
  std::vector<std::string> lines;
  const size_t ties = report.tiesKept + report.tiesBroken.size();
  if (ties > 0)
    lines.push_back(
        fmt::format("It keeps {} of {}.", formatCount(report.tiesKept), plural(ties, "tie")));
  if (report.tiesMade > 0)
    lines.push_back(fmt::format("It has {}.", plural(report.tiesMade, "new tie")));
  if (lines.empty()) lines.emplace_back("It has no tied parameters.");
  for (size_t i = 0; i < std::min(report.tiesBroken.size(), mostLines); ++i) {
    const std::vector<std::string>& paths = report.tiesBroken[i];
    lines.push_back(
        fmt::format("No longer tied: {}{}.",
                    fmt::join(std::span(paths).first(std::min(paths.size(), mostMembers)), ", "),
                    paths.size() > mostMembers ? " and others" : ""));
  }
  if (report.pythonFacts) {
    lines.insert(lines.end(), report.pythonFacts->begin(), report.pythonFacts->end());
  } else {
    lines.emplace_back(trainingTexts[static_cast<size_t>(report.training)].sentence);
    if (!report.obstacle.empty()) lines.back() += fmt::format(" {}.", report.obstacle);
    lines.push_back(report.packages.empty()
                        ? "It needs no Lua package but torch."
                        : printable(fmt::format("It needs {}.", fmt::join(report.packages, ", "))));
  }
  for (size_t i = 0; i < std::min(report.overflows.size(), mostLines); ++i) {
    lines.push_back(fmt::format("Overflow in half, past 65504: {} in {}.",
                                plural(report.overflows[i].count, "value"),
                                displayPath(report.overflows[i].path)));
  }
  if (report.overflows.size() > mostLines) {
    lines.push_back(fmt::format("Values overflow in {} too.",
                                plural(report.overflows.size() - mostLines, "other tensor")));
  }
  for (const auto& [path, loss] :
       std::span(report.losses).first(std::min(report.losses.size(), mostLines))) {
    lines.push_back(fmt::format("Lost by the cast in {}: {}.", displayPath(path), loss.describe()));
  }
  if (report.losses.size() > mostLines) {
    lines.push_back(fmt::format("Values are lost in {} too.",
                                plural(report.losses.size() - mostLines, "other tensor")));
  }
  return lines;
}

}  // namespace wick

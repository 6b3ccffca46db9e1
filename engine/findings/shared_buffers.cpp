// unsafe-shared-buffer: clones that share, or are marked to share, what each needs for itself.

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "engine/base/text.h"
#include "engine/findings/checkup.h"
#include "engine/graph/elements.h"
#include "engine/plan/verdicts.h"

namespace wick {
namespace {

constexpr std::string_view consequence =
    "A later step overwrites it before it is used, so training goes wrong without any error.";

bool isUnsafeToShare(const Holding& verdict, BufferField field) {
  // Callers commonly copy a step's gradInput before they go on to the next step.
  return verdict.sharing() == Sharing::ReadByBackward ||
         (verdict.hold == Hold::Visible && field == BufferField::Output);
}

/// An empty tensor will grow from its offset. A large one with gaps is not one that a module has
/// made for itself, so its first element does for it.
Ranges rangesOf(const Tensor& tensor) {
  constexpr int64_t maxScattered = 256;
  if (tensor.isEmpty() || (!tensor.isContiguous() && tensor.count() > maxScattered)) {
    return {{tensor.offset, tensor.offset + 1}};
  }
  return coverage(tensor);
}

/// Elements that one module of one clone writes.
struct Write {
  /// The storage, or the tensor itself while it has none.
  NodeId memory = noNode;
  Range range;
  uint32_t clone = 0;
  CallId call = 0;
  NodeId module = noNode;
  std::string_view field;
  /// Hold::None if the next step may overwrite them.
  Holding verdict;
};

class CloneChecker {
public:
  CloneChecker(Checkup& checkup, const CloneSet& set) : checkup_(checkup), set_(set) {}

  /// False if the budget ran out.
  bool run(FlowBudget& budget) {
    for (uint32_t clone = 0; clone < set_.members.size(); ++clone) {
      checkup_.progress.report("Checking clones", clone, set_.members.size());
      const StepVerdicts verdicts(checkup_.inventory, set_.members[clone]);
      if (!budget.spend(verdicts.flow().calls.size())) return false;
      for (CallId call = 0; call < verdicts.flow().calls.size(); ++call) {
        addWrites(verdicts, clone, call);
      }
    }
    for (const auto& [position, writes] : findClashes()) report(writes);
    return true;
  }

private:
  void addWrites(const StepVerdicts& verdicts, uint32_t clone, CallId id) {
    const FlowCall& call = verdicts.flow().calls[id];
    const Module& module = checkup_.inventory.modules()[call.module];
    // A recurrent module is the same object in every clone, and keeps its own steps apart.
    if (keepsClones(*module.info)) return;
    Write write{noNode, {}, clone, id, module.node, {}, {}};
    for (const BufferField field : bufferFields) {
      const FlowId own = fieldOf(call, field).own;
      if (own == noFlow) continue;
      write.field = nameOf(field);
      write.verdict = isUnsafeToShare(verdicts.of(own), field) ? verdicts.of(own) : Holding{};
      // What an opaque module gives may be its input, which clones may rightly have in common.
      addField(write, call.routing == Routing::Opaque);
    }
    if (call.routing == Routing::Opaque || call.repeated) return;
    write.verdict = {Hold::Read, id};
    for (const std::string_view field : memosOf(checkup_.graph, module)) {
      write.field = field;
      addField(write, false);
    }
  }

  void addField(Write write, bool onlyIfMarked) {
    if (onlyIfMarked &&
        !checkup_.graph.field(write.module, fmt::format("{}SharedIdx", write.field)).isTrue()) {
      return;
    }
    for (const NodeId id : tensorsIn(checkup_.graph, write.module, write.field)) {
      const Tensor& tensor = *checkup_.graph.tensor(id);
      write.memory = tensor.storage == noNode ? id : tensor.storage;
      for (const Range& range : rangesOf(tensor)) {
        write.range = range;
        writes_.push_back(write);
      }
    }
  }

  /// By place in the step, then by clone.
  using Clashes = std::map<std::pair<CallId, std::string_view>, std::map<uint32_t, const Write*>>;

  Clashes findClashes() {
    std::sort(writes_.begin(), writes_.end(), [](const Write& a, const Write& b) {
      return std::tie(a.memory, a.range.begin, a.clone) <
             std::tie(b.memory, b.range.begin, b.clone);
    });
    Clashes clashes;
    // Runs of writes that overlap in a chain.
    for (auto begin = writes_.begin(), end = begin; begin != writes_.end(); begin = end) {
      int64_t reach = begin->range.end;
      bool spansClones = false;
      for (; end != writes_.end() && end->memory == begin->memory && end->range.begin < reach;
           ++end) {
        reach = std::max(reach, end->range.end);
        spansClones = spansClones || end->clone != begin->clone;
      }
      for (auto write = begin; spansClones && write != end; ++write) {
        if (write->verdict.hold == Hold::None) continue;
        clashes[{write->call, write->field}].emplace(write->clone, &*write);
      }
    }
    return clashes;
  }

  void report(const std::map<uint32_t, const Write*>& writes) {
    const Write& first = *writes.begin()->second;
    Finding& finding = checkup_.add(FindingKind::UnsafeSharedBuffer, Severity::Error,
                                    cachedBytes(checkup_.graph, first.module, first.field));
    for (const auto& [clone, write] : writes) {
      if (const auto slot = findField(checkup_.graph, write->module, write->field))
        addPlace(finding, *slot);
    }
    finding.message = fmt::format("The clones in {} share the {} of {} at {}, which is {}. {}",
                                  checkup_.pathOf(set_.table), first.field,
                                  printable(checkup_.graph.className(first.module)),
                                  checkup_.pathOf(first.module), explain(first), consequence);
    if (set_.madeOnDemand)
      finding.remedy = Remedy{"share-buffers", "clones", "Share safe buffers only"};
  }

  /// Nearly every clash is first met in the same clone, whose verdicts are kept.
  std::string explain(const Write& write) {
    if (!explained_ || explainedClone_ != write.clone) {
      explained_.emplace(checkup_.inventory, set_.members[write.clone]);
      explainedClone_ = write.clone;
    }
    return explained_->explain(write.verdict, write.call);
  }

  Checkup& checkup_;
  const CloneSet& set_;
  std::vector<Write> writes_;
  std::optional<StepVerdicts> explained_;
  uint32_t explainedClone_ = 0;
};

/// OpenNMT shares whatever is marked as soon as it trains.
void checkMarks(Checkup& checkup, const StepVerdicts& verdicts) {
  for (CallId id = 0; id < verdicts.flow().calls.size(); ++id) {
    const FlowCall& call = verdicts.flow().calls[id];
    const NodeId module = checkup.inventory.modules()[call.module].node;
    for (const BufferField field : bufferFields) {
      const FlowId own = fieldOf(call, field).own;
      const auto mark = findField(checkup.graph, module, markOf(field));
      if (own == noFlow || !mark || !isUnsafeToShare(verdicts.of(own), field)) continue;
      Finding& finding = checkup.add(FindingKind::UnsafeSharedBuffer, Severity::Error,
                                     cachedBytes(checkup.graph, module, nameOf(field)));
      addPlace(finding, findField(checkup.graph, module, nameOf(field)).value_or(*mark));
      finding.message =
          fmt::format("{} tells clones to share the {} of {} at {}, which is {}. {}", markOf(field),
                      nameOf(field), printable(checkup.graph.className(module)),
                      checkup.pathOf(module), verdicts.explain(verdicts.of(own), id), consequence);
      finding.remedy = Remedy{"share-buffers", "clones", "Share safe buffers only"};
    }
  }
}

bool hasMarks(const Inventory& inventory) {
  return std::any_of(
      inventory.modules().begin(), inventory.modules().end(), [&](const Module& each) {
        return !each.inClone && (inventory.graph().field(each.node, "outputSharedIdx").isTrue() ||
                                 inventory.graph().field(each.node, "gradInputSharedIdx").isTrue());
      });
}

}  // namespace

void checkSharedBuffers(Checkup& checkup) {
  FlowBudget budget(checkup.inventory);
  bool finished = true;
  for (const CloneSet& set : checkup.cloneSets) {
    if (set.members.size() > 1) finished = finished && CloneChecker(checkup, set).run(budget);
  }
  if (hasMarks(checkup.inventory)) {
    for (const ModuleIndex step : stepModules(
             checkup.inventory, withoutClones(checkup.inventory, checkup.inventory.models()))) {
      if (!finished) break;
      const StepVerdicts verdicts(checkup.inventory, step);
      finished = budget.spend(verdicts.flow().calls.size());
      checkMarks(checkup, verdicts);
    }
  }
  if (!finished) {
    checkup.add(FindingKind::UnsafeSharedBuffer, Severity::Warning, 0).message =
        "So many clones run the very same modules that their buffers were not all checked.";
  }
}

}  // namespace wick

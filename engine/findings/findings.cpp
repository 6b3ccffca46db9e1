#include "engine/findings/findings.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "engine/base/text.h"
#include "engine/findings/checkup.h"

namespace wick {
namespace {

/// Of one kind and severity. The smaller ones after these are summed up in one more.
constexpr size_t maxListed = 50;

using Findings = std::vector<Finding>;

Finding sumUp(Findings::const_iterator begin, Findings::const_iterator end) {
  Finding sum;
  sum.kind = begin->kind;
  sum.severity = begin->severity;
  sum.count = 0;
  for (auto each = begin; each != end; ++each) {
    sum.bytes += each->bytes;
    for (const Place& place : each->places) {
      if (sum.places.size() < Finding::maxPlaces) sum.places.push_back(place);
    }
    sum.placeCount += each->placeCount;
    sum.count += each->count;
    if (!each->remedy || each->remedy->path) continue;
    if (!sum.remedy)
      sum.remedy = Remedy{each->remedy->edit, each->remedy->choice, each->remedy->label};
    const std::vector<NodeId>& tensors = each->remedy->tensors;
    sum.remedy->tensors.insert(sum.remedy->tensors.end(), tensors.begin(), tensors.end());
  }
  sum.message = fmt::format("{} more of this kind, with {} at stake in all.",
                            formatCount(sum.count), formatBytes(sum.bytes));
  return sum;
}

}  // namespace

std::string_view nameOf(FindingKind kind) {
  constexpr std::string_view names[]{"wrong-crc",
                                     "missing-shard",
                                     "calls-on-load",
                                     "unsafe-shared-buffer",
                                     "overwritten-buffer",
                                     "broken-field",
                                     "cudnn-refuses",
                                     "non-finite",
                                     "saved-buffers",
                                     "gradients-not-tied",
                                     "duplicate-parameters",
                                     "mixed-types",
                                     "needs-gpu",
                                     "not-weights-only",
                                     "key-prefix",
                                     "stale-shard",
                                     "unusual-format",
                                     "buffer-aliases-parameter",
                                     "oversized-storage",
                                     "optimizer-state",
                                     "ema-copy",
                                     "step-clones",
                                     "saved-function",
                                     "unknown-class",
                                     "tied-parameters",
                                     "flattened-parameters"};
  return names[static_cast<size_t>(kind)];
}

std::string_view nameOf(Severity severity) {
  constexpr std::string_view names[]{"error", "warning", "info"};
  return names[static_cast<size_t>(severity)];
}

std::vector<Finding> abridged(const std::vector<Finding>& findings, size_t most) {
  Findings kept;
  for (auto begin = findings.begin(); begin != findings.end();) {
    const auto end = std::find_if(begin, findings.end(), [&](const Finding& each) {
      return each.severity != begin->severity || each.kind != begin->kind;
    });
    const auto rest = std::cmp_greater(end - begin, most + 1)
                          ? std::next(begin, static_cast<ptrdiff_t>(most))
                          : end;
    kept.insert(kept.end(), begin, rest);
    if (rest != end) kept.push_back(sumUp(rest, end));
    begin = end;
  }
  return kept;
}

std::vector<Finding> collectFindings(const Inventory& inventory, const CheckOptions& options,
                                     const Progress& progress) {
  Checkup checkup(inventory, progress);
  std::vector checks{checkBreaches,      checkTies,    checkStorages, checkClones,
                     checkSharedBuffers, checkLoading, checkTypes};
  if (inventory.graph().isPython())
    checks = {checkTies, checkStorages, checkPythonLoading, checkPythonContent};
  if (options.readData) checks.insert(checks.end(), {checkDuplicates, checkValues, checkChecksums});
  for (size_t i = 0; i < checks.size(); ++i) {
    progress.report("Checking", i, checks.size());
    checks[i](checkup);
  }
  if (!options.formatProblem.empty()) {
    Finding& finding = checkup.add(FindingKind::UnusualFormat, Severity::Warning, 0);
    finding.message = options.formatProblem;
    finding.remedy = Remedy{.format = options.betterFormat};
  }
  Findings all = checkup.takeFindings();
  std::ranges::stable_sort(all, {}, [](const Finding& finding) {
    // What can be reclaimed leads, and an alias takes no bytes of its own.
    const bool isAlias = finding.kind == FindingKind::BufferAliasesParameter;
    return std::tuple(finding.severity, isAlias ? FindingKind::StepClones : finding.kind, isAlias,
                      UINT64_MAX - finding.bytes);
  });
  Findings findings = abridged(all, maxListed);
  for (Finding& finding : findings) {
    for (Place& place : finding.places) place.path = inventory.pathOf(place.slot);
  }
  return findings;
}

}  // namespace wick

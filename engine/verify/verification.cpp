#include "engine/verify/verification.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>

#include "engine/base/text.h"
#include "engine/graph/path.h"

namespace wick {
namespace {

std::string describeTally(const Tally& tally, std::string_view what) {
  return fmt::format("{} of {} {}", formatCount(tally.matching()), plural(tally.total, what),
                     tally.close == 0 ? "identical" : "within tolerance");
}

template <typename Item, typename Describe>
void addLines(std::vector<std::string>& lines, const std::vector<Item>& items, size_t most,
              Describe describe) {
  for (size_t i = 0; i < std::min(most, items.size()); ++i) lines.push_back(describe(items[i]));
  if (items.size() > most)
    lines.push_back(fmt::format("and {} more", formatCount(items.size() - most)));
}

}  // namespace

std::string_view nameOf(Verdict verdict) {
  constexpr std::array<std::string_view, 3> names{"verified", "partly verified", "differs"};
  return names[static_cast<size_t>(verdict)];
}

std::string_view nameOf(Difference::Kind kind) {
  constexpr std::array<std::string_view, 8> names{"structure", "setting", "parameter", "state",
                                                  "data",      "tie",     "output",    "gradient"};
  return names[static_cast<size_t>(kind)];
}

std::string_view nameOf(Intention::Outcome outcome) {
  constexpr std::array<std::string_view, 3> names{"kept", "not proven", "broken"};
  return names[static_cast<size_t>(outcome)];
}

std::string summarize(const Verification& verification) {
  std::vector<std::string> parts;
  if (const std::vector<Difference>& all = verification.differences; !all.empty()) {
    parts.push_back(fmt::format("{}, {}at {}", plural(all.size(), "difference"),
                                all.size() > 1 ? "first " : "", displayPath(all[0].path)));
  }
  if (!verification.intended.empty())
    parts.push_back(plural(verification.intended.size(), "intended change"));
  const bool isRestructured = std::ranges::any_of(verification.intended, &Intention::restructures);
  if (verification.tensors.total > 0)
    parts.push_back(describeTally(verification.tensors, "stored tensor"));
  if (const Tally& outputs = verification.outputs; outputs.total > 0) {
    const bool agree = outputs.matching() == outputs.total;
    parts.emplace_back(!agree                   ? "outputs differ"
                       : verification.onlyParts ? "the parts that ran agree"
                       : isRestructured         ? "outputs as promised"
                       : outputs.close > 0      ? "outputs within tolerance"
                                                : "outputs identical");
  }
  if (verification.gradients.total > 0 && !isRestructured)
    parts.push_back(describeTally(verification.gradients, "gradient"));
  if (verification.tiesBefore > 0) {
    parts.push_back(fmt::format("{} of {} kept", formatCount(verification.tiesKept),
                                plural(verification.tiesBefore, "tie")));
  }
  if (!verification.notRun.empty())
    parts.push_back(plural(verification.notRun.size(), "module") + " not run");
  if (const std::span<const std::string> dropped = verification.dropped; !dropped.empty()) {
    constexpr size_t mostNamed = 4;
    parts.push_back(fmt::format(
        "without {}{}", fmt::join(dropped.first(std::min(dropped.size(), mostNamed)), " and "),
        dropped.size() > mostNamed ? fmt::format(" and {} more", dropped.size() - mostNamed) : ""));
  }
  if (verification.isOnlyStored)
    parts.emplace_back(parts.empty() ? "no tensors, and nothing was run" : "nothing was run");
  return parts.empty() ? "no tensors and no model to compare"
                       : fmt::format("{}", fmt::join(parts, ", "));
}

std::string describeRun(const RunRecord& run) {
  return fmt::format("{} on {}, input {} ({}){}",
                     run.backwardOnlyInTraining ? "forward in both modes and backward in training"
                                                : "forward and backward in both modes",
                     run.device, run.input, run.inputOrigin,
                     run.otherInput.empty() ? "" : ", and also " + run.otherInput);
}

std::string describeIntention(const Intention& intention) {
  return fmt::format(
      "intended: {}: {} ({}{})", intention.title, intention.promise, nameOf(intention.outcome),
      intention.error > 0 ? fmt::format(", with an error of {:.2g}", *intention.error) : "");
}

std::vector<std::string> explain(const Verification& verification, size_t most) {
  std::vector<std::string> lines;
  addLines(lines, verification.differences, most, [](const Difference& difference) {
    return fmt::format("{}: {}", displayPath(difference.path), difference.message);
  });
  addLines(lines, verification.intended, most, describeIntention);
  addLines(lines, verification.notRun, most, [](const NotRun& part) {
    return fmt::format("not run: {}: {}", displayPath(part.path), part.reason);
  });
  addLines(lines, verification.runs, most, [](const RunRecord& run) {
    return fmt::format("ran {} {}", displayPath(run.path), describeRun(run));
  });
  addLines(lines, verification.notes, most, [](const std::string& note) { return note; });
  return lines;
}

}  // namespace wick

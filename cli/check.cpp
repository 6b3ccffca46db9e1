#include <fmt/format.h>

#include <algorithm>

#include "cli/convert/edit_options.h"
#include "cli/support/each_file.h"
#include "cli/support/json.h"
#include "cli/support/open.h"
#include "cli/support/terminal.h"
#include "engine/base/text.h"
#include "engine/edits/table.h"
#include "engine/findings/findings.h"
#include "engine/graph/path.h"

namespace wick::cli {
namespace {

std::string flagsOf(const Remedy& remedy) {
  return remedy.format.empty() ? flagsFor(editFor(remedy))
                               : fmt::format("--format {}", remedy.format);
}

Json toJson(const Finding& finding) {
  Json paths = Json::array();
  for (const Place& place : finding.places) paths.push_back(place.path);
  return {{"kind", nameOf(finding.kind)},
          {"severity", nameOf(finding.severity)},
          {"paths", paths},
          {"path_count", finding.placeCount},
          {"bytes", finding.bytes},
          {"message", finding.message},
          {"remedy", finding.remedy ? Json(flagsOf(*finding.remedy)) : Json()}};
}

/// Indented, and broken between words.
void printParagraph(std::string_view text) {
  constexpr size_t width = 96;
  while (text.size() > width) {
    size_t end = text.rfind(' ', width);
    if (end == std::string_view::npos) end = text.find(' ');
    if (end == std::string_view::npos) break;
    printLine(fmt::format("  {}", text.substr(0, end)));
    text.remove_prefix(end + 1);
  }
  printLine(fmt::format("  {}", text));
}

void printPlaces(const Finding& finding, size_t most) {
  const bool allNamed = std::ranges::all_of(finding.places, [&](const Place& place) {
    const std::string name = " " + displayPath(place.path);
    const std::string text = " " + finding.message;
    return text.find(name + " ") != std::string::npos || text.find(name + ",") != std::string::npos;
  });
  if (allNamed) return;
  const size_t shown = std::min(finding.places.size(), finding.placeCount > most ? most - 1 : most);
  for (size_t i = 0; i < shown; ++i) printLine("    " + displayPath(finding.places[i].path));
  if (shown < finding.placeCount) {
    printLine(fmt::format("    and {} more", formatCount(finding.placeCount - shown)));
  }
}

void printFinding(const Finding& finding, bool all) {
  printLine(fmt::format("{}: {}{}", nameOf(finding.severity), nameOf(finding.kind),
                        finding.bytes == 0 ? "" : " (" + formatBytes(finding.bytes) + ")"));
  printParagraph(finding.message);
  printPlaces(finding, all ? SIZE_MAX : 4);
  if (finding.remedy) printLine(fmt::format("  Fix with: {}", flagsOf(*finding.remedy)));
  printLine();
}

void printFindings(const std::vector<Finding>& findings, const SharingSummary& sharing, bool all) {
  constexpr size_t mostOfAKind = 5;
  for (const Finding& finding : all ? findings : abridged(findings, mostOfAKind)) {
    printFinding(finding, all);
  }
  const auto count = [&](Severity severity) {
    uint64_t sum = 0;
    for (const Finding& finding : findings) sum += finding.severity == severity ? finding.count : 0;
    return sum;
  };
  if (sharing.state != SharingSummary::State::None) printLine(sharing.line);
  printLine(findings.empty() ? "No findings."
                             : fmt::format("{}, {}, {} for information.",
                                           plural(count(Severity::Error), "error"),
                                           plural(count(Severity::Warning), "warning"),
                                           formatCount(count(Severity::Info))));
}

Status check(const Arguments& arguments, const std::string& file) {
  const Progress& progress = terminalProgress();
  const Checkpoint checkpoint = openCheckpoint(file);
  const std::vector<Finding> findings = checkpoint.check({}, progress);
  const SharingSummary sharing = checkpoint.summariseSharing(findings, progress);
  if (arguments.has("--json")) {
    printJson({{"sharing", {{"state", nameOf(sharing.state)}, {"message", sharing.line}}}},
              {{"findings", findings.size(), [&](size_t i) { return toJson(findings[i]); }}});
  } else {
    printFindings(findings, sharing, arguments.has("--all"));
  }
  const bool sound = std::ranges::count(findings, Severity::Error, &Finding::severity) == 0;
  return sound ? Status::Success : Status::Differs;
}

}  // namespace

Command checkCommand() {
  return {"check",
          "Find lost ties, unsafe sharing, wasted bytes and bars to loading",
          {{.names = "FILE",
            .help = "One or more Torch7, PyTorch or safetensors files",
            .repeats = true},
           {.names = "--all",
            .help = "List up to 50 findings of a kind and 100 paths of each, as JSON does"},
           jsonOption()},
          [](const Arguments& arguments) {
            return reportEachFile(arguments,
                                  [&](const std::string& file) { return check(arguments, file); });
          }};
}

}  // namespace wick::cli

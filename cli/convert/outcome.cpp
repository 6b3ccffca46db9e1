#include "cli/convert/outcome.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <sstream>

#include "cli/support/terminal.h"
#include "cli/support/verdict.h"
#include "engine/base/text.h"
#include "engine/graph/path.h"

namespace wick::cli {
namespace {

std::vector<std::string> linesOf(const std::string& text) {
  std::vector<std::string> lines;
  std::istringstream stream(text);
  for (std::string line; std::getline(stream, line);) lines.push_back(line);
  return lines;
}

uint64_t bytesAfter(const Outcome& outcome) {
  if (outcome.saved) return outcome.saved->bytes;
  return outcome.forecast ? outcome.forecast->bytesAfter.value_or(0) : 0;
}

/// "3.17 GB -> 205 MB, 2.97 GB saved"
std::string describeSizes(uint64_t before, uint64_t after) {
  if (before == after) return formatBytes(after) + ", as before";
  return fmt::format("{} -> {}, {} {}", formatBytes(before), formatBytes(after),
                     formatBytes(std::max(before, after) - std::min(before, after)),
                     after < before ? "saved" : "more");
}

/// What a one-line result must not hide.
std::string describeCaveats(const Forecast& forecast) {
  std::string text;
  const auto add = [&](size_t count, std::string_view noun, std::string_view what) {
    if (count > 0) text += fmt::format("; {} {}", plural(count, noun), what);
  };
  add(forecast.left.size(), "module", "left unchanged");
  add(forecast.report.tiesBroken.size(), "tie", "broken");
  add(forecast.report.overflows.size(), "tensor", "overflowed");
  add(forecast.report.losses.size(), "tensor", "lost values");
  return text;
}

void addForecast(Json& json, const Forecast& forecast, uint64_t bytes) {
  const EditReport& report = forecast.report;
  json["format"] = forecast.format;
  json["changed"] = forecast.changed;
  json["file_bytes_before"] = forecast.bytesBefore;
  json["file_bytes_after"] = bytes == 0 ? Json() : Json(bytes);
  json["storage_bytes_before"] = report.storageBytesBefore;
  json["storage_bytes_after"] = report.storageBytesAfter;
  json["ties_kept"] = report.tiesKept;
  json["ties_broken"] = report.tiesBroken;
  json["ties_made"] = report.tiesMade;
  json["training"] = nameOf(report.training);
  json["requires"] = report.packages;
  json["notes"] = forecast.notes;
  json["left"] = Json::array();
  for (const LeftModule& module : forecast.left) {
    json["left"].push_back(
        {{"path", module.path}, {"class", module.className}, {"reason", module.reason}});
  }
  json["overflows"] = Json::array();
  for (const HalfOverflow& overflow : report.overflows) {
    json["overflows"].push_back({{"path", overflow.path}, {"count", overflow.count}});
  }
  json["losses"] = Json::array();
  for (const auto& [path, loss] : report.losses) {
    json["losses"].push_back(
        {{"path", path},
         {"kind", loss.kind == CastLoss::Kind::Underflow ? "underflow" : "whole-numbers"},
         {"count", loss.count}});
  }
}

}  // namespace

Status Outcome::status() const {
  if (!error.empty()) return Status::Failure;
  const bool differs = saved && saved->verification.verdict == Verdict::Differs;
  return differs ? Status::Differs : Status::Success;
}

void Total::add(const Outcome& outcome) {
  if (!outcome.error.empty() || !outcome.forecast || (outcome.saved && !outcome.saved->written))
    return;
  ++files;
  bytesBefore += outcome.forecast->bytesBefore;
  bytesAfter += cli::bytesAfter(outcome);
}

std::string Total::describe() const {
  return fmt::format("Total of {}: {}.", plural(files, "file"),
                     describeSizes(bytesBefore, bytesAfter));
}

void printWarning(const Outcome& outcome) {
  if (!outcome.warning.empty()) printNote("warning: " + outcome.warning);
}

void printForecast(const Forecast& forecast) {
  for (const std::string& note : forecast.notes) printLine(note);
  for (const LeftModule& module : forecast.left) {
    printLine(fmt::format("Left {} ({}) as it is: {}.", displayPath(module.path), module.className,
                          module.reason));
  }
  if (!forecast.changed) printLine("No edit changes the file.");
  for (const std::string& line : describeReport(forecast.report)) printLine(line);
  if (forecast.bytesAfter) {
    printLine(fmt::format("Size: {}.", describeSizes(forecast.bytesBefore, *forecast.bytesAfter)));
  }
  flushOutput();
}

void printEnding(const Outcome& outcome) {
  const std::string bytes = plural(bytesAfter(outcome), "byte");
  if (!outcome.saved) {
    printLine(fmt::format("Dry run: the file would have {}.", bytes));
    return;
  }
  printVerification(outcome.saved->verification);
  if (outcome.saved->written) {
    printLine(fmt::format("Wrote {} ({}).", outcome.transfer.target.string(), bytes));
  }
}

void printFailure(const Outcome& outcome) {
  if (outcome.saved && !outcome.saved->written) {
    printError(outcome.transfer.target.string() +
               " was not written, since it differs; --insist writes it all the same");
  }
  const std::vector<std::string> lines = linesOf(outcome.error);
  for (size_t i = 0; i < lines.size(); ++i) (i == 0 ? printError : printNote)(lines[i]);
}

void printBriefly(const Outcome& outcome) {
  std::string line = outcome.transfer.source.string() + ": ";
  if (!outcome.error.empty() || !outcome.forecast) {
    line += fmt::format("failed: {}", fmt::join(linesOf(outcome.error), ""));
  } else if (outcome.saved && !outcome.saved->written) {
    line += fmt::format("differs, not written: {}",
                        fmt::join(explain(outcome.saved->verification, 1), " "));
  } else {
    line += describeSizes(outcome.forecast->bytesBefore, bytesAfter(outcome)) +
            describeCaveats(*outcome.forecast);
    line += outcome.saved
                ? fmt::format("; {}; wrote {}", nameOf(outcome.saved->verification.verdict),
                              outcome.transfer.target.string())
                : fmt::format("; would have {}", plural(bytesAfter(outcome), "byte"));
  }
  printLine(line);
  flushOutput();
}

Json toJson(const Outcome& outcome) {
  const Transfer& transfer = outcome.transfer;
  Json json{{"input", transfer.source.string()},
            {"output", transfer.target.empty() ? Json() : Json(transfer.target.string())},
            {"written", outcome.saved && outcome.saved->written},
            {"error", outcome.error.empty() ? Json() : Json(outcome.error)}};
  if (outcome.forecast) addForecast(json, *outcome.forecast, bytesAfter(outcome));
  json["verification"] = outcome.saved ? toJson(outcome.saved->verification) : Json();
  return json;
}

}  // namespace wick::cli

#include "cli/support/verdict.h"

#include <fmt/format.h>

#include "cli/support/terminal.h"

namespace wick::cli {
namespace {

Json toJson(const Tally& tally) {
  return {{"total", tally.total}, {"identical", tally.identical}, {"close", tally.close}};
}

}  // namespace

void printVerification(const Verification& verification) {
  printLine(fmt::format("{}: {}", nameOf(verification.verdict), summarize(verification)));
  for (const std::string& line : explain(verification)) printLine("  " + line);
}

Json toJson(const Verification& verification) {
  Json json{{"verdict", nameOf(verification.verdict)},
            {"summary", summarize(verification)},
            {"device", verification.device.empty() ? Json() : Json(verification.device)},
            {"tensors", toJson(verification.tensors)},
            {"outputs", toJson(verification.outputs)},
            {"gradients", toJson(verification.gradients)},
            {"ties",
             {{"before", verification.tiesBefore},
              {"kept", verification.tiesKept},
              {"after", verification.tiesAfter}}},
            {"differences", Json::array()},
            {"explained", Json::array()},
            {"intended", Json::array()},
            {"dropped", verification.dropped},
            {"not_run", Json::array()},
            {"runs", Json::array()},
            {"notes", verification.notes}};
  for (const Difference& difference : verification.differences) {
    json["differences"].push_back({{"kind", nameOf(difference.kind)},
                                   {"path", difference.path},
                                   {"error", difference.error},
                                   {"message", difference.message}});
  }
  for (const Explanation& explanation : verification.explanations) {
    const RuleRow& rule = rowOf(explanation.rule);
    json["explained"].push_back({{"rule", rule.name},
                                 {"reason", rule.reason},
                                 {"count", explanation.count},
                                 {"path", explanation.path}});
  }
  for (const Intention& intention : verification.intended) {
    json["intended"].push_back({{"edit", intention.edit},
                                {"title", intention.title},
                                {"path", intention.path},
                                {"promise", intention.promise},
                                {"outcome", nameOf(intention.outcome)},
                                {"error", intention.error ? Json(*intention.error) : Json()}});
  }
  for (const NotRun& part : verification.notRun) {
    json["not_run"].push_back({{"path", part.path}, {"reason", part.reason}});
  }
  for (const RunRecord& run : verification.runs) {
    json["runs"].push_back({{"path", run.path},
                            {"device", run.device},
                            {"input", run.input},
                            {"input_origin", run.inputOrigin},
                            {"other_input", run.otherInput.empty() ? Json() : Json(run.otherInput)},
                            {"output_error", run.outputError},
                            {"gradient_error", run.gradientError},
                            {"tolerance", run.tolerance}});
  }
  return json;
}

}  // namespace wick::cli

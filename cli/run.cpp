#include <fmt/format.h>

#include <algorithm>

#include "cli/support/columns.h"
#include "cli/support/open.h"
#include "cli/support/run_options.h"
#include "cli/support/terminal.h"
#include "engine/base/text.h"
#include "engine/graph/path.h"
#include "engine/model/python/loading.h"
#include "engine/run/probe.h"
#include "engine/views/statistics.h"
#include "io/checkpoint/results.h"
#include "io/file/atomic_file.h"

namespace wick::cli {
namespace {

/// A run, and what there is to say of its values.
struct Report {
  ModelRun run;
  /// Of the shown tensor of the output, and of the layer's gradient.
  std::vector<std::pair<std::string_view, Statistics>> statistics;
  /// Only of the model's own output, and only for a picture or with no file to write.
  std::optional<Rendering> rendering;
};

void printAsJson(const Inventory& inventory, const Report& report) {
  const ModelRun& result = report.run;
  Json routes = Json::object();
  for (const auto& [primitive, counts] : result.routes) routes[primitive] = toJson(counts);
  Json json{
      {"device", result.device},
      {"mode", result.mode},
      {"backward", result.ranBackward},
      {"input", formatTypes(result.input.types)},
      {"input_origin", nameOf(result.input.origin)},
      {"output", formatTypes(result.output)},
      {"first_nan", result.firstNan == noNode ? Json() : Json(inventory.pathOf(result.firstNan))},
      {"statistics", Json::object()},
      {"classes", Json::array()},
      {"routes", routes},
      {"seconds", result.seconds},
      {"notes", result.notes}};
  for (const auto& [name, figures] : report.statistics) {
    json["statistics"][std::string(name)] = {{"min", figures.min},
                                             {"max", figures.max},
                                             {"mean", figures.mean},
                                             {"std", figures.deviation},
                                             {"zeros", figures.zeros},
                                             {"nans", figures.nans},
                                             {"infinities", figures.infinities}};
  }
  for (const RankedClass& ranked : report.rendering.value_or(Rendering()).ranks) {
    json["classes"].push_back({{"class", ranked.number},
                               {"name", ranked.name.empty() ? Json() : Json(ranked.name)},
                               {"value", ranked.value}});
  }
  printJson(json);
}

void printAsText(const Inventory& inventory, const Report& report, const std::string& target) {
  const ModelRun& result = report.run;
  for (const std::string& note : result.notes) printNote(note);
  printLine(fmt::format("{}ran {} on {}, input {} ({}), output {}, {}",
                        target.empty() ? "" : target + ": ",
                        result.ranBackward ? "forward and backward" : "forward", result.device,
                        formatTypes(result.input.types), describeOrigin(result.input),
                        formatTypes(result.output), describeMode(result)));
  for (const auto& [name, figures] : report.statistics) {
    printLine(fmt::format(
        "  {}: from {:.4g} to {:.4g}, mean {:.4g}, deviation {:.4g}, {} of {} zero{}", name,
        figures.min, figures.max, figures.mean, figures.deviation, formatCount(figures.zeros),
        formatCount(figures.count),
        figures.finite() < figures.count
            ? fmt::format(", {} not finite", formatCount(figures.count - figures.finite()))
            : ""));
  }
  if (result.firstNan != noNode) {
    printLine(fmt::format("  the first NaN comes from {} ({})",
                          displayPath(inventory.pathOf(result.firstNan)),
                          inventory.graph().className(result.firstNan)));
  }
  if (report.rendering && !report.rendering->ranks.empty()) {
    const bool areLabels = report.rendering->look == Look::Labels;
    std::vector<Cells> rows{{"Class", areLabels ? "Pixels" : "Value", ""}};
    for (const RankedClass& ranked : report.rendering->ranks) {
      rows.push_back({std::to_string(ranked.number),
                      areLabels ? fmt::format("{:.1f}%", 100 * ranked.value)
                                : fmt::format("{:.4g}", ranked.value),
                      ranked.name});
    }
    printColumns(rows, "rrl", "  ");
  }
  if (!result.seconds.empty()) {
    std::vector<double> sorted = result.seconds;
    std::ranges::sort(sorted);
    printLine(fmt::format("  {:.3g} s, the median of {}", sorted[sorted.size() / 2],
                          plural(sorted.size(), "further run")));
  }
}

void checkOutput(const Arguments& arguments, const std::string& target) {
  std::error_code ignored;
  if (std::filesystem::equivalent(target, arguments.get("FILE"), ignored))
    throw RequestError(target + " is the model itself, which the results would replace");
  checkTarget(target, arguments.has("--force"));
}

Status run(const Arguments& arguments) {
  const Progress& progress = terminalProgress();
  const std::string target = arguments.find("--output").value_or("");
  const ResultFormat format = resultFormatOf(target);
  if (!target.empty()) checkOutput(arguments, target);
  std::optional<Look> look;
  for (const Look each : {Look::Picture, Look::Labels, Look::Planes}) {
    if (arguments.find("--as") == nameOf(each)) look = each;
  }
  RunSettings settings = readRunSettings(arguments);
  const Checkpoint checkpoint = openCheckpoint(arguments.get("FILE"));
  refusePython(checkpoint.graph(), "run");
  const Inventory& inventory = checkpoint.inventory();
  RunFocus focus{.repeats = arguments.number("--repeat").value_or(0)};
  if (arguments.has("--mode"))
    focus.mode =
        arguments.get("--mode") == "training" ? layers::Mode::Training : layers::Mode::Evaluation;
  if (arguments.has("--layer")) {
    const ModuleIndex layer = inventory.chooseModule(arguments.get("--layer"));
    focus.layer = inventory.modules()[layer].node;
    focus.wantsLayerGradient = format == ResultFormat::Torch;
    if (!settings.module)
      settings.module = inventory.pathOf(inventory.modules()[inventory.modelAround(layer)].node);
  }

  Report report{runModel(inventory, std::move(settings), progress, focus)};
  const ModelRun& result = report.run;
  if (!target.empty())
    writeResults(inventory, result, target, look, arguments.has("--force"), progress);
  if (target.empty() || result.picture || focus.layer != noNode) {
    const Value output = focus.layer == noNode ? result.modelOutput : result.layerOutput;
    for (const auto& [name, value] :
         {std::pair("output", output), {"gradient", result.layerGradient}}) {
      if (const Tensor* tensor = shownTensorIn(inventory, result, value))
        report.statistics.emplace_back(name, computeStatistics(result.results, *tensor, progress));
    }
    if (focus.layer == noNode && !report.statistics.empty())
      report.rendering = render(inventory, result, output, look);
  }
  arguments.has("--json") ? printAsJson(inventory, report) : printAsText(inventory, report, target);
  return Status::Success;
}

}  // namespace

Command runCommand() {
  return {"run", "Run a model on a picture or other data, and show or write what it gives",
          withRunOptions(
              {{.names = "FILE", .help = "A Torch7 file"},
               {"-o,--output", "OUT",
                "Where to write the results: a .t7 table, a .npy array or a .png"},
               {"--layer", "PATH", "Give the output of this module in place of the model's"},
               {"--mode",
                "MODE",
                "evaluate or training; by default each module's own",
                {"evaluate", "training"}},
               {"--as",
                "LOOK",
                "How to draw a .png: picture, labels or planes",
                {"picture", "labels", "planes"}},
               {.names = "--force", .help = "Replace OUT if it exists"},
               {.names = "--repeat", .value = "N", .help = "Run N more times, and time those runs"},
               jsonOption()}),
          run};
}

}  // namespace wick::cli

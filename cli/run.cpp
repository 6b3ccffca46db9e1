#include <fmt/format.h>

#include <algorithm>

#include "cli/support/open.h"
#include "cli/support/run_options.h"
#include "cli/support/terminal.h"
#include "engine/base/text.h"
#include "engine/model/python/loading.h"
#include "engine/run/run_model.h"
#include "io/file/atomic_file.h"

namespace wick::cli {
namespace {

Json toJson(const ModelRun& result) {
  Json routes = Json::object();
  for (const auto& [primitive, counts] : result.routes) routes[primitive] = cli::toJson(counts);
  return {{"device", result.device},
          {"backward", result.ranBackward},
          {"input", formatTypes(result.input.types)},
          {"input_origin", nameOf(result.input.origin)},
          {"output", formatTypes(result.output)},
          {"routes", routes},
          {"seconds", result.seconds},
          {"notes", result.notes}};
}

Status run(const Arguments& arguments) {
  const Progress& progress = terminalProgress();
  const std::string& target = arguments.get("--output");
  checkTarget(target, arguments.has("--force"));
  const RunSettings settings = readRunSettings(arguments);
  const Checkpoint checkpoint = openCheckpoint(arguments.get("FILE"));
  refusePython(checkpoint.graph(), "run");
  const Inventory& inventory = checkpoint.inventory();
  const ModelRun result =
      runModel(inventory, settings, progress, arguments.number("--repeat").value_or(0));
  writeValues(result.results, target, progress);
  if (arguments.has("--json")) {
    printJson(toJson(result));
    return Status::Success;
  }
  for (const std::string& note : result.notes) printNote(note);
  printLine(fmt::format("{}: ran {} on {}, input {} ({}), output {}", target,
                        result.ranBackward ? "forward and backward" : "forward", result.device,
                        formatTypes(result.input.types), describeOrigin(result.input),
                        formatTypes(result.output)));
  if (!result.seconds.empty()) {
    std::vector<double> sorted = result.seconds;
    std::ranges::sort(sorted);
    printLine(fmt::format("  {:.3g} s, the median of {}", sorted[sorted.size() / 2],
                          plural(sorted.size(), "further run")));
  }
  return Status::Success;
}

}  // namespace

Command runCommand() {
  return {"run", "Run a model, and write its output and gradients as a Torch7 table",
          withRunOptions(
              {{.names = "FILE", .help = "A Torch7 file"},
               {.names = "-o,--output",
                .value = "OUT.t7",
                .help = "Where to write the results",
                .required = true},
               {.names = "--force", .help = "Replace OUT if it exists"},
               {.names = "--repeat", .value = "N", .help = "Run N more times, and time those runs"},
               jsonOption()}),
          run};
}

}  // namespace wick::cli

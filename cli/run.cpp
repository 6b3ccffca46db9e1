#include <fmt/format.h>

#include "cli/support/open.h"
#include "cli/support/run_options.h"
#include "cli/support/terminal.h"
#include "engine/run/run_model.h"
#include "io/file/atomic_file.h"

namespace wick::cli {
namespace {

Status run(const Arguments& arguments) {
  const Progress& progress = terminalProgress();
  const std::string& target = arguments.get("--output");
  checkTarget(target, arguments.has("--force"));
  const RunSettings settings = readRunSettings(arguments);
  const Checkpoint checkpoint = openCheckpoint(arguments.get("FILE"));
  const Inventory& inventory = checkpoint.inventory();
  const ModelRun result = runModel(inventory, settings, progress);
  writeValues(result.results, target, progress);
  for (const std::string& note : result.notes) printNote(note);
  printLine(fmt::format("{}: ran {} on {}, input {} ({}), output {}", target,
                        result.ranBackward ? "forward and backward" : "forward", result.device,
                        formatTypes(result.input.types), describeOrigin(result.input),
                        formatTypes(result.output)));
  return Status::Success;
}

}  // namespace

Command runCommand() {
  return {"run", "Run a model, and write its output and gradients as a Torch7 table",
          withRunOptions({{.names = "FILE", .help = "A Torch7 file"},
                          {.names = "-o,--output",
                           .value = "OUT.t7",
                           .help = "Where to write the results",
                           .required = true},
                          {.names = "--force", .help = "Replace OUT if it exists"}}),
          run};
}

}  // namespace wick::cli

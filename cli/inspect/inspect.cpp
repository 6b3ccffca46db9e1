#include "cli/inspect/inspection.h"
#include "cli/support/each_file.h"
#include "cli/support/json.h"
#include "cli/support/open.h"
#include "cli/support/terminal.h"

namespace wick::cli {
namespace {

Status inspect(const Arguments& arguments, const std::string& file) {
  const uint64_t depth = arguments.number("--depth").value_or(UINT64_MAX);
  const Inspection inspection(openCheckpoint(file), terminalProgress());
  if (arguments.has("--json")) {
    printInspectionJson(inspection, depth);
  } else {
    printTree(inspection, depth);
    printSummary(inspection);
  }
  return Status::Success;
}

}  // namespace

Inspection::Inspection(Checkpoint opened, const Progress& progress)
    : checkpoint(std::move(opened)),
      file(checkpoint.file()),
      inventory(checkpoint.inventory()),
      accounting(inventory, progress),
      keptAlive(keptAliveByModule(inventory)),
      ties(findTies(inventory)) {}

Command inspectCommand() {
  return {"inspect",
          "Show the module tree, the bytes by role, the sharing and the packages needed",
          {{.names = "FILE",
            .help = "One or more Torch7, PyTorch or safetensors files",
            .repeats = true},
           {.names = "--depth", .value = "N", .help = "List modules only N levels below the top"},
           jsonOption()},
          [](const Arguments& arguments) {
            return reportEachFile(
                arguments, [&](const std::string& file) { return inspect(arguments, file); });
          }};
}

}  // namespace wick::cli

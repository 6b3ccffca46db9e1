#include "engine/verify/verify.h"

#include "cli/support/open.h"
#include "cli/support/run_options.h"
#include "cli/support/terminal.h"
#include "cli/support/verdict.h"

namespace wick::cli {
namespace {

Status verify(const Arguments& arguments) {
  const Progress& progress = terminalProgress();
  const VerifyOptions options{readRunSettings(arguments), !arguments.has("--no-run"),
                              arguments.has("--strict")};
  const Checkpoint before = openCheckpoint(arguments.get("BEFORE"));
  const Checkpoint after = openCheckpoint(arguments.get("AFTER"));
  const Verification verification = before.compareWith(after, options, progress);
  if (arguments.has("--json")) {
    printJson(toJson(verification));
  } else {
    printVerification(verification);
  }
  if (verification.verdict == Verdict::Differs) return Status::Differs;
  return verification.verdict == Verdict::Verified ? Status::Success : Status::Partial;
}

}  // namespace

Command verifyCommand() {
  return {"verify", "Compare two files: their values, their ties and what their models compute",
          withRunOptions(
              {{.names = "BEFORE", .help = "The original"},
               {.names = "AFTER", .help = "The file that should compute the same"},
               {.names = "--no-run", .help = "Compare only what is stored"},
               {.names = "--strict",
                .help = "Count every change beside the models, and all that only one file holds"},
               jsonOption()}),
          verify};
}

}  // namespace wick::cli

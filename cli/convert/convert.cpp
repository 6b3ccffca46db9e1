#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "cli/convert/edit_options.h"
#include "cli/convert/outcome.h"
#include "cli/support/run_options.h"
#include "cli/support/terminal.h"
#include "engine/base/parallel.h"
#include "io/checkpoint/scan.h"

namespace wick::cli {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view indexEnding = ".index.json";

/// What is asked of every file.
struct Request {
  /// For a Torch7 file, and for one of PyTorch's.
  std::vector<Edit> edits;
  std::vector<Edit> pythonEdits;
  std::optional<std::string> format;
  bool dryRun = false;
  bool json = false;
  /// Without a target, which is each file's own.
  SaveOptions save;
  /// The output is a folder, which is made if need be, and each file gets one line.
  bool intoFolder = false;
};

/// Fails early, before a large file has been read and edited for nothing.
void checkTarget(const Transfer& transfer, const Request& request) {
  const std::string target = transfer.target.string();
  if (transfer.hitsOtherSource) throw RequestError(target + " is one of the other input files");
  std::error_code ignored;
  if (!request.save.replace && fs::exists(fs::symlink_status(transfer.target, ignored))) {
    throw RequestError(target + " exists; pass --force to replace it");
  }
}

void makeFolder(const fs::path& folder) {
  std::error_code error;
  fs::create_directories(folder, error);
  if (error) {
    throw FileError(fmt::format("cannot make the folder {}: {}", folder.string(), error.message()));
  }
}

/// Fills in `outcome` step by step, so that it keeps what was known when an error is thrown.
void convertFile(const Request& request, Outcome& outcome, const Progress& progress) {
  if (!request.dryRun) checkTarget(outcome.transfer, request);
  const Checkpoint opened = Checkpoint::open(outcome.transfer.source, progress);
  outcome.warning = opened.file().warning;
  if (!request.intoFolder) printWarning(outcome);
  if (request.intoFolder && !outcome.transfer.target.empty()) {
    // A model's folder, or its shards, become one file under the name that its weights would have.
    std::string name = opened.file().path.filename();
    if (name.ends_with(indexEnding)) name.resize(name.size() - indexEnding.size());
    outcome.transfer.target.replace_filename(name);
  }
  const EditedCheckpoint edited =
      opened.edit(opened.graph().isPython() ? request.pythonEdits : request.edits, progress);
  const Checkpoint result =
      request.format ? edited.checkpoint.inFormat(*request.format) : edited.checkpoint;
  SaveOptions save = request.save;
  save.target = outcome.transfer.target;

  Forecast forecast{.format = std::string(result.format().name()),
                    .bytesBefore = result.file().bytes,
                    .changed = edited.changed,
                    .notes = edited.notes,
                    .left = edited.left,
                    .report = result.report(progress)};
  if (!request.format && result.format().name() != result.file().format->name()) {
    forecast.changed = true;
    forecast.notes.push_back(fmt::format("Wick reads {} and writes it as one {} file.",
                                         result.file().format->name(), result.format().name()));
  }
  if (request.dryRun || !result.format().isText())
    forecast.bytesAfter = result.predictBytes(progress);
  if (!request.json && !request.intoFolder) printForecast(forecast);
  outcome.forecast = std::move(forecast);

  if (request.dryRun) return;
  if (request.intoFolder) makeFolder(save.target.parent_path());
  outcome.saved = result.save(save, progress);
}

Outcome attempt(const Request& request, const Transfer& transfer, const Progress& progress) {
  Outcome outcome{.transfer = transfer};
  try {
    convertFile(request, outcome, progress);
  } catch (const Cancelled&) {
    throw;
  } catch (const std::bad_alloc&) {
    outcome.error = "out of memory";
  } catch (const std::exception& error) {
    outcome.error = error.what();
  }
  return outcome;
}

Status convertOne(const Request& request, const Transfer& transfer) {
  const Outcome outcome = attempt(request, transfer, terminalProgress());
  if (request.json) {
    printJson(toJson(outcome));
  } else if (outcome.error.empty()) {
    printEnding(outcome);
  }
  printFailure(outcome);

  return outcome.status();
}

Status convertMany(const Request& request, const std::vector<Transfer>& transfers) {
  uint64_t largest = 0;
  for (const Transfer& transfer : transfers) {
    std::error_code error;
    const uint64_t bytes = fs::file_size(transfer.source, error);
    if (!error) largest = std::max(largest, bytes);
  }
  const bool sharesGpu = request.save.verify.run.device.starts_with("cuda");
  std::vector<Outcome> outcomes(transfers.size());
  Status worst = Status::Success;
  size_t failures = 0;
  Total total;
  Json files = Json::array();
  const auto work = [&](size_t at, const Progress& progress) {
    outcomes[at] = attempt(request, transfers[at], progress);
  };
  const auto report = [&](size_t at) {
    const Outcome outcome = std::move(outcomes[at]);
    printWarning(outcome);
    if (request.json) {
      files.push_back(toJson(outcome));
    } else {
      printBriefly(outcome);
    }
    total.add(outcome);
    worst = std::max(worst, outcome.status());
    failures += outcome.status() == Status::Success ? 0 : 1;
  };
  forEachInParallel(transfers.size(), sharesGpu ? 1 : filesAtOnce(largest), "Files",
                    terminalProgress(), work, report);
  if (request.json) {
    printJson({{"files", files},
               {"file_bytes_before", total.bytesBefore},
               {"file_bytes_after", total.bytesAfter}});
  } else if (transfers.size() > 1) {
    printLine(total.describe());
  }
  if (failures > 0) printError(fmt::format("{} of {} files failed", failures, transfers.size()));
  return worst;
}

Status convert(const Arguments& arguments, const std::vector<EditKind>& implied) {
  const std::vector<std::string> files = arguments.all("FILE");
  const std::string output = arguments.find("--output").value_or("");
  if (output.empty() && !arguments.has("--dry-run")) {
    throw RequestError("pass -o OUT to say where to write, or --dry-run to write nothing");
  }
  std::error_code ignored;
  const bool isFolder = output.ends_with('/') || fs::is_directory(output, ignored);
  if (files.size() > 1 && !output.empty() && !isFolder) {
    throw RequestError(fmt::format("several files need a folder to go to: -o {}/", output));
  }
  const Request request{
      .edits = readEdits(arguments, implied, Dialect::Lua),
      .pythonEdits = readEdits(arguments, implied, Dialect::Python),
      .format = arguments.find("--format"),
      .dryRun = arguments.has("--dry-run"),
      .json = arguments.has("--json"),
      .save = {.replace = arguments.has("--force"),
               .insist = arguments.has("--insist"),
               .verify = {readRunSettings(arguments), !arguments.has("--no-run")}},
      .intoFolder = isFolder || files.size() > 1};
  return request.intoFolder ? convertMany(request, transfersInto(output, files))
                            : convertOne(request, {files.front(), output});
}

std::vector<Option> convertOptions() {
  std::vector<std::string> formats;
  for (const FormatPtr& format : allFormats()) formats.emplace_back(format->name());
  std::vector<Option> options{
      {.names = "FILE",
       .help = "One or more Torch7, PyTorch or safetensors files",
       .repeats = true},
      {"-o,--output", "OUT", "The file to write, or a folder: DIR/"},
      {"--format", "FORMAT", fmt::format("{}; by default that of FILE", fmt::join(formats, ", ")),
       formats},
      {"--dry-run", "", "Report what would change, and write nothing"},
      {"--no-run", "", "Verify only what is stored, without running the models"},
      {"--force", "", "Replace OUT if it exists"},
      {"--insist", "", "Write OUT even if it differs from FILE"},
      jsonOption()};
  std::ranges::copy(editOptions(), std::back_inserter(options));
  return withRunOptions(std::move(options));
}

}  // namespace

Command convertCommand() {
  return {"convert", "Apply edits, verify the result and save it; with no edit, copy exactly",
          convertOptions(), [](const Arguments& arguments) { return convert(arguments, {}); }};
}

Command cleanCommand() {
  return {"clean", "Remove buffers, clones and unviewed bytes: convert --clear-state --compact",
          convertOptions(), [](const Arguments& arguments) {
            return convert(arguments, {EditKind::ClearState, EditKind::Compact});
          }};
}

}  // namespace wick::cli

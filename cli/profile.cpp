#include <fmt/format.h>

#include "cli/support/columns.h"
#include "cli/support/json.h"
#include "cli/support/open.h"
#include "cli/support/run_options.h"
#include "cli/support/terminal.h"
#include "engine/base/text.h"
#include "engine/cost/budget.h"
#include "engine/graph/path.h"
#include "engine/model/python/loading.h"
#include "engine/run/picture.h"
#include "engine/run/run_model.h"
#include "engine/views/names.h"

namespace wick::cli {
namespace {

struct Profile {
  Cost cost;
  std::optional<uint64_t> budget;
  LargestBatches batches;
  /// Where it was timed, if it was.
  std::string device;
};

Json toJson(const Figures& figures, bool isTimed) {
  Json json{{"parameters", figures.parameters},
            {"flops", figures.flops},
            {"inference_bytes", figures.inferenceBytes},
            {"training_bytes", figures.trainingBytes}};
  if (isTimed)
    json.update({{"forward_seconds", figures.forwardSeconds},
                 {"backward_seconds", figures.backwardSeconds}});
  return json;
}

void printAsJson(const Inventory& inventory, const Profile& profile) {
  const Cost& cost = profile.cost;
  const bool isTimed = !profile.device.empty();
  Json json{{"path", inventory.pathOf(inventory.modules()[cost.model].node)},
            {"input", formatTypes(cost.input.types)},
            {"input_origin", nameOf(cost.input.origin)}};
  json.update(toJson(cost.total, isTimed));
  json["shared_inference_bytes"] = cost.sharedInferenceBytes;
  json["shared_training_bytes"] = cost.sharedTrainingBytes;
  json["estimate"] = cost.isEstimate;
  json["one_step"] = cost.isOfOneStep;
  if (isTimed) json["device"] = profile.device;
  if (const LargestBatches& batches = profile.batches; profile.budget) {
    json["budget_bytes"] = *profile.budget;
    json["largest_batch"] = batches.training;
    json["largest_batches"] = {{"training", batches.training},
                               {"inference", batches.inference},
                               {"shared_training", batches.sharedTraining},
                               {"shared_inference", batches.sharedInference}};
  }
  const auto module = [&](size_t at) {
    const ModuleCost& entry = cost.modules[at];
    Json row{{"path", inventory.pathOf(inventory.modules()[entry.module].node)},
             {"class", inventory.classNameOf(entry.module)},
             {"output", entry.output.empty() ? Json() : Json(entry.output)}};
    row.update(toJson(entry.own, isTimed));
    row["with_descendants"] = toJson(entry.total, isTimed);
    row["buffers"] = Json::array();
    for (const BufferCost& buffer : entry.buffers) {
      row["buffers"].push_back({{"field", buffer.field},
                                {"inference_bytes", buffer.bytesOf(buffer.inference)},
                                {"training_bytes", buffer.bytesOf(buffer.training)}});
    }
    return row;
  };
  printJson(json, {{"modules", cost.modules.size(), module}});
}

void printModules(const Inventory& inventory, const Profile& profile, uint64_t mostDepth) {
  const bool isTimed = !profile.device.empty();
  std::vector<Cells> rows{{"Module", "Output", "Parameters", "FLOPs", "Inference", "Training"}};
  if (isTimed) rows[0].insert(rows[0].end(), {"Forward", "Backward"});
  const uint32_t top = inventory.modules()[profile.cost.model].depth;
  for (const ModuleCost& entry : profile.cost.modules) {
    const uint32_t depth = std::max(inventory.modules()[entry.module].depth, top) - top;
    if (depth > mostDepth) continue;
    const Figures& total = entry.total;
    const auto cell = [](uint64_t count, auto format) { return count == 0 ? "-" : format(count); };
    rows.push_back({std::string(size_t{2} * depth, ' ') + moduleLabel(inventory, entry.module),
                    entry.output, cell(total.parameters, formatQuantity),
                    cell(total.flops, formatQuantity), cell(total.inferenceBytes, formatBytes),
                    cell(total.trainingBytes, formatBytes)});
    if (isTimed)
      rows.back().insert(rows.back().end(), {formatSeconds(total.forwardSeconds),
                                             formatSeconds(total.backwardSeconds)});
  }
  printColumns(rows, isTimed ? "llrrrrrr" : "llrrrr");
}

void printTotals(const Profile& profile) {
  const Cost& cost = profile.cost;
  printHeading(fmt::format("For the input {} ({}): {}, and {} FLOPs in a forward pass.",
                           formatTypes(cost.input.types), describeOrigin(cost.input),
                           plural(cost.total.parameters, "parameter"),
                           formatQuantity(cost.total.flops)));
  std::vector<Cells> rows{{"", "As it is", "With buffers shared"},
                          {"Memory for inference", formatBytes(cost.total.inferenceBytes),
                           formatBytes(cost.sharedInferenceBytes)},
                          {"Memory for training", formatBytes(cost.total.trainingBytes),
                           formatBytes(cost.sharedTrainingBytes)}};
  if (const LargestBatches& batches = profile.batches; profile.budget) {
    const std::string title = "Largest batch in " + formatBytes(*profile.budget);
    rows.push_back({title + ", for inference", formatCount(batches.inference),
                    formatCount(batches.sharedInference)});
    rows.push_back({title + ", for training", formatCount(batches.training),
                    formatCount(batches.sharedTraining)});
  }
  printColumns(rows, "lrr", "  ");
  if (cost.isOfOneStep)
    printLine("This is one time step. In training, each further step adds a clone's buffers.");
  if (cost.isEstimate)
    printLine(
        "On a GPU the memory is an estimate, without cuDNN's workspace and what CUDA itself "
        "takes.");
  if (!profile.device.empty())
    printLine(
        fmt::format("The times are those of Wick's engine on {}, in training.", profile.device));
}

Status profile(const Arguments& arguments) {
  const Progress& progress = terminalProgress();
  Profile profile;
  if (arguments.has("--budget")) profile.budget = parseBytes(arguments.get("--budget"));
  const uint64_t depth = arguments.number("--depth").value_or(UINT64_MAX);
  RunSettings settings = readRunSettings(arguments);
  const Checkpoint checkpoint = openCheckpoint(arguments.get("FILE"));
  refusePython(checkpoint.graph(), "profiled");
  const Inventory& inventory = checkpoint.inventory();
  const ModuleIndex model = inventory.chooseModule(settings.module);
  fitPicture(inventory, settings);
  try {
    profile.cost = forecastCost(
        inventory, model, chooseInput(inventory, model, settings, InputSize::AsCached, progress),
        progress);
    if (profile.budget)
      profile.batches = findLargestBatches(inventory, profile.cost, *profile.budget, progress);
    if (arguments.has("--time"))
      profile.device = measureTimes(inventory, profile.cost, settings, progress);
  } catch (const layers::LayerError& error) {
    throw RequestError("cannot run " + describeError(inventory, error));
  }
  if (arguments.has("--json")) {
    printAsJson(inventory, profile);
  } else {
    printModules(inventory, profile, depth);
    printTotals(profile);
  }
  return Status::Success;
}

}  // namespace

Command profileCommand() {
  return {"profile", "Forecast a model's memory and arithmetic for an input, and time its layers",
          withRunOptions({{.names = "FILE", .help = "A Torch7 file"},
                          {"--budget", "SIZE", "Find the largest batch that fits, such as in 8GB"},
                          {"--time", "", "Also run the model, and time each module"},
                          {"--depth", "N", "Stop the table N levels below the model"},
                          jsonOption()}),
          profile};
}

}  // namespace wick::cli

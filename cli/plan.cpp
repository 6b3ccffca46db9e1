#include <fmt/format.h>

#include "cli/support/columns.h"
#include "cli/support/json.h"
#include "cli/support/open.h"
#include "cli/support/run_options.h"
#include "cli/support/terminal.h"
#include "engine/base/text.h"
#include "engine/graph/path.h"
#include "engine/model/python/loading.h"
#include "engine/plan/model_plan.h"
#include "engine/run/picture.h"

namespace wick::cli {
namespace {

constexpr int64_t defaultSteps = 50;
constexpr uint64_t mostSteps = 1'000'000;

Json toJson(const Inventory& inventory, const PlannedBuffer& buffer) {
  return {{"path", inventory.pathOf(buffer.module)},
          {"class", inventory.graph().className(buffer.module)},
          {"field", nameOf(buffer.field)},
          {"shareable", buffer.isShareable()},
          {"verdict", nameOf(buffer.sharing)},
          {"reason", buffer.reason},
          {"because", buffer.because == noNode ? Json() : Json(inventory.pathOf(buffer.because))},
          {"bytes", buffer.bytes},
          {"view", buffer.isView},
          {"marked", buffer.marked}};
}

Json toJson(const Inventory& inventory, const ModelPlan& plan, int64_t stepCount) {
  Json steps = Json::array();
  for (const StepPlan& step : plan.clones.steps) {
    Json buffers = Json::array();
    for (const PlannedBuffer& buffer : step.buffers) buffers.push_back(toJson(inventory, buffer));
    const auto input = plan.inputs.find(step.step);
    steps.push_back(
        {{"path", inventory.pathOf(step.step)},
         {"class", inventory.graph().className(step.step)},
         {"sizes", nameOf(step.sizes)},
         {"input", input == plan.inputs.end() ? Json() : Json(formatTypes(input->second.types))},
         {"bytes", step.totalBytes()},
         {"shareable_bytes", step.shareableBytes()},
         {"buffers", std::move(buffers)}});
  }
  return {{"path", inventory.pathOf(plan.model)},
          {"class", inventory.graph().className(plan.model)},
          {"has_time_steps", plan.hasTimeSteps},
          {"bytes_before", plan.clones.bytesBefore(stepCount)},
          {"bytes_after", plan.clones.bytesAfter(stepCount)},
          {"inference",
           {{"buffers", plan.inference.bufferCount()},
            {"storages", plan.inference.pools.size()},
            {"bytes_before", plan.inference.bytesBefore},
            {"bytes_after", plan.inference.bytesAfter}}},
          {"notes", plan.notes},
          {"step_modules", std::move(steps)}};
}

std::string describeModule(const Inventory& inventory, NodeId module) {
  return fmt::format("{} at {}", inventory.graph().className(module),
                     displayPath(inventory.pathOf(module)));
}

std::string describeSizes(const ModelPlan& plan, const StepPlan& step) {
  switch (step.sizes) {
    case SizeSource::Traced: {
      const InputShape& input = plan.inputs.at(step.step);
      return fmt::format("Sizes are for the input {} ({}).", formatTypes(input.types),
                         nameOf(input.origin));
    }
    case SizeSource::Cached:
      return "Sizes are those of the buffers in the file.";
    case SizeSource::Partial:
      return "Sizes are known only up to the module that cannot be traced.";
    case SizeSource::None:
      break;
  }
  return "Sizes are not known. Pass --shape for them.";
}

/// Shortens a path, or a reason that has one after " at ", to start from the step module.
std::string within(const std::string& stepPath, std::string text) {
  const size_t at = text.find(" at ");
  const size_t start = at == std::string::npos ? 0 : at + 4;
  if (!stepPath.empty() && text.compare(start, stepPath.size() + 1, stepPath + ".") == 0) {
    text.erase(start, stepPath.size() + 1);
  }
  return text;
}

void printStep(const Inventory& inventory, const ModelPlan& plan, const StepPlan& step) {
  const std::string stepPath = inventory.pathOf(step.step);
  std::vector<Cells> rows{{"Buffer", "Class", "Size", "Shareable"}};
  for (const PlannedBuffer& buffer : step.buffers) {
    if (!buffer.ownsMemory()) continue;
    const std::string verdict = buffer.isShareable()
                                    ? "yes"
                                    : fmt::format("no{}: {}", buffer.marked ? ", but marked" : "",
                                                  within(stepPath, buffer.reason));
    rows.push_back(
        {within(stepPath, joinPath(inventory.pathOf(buffer.module), nameOf(buffer.field))),
         std::string(inventory.graph().className(buffer.module)),
         buffer.bytes == 0 ? "-" : formatBytes(buffer.bytes), verdict});
  }
  printHeading("Step module " + describeModule(inventory, step.step));
  if (rows.size() > 1) printColumns(rows, "llrl", "  ");
  const std::string bytes =
      step.totalBytes() == 0 ? ""
                             : fmt::format(": {} of {} a step", formatBytes(step.shareableBytes()),
                                           formatBytes(step.totalBytes()));
  printLine(fmt::format("  {} of {} may be shared{}. {}", formatCount(step.countShareable()),
                        plural(step.countBuffers(), "buffer"), bytes, describeSizes(plan, step)));
}

std::string describeSaving(uint64_t before, uint64_t after) {
  return fmt::format("{} before, {} after", formatBytes(before), formatBytes(after));
}

void printPlan(const Inventory& inventory, const ModelPlan& plan, int64_t stepCount) {
  for (const StepPlan& step : plan.clones.steps) printStep(inventory, plan, step);
  std::vector<Cells> savings;
  if (const uint64_t before = plan.clones.bytesBefore(stepCount); before > 0 && stepCount > 1) {
    savings.push_back(
        {"--share-buffers clones",
         fmt::format("{}, over {}", describeSaving(before, plan.clones.bytesAfter(stepCount)),
                     plural(stepCount, "step"))});
  }
  if (const InferencePlan& inference = plan.inference; inference.bytesBefore > 0) {
    savings.push_back({"--share-buffers inference",
                       fmt::format("{}, for {} in {}",
                                   describeSaving(inference.bytesBefore, inference.bytesAfter),
                                   plural(inference.bufferCount(), "buffer"),
                                   plural(inference.pools.size(), "storage"))});
  }
  if (!savings.empty()) {
    printHeading("Memory of " + describeModule(inventory, plan.model));
    printColumns(savings, "ll", "  ");
  }
  if (!plan.hasTimeSteps && stepCount == 1)
    printLine("  It has no time steps, so there are no clones to share buffers between.");
  for (const std::string& note : plan.notes) printNote(note);
}

Status plan(const Arguments& arguments) {
  const Progress& progress = terminalProgress();
  const uint64_t steps = arguments.number("--steps").value_or(defaultSteps);
  if (steps < 1 || steps > mostSteps) {
    throw RequestError(fmt::format("--steps must be from 1 to {}", formatCount(mostSteps)));
  }
  const auto stepCount = static_cast<int64_t>(steps);
  RunSettings settings = readRunSettings(arguments);
  const Checkpoint checkpoint = openCheckpoint(arguments.get("FILE"));
  refusePython(checkpoint.graph(), "planned");
  const Inventory& inventory = checkpoint.inventory();
  fitPicture(inventory, settings, progress);
  const std::vector<ModelPlan> plans = planModels(inventory, settings, progress);
  const auto stepsOf = [&](const ModelPlan& each) {
    return each.hasTimeSteps || arguments.has("--steps") ? stepCount : 1;
  };
  if (arguments.has("--json")) {
    Json models = Json::array();
    for (const ModelPlan& each : plans) models.push_back(toJson(inventory, each, stepsOf(each)));
    printJson({{"steps", stepCount}, {"models", std::move(models)}});
  } else {
    printLine("Paths start at the step module. Views are not listed: they follow what they view.");
    for (const ModelPlan& each : plans) printPlan(inventory, each, stepsOf(each));
  }
  return Status::Success;
}

}  // namespace

Command planCommand() {
  return {"plan", "Say which buffers may be shared between time-step clones, and why",
          withRunOptions({{.names = "FILE", .help = "A Torch7 file"},
                          {.names = "--steps",
                           .value = "N",
                           .help = "The number of time steps to give the memory for; 50 by "
                                   "default, if the model has any"},
                          jsonOption()}),
          plan};
}

}  // namespace wick::cli

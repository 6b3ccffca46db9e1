#include "engine/run/run_model.h"

#include <fmt/format.h>

#include <chrono>

#include "engine/base/text.h"
#include "engine/compute/device.h"
#include "engine/compute/effort.h"
#include "engine/graph/path.h"
#include "engine/layers/run.h"

namespace wick {
namespace {

ModelRun runChecked(const Inventory& inventory, const RunSettings& settings,
                    const Progress& progress, uint64_t repeats) {
  const Graph& graph = inventory.graph();
  const ModuleIndex module = inventory.chooseModule(settings.module);
  const NodeId node = inventory.modules()[module].node;
  compute::DeviceRunner runner(settings.device, progress);

  ModelRun run{.input = chooseInput(inventory, module, settings, InputSize::Small, progress)};
  layers::RunRequest request{.gradOutput = settings.gradOutput,
                             .options = {.precision = layers::naturalPrecision(graph, node),
                                         .seed = settings.seed,
                                         .progress = progress}};
  const layers::Trace trace = layers::trace(graph, node, run.input.types, request.options);
  request.input = settings.input ? *settings.input : randomInput(trace, settings.seed);
  layers::RunResult result;
  const auto job = [&](compute::Backend& backend) {
    run.seconds.clear();
    for (uint64_t done = 0; done <= repeats; ++done) {
      result = {};
      const auto start = std::chrono::steady_clock::now();
      result = layers::runModel(backend, graph, node, request);
      const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
      if (done > 0) run.seconds.push_back(taken.count());
    }
  };
  const double passes = (settings.gradOutput ? 3 : 1) * (1 + static_cast<double>(repeats));
  runner.run(job,
             {request.options.precision, passes * compute::estimateCpuSeconds(*trace.program)});

  const NodeId table = run.results.add(Table());
  run.results.roots = {Value::node(table)};
  const auto add = [&](std::string_view name, const layers::Tensors& tensors) {
    run.results.setField(table, name, layers::addTensors(run.results, tensors));
  };
  if (!settings.input) add("input", request.input);
  add("output", result.output);
  if (result.gradInput) {
    add("gradInput", *result.gradInput);
    add("gradParameters", layers::Tensors::tableOf(result.gradParameters));
  }
  run.output = layers::typesOf(result.output);
  run.ranBackward = result.gradInput.has_value();
  run.device = runner.name();
  run.routes = runner.routes();
  run.notes = runner.notes();
  return run;
}

}  // namespace

std::string describeError(const Inventory& inventory, const layers::LayerError& error) {
  if (inventory.moduleAt(error.module()) == noModule) return printable(error.what());
  return fmt::format("{}: {}", displayPath(inventory.pathOf(error.module())),
                     printable(error.what()));
}

ModelRun runModel(const Inventory& inventory, const RunSettings& settings, const Progress& progress,
                  uint64_t repeats) {
  try {
    return runChecked(inventory, settings, progress, repeats);
  } catch (const layers::LayerError& error) {
    throw RequestError("cannot run " + describeError(inventory, error));
  }
}

}  // namespace wick

#include "engine/run/run_model.h"

#include <fmt/format.h>

#include "engine/base/text.h"
#include "engine/compute/device.h"
#include "engine/graph/path.h"
#include "engine/layers/run.h"

namespace wick {
namespace {

ModelRun runChecked(const Inventory& inventory, const RunSettings& settings,
                    const Progress& progress) {
  const Graph& graph = inventory.graph();
  const ModuleIndex module = inventory.chooseModule(settings.module);
  const NodeId node = inventory.modules()[module].node;
  compute::DeviceRunner runner(settings.device, progress);

  ModelRun run{.input = chooseInput(inventory, module, settings, InputSize::Small, progress)};
  layers::RunRequest request{.gradOutput = settings.gradOutput,
                             .options = {.precision = layers::naturalPrecision(graph, node),
                                         .seed = settings.seed,
                                         .progress = progress}};
  request.input = settings.input
                      ? *settings.input
                      : randomInput(layers::trace(graph, node, run.input.types, request.options),
                                    settings.seed);
  layers::RunResult result;
  runner.run(
      [&](compute::Backend& backend) { result = layers::runModel(backend, graph, node, request); });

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
  run.notes = runner.notes();
  return run;
}

}  // namespace

std::string describeError(const Inventory& inventory, const layers::LayerError& error) {
  if (inventory.moduleAt(error.module()) == noModule) return printable(error.what());
  return fmt::format("{}: {}", displayPath(inventory.pathOf(error.module())),
                     printable(error.what()));
}

ModelRun runModel(const Inventory& inventory, const RunSettings& settings,
                  const Progress& progress) {
  try {
    return runChecked(inventory, settings, progress);
  } catch (const layers::LayerError& error) {
    throw RequestError("cannot run " + describeError(inventory, error));
  }
}

}  // namespace wick

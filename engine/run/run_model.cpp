#include "engine/run/run_model.h"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <set>

#include "engine/base/text.h"
#include "engine/compute/device.h"
#include "engine/compute/effort.h"
#include "engine/graph/path.h"
#include "engine/layers/run.h"
#include "engine/run/picture.h"

namespace wick {
namespace {

/// Only the modules whose mode matters count, unless there are none.
std::string modeOf(const layers::Trace& trace, layers::Mode mode) {
  if (mode != layers::Mode::AsSaved)
    return mode == layers::Mode::Training ? "training" : "evaluate";
  const auto modeOfModule = [&](NodeId module) {
    return trace.graph->field(module, "train") == Value::boolean(false) ? "evaluate" : "training";
  };
  std::set<std::string> modes;
  for (const layers::ModuleCall& call : trace.calls) {
    const ClassInfo& info = *classOf(*trace.graph, call.module);
    if (info.is(Trait::BatchNorm) || info.is(Trait::DropsValues))
      modes.insert(modeOfModule(call.module));
  }
  return modes.empty()      ? modeOfModule(trace.calls[0].module)
         : modes.size() > 1 ? "mixed"
                            : *modes.begin();
}

bool holdsNan(const layers::Tensors& tensors) {
  NonFinite found;
  tensors.forEach([&](const compute::HostTensor& tensor) {
    if (tensor.type.element == compute::Element::Index) return;
    const bool isDouble = tensor.type.element == compute::Element::Double;
    countNonFinite(isDouble ? Scalar::Double : Scalar::Float, tensor.bytes.data(),
                   tensor.type.count(), found);
  });
  return found.nans > 0;
}

void keepResults(ModelRun& run, const layers::Tensors& input, const layers::RunResult& result,
                 bool listsInput) {
  Graph& graph = run.results;
  const NodeId table = graph.add(Table());
  graph.roots = {Value::node(table)};
  const auto add = [&](std::string_view name, const layers::Tensors& tensors) {
    const Value value = layers::addTensors(graph, tensors);
    if (!name.empty()) graph.setField(table, name, value);
    return value;
  };
  run.inputData = add(listsInput ? "input" : "", input);
  run.modelOutput = add(result.layerOutput ? "modelOutput" : "output", result.output);
  if (result.layerOutput) run.layerOutput = add("output", *result.layerOutput);
  if (result.layerGradient) run.layerGradient = add("gradOutput", *result.layerGradient);
  if (result.gradInput) {
    add("gradInput", *result.gradInput);
    add("gradParameters", layers::Tensors::tableOf(result.gradParameters));
  }
  run.output = layers::typesOf(result.layerOutput ? *result.layerOutput : result.output);
  run.ranBackward = result.gradInput.has_value();
}

ModelRun runChecked(const Inventory& inventory, RunSettings settings, const Progress& progress,
                    const RunFocus& focus) {
  const Graph& graph = inventory.graph();
  const ModuleIndex module = inventory.chooseModule(settings.module);
  const NodeId node = inventory.modules()[module].node;
  compute::DeviceRunner runner(settings.device, progress);

  const bool listsInput = !settings.input;
  ModelRun run{.notes = fitPicture(inventory, settings, progress)};
  if (settings.picture) run.picture = settings.pictureOptions;
  run.input = chooseInput(inventory, module, settings, InputSize::Small, progress);
  layers::RunRequest request{
      .gradOutput = std::move(settings.gradOutput),
      .options = {layers::naturalPrecision(graph, node), focus.mode, settings.seed, progress},
      .layer = focus.layer,
      .wantsLayerGradient = focus.wantsLayerGradient};
  const layers::Trace trace = layers::trace(graph, node, run.input.types, request.options);
  request.input = settings.input ? std::move(*settings.input) : randomInput(trace, settings.seed);
  layers::RunResult result;
  const auto job = [&](compute::Backend& backend) {
    run.seconds.clear();
    for (uint64_t done = 0; done <= focus.repeats; ++done) {
      result = {};
      const auto start = std::chrono::steady_clock::now();
      result = layers::runModel(backend, graph, node, request);
      const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
      if (done > 0) run.seconds.push_back(taken.count());
    }
    if (holdsNan(result.output)) run.firstNan = layers::findFirstNan(backend, graph, node, request);
  };
  const double passes = (request.gradOutput || focus.wantsLayerGradient ? 3 : 1) *
                        (1 + static_cast<double>(focus.repeats));
  runner.run(job,
             {request.options.precision, passes * compute::estimateCpuSeconds(*trace.program)});

  keepResults(run, request.input, result, listsInput);
  run.mode = modeOf(trace, focus.mode);
  run.device = runner.name();
  run.routes = runner.routes();
  std::ranges::copy(runner.notes(), std::back_inserter(run.notes));
  return run;
}

}  // namespace

std::string describeError(const Inventory& inventory, const layers::LayerError& error) {
  if (inventory.moduleAt(error.module()) == noModule) return printable(error.what());
  return fmt::format("{}: {}", displayPath(inventory.pathOf(error.module())),
                     printable(error.what()));
}

std::string describeMode(const ModelRun& run) {
  if (run.mode == "mixed") return "with modules in both modes";
  return run.mode == "training" ? "in training mode" : "in evaluation mode";
}

ModelRun runModel(const Inventory& inventory, RunSettings settings, const Progress& progress,
                  const RunFocus& focus) {
  try {
    return runChecked(inventory, std::move(settings), progress, focus);
  } catch (const layers::LayerError& error) {
    throw RequestError("cannot run " + describeError(inventory, error));
  }
}

}  // namespace wick

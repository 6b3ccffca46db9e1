#include <algorithm>
#include <unordered_map>

#include "engine/compute/device.h"
#include "engine/compute/effort.h"
#include "engine/compute/executor.h"
#include "engine/compute/ops.h"
#include "engine/cost/cost.h"
#include "engine/layers/backward.h"

namespace wick {

std::string measureTimes(const Inventory& inventory, Cost& cost, const RunSettings& settings,
                         const Progress& progress) {
  // The first pass also compiles kernels, and is not counted.
  constexpr size_t passes = 1 + 3;
  const NodeId model = inventory.modules()[cost.model].node;
  const layers::TraceOptions options{layers::naturalPrecision(inventory.graph(), model),
                                     layers::Mode::Training, settings.seed, progress};
  layers::Trace trace = layers::trace(inventory.graph(), model, cost.input.types, options);
  trace.bind(settings.input ? *settings.input : randomInput(trace, settings.seed));
  compute::Program& program = *trace.program;
  const size_t forwardValues = program.valueCount();
  const layers::Gradients gradients =
      layers::traceBackward(trace, trace.output.map([&](compute::Var output) {
        return randomUniform(program, output.shape(), -1, 1, settings.seed);
      }));
  std::vector<compute::Var> wanted = trace.output.flatten();
  std::ranges::copy(gradients.input.flatten(), std::back_inserter(wanted));
  std::ranges::copy(gradients.parameters, std::back_inserter(wanted));

  using Passes = std::array<double, passes>;
  std::unordered_map<NodeId, std::array<Passes, 2>> seconds;
  compute::DeviceRunner device(settings.device, progress);
  const auto job = [&](compute::Backend& backend) {
    seconds.clear();
    for (size_t pass = 0; pass < passes; ++pass) {
      const auto record = [&](const compute::Operation& operation, double taken) {
        // Reading a weight from the file is no part of its layer's work.
        const auto* load = std::get_if<compute::Load>(&operation.primitive);
        if (operation.scope >= trace.calls.size() ||
            (load && program.leaves()[load->index].kind != compute::LeafKind::Random))
          return;
        seconds[trace.calls[operation.scope].module][operation.firstResult < forwardValues ? 0 : 1]
               [pass] += taken;
      };
      compute::run(backend, wanted, [](size_t, const compute::TensorView&) {},
                   {.progress = progress, .onTimed = record});
    }
  };
  device.run(job, {options.precision, passes * compute::estimateCpuSeconds(program)});
  const auto medianOf = [](Passes times) {
    std::sort(times.begin() + 1, times.end());
    return times[passes / 2];
  };
  for (const auto& [module, times] : seconds) {
    Figures& own = cost.find(inventory.moduleAt(module))->own;
    own.forwardSeconds = medianOf(times[0]);
    own.backwardSeconds = medianOf(times[1]);
  }
  cost.addUp(inventory);
  return device.name();
}

}  // namespace wick

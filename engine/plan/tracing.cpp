#include "engine/plan/tracing.h"

#include "engine/run/run_model.h"

namespace wick {
namespace {

std::vector<Shape> shapesOf(const layers::Values& values) {
  std::vector<Shape> shapes;
  values.forEach([&](const compute::Var& value) {
    if (value) shapes.push_back(value.shape());
  });
  return shapes;
}

}  // namespace

CallShapes shapesOfCalls(const layers::Trace& trace) {
  CallShapes shapes;
  for (const layers::ModuleCall& call : trace.calls) {
    if (call.returned && !shapes.contains(call.module))
      shapes[call.module] = {shapesOf(call.input), shapesOf(call.output)};
  }
  return shapes;
}

TracedShapes traceShapes(const Inventory& inventory, ModuleIndex model, const layers::Types& input,
                         const Progress& progress) {
  const layers::Trace trace = layers::tryTrace(inventory.graph(), inventory.modules()[model].node,
                                               input, {.progress = progress});
  TracedShapes shapes{shapesOfCalls(trace)};
  if (trace.error) {
    shapes.error = describeError(inventory, *trace.error);
    shapes.misfits = trace.error->fault() == layers::Fault::BadInput;
  }
  return shapes;
}

std::optional<InputShape> guessInput(const Inventory& inventory, ModuleIndex model,
                                     const Progress& progress) {
  try {
    return inferInput(inventory, model, InputSize::AsCached, progress);
  } catch (const Cancelled&) {
    throw;
  } catch (const Error&) {
    return std::nullopt;
  }
}

}  // namespace wick

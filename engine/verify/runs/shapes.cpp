#include "engine/verify/runs/shapes.h"

#include <fmt/format.h>

#include <algorithm>

namespace wick {
namespace {

using layers::Trace;
using layers::Values;

bool haveSameShapes(const Values& a, const Values& b) {
  if (a.isTable() != b.isTable()) return false;
  if (!a.isTable()) return a.tensor().shape() == b.tensor().shape();
  return std::equal(a.items().begin(), a.items().end(), b.items().begin(), b.items().end(),
                    haveSameShapes);
}

std::optional<std::pair<layers::CallIndex, layers::CallIndex>> firstOtherShape(
    const Counterparts& counterparts, const Trace& before, const Trace& after) {
  for (const auto& calls : counterparts.calls(before, after)) {
    if (!haveSameShapes(before.calls[calls.first].output, after.calls[calls.second].output))
      return calls;
  }
  return std::nullopt;
}

Trace traceOf(const Inventory& inventory, ModuleIndex module, const layers::Types& input,
              const layers::TraceOptions& options) {
  return layers::tryTrace(inventory.graph(), inventory.modules()[module].node, input, options);
}

}  // namespace

bool compareShapes(Comparison& comparison, const Counterparts& counterparts, const ModulePair& pair,
                   const layers::Types& input, const layers::TraceOptions& options) {
  const Trace before = traceOf(comparison.before, pair.before, input, options);
  if (before.error) throw layers::LayerError(*before.error);
  const Trace after = traceOf(comparison.after, pair.after, input, options);
  if (!after.error && haveSameShapes(before.output, after.output)) return true;

  const NodeId refusing = after.error ? counterparts.inFirstFile(after.error->module()) : noNode;
  if (after.error && after.error->fault() == layers::Fault::Unsupported) {
    throw layers::LayerError(fmt::format("in the second file, {}", after.error->what()),
                             {.fault = layers::Fault::Unsupported, .module = refusing});
  }
  const auto describe = [](const Values& values) { return formatTypes(layers::typesOf(values)); };
  NodeId module = refusing;
  std::string message;
  if (const auto calls = firstOtherShape(counterparts, before, after)) {
    module = before.calls[calls->first].module;
    message = fmt::format("its output is {} in the first file and {} in the second",
                          describe(before.calls[calls->first].output),
                          describe(after.calls[calls->second].output));
  } else if (after.error) {
    message = fmt::format("only the second file fails: {}", after.error->what());
  } else {
    message = fmt::format("the output is {} in the first file and {} in the second",
                          describe(before.output), describe(after.output));
  }
  comparison.differ(Difference::Kind::Output,
                    module == noNode ? pair.before : comparison.before.moduleAt(module),
                    fmt::format("for an input of {}, {}", formatTypes(input), message), INFINITY);
  ++comparison.result.outputs.total;
  return false;
}

std::optional<layers::Types> findTellingSize(const Comparison& comparison,
                                             const Counterparts& counterparts,
                                             const ModulePair& pair, const layers::Types& input) {
  const std::vector<compute::ValueType> tensors = input.flatten();
  if (std::none_of(tensors.begin(), tensors.end(),
                   [](const auto& tensor) { return tensor.shape.size() >= 4; })) {
    return std::nullopt;
  }
  const layers::TraceOptions options{.progress = comparison.progress};
  for (const int64_t change : {0, 1, -1, 2, -2, 3, 4, -4, 5, 6, 7, 8, 16}) {
    layers::Types resized = input.map([&](compute::ValueType type) {
      for (size_t axis = 2; type.shape.size() >= 4 && axis < type.shape.size(); ++axis) {
        type.shape[axis] = std::max<int64_t>(1, type.shape[axis] + change);
      }
      return type;
    });
    const Trace before = traceOf(comparison.before, pair.before, resized, options);
    if (before.error) continue;
    const Trace after = traceOf(comparison.after, pair.after, resized, options);
    if (after.error || firstOtherShape(counterparts, before, after)) return resized;
  }
  return std::nullopt;
}

}  // namespace wick

#include "engine/cost/cost.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "engine/base/text.h"
#include "engine/compute/effort.h"
#include "engine/model/dataflow/routing.h"
#include "engine/plan/inference.h"
#include "engine/plan/plan.h"
#include "engine/plan/tracing.h"
#include "engine/run/run_model.h"

namespace wick {
namespace {

/// The model, all that it mentions other than as a clone, and all that the trace called.
std::set<ModuleIndex> modulesOf(const Inventory& inventory, ModuleIndex model,
                                const layers::Trace& trace) {
  std::set<ModuleIndex> found{model};
  for (std::vector<ModuleIndex> pending{model}; !pending.empty();) {
    const ModuleIndex module = pending.back();
    pending.pop_back();
    const bool maps = inventory.modules()[module].info->is(Trait::MapsOneChild);
    for (const Mention& mention : inventory.mentionsIn(module)) {
      const bool isHeld = mention.kind == Mention::Kind::Child ||
                          (mention.kind == Mention::Kind::Reference && !mention.isLink);
      if (isHeld && found.insert(mention.module).second) pending.push_back(mention.module);
      if (maps) break;
    }
  }
  for (const layers::ModuleCall& call : trace.calls) found.insert(inventory.moduleAt(call.module));
  return found;
}

/// What clearing state keeps, and for training the gradients that have been stripped.
void addStored(const Inventory& inventory, Cost& cost) {
  const Graph& graph = inventory.graph();
  std::set<NodeId> storages;
  std::set<NodeId> restored;
  std::set<std::tuple<NodeId, int64_t, int64_t>> parameters;
  const bool hasGradients =
      std::ranges::count(inventory.viewsUnder(cost.model), Role::Gradient, &View::role) > 0;
  for (ModuleCost& module : cost.modules) {
    const Module& entry = inventory.modules()[module.module];
    for (const View& view : inventory.viewsIn(module.module)) {
      if (view.role == Role::Buffer || view.storage == noNode) continue;
      const uint64_t bytes = graph.storage(view.storage)->bytes();
      if (storages.insert(view.storage).second) {
        module.own.inferenceBytes += bytes;
        module.own.trainingBytes += bytes;
      }
      const Tensor* tensor = graph.tensor(view.node);
      if (view.role != Role::Parameter || !tensor) continue;
      if (parameters.emplace(view.storage, tensor->offset, tensor->count()).second)
        module.own.parameters += tensor->count();
      const auto fields = std::ranges::find(entry.info->parameters, keyOf(graph, view.slot).text(),
                                            &ParameterFields::value);
      const bool isFrozen = hasGradients && (fields == entry.info->parameters.end() ||
                                             graph.field(entry.node, fields->gradient).isNil());
      if (!inventory.gradientOf(view) && !isFrozen && restored.insert(view.storage).second)
        module.own.trainingBytes += bytes;
    }
  }
}

const BufferCost* bufferOf(const Inventory& inventory, const Cost& cost, NodeId module,
                           std::string_view field) {
  const ModuleCost* found = cost.find(inventory.moduleAt(module));
  if (!found) return nullptr;
  const auto buffer = std::ranges::find(found->buffers, field, &BufferCost::field);
  return buffer == found->buffers.end() ? nullptr : &*buffer;
}

void addSharing(const Inventory& inventory, Cost& cost, const CallShapes& shapes,
                const Progress& progress) {
  cost.sharedInferenceBytes = cost.total.inferenceBytes;
  for (const BufferPool& pool : planInference(inventory, {cost.model}, shapes, progress).pools) {
    uint64_t largest = 0;
    for (const BufferPlace& place : pool.places) {
      const BufferCost* buffer = bufferOf(inventory, cost, place.module, place.field);
      const uint64_t bytes = buffer ? buffer->bytesOf(buffer->inference) : 0;
      cost.sharedInferenceBytes -= bytes;
      largest = std::max(largest, bytes);
    }
    cost.sharedInferenceBytes += largest;
  }
  cost.sharedTrainingBytes = cost.total.trainingBytes;
  std::set<const BufferCost*> shared;
  for (const StepPlan& step : planSharing(inventory, cost.model, shapes, progress).steps) {
    for (const PlannedBuffer& planned : step.buffers) {
      const BufferCost* buffer = bufferOf(inventory, cost, planned.module, nameOf(planned.field));
      if (buffer && planned.isShareable() && shared.insert(buffer).second)
        cost.sharedTrainingBytes -= buffer->bytesOf(buffer->training - buffer->trainingInOne);
    }
  }
}

bool runsOneStep(const Inventory& inventory, const layers::Trace& trace) {
  std::map<ModuleIndex, size_t> calls;
  for (const auto& call : trace.calls) ++calls[inventory.moduleAt(call.module)];
  bool isRecurrent = false;
  const auto clonesItsStep = [&](ModuleIndex module) {
    const ClassInfo* info = module == noModule ? nullptr : inventory.modules()[module].info;
    return info != nullptr && info->is(Trait::Recurrent) && keepsClones(*info);
  };
  for (const auto& [module, count] : calls) {
    if (!clonesItsStep(module) && !clonesItsStep(inventory.modules()[module].parent)) continue;
    if (count > 1) return false;
    isRecurrent = true;
  }
  return isRecurrent;
}

}  // namespace

Figures& Figures::operator+=(const Figures& other) {
  const auto add = [](uint64_t& sum, uint64_t more) {
    sum = checkedAdd(static_cast<int64_t>(sum), static_cast<int64_t>(more));
  };
  add(parameters, other.parameters);
  add(flops, other.flops);
  add(inferenceBytes, other.inferenceBytes);
  add(trainingBytes, other.trainingBytes);
  forwardSeconds += other.forwardSeconds;
  backwardSeconds += other.backwardSeconds;
  return *this;
}

const ModuleCost* Cost::find(ModuleIndex module) const {
  const auto found = std::ranges::lower_bound(modules, module, {}, &ModuleCost::module);
  return found != modules.end() && found->module == module ? &*found : nullptr;
}

void Cost::addUp(const Inventory& inventory) {
  total = {};
  for (ModuleCost& module : modules) {
    module.total = module.own;
    total += module.own;
  }
  for (size_t index = modules.size(); index-- > 0;) {
    if (ModuleCost* parent = find(inventory.modules()[modules[index].module].parent))
      parent->total += modules[index].total;
  }
}

Cost forecastCost(const Inventory& inventory, ModuleIndex model, const InputShape& input,
                  const Progress& progress) {
  const layers::Trace trace =
      layers::tryTrace(inventory.graph(), inventory.modules()[model].node, input.types,
                       {.mode = layers::Mode::Training, .progress = progress});
  if (trace.error) throw RequestError("cannot trace " + describeError(inventory, *trace.error));
  Cost cost{model, input};
  cost.isOfOneStep = runsOneStep(inventory, trace);
  for (const ModuleIndex module : modulesOf(inventory, model, trace))
    cost.modules.push_back({module});
  addStored(inventory, cost);
  for (auto& [module, buffers] : forecastBuffers(inventory, trace)) {
    ModuleCost& entry = *cost.find(module);
    for (const BufferCost& buffer : buffers) {
      entry.own += {.inferenceBytes = buffer.bytesOf(buffer.inference),
                    .trainingBytes = buffer.bytesOf(buffer.training)};
      cost.isEstimate = cost.isEstimate || buffer.type.residence != Residence::Host;
    }
    entry.buffers = std::move(buffers);
  }
  const auto costOf = [&](layers::CallIndex call) -> ModuleCost& {
    return *cost.find(inventory.moduleAt(trace.calls[call].module));
  };
  for (layers::CallIndex call = 0; call < trace.calls.size(); ++call) {
    if (costOf(call).output.empty())
      costOf(call).output = formatTypes(layers::typesOf(trace.calls[call].output));
  }
  for (const compute::Operation& operation : trace.program->operations()) {
    const double flops = std::min(2 * compute::productsOf(*trace.program, operation), 0x1p62);
    if (flops > 0) costOf(operation.scope).own += {.flops = static_cast<uint64_t>(flops)};
  }
  cost.addUp(inventory);
  addSharing(inventory, cost, shapesOfCalls(trace), progress);
  return cost;
}

std::string formatQuantity(uint64_t count) {
  std::string text = formatBytes(count);
  text.pop_back();
  if (text.ends_with(' ')) text.pop_back();
  return text;
}

std::string formatSeconds(double seconds) {
  return seconds >= 0.9995 ? fmt::format("{:.3g} s", seconds)
                           : fmt::format("{:.{}f} ms", 1000 * seconds,
                                         seconds < 0.01  ? 2
                                         : seconds < 0.1 ? 1
                                                         : 0);
}

}  // namespace wick

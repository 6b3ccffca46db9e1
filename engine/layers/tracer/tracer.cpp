#include "engine/layers/tracer/tracer.h"

#include <fmt/format.h>

#include <unordered_set>

#include "engine/base/text.h"
#include "engine/layers/tracer/call.h"
#include "engine/layers/tracer/registry.h"

namespace wick::layers {

using namespace compute;

namespace {

constexpr size_t maxSteps = 100'000'000;

}  // namespace

bool hasOwnForward(const Graph& graph, NodeId module, const ClassInfo& info) {
  return graph.function(graph.field(module, "updateOutput").id()) != nullptr &&
         !info.is(Trait::TypedCopy);
}

Tracer::Tracer(Trace& trace, const TraceOptions& options)
    : trace_(trace),
      graph_(*trace.graph),
      options_(options),
      aliasing_(trace.staleReads),
      leaves_(trace),
      domains_(trace) {}

void Tracer::traceModel(NodeId model) {
  try {
    trace_.output = run(model, trace_.input);
    recordParameters(model);
  } catch (const LayerError& error) {
    fail(error.what(), {.fault = error.fault(), .mismatch = error.mismatch()});
  } catch (const ShapeError& error) {
    fail(error.what(), {.fault = Fault::BadInput});
  }
}

void Tracer::recordParameters(NodeId model) {
  trace_.parameters = listParameters(graph_, model, cloneCounts_);
  std::unordered_set<NodeId> seen;
  for (ParameterUse& use : trace_.parameters) {
    use.value = leaves_.find(use.module, use.field);
    seen.insert(use.module);
  }
  std::vector<ParameterUse>& unlisted = trace_.unlistedParameters;
  for (const ModuleCall& call : trace_.calls) {
    if (!seen.insert(call.module).second) continue;
    addOwnParameters(graph_, call.module, *classes_.at(call.module).info, unlisted);
  }
  for (ParameterUse& use : unlisted) use.value = leaves_.findStored(use.module, use.field);
}

void Tracer::fail(const char* message, LayerError::Details details) {
  const ModuleCall& failed = trace_.calls[open_];
  details.module = failed.module;
  details.callsDone = callsDone_;
  const std::string_view name = graph_.className(failed.module);
  std::string text =
      fmt::format("{}: {}", name.empty() ? "not a module" : printable(name), message);
  if (details.fault == Fault::BadInput) {
    text += fmt::format(" (its input is {})", formatTypes(typesOf(failed.input)));
  }
  trace_.error = LayerError(text, details);
  for (CallIndex call = open_; call != noCall; call = trace_.calls[call].parent) {
    trace_.calls[call].end = trace_.calls.size();
  }
}

Tracer::Class Tracer::classFor(NodeId module) {
  Class& known = classes_[module];
  if (known.layer != nullptr) return known;
  known.info = classOf(graph_, module);
  if (known.info == nullptr || !known.info->known) unsupported("Wick does not know this class");
  if (known.info->isCriterion) unsupported("a criterion is not run");
  if (hasOwnForward(graph_, module, *known.info)) {
    unsupported("its updateOutput is a saved Lua function, which Wick never runs");
  }
  known.layer = findLayer(known.info->id);
  if (known.layer == nullptr) unsupported("Wick cannot run this class");
  return known;
}

Values Tracer::run(NodeId module, const Values& input) {
  options_.progress.throwIfCancelled();
  if (++depth_ > maxModuleDepth) {
    throw LimitError(fmt::format("modules are nested more than {} deep, or one contains itself",
                                 maxModuleDepth));
  }
  if (trace_.calls.size() == maxCalls) {
    throw LimitError(fmt::format("the model makes over {} module calls", formatCount(maxCalls)));
  }
  const Values seen = current(input);
  const CallIndex index = trace_.calls.size();
  trace_.calls.push_back({.module = module, .parent = open_, .input = seen});
  open_ = index;

  const ScopeGuard scope(*trace_.program, index);
  const Class known = classFor(module);
  spend(graph_.table(graph_.fieldsOf(module))->entries.size());
  Call call(*this, index, *known.info);
  Values output = current(known.layer->trace(call, seen));

  ModuleCall& record = trace_.calls[index];
  record.output = output;
  record.end = trace_.calls.size();
  record.returned = true;
  lastCalls_[module] = index;
  open_ = record.parent;
  ++callsDone_;
  --depth_;
  return output;
}

Values Tracer::current(const Values& values) {
  if (!aliasing_.anyOverwritten()) return values;
  spend(values.weight());
  bool changed = false;
  Values now = values.map([&](Var tensor) {
    const Var seen = aliasing_.current(tensor);
    changed = changed || seen != tensor;
    return seen;
  });
  if (!changed) return values;
  spend(itemCost * values.weight());
  return now;
}

void Tracer::spend(size_t steps) {
  steps_ += steps;
  if (steps_ > maxSteps) throw LimitError("the model's tables are too large to trace");
}

}  // namespace wick::layers

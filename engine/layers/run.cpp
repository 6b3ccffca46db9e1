#include "engine/layers/run.h"

#include <cmath>
#include <iterator>
#include <utility>

#include "engine/base/text.h"
#include "engine/compute/executor.h"
#include "engine/compute/ops.h"
#include "engine/compute/tape.h"
#include "engine/layers/backward.h"

namespace wick::layers {

using namespace compute;

namespace {

std::vector<HostTensor> evaluateNamingModules(Backend& backend, const Trace& traced,
                                              const std::vector<Var>& wanted,
                                              const RunOptions& options) {
  try {
    return evaluate(backend, wanted, options);
  } catch (const IndexError& error) {
    if (error.scope() >= traced.calls.size()) throw;
    const NodeId module = traced.calls[error.scope()].module;
    throw LayerError(printable(traced.graph->className(module)) + ": " + error.what(),
                     {.fault = Fault::BadInput, .module = module, .callsDone = error.scope()});
  }
}

Values outputsOf(const Trace& traced, NodeId layer) {
  std::vector<Values> outputs;
  for (const ModuleCall& call : traced.calls) {
    if (call.module == layer) outputs.push_back(call.output);
  }
  if (outputs.empty()) throw RequestError("the model never calls that module");
  return outputs.size() == 1 ? outputs[0] : Values::table(std::move(outputs));
}

Values gradientsAt(const Trace& traced, const Values& values,
                   const std::optional<Values>& gradOutput) {
  std::vector<Seed> seeds;
  const std::vector<Var> outputs = traced.output.flatten();
  const std::vector<Var> given = gradOutput ? gradOutput->flatten() : std::vector<Var>();
  for (size_t i = 0; i < outputs.size(); ++i) {
    if (outputs[i].isIndex()) continue;
    const Shape& shape = outputs[i].shape();
    seeds.push_back({outputs[i], gradOutput ? reshape(toReal(given.at(i)), shape)
                                            : full(*traced.program, shape, 1)});
  }
  const std::vector<Var> found = gradients(seeds, values.flatten());
  auto next = found.begin();
  return values.map([&](Var value) {
    const Var gradient = *next++;
    return gradient ? gradient : full(*traced.program, value.shape(), 0);
  });
}

}  // namespace

RunResult runModel(Backend& backend, const Graph& graph, NodeId module, const RunRequest& request) {
  Trace traced = trace(graph, module, typesOf(request.input), request.options);
  traced.bind(request.input);

  RunResult result;
  std::optional<Tensors> output;
  std::optional<Tensors> gradParameters;
  std::vector<std::pair<Values, std::optional<Tensors>*>> wanted{{traced.output, &output}};
  std::optional<Values> gradOutput;
  if (request.gradOutput) {
    gradOutput = request.gradOutput->map(
        [&](const HostTensor& tensor) { return input(*traced.program, tensor); });
    const Gradients gradients = traceBackward(traced, *gradOutput);
    wanted.emplace_back(gradients.input, &result.gradInput);
    wanted.emplace_back(Values::tableOf(gradients.parameters), &gradParameters);
  }
  if (request.layer != noNode) {
    const Values activation = outputsOf(traced, request.layer);
    wanted.emplace_back(activation, &result.layerOutput);
    if (request.wantsLayerGradient)
      wanted.emplace_back(gradientsAt(traced, activation, gradOutput), &result.layerGradient);
  }
  std::vector<Var> flat;
  for (const auto& [part, target] : wanted) part.forEach([&](Var value) { flat.push_back(value); });
  std::vector<HostTensor> values =
      evaluateNamingModules(backend, traced, flat,
                            {.progress = request.options.progress, .memoryCap = request.memoryCap});

  auto next = std::make_move_iterator(values.begin());
  for (const auto& [part, target] : wanted) {
    if (target == &gradParameters) {
      const auto first = std::exchange(next, next + std::ssize(part.items()));
      result.gradParameters.assign(first, next);
    } else {
      *target = part.map([&](Var) -> HostTensor { return *next++; });
    }
  }
  result.output = std::move(*output);
  return result;
}

NodeId findFirstNan(Backend& backend, const Graph& graph, NodeId module,
                    const RunRequest& request) {
  Trace traced = trace(graph, module, typesOf(request.input), request.options);
  traced.bind(request.input);
  std::vector<Var> outputs;
  std::vector<CallIndex> makers;
  for (CallIndex call = 0; call < traced.calls.size(); ++call) {
    traced.calls[call].output.forEach([&](Var value) {
      outputs.push_back(value);
      makers.push_back(call);
    });
  }
  // Of two calls, the one that ends first returned first, and of those that end together the inner.
  const auto returnOf = [&](CallIndex call) {
    return std::pair(traced.calls[call].end, -static_cast<int64_t>(call));
  };
  std::optional<CallIndex> first;
  run(backend, outputs,
      [&](size_t position, const TensorView& value) {
        if (first && returnOf(*first) <= returnOf(makers[position])) return;
        for (int64_t i = 0, count = value.type.count(); i < count; ++i) {
          if (!std::isnan(value.at(i))) continue;
          first = makers[position];
          break;
        }
      },
      {.progress = request.options.progress, .memoryCap = request.memoryCap});
  return first ? traced.calls[*first].module : noNode;
}

}  // namespace wick::layers

#include "engine/layers/run.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "engine/base/text.h"
#include "engine/compute/by_sample.h"
#include "engine/compute/executor.h"
#include "engine/compute/ops.h"
#include "engine/compute/tape.h"
#include "engine/layers/backward.h"

namespace wick::layers {

using namespace compute;

namespace {

/// Null where it would be wrong or no faster. A GPU is at its best with the whole batch.
std::unique_ptr<SampleProgram> bySample(const Backend& backend, const Trace& traced,
                                        const std::vector<Var>& wanted,
                                        const std::vector<HostTensor>& data) {
  const std::vector<Var> inputs = traced.input.flatten();
  if (backend.name() != "cpu" || wanted.size() != 1 || !wanted[0] ||
      !std::ranges::equal(inputs, data, {}, &Var::type, &HostTensor::type))
    return nullptr;
  std::unique_ptr<SampleProgram> program = SampleProgram::of(inputs, wanted[0]);
  return program && program->isWorthwhile() ? std::move(program) : nullptr;
}

std::vector<HostTensor> evaluateNamingModules(Backend& backend, const Trace& traced,
                                              const std::vector<Var>& wanted,
                                              const RunRequest& request) {
  const RunOptions options{.progress = request.options.progress, .memoryCap = request.memoryCap};
  const std::vector<HostTensor> data = request.input.flatten();
  try {
    if (const auto program = bySample(backend, traced, wanted, data))
      return {program->evaluate(backend, data, options)};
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

  std::optional<Values> gradOutput;
  std::optional<Gradients> gradients;
  std::optional<Values> activation;
  std::optional<Values> layerGradient;
  if (request.gradOutput) {
    gradOutput = request.gradOutput->map(
        [&](const HostTensor& tensor) { return input(*traced.program, tensor); });
    gradients = traceBackward(traced, *gradOutput);
  }
  if (request.layer != noNode) activation = outputsOf(traced, request.layer);
  if (activation && request.wantsLayerGradient)
    layerGradient = gradientsAt(traced, *activation, gradOutput);

  std::vector<Var> wanted = traced.output.flatten();
  const auto want = [&](const std::vector<Var>& more) {
    wanted.insert(wanted.end(), more.begin(), more.end());
  };
  if (gradients) want(gradients->input.flatten());
  if (activation) want(activation->flatten());
  if (layerGradient) want(layerGradient->flatten());
  if (gradients) want(gradients->parameters);
  const std::vector<HostTensor> values = evaluateNamingModules(backend, traced, wanted, request);

  auto next = values.begin();
  const auto take = [&](const Values& part) { return part.map([&](Var) { return *next++; }); };
  RunResult result{take(traced.output)};
  if (gradients) result.gradInput = take(gradients->input);
  if (activation) result.layerOutput = take(*activation);
  if (layerGradient) result.layerGradient = take(*layerGradient);
  result.gradParameters.assign(next, values.end());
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

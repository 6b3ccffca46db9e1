#include "engine/layers/trace.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#include "engine/layers/tracer/registry.h"
#include "engine/layers/tracer/tracer.h"

namespace wick::layers {

using namespace compute;

namespace {

Loader inputLoader(std::shared_ptr<std::vector<HostTensor>> bound, size_t position) {
  return [bound = std::move(bound), position](const compute::ValueType& type, void* destination) {
    if (bound->empty()) throw RequestError("the trace has not been given its input");
    const HostTensor& data = (*bound)[position];
    if (data.type.element == type.element) {
      std::memcpy(destination, data.bytes.data(), type.bytes());
    } else {
      std::memcpy(destination, HostTensor(type, data.toDoubles()).bytes.data(), type.bytes());
    }
  };
}

void addInputLeaves(Trace& trace, const Types& input) {
  trace.boundInput = std::make_shared<std::vector<HostTensor>>();
  trace.input = input.map([&](const compute::ValueType& type) {
    if (type.shape.empty()) throw RequestError("an input needs at least one dimension");
    const size_t position = trace.domains.size();
    trace.domains.emplace_back();
    const Leaf leaf{LeafKind::Input, inputLoader(trace.boundInput, position), position};
    return type.element == Element::Index ? trace.program->indexLeaf(type.shape, leaf)
                                          : trace.program->leaf(type.shape, leaf);
  });
}

}  // namespace

void Trace::bind(const Tensors& data) {
  std::vector<HostTensor> tensors = data.flatten();
  const std::vector<Var> leaves = input.flatten();
  const auto fits = [](const HostTensor& tensor, Var leaf) {
    return tensor.type.shape == leaf.shape() && tensor.bytes.size() == tensor.type.bytes();
  };
  if (!std::equal(tensors.begin(), tensors.end(), leaves.begin(), leaves.end(), fits)) {
    throw RequestError(fmt::format("the input is {}, but the model was traced for {}",
                                   formatTypes(typesOf(data)), formatTypes(typesOf(input))));
  }
  *boundInput = std::move(tensors);
}

Trace tryTrace(const Graph& graph, NodeId module, const Types& input, const TraceOptions& options) {
  Trace result;
  result.program = std::make_unique<Program>(options.precision);
  result.graph = std::make_shared<const Graph>(graph);
  addInputLeaves(result, input);
  Tracer(result, options).traceModel(module);
  return result;
}

Trace trace(const Graph& graph, NodeId module, const Types& input, const TraceOptions& options) {
  Trace result = tryTrace(graph, module, input, options);
  if (result.error) throw LayerError(*result.error);
  return result;
}

bool canRun(std::string_view classId) {
  return findLayer(classId) != nullptr;
}

std::vector<ParameterUse> listParameters(const Graph& graph, NodeId module) {
  return listParameters(graph, module, {});
}

Element naturalPrecision(const Graph& graph, NodeId module) {
  const std::vector<ParameterUse> parameters = listParameters(graph, module);
  const Tensor* sample = graph.tensor(parameters.empty() ? graph.field(module, "output").id()
                                                         : parameters.front().tensor);
  std::optional<TensorType> type;
  if (parameters.empty()) type = TensorType::ofTensorClass(graph.field(module, "_type").text());
  if (!type && sample != nullptr) type = sample->type;
  return type && type->scalar == Scalar::Double ? Element::Double : Element::Float;
}

}  // namespace wick::layers

#include "tests/support/python_trial.h"

#include <fmt/format.h>

#include <map>

#include "engine/compute/open_cpu.h"
#include "engine/graph/elements.h"
#include "engine/run/input.h"
#include "io/export/files.h"
#include "tests/support/files.h"
#include "tests/support/readers.h"

namespace wick::test {

using compute::Element;
using compute::HostTensor;
using layers::Tensors;

namespace {

std::vector<HostTensor> tensorsIn(const QJsonObject& reply) {
  std::vector<HostTensor> tensors;
  for (const QJsonValue path : reply["tensors"].toArray()) {
    const Array array = arrayIn(path);
    tensors.emplace_back(compute::ValueType{Element::Double, array.shape}, array.values);
  }
  return tensors;
}

/// The graph with each parameter's gradient in place of its values, summed over the ties.
Graph withGradientsAsValues(Graph graph, NodeId model, const std::vector<HostTensor>& gradients) {
  // Gradients that share a storage hold their sum already.
  std::map<std::pair<NodeId, NodeId>, std::vector<double>> shares;
  const std::vector<layers::ParameterUse> uses = layers::listParameters(graph, model);
  for (size_t i = 0; i < uses.size(); ++i) {
    const Tensor& view = *graph.tensor(uses[i].tensor);
    const Tensor* gradient = graph.tensor(uses[i].gradient);
    std::vector<double>& share = shares[{view.storage, gradient ? gradient->storage : noNode}];
    share.resize(graph.storage(view.storage)->count);
    const std::vector<double> values = gradients.at(i).toDoubles();
    for (int64_t element = 0; element < std::ssize(values); ++element) {
      int64_t place = view.offset;
      int64_t rest = element;
      for (size_t axis = view.size.size(); axis-- > 0; rest /= view.size[axis])
        place += rest % view.size[axis] * view.stride[axis];
      share.at(place) = values[element];
    }
  }
  std::map<NodeId, std::vector<double>> sums;
  for (const auto& [storages, share] : shares) {
    std::vector<double>& sum = sums[storages.first];
    sum.resize(share.size());
    std::ranges::transform(sum, share, sum.begin(), std::plus());
  }
  for (const auto& [storage, sum] : sums) {
    const NodeId tensor = addTensorOf(graph, graph.storage(storage)->type, {std::ssize(sum)}, sum);
    graph.edit<Storage>(storage).data = Bytes(graph.storage(graph.tensor(tensor)->storage)->data);
  }
  return graph;
}

}  // namespace

PythonTrial::PythonTrial(const Graph& graph, ExportRequest request)
    : inventory_(graph),
      model_(inventory_.modules()[inventory_.chooseModule(request.module)].node),
      request_(std::move(request)) {
  request_.target = scratchFile("model.py");
  request_.format = ExportFormat::Python;
  report_ = exportFile(inventory_, request_);
}

QString PythonTrial::source() const {
  return QString::fromStdString(readBytes(file()));
}

QString PythonTrial::printed(const QString& code) const {
  return callPyTorch("evaluate", file(), {{"code", code}})["printed"].toString();
}

const char* PythonTrial::dtype() const {
  const bool isDouble = layers::naturalPrecision(inventory_.graph(), model_) == Element::Double;
  return (request_.type ? request_.type == Scalar::Double : isDouble) ? "float64" : "float32";
}

/// An export lays gradients out as it does their parameters.
std::filesystem::path PythonTrial::exportGradients(const std::vector<HostTensor>& gradients) const {
  ExportRequest request = request_;
  request.target.replace_filename("gradients.py");
  exportFile(Inventory(withGradientsAsValues(inventory_.graph(), model_, gradients)), request);
  return companionOf(request.target, weightsSuffix);
}

std::string PythonTrial::compare(const Case& reference, double tolerance, layers::Mode mode) const
    try {
  layers::RunResult expected = reference.expected;
  QJsonObject arguments{{"inputs", asFiles(reference.input, 0)}, {"dtype", dtype()}};
  if (mode != layers::Mode::AsSaved) arguments["training"] = mode == layers::Mode::Training;
  if (reference.gradOutput) arguments["seeds"] = asFiles(*reference.gradOutput, 1);
  if (!expected.gradParameters.empty())
    arguments["gradients"] = exportGradients(std::exchange(expected.gradParameters, {})).c_str();
  const QJsonObject reply = callPyTorch("run", file(), arguments);

  const std::vector<HostTensor> found = tensorsIn(reply);
  const size_t outputs = expected.output.flatten().size();
  if (found.size() != outputs + (reference.gradOutput ? reference.input.flatten().size() : 0))
    return "it has another number of outputs";
  layers::RunResult actual{
      expected.output.with(std::vector(found.begin(), found.begin() + outputs))};
  if (reference.gradOutput)
    actual.gradInput = reference.input.with(std::vector(found.begin() + outputs, found.end()));
  std::string problems = compareResults(actual, expected, tolerance);
  const QJsonObject errors = reply["errors"].toObject();
  for (const QString& name : errors.keys()) {
    if (errors[name].toDouble() > tolerance)
      problems += fmt::format("The gradient of {} is off by {:.3g}. ", name.toStdString(),
                              errors[name].toDouble());
  }
  return problems;
} catch (const Error& error) {
  return error.what();
}

std::optional<std::string> PythonTrial::compareWithWick(const layers::Types& shape,
                                                        layers::Mode mode, double tolerance) const {
  static const std::unique_ptr<compute::Backend> backend = compute::openCpuBackend();
  const Graph& graph = inventory_.graph();
  const layers::TraceOptions options{
      .precision = dtype() == std::string("float64") ? Element::Double : Element::Float,
      .mode = mode};
  const layers::Trace trace = layers::tryTrace(graph, model_, shape, options);
  if (trace.error || std::ranges::count(trace.program->leaves(), compute::LeafKind::Random,
                                        &compute::Leaf::kind) > 0)
    return std::nullopt;
  // This one draws its edge while it is traced.
  const auto drawsEarly = [](const Module& module) {
    return module.info->id == "nn.SpatialRegionDropout";
  };
  if (mode == layers::Mode::Training && std::ranges::any_of(inventory_.modules(), drawsEarly))
    return std::nullopt;
  Case wick{.input = randomInput(trace, 1)};
  wick.gradOutput = layers::typesOf(trace.output).map([](const compute::ValueType& type) {
    std::vector<double> values(type.count());
    for (size_t i = 0; i < values.size(); ++i) values[i] = std::sin(static_cast<double>(i * i + 1));
    return HostTensor({Element::Double, type.shape}, values);
  });
  wick.expected = layers::runModel(*backend, graph, model_, {wick.input, wick.gradOutput, options});
  std::string problems = compare(wick, tolerance, mode);
  if (problems.empty()) return problems;
  return fmt::format("For {} in {}: {}", formatTypes(shape),
                     mode == layers::Mode::Training ? "training" : "evaluation", problems);
}

std::vector<HostTensor> PythonTrial::train(const Tensors& input, int steps, double rate) const {
  return tensorsIn(callPyTorch(
      "train", file(),
      {{"inputs", asFiles(input, 0)}, {"dtype", dtype()}, {"steps", steps}, {"rate", rate}}));
}

}  // namespace wick::test

#include "tests/support/cases.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "engine/catalog/catalog.h"
#include "io/t7/t7.h"
#include "tests/support/files.h"

namespace wick::test {

using compute::Element;
using compute::HostTensor;
using layers::Tensors;

namespace {

/// Where the checkpoints keep their model.
NodeId modelIn(const Graph& graph) {
  const NodeId root = graph.roots.at(0).id();
  if (classOf(graph, root) != nullptr) return root;
  if (const Value model = graph.field(root, "model"); !model.isNil()) return model.id();
  return graph.field(graph.field(root, "protos").id(), "rnn").id();
}

/// Torch7 leaves the gradient of indices empty. Such a tensor is read with no bytes.
Tensors readExpected(const Graph& data, Value value) {
  if (const Tensor* tensor = data.tensor(value.id()); tensor != nullptr && tensor->isEmpty()) {
    return HostTensor();
  }
  if (data.table(value.id()) == nullptr) return layers::readTensors(data, value);
  std::vector<Tensors> items;
  for (const Value item : data.array(value.id())) items.push_back(readExpected(data, item));
  return Tensors::table(std::move(items));
}

/// Torch7 often leaves a gradient in another shape than its tensor, so only an output's counts.
enum class Shapes : uint8_t { MustMatch, MayDiffer };

std::string compare(const std::string& name, const Tensors& actual, const Tensors& expected,
                    double tolerance, Shapes shapes) {
  if (!expected.isTable() && expected.tensor().bytes.empty()) return {};
  const auto mismatch = [&] {
    return fmt::format("{} is {}, not {}. ", name, layers::formatTypes(layers::typesOf(actual)),
                       layers::formatTypes(layers::typesOf(expected)));
  };
  if (actual.isTable() != expected.isTable() || actual.items().size() != expected.items().size()) {
    return mismatch();
  }
  std::string problems;
  for (size_t i = 0; i < expected.items().size(); ++i) {
    problems += compare(fmt::format("{}[{}]", name, i + 1), actual.items()[i], expected.items()[i],
                        tolerance, shapes);
  }
  if (expected.isTable()) return problems;

  HostTensor found = actual.tensor();
  const compute::ValueType& type = expected.tensor().type;
  if (shapes == Shapes::MayDiffer && found.type.count() == type.count())
    found.type.shape = type.shape;
  if (found.type.shape != type.shape) return mismatch();
  const double error = relativeError(found, expected.tensor());
  return error <= tolerance ? "" : fmt::format("{} is off by {:.3g}. ", name, error);
}

}  // namespace

std::vector<std::string> caseNames() {
  std::vector<std::string> names;
  for (const std::string& name : modelNames("layers")) names.push_back("layers/" + name);
  for (const std::string& name : modelNames("checkpoints")) {
    const std::string path = "checkpoints/" + name;
    if (std::filesystem::exists(dataFile(path + ".case.t7"))) names.push_back(path);
  }
  return names;
}

Case loadCase(const std::string& name) {
  const Graph graph = readT7(dataFile(name + ".t7")).graph;
  const Graph data =
      name.starts_with("layers/") ? graph : readT7(dataFile(name + ".case.t7")).graph;
  return readCase(graph, modelIn(graph), data, data.roots.at(0).id());
}

Case readCase(const Graph& graph, NodeId model, const Graph& data, NodeId table) {
  Case result{.graph = graph, .model = model};
  result.input = layers::readTensors(data, data.field(table, "input"));
  result.expected.output = layers::readTensors(data, data.field(table, "output"));
  if (const Value value = data.field(table, "gradOutput"); !value.isNil()) {
    result.gradOutput = layers::readTensors(data, value);
  }
  if (const Value value = data.field(table, "gradInput"); !value.isNil()) {
    result.expected.gradInput = readExpected(data, value);
  }
  for (const Value item : data.array(data.field(table, "gradParameters").id())) {
    result.expected.gradParameters.push_back(readExpected(data, item).tensor());
  }
  return result;
}

double toleranceOf(const Case& reference, Element precision) {
  bool isDouble = precision == Element::Double;
  reference.expected.output.forEach([&](const HostTensor& tensor) {
    isDouble = isDouble && tensor.type.element != Element::Float;
  });
  return isDouble ? 1e-8 : 1e-4;
}

double relativeError(const HostTensor& actual, const HostTensor& expected) {
  constexpr double infinite = std::numeric_limits<double>::infinity();
  if (actual.type.shape != expected.type.shape) return infinite;
  const std::vector<double> found = actual.toDoubles();
  const std::vector<double> wanted = expected.toDoubles();
  double difference = 0;
  double largest = 0;
  for (size_t i = 0; i < wanted.size(); ++i) {
    if (std::isnan(found[i]) != std::isnan(wanted[i])) return infinite;
    if (std::isfinite(wanted[i])) largest = std::max(largest, std::abs(wanted[i]));
    if (found[i] != wanted[i]) difference = std::max(difference, std::abs(found[i] - wanted[i]));
  }
  return difference / (1 + largest);
}

std::string compareResults(const layers::RunResult& actual, const layers::RunResult& expected,
                           double tolerance) {
  std::string problems =
      compare("output", actual.output, expected.output, tolerance, Shapes::MustMatch);
  if (expected.gradInput) {
    problems += actual.gradInput ? compare("gradInput", *actual.gradInput, *expected.gradInput,
                                           tolerance, Shapes::MayDiffer)
                                 : "gradInput is missing. ";
  }
  if (expected.gradInput || !expected.gradParameters.empty()) {
    problems += compare("gradParameters", Tensors::tableOf(actual.gradParameters),
                        Tensors::tableOf(expected.gradParameters), tolerance, Shapes::MayDiffer);
  }
  return problems;
}

std::string checkCase(compute::Backend& backend, const Case& reference, Element precision) {
  const layers::RunRequest request{.input = reference.input,
                                   .gradOutput = reference.gradOutput,
                                   .options = {.precision = precision}};
  try {
    return compareResults(layers::runModel(backend, reference.graph, reference.model, request),
                          reference.expected, toleranceOf(reference, precision));
  } catch (const Error& error) {
    return error.what();
  }
}

}  // namespace wick::test

#include "tests/support/onnx_trial.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <QJsonArray>

#include "engine/compute/open_cpu.h"
#include "engine/run/input.h"
#include "tests/support/cases.h"
#include "tests/support/files.h"
#include "tests/support/readers.h"

namespace wick::test {

using compute::Element;
using compute::HostTensor;
using layers::Tensors;
using layers::Types;

namespace {

QString describe(const std::vector<ExportedPort>& ports) {
  QStringList parts;
  for (const ExportedPort& port : ports) {
    parts << QString::fromStdString(fmt::to_string(fmt::join(port.dimensions, ",")));
  }
  return parts.join(' ');
}

}  // namespace

OnnxTrial::OnnxTrial(const Graph& graph, ExportRequest request)
    : inventory_(graph), request_(std::move(request)) {
  request_.target = scratchFile("model.onnx");
  request_.format = ExportFormat::Onnx;
  report_ = exportFile(inventory_, request_);
}

QString OnnxTrial::inputs() const {
  return describe(report_.inputs);
}

QString OnnxTrial::outputs() const {
  return describe(report_.outputs);
}

QString OnnxTrial::notes() const {
  return QString::fromStdString(fmt::to_string(fmt::join(report_.notes, "\n")));
}

QString OnnxTrial::operators() const {
  return callReader("describe_onnx", file())["operators"].toVariant().toStringList().join(' ');
}

std::string OnnxTrial::compare(const Tensors& input, const Tensors& expected,
                               double tolerance) const {
  return compareAll({input}, {expected}, tolerance);
}

std::string OnnxTrial::compareAll(const std::vector<Tensors>& inputs,
                                  const std::vector<Tensors>& expected, double tolerance) const {
  QJsonArray runs;
  for (const Tensors& input : inputs) runs.append(asFiles(input, runs.size()));
  QJsonArray outputs;
  try {
    outputs = callReader("run_onnx", file(), {{"runs", runs}})["outputs"].toArray();
  } catch (const Error& error) {
    return error.what();
  }
  for (size_t run = 0; run < inputs.size(); ++run) {
    for (const HostTensor& wanted : expected[run].flatten()) {
      if (outputs.isEmpty()) return "an output is missing";
      const Array found = arrayIn(outputs.takeAt(0));
      const double error = relativeError({{Element::Double, found.shape}, found.values}, wanted);
      if (error <= tolerance) continue;
      return fmt::format("for the input {}, an output of {} is off by {:.3g} from one of {}",
                         formatTypes(typesOf(inputs[run])), formatShape(found.shape), error,
                         formatShape(wanted.type.shape));
    }
  }
  return outputs.isEmpty() ? "" : "there are too many outputs";
}

std::string OnnxTrial::compareWithWick(const std::vector<Types>& shapes, double tolerance) const {
  static const std::unique_ptr<compute::Backend> backend = compute::openCpuBackend();
  const NodeId model = inventory_.modules()[inventory_.chooseModule(request_.module)].node;
  const layers::TraceOptions options{
      .precision = request_.type == Scalar::Double ? Element::Double : Element::Float,
      .mode = request_.batchStatistics ? layers::Mode::BatchStatistics : layers::Mode::Evaluation};
  std::vector<Tensors> inputs;
  std::vector<Tensors> expected;
  for (const Types& shape : shapes) {
    const layers::Trace trace = layers::tryTrace(inventory_.graph(), model, shape, options);
    if (trace.error) continue;
    inputs.push_back(randomInput(trace, inputs.size()));
    const layers::RunRequest run{.input = inputs.back(), .options = options};
    expected.push_back(layers::runModel(*backend, inventory_.graph(), model, run).output);
  }
  return inputs.empty() ? "the model takes none of the shapes"
                        : compareAll(inputs, expected, tolerance);
}

std::vector<Types> OnnxTrial::otherShapes(const Types& example) const {
  struct Change {
    int64_t batch, height, width;
  };
  std::vector<Types> shapes;
  for (const Change change : {Change{3, 0, 0}, {4, 5, 7}, {3, 6, 11}, {5, 48, 16}}) {
    std::vector<compute::ValueType> types = example.flatten();
    for (size_t input = 0; input < types.size(); ++input) {
      for (size_t axis = 0; axis < types[input].shape.size(); ++axis) {
        const std::string& name = report_.inputs.at(input).dimensions.at(axis);
        int64_t& size = types[input].shape[axis];
        if (name == std::to_string(size)) continue;
        size += name == "batch" ? change.batch : name == "width" ? change.width : change.height;
      }
    }
    if (types != example.flatten()) shapes.push_back(example.with(types));
  }
  return shapes;
}

}  // namespace wick::test

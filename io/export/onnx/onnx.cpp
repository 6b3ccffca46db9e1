#include "io/export/onnx/onnx.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "engine/base/plugin.h"
#include "engine/base/text.h"
#include "engine/run/run_model.h"
#include "io/export/example/example.h"
#include "io/export/onnx/external_data.h"
#include "io/export/onnx/freedom.h"

namespace wick {
namespace {

onnx::Subject::Origin originOf(const ExportRequest& request) {
  using Origin = onnx::Subject::Origin;
  if (request.input) return Origin::Data;
  return request.shape ? Origin::Shape : Origin::Inferred;
}

std::vector<ExportedPort> describePorts(const std::vector<onnx::Port>& ports) {
  std::vector<ExportedPort> described;
  for (const onnx::Port& port : ports) {
    const char* real = port.type == onnx::Type::Float ? "float32" : "float64";
    described.push_back({port.name, port.type == onnx::Type::Int64 ? "int64" : real});
    for (const onnx::Dimension& dimension : port.shape) {
      described.back().dimensions.push_back(
          std::visit([](const auto& size) { return fmt::to_string(size); }, dimension));
    }
  }
  return described;
}

/// Where the graph differs from what the file would compute as it stands.
std::vector<std::string> notesOnModel(const onnx::Model& model, const Weights& weights,
                                      const ExportRequest& request) {
  std::vector<std::string> notes;
  const bool usesBatches =
      std::any_of(weights.modules.begin(), weights.modules.end(), [&](const NamedModule& module) {
        return classOf(weights.graph, module.node)->is(Trait::BatchNorm) &&
               weights.graph.field(module.node, "train").isTrue();
      });
  const bool normalises =
      std::any_of(model.nodes.begin(), model.nodes.end(),
                  [](const onnx::Node& node) { return node.op == "BatchNormalization"; });
  if (usesBatches && normalises && !request.batchStatistics) {
    notes.emplace_back(
        "Batch normalisation was saved in training mode, and the graph uses its running "
        "statistics. "
        "For a model that is meant to run in training mode, such as pix2pix, pass "
        "--batch-statistics.");
  }
  if (std::any_of(weights.modules.begin(), weights.modules.end(), [&](const NamedModule& module) {
        return classOf(weights.graph, module.node)->is(Trait::Recurrent);
      })) {
    notes.emplace_back(
        "Recurrent layers are unrolled for the example's number of steps, and start from a zero "
        "state unless the input gives one.");
  }
  if (request.type == Scalar::Double) {
    notes.emplace_back("Runtimes have few operators for float64: ONNX Runtime has no Conv.");
  } else if (std::any_of(weights.tensors.begin(), weights.tensors.end(),
                         [](const Weight& weight) { return weight.scalar == Scalar::Double; })) {
    notes.emplace_back("Rounded the weights from float64 to float32.");
  }
  return notes;
}

ExportReport write(const Inventory& inventory, const ExportRequest& request, ExportFiles& files,
                   const Progress& progress) {
  const ModuleIndex module = inventory.chooseModule(request.module);
  const InputShape example =
      exampleOf(inventory, module, request, InputSize::AsCached, progress).shape;
  const Weights weights =
      collectWeights(inventory, {.format = ExportFormat::Onnx, .module = request.module}, progress);
  const onnx::Subject subject{
      .inventory = inventory,
      .weights = weights,
      .module = inventory.modules()[module].node,
      .example = example.types,
      .options = {.precision = request.type == Scalar::Double ? compute::Element::Double
                                                              : compute::Element::Float,
                  .mode = request.batchStatistics ? layers::Mode::BatchStatistics
                                                  : layers::Mode::Evaluation,
                  .progress = progress},
      .origin = originOf(request)};
  onnx::Translation translation =
      request.fixedShapes ? translateFixed(subject, progress) : translateFree(subject, progress);
  onnx::Model& model = translation.model;
  if (request.externalData || !onnx::fitsInOneFile(model)) {
    const std::filesystem::path name = companionOf(request.target, externalDataSuffix).filename();
    onnx::moveDataOut(model, files.addCompanion(externalDataSuffix), name.string(), progress);
  }
  const std::filesystem::path& path = files.target().temporaryPath();
  reinterpret_cast<decltype(&wickWriteOnnx)>(pluginFunction("onnx", "wickWriteOnnx"))(model, path,
                                                                                      progress);

  ExportReport report{.ties = translation.ties,
                      .operators = model.nodes.size(),
                      .inputs = describePorts(model.inputs),
                      .outputs = describePorts(model.outputs),
                      .notes = notesOnModel(model, weights, request)};
  for (const onnx::Initializer& initializer : model.initializers) {
    report.tensors += initializer.isWeight ? 1 : 0;
  }
  if (example.origin != InputShape::Origin::Given) {
    report.notes.push_back(fmt::format("Traced with an input of {} ({}). Pass --shape for another.",
                                       formatTypes(example.types), describeOrigin(example)));
  }
  report.notes.insert(report.notes.end(), translation.notes.begin(), translation.notes.end());
  return report;
}

}  // namespace

ExportReport exportOnnx(const Inventory& inventory, const ExportRequest& request,
                        ExportFiles& files, const Progress& progress) {
  try {
    return write(inventory, request, files, progress);
  } catch (const layers::LayerError& error) {
    throw RequestError("cannot export to ONNX: " + describeError(inventory, error));
  }
}

}  // namespace wick

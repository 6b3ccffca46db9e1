#include "io/export/python/python.h"

#include "engine/base/text.h"
#include "engine/compute/open_cpu.h"
#include "engine/graph/elements.h"
#include "engine/graph/path.h"
#include "engine/layers/run.h"
#include "engine/run/run_model.h"
#include "io/export/example/example.h"
#include "io/export/python/emitters/emitter.h"
#include "io/export/python/model.h"
#include "io/export/python/source.h"
#include "io/export/safetensors/safetensors.h"

namespace wick {
namespace {

using namespace python;

/// None, with a note, if no input was given and the model cannot be traced without one.
std::optional<Example> findExample(const Inventory& inventory, ModuleIndex module,
                                   const ExportRequest& request, std::vector<std::string>& notes,
                                   const Progress& progress) {
  try {
    Example example = exampleOf(inventory, module, request, InputSize::Least, progress);
    layers::trace(inventory.graph(), inventory.modules()[module].node, example.shape.types,
                  {.progress = progress});
    return example;
  } catch (const layers::LayerError& error) {
    if (error.fault() != layers::Fault::Unsupported) throw;
    notes.push_back(fmt::format("Nothing checks this source, since Wick cannot run {}.",
                                describeError(inventory, error)));
  } catch (const RequestError& error) {
    if (request.input || request.shape) throw;
    notes.push_back(fmt::format("Nothing checks this source: {}.", printable(error.what())));
  }
  return std::nullopt;
}

Weights weightsOf(const Graph& graph, const std::vector<Binding>& tensors, Scalar real) {
  Weights weights{.graph = graph};
  for (const Binding& tensor : tensors) {
    Tensor view = tensor.pieces.at(0);
    if (tensor.pieces.size() > 1) {
      std::vector<Piece> pieces;
      pieces.reserve(tensor.pieces.size());
      for (const Tensor& piece : tensor.pieces)
        pieces.push_back({denseBytes(graph, piece), piece.viewedBytes()});
      view = *weights.graph.tensor(
          weights.graph.addTensor(view.type, tensor.shape, joinedBytes(std::move(pieces))));
    }
    weights.tensors.push_back(
        {tensor.name, view, tensor.shape, tensor.isReal ? real : view.type.scalar});
  }
  return weights;
}

/// Adds the tensors of one side of the example to its file, and describes them.
std::vector<ExportedPort> addPorts(Weights& file, std::string_view side,
                                   const layers::Tensors& tensors, Scalar real) {
  std::vector<ExportedPort> ports;
  const std::vector<compute::HostTensor> flat = tensors.flatten();
  for (const compute::HostTensor& tensor : flat) {
    const Tensor view = *file.graph.tensor(layers::addTensors(file.graph, tensor).id());
    const bool isIndex = tensor.type.element == compute::Element::Index;
    const std::string name = fmt::format("{}_{}", side, ports.size());
    file.tensors.push_back({name, view, view.size, isIndex ? Scalar::Long : Scalar::Double});
    ports.push_back({flat.size() == 1 ? std::string(side) : name,
                     std::string(dtypeOf(isIndex ? Scalar::Long : real))});
    for (const int64_t size : view.size) ports.back().dimensions.push_back(std::to_string(size));
  }
  return ports;
}

/// Runs the model in evaluation mode and in double precision, and stores what went in and came out.
Check writeExample(const Graph& graph, NodeId model, const Example& example, Scalar real,
                   ExportFiles& files, ExportReport& report, const Progress& progress) {
  const layers::TraceOptions options{.precision = compute::Element::Double,
                                     .mode = layers::Mode::Evaluation,
                                     .progress = progress};
  const layers::Trace trace = layers::trace(graph, model, example.shape.types, options);
  const layers::Tensors input = example.data ? *example.data : randomInput(trace, 0);
  const layers::Tensors output = layers::runModel(*compute::openCpuBackend(), graph, model,
                                                  {.input = input, .options = options})
                                     .output;
  Weights file;
  report.inputs = addPorts(file, "input", input, real);
  report.outputs = addPorts(file, "output", output, real);
  writeSafetensors(file, files.addCompanion(exampleSuffix), progress);

  const auto& leaves = trace.program->leaves();
  if (std::ranges::count(leaves, compute::LeafKind::Random, &compute::Leaf::kind) > 0) {
    report.notes.emplace_back(
        "The model draws random numbers even in evaluation, so its check compares only shapes.");
    return Check::Shapes;
  }
  output.forEach([&](const compute::HostTensor& tensor) {
    const std::vector<double> values = tensor.toDoubles();
    if (std::ranges::all_of(values, [](double value) { return std::isfinite(value); })) return;
    report.notes.emplace_back(
        "An output of the example is not finite, so the check cannot pass. Pass real data with "
        "--input.");
  });
  return Check::Values;
}

void noteOnModules(const Inventory& inventory, Translator& translator, ExportReport& report) {
  constexpr size_t mostNamed = 20;
  for (const auto& [module, reason] : translator.stubs()) {
    report.stubs.push_back(inventory.moduleAt(module) == noModule ? "" : inventory.pathOf(module));
    if (report.stubs.size() > mostNamed) continue;
    report.notes.push_back(fmt::format(
        "{} ({}) is a stub that raises when it is called: {}.", displayPath(report.stubs.back()),
        printable(inventory.graph().className(module)), printable(reason)));
  }
  if (report.stubs.size() > mostNamed)
    report.notes.push_back(
        fmt::format("{} more are stubs.", formatCount(report.stubs.size() - mostNamed)));
  if (const std::set<NodeId>& frozen = translator.tensors().frozenByFunction(); !frozen.empty()) {
    report.notes.push_back(
        fmt::format("Froze {} ({}{}) whose accGradParameters or parameters is a saved function. "
                    "Wick never runs "
                    "one, and scripts use it to freeze a layer.",
                    plural(frozen.size(), "module"), displayPath(inventory.pathOf(*frozen.begin())),
                    frozen.size() > 1 ? ", ..." : ""));
  }
  report.notes.insert(report.notes.end(), translator.notes().begin(), translator.notes().end());
}

/// nn.WeightNorm saves its child without a weight, and the child's emitter needs that one's sizes.
Graph withDerivedWeights(const Inventory& inventory) {
  Graph graph = inventory.graph();
  for (const Module& module : inventory.modules()) {
    if (!module.info->is(Trait::DerivesChildWeight)) continue;
    const std::vector<Value> children = listedChildren(graph, module.node, *module.info);
    const Tensor* v = graph.tensor(graph.field(module.node, "v").id());
    const NodeId sizes = graph.field(module.node, "weightSize").id();
    if (!v || !graph.storage(sizes) || children.empty() || !classOf(graph, children[0].id()))
      continue;
    const Shape size = layers::Settings(graph, module.node).sizes("weightSize");
    if (!graph.field(children[0].id(), "weight").isNil() || size.empty() ||
        std::ranges::min(size) < 1 || elementCount(size) != v->count())
      continue;
    graph.setField(children[0].id(), "weight", Value::node(graph.addTensor(v->type, size)));
  }
  return graph;
}

ExportReport write(const Inventory& inventory, const ExportRequest& request, ExportFiles& files,
                   const Progress& progress) {
  const Graph& graph = inventory.graph();
  const ModuleIndex module = inventory.chooseModule(request.module);
  const NodeId node = inventory.modules()[module].node;
  AtomicFile& weightsFile = files.addCompanion(weightsSuffix);
  const bool isDouble = layers::naturalPrecision(graph, node) == compute::Element::Double;
  const Scalar real = request.type.value_or(isDouble ? Scalar::Double : Scalar::Float);

  ExportReport report;
  const std::optional<Example> example =
      findExample(inventory, module, request, report.notes, progress);
  const Observations observations =
      example ? Observations(graph, node, example->shape.types, progress) : Observations();
  Translator translator(inventory, node, observations, {real, request.batchStatistics}, progress);
  const Part model = modelOf(translator, node);
  const Wiring wiring =
      wire(inventory, model, real, layers::Settings(graph, node).flag("train", true));
  noteOnModules(inventory, translator, report);

  const Weights weights = weightsOf(translator.tensors().graph(), wiring.tensors, real);
  for (const Weight& weight : weights.tensors) checkRange(weights.graph, weight, progress);
  writeSafetensors(weights, weightsFile, progress);
  report.tensors = weights.tensors.size();
  report.ties = wiring.ties;

  const bool canCheck = example && report.stubs.empty();
  const Check check = canCheck ? writeExample(graph, node, *example, real, files, report, progress)
                               : Check::Nothing;
  if (canCheck) {
    report.notes.push_back(
        fmt::format("Wick has not run the source. `python {}` checks it on an input of {} ({}).",
                    printable(request.target.string()), formatTypes(example->shape.types),
                    describeOrigin(example->shape)));
  }
  writeText(files.target(), writeSource(model, wiring, check));
  return report;
}

}  // namespace

ExportReport exportPython(const Inventory& inventory, const ExportRequest& request,
                          ExportFiles& files, const Progress& progress) {
  try {
    const Graph whole = withDerivedWeights(inventory);
    if (whole.isSameSnapshot(inventory.graph())) return write(inventory, request, files, progress);
    return write(Inventory(whole, progress), request, files, progress);
  } catch (const layers::LayerError& error) {
    throw RequestError("cannot export to Python: " + describeError(inventory, error));
  }
}

bool hasPythonEmitter(std::string_view classId) {
  return findEmitter(classId) != nullptr;
}

}  // namespace wick

#include "io/checkpoint/results.h"

#include <fmt/format.h>

#include <algorithm>

#include "engine/base/text.h"
#include "engine/graph/elements.h"
#include "io/image/image.h"
#include "io/npy/npy.h"
#include "io/t7/t7.h"

namespace wick {
namespace {

/// A tensor, or a table of tensors of one shape as one with a dimension more.
Tensor asOneArray(Graph& graph, Value value, const layers::Types& types) {
  if (graph.tensor(value.id())) return *graph.tensor(value.id());
  const std::vector<Value> items = graph.array(value.id());
  const Tensor* first = items.empty() ? nullptr : graph.tensor(items[0].id());
  std::vector<Piece> pieces;
  for (const Value item : items) {
    const Tensor* tensor = graph.tensor(item.id());
    if (!first || !tensor || tensor->size != first->size || tensor->type != first->type) break;
    pieces.push_back({denseBytes(graph, *tensor), tensor->viewedBytes()});
  }
  if (!first || pieces.size() != items.size())
    throw RequestError(fmt::format(
        "the output is the table {}, which is no one array: write a .t7, or choose a layer",
        formatTypes(types)));
  Shape size = first->size;
  size.insert(size.begin(), std::ssize(items));
  return *graph.tensor(graph.addTensor(first->type, size, joinedBytes(std::move(pieces))));
}

}  // namespace

std::string extensionOf(const std::filesystem::path& path) {
  return lowerCase(path.extension());
}

ResultFormat resultFormatOf(const std::filesystem::path& target) {
  const std::string extension = extensionOf(target);
  for (const std::string_view other : {".jpg", ".jpeg", ".npz", ".h5", ".hdf5", ".json", ".csv",
                                       ".txt", ".pt", ".pth", ".safetensors", ".onnx", ".py"}) {
    if (extension == other)
      throw RequestError(fmt::format(
          "the results of a run are written as .t7, .npy or .png, and not as {}", other));
  }
  return extension == ".npy"   ? ResultFormat::Npy
         : extension == ".png" ? ResultFormat::Png
                               : ResultFormat::Torch;
}

void writeResults(const Inventory& file, const ModelRun& run, const std::filesystem::path& target,
                  std::optional<Look> look, bool replace, const Progress& progress) {
  const ResultFormat format = resultFormatOf(target);
  const Value output = run.layerOutput.isNil() ? run.modelOutput : run.layerOutput;
  if (format == ResultFormat::Torch) return writeT7File(run.results, {}, target, progress, replace);
  if (format == ResultFormat::Npy) {
    Graph graph = run.results;
    const Tensor array = asOneArray(graph, output, run.output);
    return writeNpy(graph, array, target, progress, replace);
  }
  const Rendering rendering = render(file, run, output, look);
  if (rendering.look == Look::Classes)
    throw RequestError(fmt::format("the output, {}, is no picture: write a .npy, or choose a layer",
                                   formatTypes(run.output)));
  writePng(rendering.bitmap, target, replace);
}

}  // namespace wick

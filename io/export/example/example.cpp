#include "io/export/example/example.h"

#include "io/input/input.h"

namespace wick {

Example exampleOf(const Inventory& inventory, ModuleIndex module, const ExportRequest& request,
                  InputSize size, const Progress& progress) {
  if (request.shape) return {{parseTypes(*request.shape)}};
  if (!request.input) return {inferInput(inventory, module, size, progress, request.original)};
  const InputFile file = readInput(*request.input, progress);
  return {{layers::readTypes(file.graph, file.input)}, layers::readTensors(file.graph, file.input)};
}

}  // namespace wick

#include "io/export/example/example.h"

#include "engine/run/picture.h"
#include "io/input/input.h"

namespace wick {

Example exampleOf(const Inventory& inventory, ModuleIndex module, const ExportRequest& request,
                  InputSize size, const Progress& progress) {
  if (request.shape)
    return {chooseInput(inventory, module, {.shape = parseTypes(*request.shape)}, size, progress)};
  if (!request.input) return {inferInput(inventory, module, size, progress, request.original)};
  RunSettings settings{.module = inventory.pathOf(inventory.modules()[module].node)};
  readInputInto(settings, *request.input, progress);
  fitPicture(inventory, settings);
  return {{layers::typesOf(*settings.input)}, settings.input};
}

}  // namespace wick

#include "io/export/example/example.h"

#include "engine/run/picture.h"
#include "io/input/input.h"

namespace wick {

Example exampleOf(const Inventory& inventory, ModuleIndex module, const ExportRequest& request,
                  InputSize size, const Progress& progress) {
  RunSettings settings{.module = inventory.pathOf(inventory.modules()[module].node)};
  if (request.shape) settings.shape = parseTypes(*request.shape);
  if (request.shape || !request.input)
    return {chooseInput(inventory, module, settings, size, progress, request.original)};
  readInputInto(settings, *request.input, progress);
  fitPicture(inventory, settings);
  return {{layers::typesOf(*settings.input)}, settings.input};
}

}  // namespace wick

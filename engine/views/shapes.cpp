#include "engine/views/shapes.h"

#include "engine/plan/tracing.h"
#include "engine/run/run_model.h"

namespace wick {
namespace {

/// Tracing thousands of time steps takes long, and gives the shapes that a few do.
InputSize sizeToInfer(const Inventory& inventory, ModuleIndex model) {
  constexpr ModuleIndex mostModules = 20'000;
  return inventory.modules()[model].end - model > mostModules ? InputSize::Small
                                                              : InputSize::AsCached;
}

/// A sequence of thousands of steps is too long to spell out.
std::string describeInput(const layers::Types& types) {
  constexpr size_t longest = 48;
  const std::string text = layers::formatTypes(types);
  return text.size() <= longest ? text : text.substr(0, text.rfind(' ', longest - 16)) + " ...}";
}

}  // namespace

ModuleIndex principalModel(const Inventory& inventory) {
  const std::vector<Module>& modules = inventory.modules();
  ModuleIndex principal = modules.empty() ? noModule : 0;
  size_t largest = 0;
  for (const ModuleIndex model : inventory.models()) {
    size_t size = 0;
    for (ModuleIndex module = model; module < modules[model].end;) {
      size += !modules[module].inClone;
      module = modules[module].inClone ? modules[module].end : module + 1;
    }
    if (size > largest) {
      largest = size;
      principal = model;
    }
  }
  return principal;
}

ModelShapes findShapes(const Inventory& inventory, ModuleIndex model, std::string_view input,
                       const Progress& progress, const Inventory* original) {
  try {
    RunSettings settings;
    if (!input.empty()) settings.shape = parseTypes(input);
    const layers::Types types =
        chooseInput(inventory, model, settings, sizeToInfer(inventory, model), progress, original)
            .types;
    TracedShapes traced = traceShapes(inventory, model, types, progress);
    const std::string given = "an input of " + describeInput(types);
    return {std::move(traced.calls), traced.error.empty()
                                         ? "shapes are for " + given
                                         : "with " + given + ", shapes end at " + traced.error};
  } catch (const Cancelled&) {
    throw;
  } catch (const layers::LayerError& error) {
    return {{}, "the model cannot be traced: " + describeError(inventory, error)};
  } catch (const Error& error) {
    return {{},
            input.empty() ? "no input was found that fits: type its shape above" : error.what()};
  }
}

}  // namespace wick

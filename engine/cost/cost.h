#pragma once

#include <optional>
#include <string>
#include <utility>

#include "engine/cost/buffers.h"
#include "engine/run/input.h"

// What a model costs on one input: parameters, arithmetic, and the memory that Torch7 would hold.
// It is traced, so no tensor data is read. docs/running.md says what is counted.

namespace wick {

struct Figures {
  uint64_t parameters = 0;
  /// Twice the multiplications of convolutions and matrix products, in one forward pass.
  uint64_t flops = 0;
  /// Each storage once, with parameters and gradients.
  uint64_t inferenceBytes = 0;
  uint64_t trainingBytes = 0;
  /// 0 until they are measured.
  double forwardSeconds = 0;
  double backwardSeconds = 0;

  Figures& operator+=(const Figures& other);
};

struct ModuleCost {
  ModuleIndex module = noModule;
  /// A shared byte or parameter counts for the first module that has it.
  Figures own;
  /// With its descendants.
  Figures total;
  /// Of its first call. Empty if it is never called.
  std::string output;
  std::vector<BufferCost> buffers;
};

struct Cost {
  ModuleIndex model = noModule;
  InputShape input;
  /// In the order of the tree, without clones.
  std::vector<ModuleCost> modules;
  Figures total;
  /// Once buffers are shared for inference, and between time-step clones.
  uint64_t sharedInferenceBytes = 0;
  uint64_t sharedTrainingBytes = 0;
  /// Some module is on a GPU, whose buffers are known only from the sources of cunn and
  /// cudnn.torch.
  bool isEstimate = false;
  /// A recurrent module ran for a single time step, so a sequence would take more.
  bool isOfOneStep = false;

  /// Null for a module that is not the model's.
  const ModuleCost* find(ModuleIndex module) const;
  ModuleCost* find(ModuleIndex module) {
    return const_cast<ModuleCost*>(std::as_const(*this).find(module));
  }
  /// Works out every total from what the modules own.
  void addUp(const Inventory& inventory);
};

/// Throws a RequestError that names the module that does not take the input.
Cost forecastCost(const Inventory& inventory, ModuleIndex model, const InputShape& input,
                  const Progress& progress = {});

/// Runs the model forward and backward in training, and gives each module the median of its times.
/// Returns the name of the device.
std::string measureTimes(const Inventory& inventory, Cost& cost, const RunSettings& settings,
                         const Progress& progress = {});

/// "1.2 G", "340 K", "17".
std::string formatQuantity(uint64_t count);
/// "12.3 ms".
std::string formatSeconds(double seconds);

}  // namespace wick

#pragma once

#include <array>
#include <string>
#include <vector>

#include "engine/model/inventory.h"
#include "engine/plan/sizes.h"

// Which buffers the time-step clones of a module may share.

namespace wick {

enum class BufferField : uint8_t { Output, GradInput };

/// "output" or "gradInput".
std::string_view nameOf(BufferField field);

/// The field that holds OpenNMT's mark: "outputSharedIdx" or "gradInputSharedIdx".
std::string_view markOf(BufferField field);

inline constexpr std::array bufferFields{BufferField::Output, BufferField::GradInput};

enum class Sharing : uint8_t {
  Shareable,       ///< nothing needs it after its own step
  ReadByBackward,  ///< a backward pass reads it, or a view of it
  VisibleOutside,  ///< it is the step's input, output or a gradient of those, or a view of one
  NotUnderstood,   ///< it belongs to a class whose use of it is not known
  Unused,          ///< the module makes no such buffer
};

/// "shareable", "read-by-backward", "visible-outside", "not-understood" or "unused".
std::string_view nameOf(Sharing sharing);

/// The verdict on one field of one module.
struct PlannedBuffer {
  NodeId module = noNode;
  BufferField field = BufferField::Output;
  Sharing sharing = Sharing::Shareable;
  /// The module that keeps it private, or noNode.
  NodeId because = noNode;
  /// "read by the backward pass of nn.Sigmoid at modules[3]". Printable.
  std::string reason;
  /// The memory that the field owns in one clone: 0 if it only views what another field owns.
  uint64_t bytes = 0;
  bool isView = false;
  /// The file already has an `outputSharedIdx` or `gradInputSharedIdx` for it.
  bool marked = false;

  bool ownsMemory() const { return !isView && sharing != Sharing::Unused; }
  bool isShareable() const { return sharing == Sharing::Shareable; }
};

/// The plan for one module that is cloned per time step.
struct StepPlan {
  NodeId step = noNode;
  /// The output and then the gradInput of each module, in the order of their forward passes.
  std::vector<PlannedBuffer> buffers;
  SizeSource sizes = SizeSource::None;
  /// It shares the input of a convolution, which only the CPU's backward pass does not read.
  bool isForCpuOnly = false;

  /// Of the buffers that own memory.
  size_t countBuffers() const;
  size_t countShareable() const;
  /// Of one clone.
  uint64_t totalBytes() const;
  uint64_t shareableBytes() const;
};

struct SharingPlan {
  std::vector<StepPlan> steps;

  /// The memory of all outputs and gradInputs over `stepCount` time steps, without and with
  /// sharing. Both throw LimitError on overflow.
  uint64_t bytesBefore(int64_t stepCount) const;
  uint64_t bytesAfter(int64_t stepCount) const;
  /// What to know before using the plan, as printable sentences.
  std::vector<std::string> caveats() const;
};

/// For each model, the modules that its recurrent containers clone, or else the model itself.
std::vector<ModuleIndex> stepModules(const Inventory& inventory,
                                     const std::vector<ModuleIndex>& models);

/// No verdict depends on sizes, so none needs an input.
SharingPlan planSteps(const Inventory& inventory, const std::vector<ModuleIndex>& steps,
                      const CallShapes& shapes = {}, const Progress& progress = {});

/// Plans the step modules of one model.
inline SharingPlan planSharing(const Inventory& inventory, ModuleIndex model,
                               const CallShapes& shapes = {}, const Progress& progress = {}) {
  return planSteps(inventory, stepModules(inventory, {model}), shapes, progress);
}

}  // namespace wick

#include "io/checkpoint/savings.h"

#include <algorithm>

namespace wick {
namespace {

/// A model that is on the GPU stays there.
TensorType halfTypeFor(const Inventory& inventory) {
  const bool onGpu = std::ranges::any_of(inventory.views(), [&](const View& view) {
    const Tensor* tensor = inventory.graph().tensor(view.node);
    return view.role == Role::Parameter && tensor && tensor->type.residence == Residence::Cuda;
  });
  return {Scalar::Half, onGpu ? Residence::Cuda : Residence::Host};
}

Savings forecastPythonSavings(const Checkpoint& checkpoint, uint64_t fileBytes,
                              const Progress& progress) {
  const std::array<Edit, 3> ownEdits{{{EditKind::DropOptimizer},
                                      {EditKind::Compact},
                                      {.kind = EditKind::Type, .type = {Scalar::Half}}}};
  Savings forecast;
  std::vector<Edit> taken;
  for (size_t i = 0; i < forecast.size(); ++i) {
    forecast[i].fileBytes = fileBytes;
    std::vector<Edit> edits = taken;
    edits.push_back(ownEdits[i]);
    try {
      edits = inCanonicalOrder(std::move(edits));
      const uint64_t bytes = tryEdits(checkpoint, edits, progress).fileBytes.value_or(fileBytes);
      if (bytes >= fileBytes) continue;
      forecast[i] = {edits, fileBytes = bytes};
      taken = std::move(edits);
    } catch (const RequestError& error) {
      forecast[i].refusal = error.what();
    }
  }
  return forecast;
}

}  // namespace

EditTrial tryEdits(const Checkpoint& checkpoint, const std::vector<Edit>& edits,
                   const Progress& progress) {
  EditResult result = applyEdits(checkpoint.inventory(), edits, progress);
  if (!result.changed) return {std::nullopt, std::move(result.left)};
  return {checkpoint.format().predictBytes(result.graph, progress), std::move(result.left)};
}

Savings forecastSavings(const Checkpoint& checkpoint, uint64_t fileBytes,
                        const Progress& progress) {
  if (checkpoint.graph().isPython()) return forecastPythonSavings(checkpoint, fileBytes, progress);
  const Inventory& inventory = checkpoint.inventory();
  const std::array<Edit, 3> ownEdits{{{EditKind::ClearState},
                                      {EditKind::StripGradients},
                                      {.kind = EditKind::Type, .type = halfTypeFor(inventory)}}};
  Savings forecast;
  // Clearing runs first whatever follows it, and leaves far less to edit.
  std::optional<Inventory> cleared;
  std::vector<Edit> later;
  for (size_t i = 0; i < forecast.size(); ++i) {
    SavingStep& step = forecast[i];
    step.fileBytes = fileBytes;
    std::vector<Edit> edits = later;
    edits.push_back(ownEdits[i]);
    edits = inCanonicalOrder(std::move(edits));
    try {
      EditResult edited = applyEdits(cleared ? *cleared : inventory, edits, progress);
      const EditResult compacted = applyEdit(edited.graph, {EditKind::Compact}, progress);
      const uint64_t bytes = checkpoint.format().predictBytes(compacted.graph, progress);
      if (bytes >= fileBytes) continue;
      step.fileBytes = fileBytes = bytes;
      if (i > 0) later = std::move(edits);
      if (i == 0 && edited.changed) cleared.emplace(std::move(edited.graph), progress);
      if (cleared) step.edits.push_back(ownEdits[0]);
      step.edits.insert(step.edits.end(), later.begin(), later.end());
      if (compacted.changed) step.edits.push_back({EditKind::Compact});
    } catch (const RequestError& error) {
      step.refusal = error.what();
    }
  }
  return forecast;
}

}  // namespace wick

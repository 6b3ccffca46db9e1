#pragma once

#include <string>
#include <vector>

#include "engine/edits/cast_loss.h"
#include "engine/model/inventory.h"

// What edits have done to a file, to be shown before it is written. The size of the file itself
// depends on its format: see Format::predictBytes.

namespace wick {

enum class Training : uint8_t {
  NoParameters,
  Possible,          ///< every parameter that is not frozen has its gradient, tied as it is
  GradientsMissing,  ///< EditKind::RestoreGradients mends it
  GradientsNotTied,  ///< getParameters() fails, and updateParameters() works
  Broken,            ///< Torch7 would fail, or compute wrong gradients: see findBreaches
  BuffersShared,     ///< modules overwrite each other's outputs; EditKind::ClearState mends it
};

/// "no-parameters", "possible", "gradients-missing", "gradients-not-tied", "broken",
/// "buffers-shared".
std::string_view nameOf(Training training);

/// Whether Torch7 can train the models of a file.
Training trainingOf(const Inventory& inventory);

/// Finite values of one tensor that a cast to half has made infinite.
struct HalfOverflow {
  std::string path;
  uint64_t count = 0;
};

struct EditReport {
  uint64_t storageBytesBefore = 0;
  uint64_t storageBytesAfter = 0;
  /// Ties among parameters that still hold. A tie whose members were dropped is not counted.
  size_t tiesKept = 0;
  /// The paths of the members of each tie that no longer holds.
  std::vector<std::vector<std::string>> tiesBroken;
  /// Ties that join parameters which were apart.
  size_t tiesMade = 0;
  Training training = Training::NoParameters;
  /// For Training::Broken: the first breach, after its path.
  std::string obstacle;
  /// For a PyTorch file, what there is to say of loading and training it, as sentences.
  std::optional<std::vector<std::string>> pythonFacts;
  /// The packages that loading the result needs.
  std::vector<std::string> packages;
  std::vector<HalfOverflow> overflows;
  /// What else a cast has lost, by path.
  std::vector<std::pair<std::string, CastLoss>> losses;
};

/// `after` is `before` after any number of edits. Reads only the tensors that became half.
EditReport reportEdits(const Inventory& before, const Inventory& after,
                       const Progress& progress = {});

/// The part of reportEdits that differs for a PyTorch file: the ties, and its facts.
void reportPythonEdits(const Inventory& before, const Inventory& after, EditReport& report);

/// The ties, training, packages and overflows of a report, as a sentence each.
std::vector<std::string> describeReport(const EditReport& report);

}  // namespace wick

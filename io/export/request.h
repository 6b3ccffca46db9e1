#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "engine/base/progress.h"
#include "engine/model/inventory.h"

namespace wick {

enum class ExportFormat : uint8_t { Hdf5, Safetensors, Onnx, StateDict, Python };

struct ExportRequest {
  std::filesystem::path target;
  ExportFormat format = ExportFormat::Safetensors;
  /// The path of one module. Without it: the whole file, or for ONNX its only model.
  std::optional<std::string> module;
  /// Half, BFloat16, Float or Double, for all floating-point tensors. Without it, weights keep
  /// their type and ONNX gets Float. ONNX has no Half.
  std::optional<Scalar> type;

  /// HDF5 and safetensors: gradients too.
  bool gradients = false;
  /// HDF5 and safetensors: also the tensors outside models and in fields that Wick does not know.
  bool extras = false;
  /// HDF5: the deflate level, from 0 for none to 9.
  int compression = 0;

  /// ONNX and Python: an example input, as readInput takes it, or else the shape of one, as
  /// parseTypes takes it. With neither, the input is inferred from the model.
  std::optional<std::string> input;
  std::optional<std::string> shape;
  /// ONNX and Python: batch normalisation uses each batch's own statistics, not the running ones.
  bool batchStatistics = false;
  /// ONNX: leave no dimension free.
  bool fixedShapes = false;
  /// ONNX: keep the weights in a file of their own even if they would fit in the model's.
  bool externalData = false;

  /// Also write what the file holds beside its weights, as JSON. Python always does.
  bool sidecar = false;
  /// Otherwise a target or a companion that exists is a RequestError.
  bool replace = true;
  /// The file that is exported, which is never replaced. May be empty.
  std::filesystem::path source;
  /// See inferInput. Checkpoint fills it in.
  const Inventory* original = nullptr;
};

/// An input or output of an ONNX graph or of a Python model.
struct ExportedPort {
  std::string name;
  /// "float32", "float64" or "int64".
  std::string type;
  /// Each a number, or the name of a free dimension: "batch", "3", "height", "width".
  std::vector<std::string> dimensions;
};

struct ExportReport {
  uint64_t fileBytes = 0;
  /// Named tensors, or for ONNX the initializers that hold weights.
  uint64_t tensors = 0;
  /// Groups of names that shared memory in the checkpoint.
  uint64_t ties = 0;
  /// ONNX only.
  uint64_t operators = 0;
  std::vector<ExportedPort> inputs;
  std::vector<ExportedPort> outputs;
  /// The files that were written beside the target.
  std::vector<std::filesystem::path> companions;
  /// Python only: the paths of the modules that became stubs.
  std::vector<std::string> stubs;
  /// Whole printable sentences on what was left out, converted or kept fixed. Show them all.
  std::vector<std::string> notes;
};

}  // namespace wick

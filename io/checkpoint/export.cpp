#include "io/checkpoint/export.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cctype>

#include "engine/base/text.h"
#include "engine/layers/trace.h"
#include "engine/model/python/loading.h"
#include "io/export/hdf5/hdf5.h"
#include "io/export/onnx/onnx.h"
#include "io/export/pt/pt.h"
#include "io/export/python/python.h"
#include "io/export/safetensors/safetensors.h"
#include "io/export/sidecar.h"
#include "io/file/library_error.h"

namespace wick {
namespace {

constexpr std::array rows{
    ExportRow{.format = ExportFormat::Safetensors,
              .name = "safetensors",
              .extension = ".safetensors",
              .title = "safetensors",
              .purpose = "The weights under PyTorch's names, for load_state_dict.",
              .holdsBFloat16 = true,
              .write = exportSafetensors},
    ExportRow{.format = ExportFormat::Hdf5,
              .name = "hdf5",
              .extension = ".h5",
              .otherExtension = ".hdf5",
              .title = "HDF5",
              .purpose = "The weights, in a group per module with its class and settings.",
              .compresses = true,
              .needsPath = true,
              .write = exportHdf5},
    ExportRow{.format = ExportFormat::Onnx,
              .name = "onnx",
              .extension = ".onnx",
              .title = "ONNX",
              .purpose = "The weights and the computation, for ONNX Runtime and Netron.",
              .traces = true,
              .holdsHalf = false,
              .write = exportOnnx},
    ExportRow{.format = ExportFormat::StateDict,
              .name = "pt",
              .extension = ".pt",
              .otherExtension = ".pth",
              .title = "PyTorch state_dict",
              .purpose = "The weights with their ties, for torch.load with weights_only.",
              .holdsBFloat16 = true,
              .write = exportStateDict},
    ExportRow{.format = ExportFormat::Python,
              .name = "python",
              .extension = ".py",
              .title = "PyTorch model",
              .purpose = "Source that runs and trains in PyTorch, with its weights beside it.",
              .traces = true,
              .holdsHalf = false,
              .write = exportPython},
};

void checkSettings(const ExportRequest& request) {
  const ExportRow& row = rowOf(request.format);
  const auto refuseIf = [&](bool isSet, std::string_view option) {
    if (!isSet) return;
    throw RequestError(fmt::format("{} does not apply to {}", option, nameOf(request.format)));
  };
  constexpr int highestLevel = 9;
  if (request.compression < 0 || request.compression > highestLevel) {
    throw RequestError("--compress takes a level from 0 to 9");
  }
  if (request.type && !isCastable(*request.type)) {
    throw RequestError("--type takes half, bfloat16, float or double");
  }
  if (request.input && request.shape) throw RequestError("pass --input or --shape, not both");
  refuseIf(!row.compresses && request.compression > 0, "--compress");
  if (row.traces) {
    refuseIf(request.gradients, "--gradients");
    refuseIf(request.extras, "--extras");
  } else {
    refuseIf(request.batchStatistics, "--batch-statistics");
  }
  refuseIf(request.fixedShapes && request.format != ExportFormat::Onnx, "--fixed-shapes");
  refuseIf(request.externalData && request.format != ExportFormat::Onnx, "--external-data");
  refuseIf(!row.holdsHalf && request.type == Scalar::Half, "--type half");
  refuseIf(!row.holdsBFloat16 && request.type == Scalar::BFloat16, "--type bfloat16");
}

std::string describePorts(std::string_view kind, const std::vector<ExportedPort>& ports) {
  std::string text;
  for (const ExportedPort& port : ports) {
    text += fmt::format("\n  {:3} {}: {} [{}]", kind, port.name, port.type,
                        fmt::join(port.dimensions, ", "));
  }
  return text;
}

}  // namespace

std::span<const ExportRow> allExports() {
  return rows;
}

const ExportRow& rowOf(ExportFormat format) {
  return *std::ranges::find(rows, format, &ExportRow::format);
}

std::optional<ExportFormat> exportFormatOf(const std::filesystem::path& file) {
  std::string extension = file.extension().string();
  for (char& c : extension) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  for (const ExportRow& row : rows) {
    if (extension == row.extension || (!extension.empty() && extension == row.otherExtension))
      return row.format;
  }
  return std::nullopt;
}

bool canExportToOnnx(std::string_view classId) {
  // Every primitive of a forward pass has a translation.
  return layers::canRun(classId);
}

ExportReport exportFile(const Inventory& inventory, const ExportRequest& request,
                        const Progress& progress) {
  checkSettings(request);
  const ExportRow& row = rowOf(request.format);
  if (row.traces)
    refusePython(inventory.graph(),
                 request.format == ExportFormat::Onnx ? "exported to ONNX" : "exported as source");
  ExportFiles files(request, row.needsPath);
  ExportReport report;
  try {
    report = row.write(inventory, request, files, progress);
    if (request.sidecar || request.format == ExportFormat::Python) {
      for (std::string& note : writeSidecar(inventory, request, files, progress))
        report.notes.push_back(std::move(note));
    }
  } catch (const LibraryError& error) {
    throw FileError(fmt::format("cannot write {}: {}", request.target.string(), error.what()));
  }
  report.fileBytes = std::filesystem::file_size(files.target().temporaryPath());
  report.companions = files.companions();
  progress.throwIfCancelled();
  files.commit();
  return report;
}

bool canExportToPython(std::string_view classId) {
  return hasPythonEmitter(classId);
}

std::vector<std::filesystem::path> filesOf(const ExportRequest& request) {
  std::vector<std::filesystem::path> files{request.target};
  const bool isPython = request.format == ExportFormat::Python;
  for (const auto& [isWritten, suffix] :
       {std::pair(isPython, weightsSuffix),
        {isPython, exampleSuffix},
        {isPython || request.sidecar, sidecarSuffix},
        {request.format == ExportFormat::Onnx, externalDataSuffix}}) {
    if (isWritten) files.push_back(companionOf(request.target, suffix));
  }
  return files;
}

std::string describeExport(const ExportRequest& request, const ExportReport& report) {
  std::string text = fmt::format("{}: {}, {}", printable(request.target.string()),
                                 formatBytes(report.fileBytes), plural(report.tensors, "tensor"));
  if (report.ties > 0) text += ", " + plural(report.ties, "tie");
  if (report.operators > 0) text += ", " + plural(report.operators, "operator");
  for (const std::filesystem::path& companion : report.companions)
    text += "\n  with " + printable(companion.filename().string());
  text += describePorts("in", report.inputs) + describePorts("out", report.outputs);
  for (const std::string& note : report.notes) text += "\n" + note;
  return text;
}

}  // namespace wick

#pragma once

#include <span>

#include "io/export/request.h"

// Every format that Wick exports to. The command line and the window both read this table.

namespace wick {

class ExportFiles;

struct ExportRow {
  ExportFormat format = ExportFormat::Safetensors;
  /// In JSON and messages.
  std::string_view name;
  /// With their dots. Most formats have no other.
  std::string_view extension;
  std::string_view otherExtension;
  /// For the window: "HDF5", and a sentence on what it is good for.
  std::string_view title;
  std::string_view purpose;
  /// It holds what one model computes, for an example input. Otherwise it holds named tensors.
  bool traces = false;
  bool compresses = false;
  bool holdsHalf = true;
  bool holdsBFloat16 = false;
  /// Its writer opens the temporary file by name.
  bool needsPath = false;
  /// Writes the files and checks what it wrote. The caller commits.
  ExportReport (*write)(const Inventory&, const ExportRequest&, ExportFiles& files,
                        const Progress&) = nullptr;
};

/// In the order of the window's list.
std::span<const ExportRow> allExports();
const ExportRow& rowOf(ExportFormat format);

inline std::string_view nameOf(ExportFormat format) {
  return rowOf(format).name;
}
inline std::string_view extensionOf(ExportFormat format) {
  return rowOf(format).extension;
}

/// By the file's extension, in any case.
std::optional<ExportFormat> exportFormatOf(const std::filesystem::path& file);

/// Writes temporary files, reads them back, compares them with the source and renames them. The
/// target is untouched if this throws. A setting that the format does not have is a RequestError.
ExportReport exportFile(const Inventory& inventory, const ExportRequest& request,
                        const Progress& progress = {});

/// Whether ONNX can hold this ClassInfo::id. HDF5 and safetensors take the weights of any class.
bool canExportToOnnx(std::string_view classId);

/// Likewise for Python, where other classes become stubs.
bool canExportToPython(std::string_view classId);

/// The target, and the files that the export is sure or likely to write beside it.
std::vector<std::filesystem::path> filesOf(const ExportRequest& request);

/// A few lines for the user: what was written, the ports and the notes.
std::string describeExport(const ExportRequest& request, const ExportReport& report);

}  // namespace wick

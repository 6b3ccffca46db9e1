#pragma once

#include <list>

#include "io/export/request.h"
#include "io/file/atomic_file.h"

namespace wick {

/// What stands in place of the target's extension, in the names of the files beside it.
inline constexpr std::string_view weightsSuffix = ".safetensors";
inline constexpr std::string_view exampleSuffix = ".example.safetensors";
inline constexpr std::string_view sidecarSuffix = ".json";
inline constexpr std::string_view externalDataSuffix = ".onnx.data";

std::filesystem::path companionOf(std::filesystem::path target, std::string_view suffix);

/// The files of one export. None appears before all are whole.
class ExportFiles {
public:
  /// See AtomicFile::Options for `named`.
  ExportFiles(const ExportRequest& request, bool named);

  AtomicFile& target() { return files_.front(); }
  AtomicFile& addCompanion(std::string_view suffix);
  const std::vector<std::filesystem::path>& companions() const { return companions_; }

  /// The target comes last, so that it is never there without the others.
  void commit();

private:
  AtomicFile& open(const std::filesystem::path& path, bool named);

  const ExportRequest& request_;
  std::list<AtomicFile> files_;
  std::vector<std::filesystem::path> companions_;
};

/// Writes a whole file, and checks that it reads back.
void writeText(AtomicFile& file, std::string_view text);

}  // namespace wick

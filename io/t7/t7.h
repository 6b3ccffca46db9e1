#pragma once

#include <filesystem>
#include <memory>

#include "engine/base/progress.h"
#include "engine/graph/graph.h"
#include "io/format/format.h"

namespace wick {

namespace t7 {
struct Verbatim;
}

/// Binary32 has the 4-byte longs of Windows and 32-bit ARM.
enum class T7Format : uint8_t { Binary, Binary32, Ascii };

/// "binary", "binary32" or "ascii".
std::string_view nameOf(T7Format format);
std::optional<T7Format> parseT7Format(std::string_view name);

/// How a file spells its graph.
struct T7Encoding {
  T7Format format = T7Format::Binary;
  /// Object ids that are not Torch7's 1, 2, 3, ..., and a last value that is cut off. Both are
  /// written again for the unedited graph, so that a copy has the same bytes.
  std::shared_ptr<const t7::Verbatim> verbatim;
};

/// An open file. Its storages read from `source`, which stays open as long as any of them lives.
struct T7File {
  std::filesystem::path path;
  uint64_t bytes = 0;
  T7Encoding encoding;
  Graph graph;
  /// Null for a file that was read from memory.
  std::shared_ptr<const FileSource> source;
  /// For the user: a part of the file that could not be read. Usually empty.
  std::string warning;
};

/// Reads the structure of a file, in whichever format its content shows. A binary file's tensor
/// data stays on disk. Throws FileError, or a FormatError that names the cause.
T7File readT7(const std::filesystem::path& path, const Progress& progress = {});
T7File readT7(const std::filesystem::path& path, const std::shared_ptr<const FileSource>& source,
              const Progress& progress);
T7File readT7FromMemory(std::string_view content);

/// Streams what the roots reach. Throws RequestError if the format cannot hold a value.
void writeT7(const Graph& graph, const T7Encoding& encoding, const ByteSink& sink,
             const Progress& progress = {});
std::string writeT7ToMemory(const Graph& graph, const T7Encoding& encoding = {});

/// Writes a file that appears under `path` only when it is whole, replacing any that is there.
/// Nothing is verified: models are saved through io/checkpoint/save.h.
void writeT7File(const Graph& graph, const T7Encoding& encoding, const std::filesystem::path& path,
                 const Progress& progress = {}, bool replace = true);

/// The exact size that writeT7 gives. Reads tensor data only for ASCII.
uint64_t predictT7Bytes(const Graph& graph, const T7Encoding& encoding,
                        const Progress& progress = {});

}  // namespace wick

#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "engine/base/progress.h"
#include "engine/graph/graph.h"

// The seam between a document and the bytes of its file. Saving and reading back are written once,
// over this interface.

namespace wick {

class FileSource;
class Format;

using FormatPtr = std::shared_ptr<const Format>;
using ByteSink = std::function<void(std::span<const std::byte>)>;

/// A file that has been read. Its storages read from `source`, which stays open as long as any of
/// them lives.
struct StoredFile {
  /// Empty, like `source`, for a file that was read from memory.
  std::filesystem::path path;
  uint64_t bytes = 0;
  /// It writes the unedited graph with the very same bytes, unless it is saved as another.
  FormatPtr format;
  Graph graph;
  std::shared_ptr<const FileSource> source;
  /// For the user: a part of the file that could not be read. Usually empty.
  std::string warning;
};

/// One way to spell a graph in a file. It never changes, and may be used from any thread.
class Format {
public:
  /// How many of a file's first bytes `recognises` needs.
  static constexpr size_t headBytes = 512;

  virtual ~Format() = default;

  /// On the command line and in JSON: "binary".
  virtual std::string_view name() const = 0;
  /// For a list of choices: "ASCII, for any machine".
  virtual std::string_view title() const = 0;
  /// The usual one, without its dot.
  virtual std::string_view extension() const = 0;
  virtual Dialect dialect() const = 0;
  /// The name of the format in which such a file is saved: its own, unless Wick only reads it.
  virtual std::string_view savedAs() const { return name(); }
  /// Elements are spelt out, so predicting a size takes as long as writing the file.
  virtual bool isText() const = 0;

  /// Why the program that such files are for cannot load this spelling on a usual machine. Usually
  /// empty.
  virtual std::string_view loadingProblem() const = 0;

  /// Whether `read` is the one to try on a file that starts so.
  virtual bool recognises(std::string_view head) const = 0;
  /// The result names its own format, which may be a sibling of this one. Throws FileError, or a
  /// FormatError that names the cause.
  virtual StoredFile read(const std::filesystem::path& path,
                          std::shared_ptr<const FileSource> source,
                          const Progress& progress) const = 0;
  virtual StoredFile readFromMemory(std::string_view content) const = 0;

  /// Makes a graph into one that the format can hold, and gives a sentence for each kind of change.
  /// Throws RequestError where that would lose something that matters.
  virtual std::vector<std::string> fit(Graph& graph, const Progress& progress) const = 0;
  /// Streams what the roots reach. Throws RequestError if the format cannot hold a value.
  virtual void write(const Graph& graph, const ByteSink& sink, const Progress& progress) const = 0;
  /// The exact size that `write` gives.
  virtual uint64_t predictBytes(const Graph& graph, const Progress& progress) const = 0;
  /// Checks that `copy`, read from what `write` gave, holds all that the format keeps of `written`.
  /// Returns, for each node of the copy, its id in `written`, or nothing where the
  /// verification compares the two graphs itself. Throws FormatError otherwise.
  virtual std::vector<NodeId> matchCopy(const Graph& written, const StoredFile& copy,
                                        const Progress& progress) const = 0;
};

}  // namespace wick

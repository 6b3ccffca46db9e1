#include "io/hdf5/hdf5.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cstring>

#include "engine/base/plugin.h"
#include "engine/base/text.h"
#include "io/file/file_source.h"
#include "io/file/library_error.h"

namespace wick {
namespace {

using hdf5::Access;

/// A small compressed file can claim any size.
constexpr int64_t largestInputBytes = int64_t{1} << 32;

std::string chooseDataset(hdf5::File& file, const std::string& shown, const std::string& wanted) {
  if (!wanted.empty() && file.hasDataset(wanted)) return wanted;
  std::vector<std::string> paths = file.datasets();
  if (paths.empty()) throw RequestError(shown + " has no datasets");
  if (wanted.empty() && paths.size() == 1) return paths.front();
  constexpr size_t mostShown = 12;
  if (paths.size() > mostShown) {
    paths.resize(mostShown);
    paths.emplace_back("...");
  }
  throw RequestError(
      printable(fmt::format("{} has {}: write {}:/DATASET with one of {}", shown,
                            wanted.empty() ? "several datasets" : "no dataset " + wanted, shown,
                            fmt::join(paths, ", "))));
}

NodeId readDataset(Graph& graph, const std::filesystem::path& path, const std::string& dataset,
                   const Progress& progress) {
  const auto file = openHdf5(path, Access::Read);
  const std::string chosen = chooseDataset(*file, printable(path.string()), dataset);
  const auto [scalar, shape] = file->describe(chosen);
  const auto width = static_cast<int64_t>(widthOf(scalar));
  const int64_t total = checkedMultiply(elementCount(shape), width);
  if (total == 0) return graph.addTensor({scalar});
  if (total > largestInputBytes) {
    throw LimitError(fmt::format("the dataset {} has {}, and an input may have {}",
                                 printable(chosen), formatBytes(total),
                                 formatBytes(largestInputBytes)));
  }
  std::vector<std::byte> bytes(total);
  file->read(chosen, {scalar, shape}, [&](int64_t first, std::span<std::byte> block) {
    std::memcpy(&bytes[first * width], block.data(), block.size());
    progress.report("Reading", first * width, total);
  });
  return graph.addTensor({scalar}, shape.empty() ? Shape{1} : shape, ownedBytes(std::move(bytes)));
}

}  // namespace

std::unique_ptr<hdf5::File> openHdf5(const std::filesystem::path& path, Access access) {
  const auto function =
      reinterpret_cast<decltype(&wickOpenHdf5)>(pluginFunction("hdf5", "wickOpenHdf5"));
  return std::unique_ptr<hdf5::File>(function(path, access));
}

bool isHdf5(const std::filesystem::path& path) {
  constexpr std::string_view signature = "\x89HDF\r\n\x1a\n";
  // It may follow a user block, such as MATLAB's, of 512 bytes or a higher power of two.
  constexpr uint64_t smallestUserBlock = 512;
  const FileSource file(path);
  std::string found(signature.size(), '\0');
  for (uint64_t offset = 0; offset + found.size() <= file.size();
       offset = std::max(2 * offset, smallestUserBlock)) {
    file.readExactly(offset, std::as_writable_bytes(std::span(found)));
    if (found == signature) return true;
  }
  return false;
}

NodeId readHdf5(Graph& graph, const std::filesystem::path& path, const std::string& dataset,
                const Progress& progress) {
  try {
    return readDataset(graph, path, dataset, progress);
  } catch (const LibraryError& error) {
    throw FileError(fmt::format("cannot read {}: {}", printable(path.string()), error.what()));
  }
}

}  // namespace wick

#include "io/checkpoint/scan.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "engine/base/parallel.h"
#include "engine/base/text.h"
#include "io/checkpoint/python_formats.h"
#include "io/checkpoint/results.h"
#include "io/checkpoint/savings.h"
#include "io/file/file_source.h"

namespace wick {
namespace {

namespace fs = std::filesystem;

constexpr uint64_t blockBytes = 1 << 20;

Piece pieceOf(const fs::path& path) {
  const auto source = std::make_shared<const FileSource>(path);
  return {{source}, source->size()};
}

std::string textAt(const Piece& file, uint64_t offset, uint64_t most) {
  return Piece{file.bytes.advanced(offset), std::min(most, file.size - offset)}.text();
}

bool isNamedAsCheckpoint(const fs::path& path) {
  constexpr std::array extensions{".t7", ".net", ".th", ".pt", ".pth", ".ckpt", ".safetensors"};
  return std::ranges::count(extensions, extensionOf(path)) > 0;
}

std::optional<double> numberIn(const Graph& graph, std::initializer_list<std::string_view> names) {
  for (const std::string_view name : names) {
    if (graph.roots.empty()) break;
    if (const auto number = graph.field(graph.roots[0].id(), name).toNumber()) return number;
  }
  return std::nullopt;
}

/// Returns whether it belongs in the list.
bool examine(ScannedFile& file, const Progress& progress) {
  bool isClaimed = isNamedAsCheckpoint(file.path);
  try {
    const Piece content = pieceOf(file.path);
    file.bytes = content.size;
    const std::string head = textAt(content, 0, Format::headBytes);
    const auto recognises = [&](const FormatPtr& format) { return format->recognises(head); };
    if (!isClaimed && !recognises(allFormats().front()) &&
        std::ranges::none_of(pythonFormats(), recognises))
      return false;
    // Any zip archive, and any text that starts with a digit, gets this far.
    isClaimed = isClaimed || head.find("torch.") != head.npos || head.find("V 1") != head.npos ||
                head.find("data.pkl") != head.npos;
    const Checkpoint checkpoint = Checkpoint::open(file.path, progress);
    file.format = checkpoint.file().format->name();
    file.roles = Accounting(checkpoint.inventory(), progress).file();
    file.epoch = numberIn(checkpoint.graph(), {"epoch"});
    file.loss = numberIn(checkpoint.graph(), {"val_loss", "loss", "best_loss", "train_loss"});
    try {
      const EditTrial cleaned = tryEdits(checkpoint, cleaningEdits(checkpoint), progress);
      file.reclaimable = file.bytes - std::min(file.bytes, cleaned.fileBytes.value_or(file.bytes));
    } catch (const RequestError&) {
      file.reclaimable = 0;  // It can be read, but not written.
    }
    return isClaimed || !checkpoint.inventory().storages().empty();
  } catch (const Cancelled&) {
    throw;
  } catch (const std::exception& error) {
    file.error = error.what();
    return isClaimed;
  }
}

/// Of a few places, or of all of the file.
size_t fingerprintOf(const fs::path& path, bool isWhole, const Progress& progress) {
  constexpr uint64_t samples = 8;
  constexpr uint64_t sampleBytes = 8192;
  const Piece file = pieceOf(path);
  size_t hash = 0;
  for (uint64_t at = 0; at < file.size; at += isWhole ? blockBytes : file.size / samples + 1) {
    progress.throwIfCancelled();
    hash =
        hash * 31 + std::hash<std::string>()(textAt(file, at, isWhole ? blockBytes : sampleBytes));
  }
  return hash;
}

/// Files of one size are told apart by samples, then by a hash, and last by their bytes.
void findCopies(std::vector<ScannedFile>& files, const Progress& progress) {
  std::vector<std::pair<uint64_t, size_t>> keys;
  std::vector<size_t> suspects;
  for (const ScannedFile& file : files) {
    if (file.error.empty()) suspects.push_back(keys.size());
    keys.emplace_back(file.bytes, 0);
  }
  for (const int round : {0, 1, 2}) {
    std::map<std::pair<uint64_t, size_t>, std::vector<size_t>> groups;
    for (const size_t at : suspects) groups[keys[at]].push_back(at);
    std::erase_if(suspects, [&](size_t at) { return groups[keys[at]].size() == 1; });
    const auto look = [&](size_t suspect, const Progress& own) {
      const size_t at = suspects[suspect];
      try {
        if (round < 2) {
          keys[at].second = fingerprintOf(files[at].path, round == 1, own);
        } else if (const size_t first = groups.at(keys[at]).front();
                   first != at &&
                   pieceOf(files[first].path).hasSameBytesAs(pieceOf(files[at].path), own)) {
          files[at].copyOf = first;
        }
      } catch (const FileError& error) {
        files[at].error = error.what();
      }
    };
    forEachInParallel(suspects.size(), SIZE_MAX, "Finding copies", progress, look);
  }
}

/// Every file, and with an error every folder that cannot be listed.
std::vector<ScannedFile> listFiles(const fs::path& top, const Progress& progress) {
  std::vector<ScannedFile> found;
  for (std::vector<fs::path> pending{top}; !pending.empty();) {
    const fs::path folder = std::move(pending.back());
    pending.pop_back();
    std::error_code error;
    for (fs::directory_iterator entry(folder, error); !error && entry != fs::directory_iterator();
         entry.increment(error)) {
      progress.report("Listing files", 0, 0);
      std::error_code ignored;
      if (!entry->is_directory(ignored)) {
        const uint64_t bytes = entry->file_size(ignored);
        found.push_back({entry->path(), ignored ? 0 : bytes});
      } else if (!entry->is_symlink(ignored)) {
        pending.push_back(entry->path());
      }
    }
    if (!error) continue;
    const std::string message = fmt::format("cannot list {}: {}", folder.string(), error.message());
    if (folder == top) throw FileError(message);
    found.push_back({folder, 0, message});
  }
  std::ranges::sort(found, {}, &ScannedFile::path);
  return found;
}

}  // namespace

std::vector<Edit> cleaningEdits(const Checkpoint& checkpoint) {
  if (checkpoint.graph().isPython()) return {{EditKind::Compact}};
  return {{EditKind::ClearState}, {EditKind::Compact}};
}

size_t filesAtOnce(uint64_t largestBytes) {
  // A file of many clones takes about its own size in memory.
  constexpr uint64_t together = 4'000'000'000;
  return std::max<uint64_t>(together / std::max<uint64_t>(largestBytes, 1), 1);
}

Scan scanFolder(const fs::path& folder, const Progress& progress) {
  std::vector<ScannedFile> files = listFiles(folder, progress);
  std::vector<uint8_t> isListed(files.size());
  const uint64_t largest =
      files.empty() ? 0 : std::ranges::max(files, {}, &ScannedFile::bytes).bytes;
  Scan scan;
  forEachInParallel(
      files.size(), filesAtOnce(largest), "Reading files", progress,
      [&](size_t at, const Progress& own) {
        isListed[at] = !files[at].error.empty() || examine(files[at], own) ? 1 : 0;
      },
      [&](size_t at) {
        if (isListed[at] != 0) scan.files.push_back(std::move(files[at]));
      });
  findCopies(scan.files, progress);
  for (const ScannedFile& file : scan.files) {
    scan.bytes += file.bytes;
    scan.roles += file.roles;
    scan.reclaimable += file.reclaimable;
    scan.copiedBytes += file.copyOf ? file.bytes : 0;
  }
  return scan;
}

std::string Scan::summary() const {
  if (files.empty()) return "No checkpoint was found.";
  std::string text = fmt::format("{}, {}. Cleaning saves {}.", plural(files.size(), "checkpoint"),
                                 formatBytes(bytes), formatBytes(reclaimable));
  if (copiedBytes > 0) text += fmt::format(" Identical copies take {}.", formatBytes(copiedBytes));
  const auto unreadable =
      std::ranges::count_if(files, [](const ScannedFile& file) { return !file.error.empty(); });
  if (unreadable > 0) text += fmt::format(" {} cannot be read.", plural(unreadable, "file"));
  return text;
}

}  // namespace wick

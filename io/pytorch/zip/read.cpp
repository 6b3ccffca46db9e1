#include <fmt/format.h>

#include <algorithm>

#include "engine/base/text.h"
#include "io/pytorch/pytorch.h"
#include "io/pytorch/storage_ids.h"
#include "io/pytorch/unpickler.h"
#include "io/pytorch/zip/archive.h"

namespace wick::pytorch {
namespace {

constexpr std::string_view pickleName = "data.pkl";

/// The name of the record whose header comes next, without its top folder.
std::string takeHeader(Input& input) {
  constexpr size_t fixedBytes = 30;
  const std::string header(input.take(fixedBytes));
  if (!header.starts_with("PK\3\4") || header[8] != 0) throw CutOff("", input.position());
  const std::string name(input.take(fromLittleEndian(header.substr(26, 2))));
  input.skip(fromLittleEndian(header.substr(28, 2)));
  return name.substr(name.find('/') + 1);
}

/// Goes past the rest of a short record and the sizes after it, to the next header.
Input atNextHeader(Input input) {
  const Piece rest = input.skip(input.remaining());
  const size_t next = Piece{rest.bytes, std::min<uint64_t>(rest.size, 512)}.text().find("PK\3\4");
  if (next == std::string::npos) throw CutOff("", 0);
  return Input({rest.bytes.advanced(next), rest.size - next});
}

/// Without the directory no header gives a size, but the pickle knows those of the storages.
[[noreturn]] void failCut(Reading& reading, const Piece& content) {
  Calls calls(reading);
  Input input(content);
  StorageIds ids(calls, input);
  Value root;
  uint64_t present = 0;
  try {
    if (takeHeader(input) == pickleName) root = unpickle(calls, input, std::ref(ids));
    while (!root.isNil()) {
      input = atNextHeader(input);
      const std::string name = takeHeader(input);
      const auto found =
          name.starts_with("data/") ? ids.storages.find(name.substr(5)) : ids.storages.end();
      if (found == ids.storages.end()) continue;
      present = input.remaining();
      input.skip(reading.graph.storage(found->second)->bytes());
      present = 0;
      ids.storages.erase(found);
    }
  } catch (const CutOff&) {
    reading.progress.throwIfCancelled();
  }
  if (root.isNil()) {
    throw FormatError(
        "it is a zip archive that is cut off, as by a download that did not end. No tensor can be "
        "found in it",
        content.size);
  }
  uint64_t needed = 0;
  std::unordered_set<NodeId> lost;
  for (const auto& [key, storage] : ids.storages) {
    needed += reading.graph.storage(storage)->bytes();
    lost.insert(storage);
  }
  reading.failCut(root,
                  lost.empty() ? "only the end of the archive"
                               : plural(needed - present, "byte") +
                                     " of tensor data, and the end of the archive",
                  [&](const Tensor& tensor) { return !lost.contains(tensor.storage); });
}

/// The records under the folder that holds the pickle, by their names there.
ZipRecords recordsOfCheckpoint(ZipRecords all) {
  const auto pickle = std::ranges::find_if(all, [](const auto& record) {
    return std::string_view(record.first).substr(record.first.find('/') + 1) == pickleName;
  });
  if (pickle == all.end()) {
    throw FormatError(
        fmt::format("it is a zip archive of {}{}, and no checkpoint of PyTorch's: unpack it first",
                    all.empty() ? "nothing" : printable(all.begin()->first),
                    all.size() > 1 ? " and more" : ""),
        0);
  }
  const std::string folder = pickle->first.substr(0, pickle->first.size() - pickleName.size());
  ZipRecords records;
  for (auto& [name, record] : all) {
    if (name.starts_with(folder) && !name.ends_with('/'))
      records.emplace(name.substr(folder.size()), std::move(record));
  }
  return records;
}

bool isBigEndian(const ZipRecords& records) {
  const auto order = records.find("byteorder");
  if (order == records.end()) return false;
  const std::string text =
      Piece{order->second.content.bytes, std::min<uint64_t>(order->second.content.size, 16)}.text();
  if (text != "big" && text != "little") throw FormatError("it names an unknown byte order", 0);
  return text == "big";
}

void noteChecksum(Reading& reading, const std::string& name, const ZipRecord& record,
                  NodeId storage) {
  // torch.save can be told to write 0 for every CRC.
  if (record.crc != 0)
    reading.file.checksums.push_back({name, storage, record.content, record.crc});
}

void refuseBomb(const std::string& name, const ZipRecord& record) {
  constexpr uint64_t allowance = 1 << 20;
  constexpr uint64_t mostGrowth = 64;
  if (record.content.size <= allowance + mostGrowth * record.storedBytes) return;
  throw FormatError(
      fmt::format("{} inflates from {} to {}, which is more than Wick accepts of a pickle", name,
                  formatBytes(record.storedBytes), formatBytes(record.content.size)),
      0);
}

}  // namespace

Value readZip(Reading& reading, const Piece& content) {
  std::optional<ZipRecords> listed = listZip(content, reading.progress);
  if (!listed) failCut(reading, content);
  const ZipRecords records = recordsOfCheckpoint(std::move(*listed));
  if (records.contains("constants.pkl")) {
    reading.file.kind = PythonFile::Kind::TorchScript;
    reading.noteSpelling("TorchScript");
  }

  const auto& [name, pickle] = *records.find(pickleName);
  refuseBomb(name, pickle);
  noteChecksum(reading, name, pickle, noNode);
  Calls calls(reading);
  Input input(pickle.content);
  StorageIds ids(calls, input);
  const Value root = unpickle(calls, input, std::ref(ids));

  const bool isSwapped = isBigEndian(records);
  for (const auto& [key, id] : ids.storages) {
    const auto record = records.find("data/" + key);
    Storage& storage = reading.graph.edit<Storage>(id);
    if (record == records.end() || record->second.content.size != storage.bytes()) {
      throw FormatError(fmt::format("data/{} should hold {}, and {}", printable(key),
                                    plural(storage.bytes(), "byte"),
                                    record == records.end()
                                        ? "the archive lacks it"
                                        : "holds " + formatCount(record->second.content.size)),
                        0);
    }
    storage.data = record->second.content.bytes;
    if (record->second.isDeflated) reading.file.isDeflated = true;
    if (isSwapped && !storage.isUntyped)
      storage.data = swappedBytes(storage.data, storage.type.scalar);
    noteChecksum(reading, record->first, record->second, id);
  }
  calls.fillSlices();

  constexpr std::string_view ownNames[]{pickleName,
                                        "version",
                                        "byteorder",
                                        ".format_version",
                                        ".storage_alignment",
                                        ".data/version",
                                        ".data/serialization_id"};
  for (const auto& [other, record] : records) {
    if (!other.starts_with("data/") && std::ranges::count(ownNames, other) == 0)
      reading.file.attachments.emplace(other, record.content);
  }
  return root;
}

}  // namespace wick::pytorch

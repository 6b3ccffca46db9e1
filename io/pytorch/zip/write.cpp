// minizip's writer seeks back and cannot predict a size, so the headers are written here.

#include <libdeflate.h>

#include "io/pytorch/pickler.h"
#include "io/pytorch/pytorch.h"

namespace wick::pytorch {
namespace {

/// Stored records that start at multiples of 64 bytes, as `mmap=True` needs them.
class ZipWriter {
public:
  explicit ZipWriter(Output& output) : output_(output) {}

  void add(const std::string& shortName, const Piece& content) {
    constexpr uint64_t alignment = 64;
    constexpr uint64_t fixedBytes = 30 + 4;
    const std::string name = "archive/" + shortName;
    const uint64_t start = output_.position();
    const bool isLarge = content.size >= UINT32_MAX;
    const std::string sizes = isLarge ? field(zip64Field, std::string(16, '\0')) : "";
    const std::string padding(-(start + fixedBytes + name.size() + sizes.size()) % alignment, 'Z');
    const std::string extra = sizes + field(paddingField, padding);
    output_.put("PK\3\4" + versionToDate() + std::string(12, '\0') + two(name.size()) +
                two(extra.size()) + name + extra);

    uint32_t crc = 0;
    output_.put(content, [&](std::span<const std::byte> block) {
      crc = libdeflate_crc32(crc, block.data(), block.size());
    });
    const std::string size = littleEndian(content.size, isLarge ? 8 : 4);
    output_.put("PK\7\10" + four(crc) + size + size);

    const std::string wide =
        (isLarge ? size + size : "") + (start >= UINT32_MAX ? eight(start) : "");
    const std::string more = wide.empty() ? "" : field(zip64Field, wide);
    directory_ += "PK\1\2" + two(version) + versionToDate() + four(crc) + four(content.size) +
                  four(content.size) + two(name.size()) + two(more.size()) + std::string(10, '\0') +
                  four(start) + name + more;
    ++count_;
  }

  void add(const std::string& name, std::string_view text) {
    add(name, {ownedBytes(text), text.size()});
  }

  void finish() {
    constexpr uint64_t restOfZip64End = 44;
    const uint64_t start = output_.position();
    output_.put(directory_);
    const uint64_t end = output_.position();
    output_.put("PK\6\6" + eight(restOfZip64End) + two(version) + two(version) + eight(0) +
                eight(count_) + eight(count_) + eight(directory_.size()) + eight(start));
    output_.put("PK\6\7" + four(0) + eight(end) + four(1));
    output_.put("PK\5\6" + four(0) + two(count_) + two(count_) + four(directory_.size()) +
                four(start) + two(0));
  }

private:
  static constexpr uint64_t version = 45;
  static constexpr uint64_t zip64Field = 1;
  static constexpr uint64_t paddingField = 0x4246;

  // All ones in a narrow field send the reader to the wide one.
  static std::string two(uint64_t number) {
    return littleEndian(std::min<uint64_t>(number, UINT16_MAX), 2);
  }
  static std::string four(uint64_t number) {
    return littleEndian(std::min<uint64_t>(number, UINT32_MAX), 4);
  }
  static std::string eight(uint64_t number) { return littleEndian(number, 8); }
  static std::string field(uint64_t id, const std::string& data) {
    return two(id) + two(data.size()) + data;
  }

  /// The sizes follow the data, names are UTF-8, nothing is compressed, and the date is 1980-01-01.
  static std::string versionToDate() {
    return two(version) + two(0x808) + two(0) + two(0) + two(0x21);
  }

  Output& output_;
  std::string directory_;
  uint64_t count_ = 0;
};

}  // namespace

void writeZip(const Graph& graph, Output& output, const Progress& progress) {
  const Pickle main = pickle(graph, false, progress);
  ZipWriter zip(output);
  zip.add("data.pkl", main.bytes);
  zip.add("byteorder", "little");
  for (size_t key = 0; key < main.storages.size(); ++key) {
    const Storage& storage = *graph.storage(main.storages[key]);
    zip.add("data/" + std::to_string(key), Piece{storage.data, storage.bytes()});
  }
  // No .format_version, with which a loader would work out offsets from PyTorch's own layout.
  zip.add("version", "3\n");
  for (const auto& [name, content] : graph.python->attachments) zip.add(name, content);
  zip.finish();
}

}  // namespace wick::pytorch

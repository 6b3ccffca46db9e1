#include "io/pytorch/zip/archive.h"

#include <fmt/format.h>
#include <minizip/unzip.h>

#include <algorithm>
#include <array>
#include <cstring>

#include "engine/base/text.h"
#include "io/format/output.h"
#include "io/pytorch/zip/inflater.h"

namespace wick::pytorch {
namespace {

constexpr size_t localHeaderBytes = 30;
/// In an entry of the directory.
constexpr size_t headerOffsetField = 42;

/// The archive as minizip reads it: a byte at a time, by turns in the directory and at a record.
class Stream {
public:
  explicit Stream(const Piece& archive) : archive_(archive) {}

  zlib_filefunc64_def functions() {
    return {.zopen64_file = [](voidpf self, const void*, int) { return self; },
            .zread_file = [](voidpf self, voidpf, void* target, uLong size) -> uLong {
              return static_cast<Stream*>(self)->read(static_cast<char*>(target), size);
            },
            .ztell64_file = [](voidpf self, voidpf) -> ZPOS64_T {
              return static_cast<Stream*>(self)->position_;
            },
            .zseek64_file = [](voidpf self, voidpf, ZPOS64_T offset, int origin) -> long {
              Stream& stream = *static_cast<Stream*>(self);
              stream.position_ = offset + (origin == ZLIB_FILEFUNC_SEEK_END   ? stream.archive_.size
                                           : origin == ZLIB_FILEFUNC_SEEK_CUR ? stream.position_
                                                                              : 0);
              return 0;
            },
            .zclose_file = [](voidpf, voidpf) { return 0; },
            // So that the end of the file is an error, and not a run of zeros.
            .zerror_file = [](voidpf, voidpf) { return 1; },
            .opaque = this};
  }

  /// Shorter at the end of the archive.
  std::string textAt(uint64_t position, size_t size) {
    std::string text(size, '\0');
    position_ = position;
    text.resize(read(text.data(), size));
    return text;
  }

  /// An exception cannot pass through minizip.
  void rethrow() const {
    if (failure_) std::rethrow_exception(failure_);
  }

private:
  struct Block {
    uint64_t start = 0;
    std::string bytes;
  };

  uint64_t read(char* target, uint64_t size) {
    constexpr uint64_t blockBytes = 4100;
    if (position_ >= archive_.size) return 0;
    const uint64_t left = archive_.size - position_;
    size = std::min(size, left);
    const auto holds = [&](const Block& block) {
      return position_ >= block.start && position_ + size <= block.start + block.bytes.size();
    };
    if (!holds(blocks_[0])) std::swap(blocks_[0], blocks_[1]);
    try {
      if (!holds(blocks_[0]))
        blocks_[0] = {
            position_,
            Piece{archive_.bytes.advanced(position_), std::clamp(blockBytes, size, left)}.text()};
    } catch (...) {
      failure_ = std::current_exception();
      return 0;
    }
    std::memcpy(target, blocks_[0].bytes.data() + (position_ - blocks_[0].start), size);
    position_ += size;
    return size;
  }

  const Piece& archive_;
  uint64_t position_ = 0;
  /// The one that was used last is first.
  std::array<Block, 2> blocks_;
  std::exception_ptr failure_;
};

/// Takes from the zip64 field the numbers that did not fit in 32 bits. minizip 1.1, which Debian 12
/// has, skips them on a 64-bit machine, and no version tells where a record's header is.
void widen(std::string_view extra, std::array<ZPOS64_T*, 2> sizes, uint64_t& header) {
  while (extra.size() >= 4 && fromLittleEndian(extra.substr(0, 2)) != 1)
    extra.remove_prefix(std::min<size_t>(extra.size(), 4 + fromLittleEndian(extra.substr(2, 2))));
  extra.remove_prefix(std::min<size_t>(extra.size(), 4));
  const auto take = [&](auto& number) {
    if (number < UINT32_MAX || extra.size() < 8) return;
    number = fromLittleEndian(extra.substr(0, 8));
    extra.remove_prefix(8);
  };
  for (ZPOS64_T* size : sizes) take(*size);
  take(header);
}

}  // namespace

std::optional<ZipRecords> listZip(const Piece& archive, const Progress& progress) {
  // Deflate gives at most 1032 bytes for one.
  constexpr uint64_t mostGrowth = 1040;
  Stream stream(archive);
  zlib_filefunc64_def functions = stream.functions();
  const std::unique_ptr<void, decltype(&unzClose)> zip(unzOpen2_64("", &functions), unzClose);
  stream.rethrow();
  if (!zip) return std::nullopt;

  ZipRecords records;
  Inflater inflater;
  uint64_t claimed = 0;
  const auto require = [&](bool holds, std::string_view name, std::string_view problem) {
    stream.rethrow();
    if (!holds) throw FormatError(fmt::format("{} {}", printable(name), problem), 0);
  };
  for (int status = unzGoToFirstFile(zip.get()); status != UNZ_END_OF_LIST_OF_FILE;
       status = unzGoToNextFile(zip.get())) {
    progress.report("Reading", claimed, archive.size);
    unz_file_info64 info{};
    std::array<char, 1024> text{};
    std::array<char, 256> extra{};
    require(status == UNZ_OK &&
                unzGetCurrentFileInfo64(zip.get(), &info, text.data(), text.size() - 1,
                                        extra.data(), extra.size(), nullptr, 0) == UNZ_OK,
            "the directory of the zip archive", "is damaged");
    const std::string name = text.data();
    require((info.flag & 1U) == 0, name, "is encrypted: unpack the archive first");
    require(info.compression_method == 0 || info.compression_method == Z_DEFLATED, name,
            "is compressed in a way that PyTorch does not read");
    uint64_t header =
        fromLittleEndian(stream.textAt(unzGetOffset64(zip.get()) + headerOffsetField, 4));
    widen({extra.data(), extra.size()}, {&info.uncompressed_size, &info.compressed_size}, header);
    const std::string local = stream.textAt(header, localHeaderBytes);
    require(local.size() == localHeaderBytes && local.starts_with("PK\3\4"), name,
            "has a damaged header");
    const uint64_t start = header + localHeaderBytes + fromLittleEndian(local.substr(26, 2)) +
                           fromLittleEndian(local.substr(28, 2));
    require(
        start <= archive.size && info.compressed_size <= archive.size - std::max(start, claimed),
        name, "lies outside the archive, or over another record");
    claimed += info.compressed_size;
    const Piece stored{archive.bytes.advanced(start), info.compressed_size};
    const bool isDeflated = info.compression_method != 0;
    require(isDeflated ? info.uncompressed_size / mostGrowth <= stored.size
                       : info.uncompressed_size == stored.size,
            name, "claims more bytes than it can hold");
    const ZipRecord record{
        isDeflated ? inflater.inflated(name, stored, info.uncompressed_size) : stored, stored.size,
        static_cast<uint32_t>(info.crc), isDeflated};
    require(records.emplace(name, record).second, name, "is in the archive twice");
  }
  return records;
}

}  // namespace wick::pytorch

#include "engine/graph/source.h"

#include <algorithm>
#include <array>
#include <cstring>

#include "engine/base/error.h"

namespace wick {
namespace {

void checkRange(uint64_t offset, uint64_t size, uint64_t total) {
  if (offset > total || size > total - offset) throw Error("a read passes the end of a storage");
}

class ZeroSource : public Source {
public:
  void read(uint64_t, std::span<std::byte> target) const override {
    std::memset(target.data(), 0, target.size());
  }
};

class OwnedSource : public Source {
public:
  explicit OwnedSource(std::vector<std::byte> bytes) : bytes_(std::move(bytes)) {}

  void read(uint64_t offset, std::span<std::byte> target) const override {
    checkRange(offset, target.size(), bytes_.size());
    std::memcpy(target.data(), bytes_.data() + offset, target.size());
  }

private:
  std::vector<std::byte> bytes_;
};

class CastSource : public Source {
public:
  CastSource(Bytes bytes, Scalar from, Scalar to)
      : bytes_(std::move(bytes)), from_(from), to_(to) {}

  void read(uint64_t offset, std::span<std::byte> target) const override {
    constexpr size_t blockElements = 1 << 15;
    const size_t width = widthOf(to_);
    const auto stored = std::make_unique_for_overwrite<std::byte[]>(
        std::min(blockElements, target.size() / width + 1) * widthOf(from_));
    while (!target.empty()) {
      const size_t skip = offset % width;
      const size_t whole = skip > 0 ? 0 : std::min(blockElements, target.size() / width);
      bytes_.read(offset / width * widthOf(from_),
                  {stored.get(), std::max<size_t>(whole, 1) * widthOf(from_)});
      const size_t size = whole > 0 ? whole * width : std::min(target.size(), width - skip);
      if (whole > 0) {
        convertElements(from_, stored.get(), to_, target.data(), whole);
      } else {
        std::array<std::byte, 2 * sizeof(double)> element{};
        convertElements(from_, stored.get(), to_, element.data(), 1);
        std::memcpy(target.data(), element.data() + skip, size);
      }
      target = target.subspan(size);
      offset += size;
    }
  }

private:
  Bytes bytes_;
  Scalar from_;
  Scalar to_;
};

class SwappedSource : public Source {
public:
  SwappedSource(Bytes bytes, size_t width) : bytes_(std::move(bytes)), width_(width) {}

  void read(uint64_t offset, std::span<std::byte> target) const override {
    const size_t skip = offset % width_;
    std::vector<std::byte> whole((skip + target.size() + width_ - 1) / width_ * width_);
    bytes_.read(offset - skip, whole);
    for (size_t at = 0; at < whole.size(); at += width_)
      std::reverse(whole.data() + at, whole.data() + at + width_);
    std::memcpy(target.data(), whole.data() + skip, target.size());
  }

private:
  Bytes bytes_;
  size_t width_;
};

class JoinedSource : public Source {
public:
  explicit JoinedSource(std::vector<Piece> pieces) : pieces_(std::move(pieces)) {
    for (const Piece& piece : pieces_) starts_.push_back(starts_.back() + piece.size);
  }

  void read(uint64_t offset, std::span<std::byte> target) const override {
    checkRange(offset, target.size(), starts_.back());
    size_t index = std::upper_bound(starts_.begin(), starts_.end(), offset) - starts_.begin() - 1;
    for (; !target.empty(); ++index) {
      const size_t size = std::min<uint64_t>(target.size(), starts_[index + 1] - offset);
      pieces_[index].bytes.read(offset - starts_[index], target.first(size));
      target = target.subspan(size);
      offset += size;
    }
  }

private:
  std::vector<Piece> pieces_;
  std::vector<uint64_t> starts_{0};
};

}  // namespace

Bytes zeroBytes() {
  static const auto zeros = std::make_shared<const ZeroSource>();
  return {zeros};
}

Bytes ownedBytes(std::vector<std::byte> bytes) {
  return {std::make_shared<const OwnedSource>(std::move(bytes))};
}

Bytes castBytes(Bytes bytes, Scalar from, Scalar to) {
  if (from == to || bytes.source == zeroBytes().source) return bytes;
  return {std::make_shared<const CastSource>(std::move(bytes), from, to)};
}

Bytes ownedBytes(std::string_view text) {
  const auto bytes = std::as_bytes(std::span(text));
  return ownedBytes(std::vector(bytes.begin(), bytes.end()));
}

Bytes swappedBytes(Bytes bytes, Scalar scalar) {
  const size_t width = widthOf(componentOf(scalar).value_or(scalar));
  if (width == 1) return bytes;
  return {std::make_shared<const SwappedSource>(std::move(bytes), width)};
}

std::string Piece::text() const {
  std::string all(size, '\0');
  bytes.read(0, std::as_writable_bytes(std::span(all)));
  return all;
}

void Piece::stream(const std::function<void(std::span<const std::byte>)>& consume) const {
  constexpr uint64_t blockBytes = 256 << 10;
  const auto block = std::make_unique_for_overwrite<std::byte[]>(std::min(size, blockBytes));
  for (uint64_t done = 0; done < size; done += blockBytes) {
    const std::span part(block.get(), std::min(blockBytes, size - done));
    bytes.read(done, part);
    consume(part);
  }
}

bool Piece::hasSameBytesAs(const Piece& other, const Progress& progress) const {
  constexpr uint64_t blockBytes = 256 << 10;
  if (size != other.size) return false;
  for (uint64_t at = 0; at < size; at += blockBytes) {
    progress.throwIfCancelled();
    const uint64_t length = std::min(blockBytes, size - at);
    if (Piece{bytes.advanced(at), length}.text() != Piece{other.bytes.advanced(at), length}.text())
      return false;
  }
  return true;
}

Bytes joinedBytes(std::vector<Piece> pieces) {
  if (pieces.size() == 1) return pieces.front().bytes;
  return {std::make_shared<const JoinedSource>(std::move(pieces))};
}

}  // namespace wick

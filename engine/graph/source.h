#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "engine/base/progress.h"
#include "engine/graph/tensor_type.h"

namespace wick {

/// A recipe for bytes: a file, owned memory, zeros, a cast, or pieces of other recipes.
/// Sources never change, and may be read from any thread.
class Source {
public:
  virtual ~Source() = default;

  /// Fills `target` from byte `offset` on. Throws FileError if the file behind it has changed.
  virtual void read(uint64_t offset, std::span<std::byte> target) const = 0;
};

/// A position in a source.
struct Bytes {
  std::shared_ptr<const Source> source;
  uint64_t offset = 0;

  void read(uint64_t from, std::span<std::byte> target) const {
    if (!target.empty()) source->read(offset + from, target);
  }
  Bytes advanced(uint64_t by) const { return {source, offset + by}; }

  /// Equal positions hold equal bytes; unequal ones may too.
  bool operator==(const Bytes&) const = default;
};

Bytes zeroBytes();
Bytes ownedBytes(std::vector<std::byte> bytes);
Bytes ownedBytes(std::string_view text);

/// Big-endian elements, made little-endian as they are read.
Bytes swappedBytes(Bytes bytes, Scalar scalar);

/// The elements at `bytes`, converted as they are read.
Bytes castBytes(Bytes bytes, Scalar from, Scalar to);

struct Piece {
  Bytes bytes;
  uint64_t size = 0;

  /// All of it, in memory.
  std::string text() const;
  /// Hands it over in blocks that stay in the processor's cache.
  void stream(const std::function<void(std::span<const std::byte>)>& consume) const;
  bool hasSameBytesAs(const Piece& other, const Progress& progress) const;
};

/// The pieces, end to end.
Bytes joinedBytes(std::vector<Piece> pieces);

}  // namespace wick

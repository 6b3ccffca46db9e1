#pragma once

#include "io/format/format.h"

namespace wick {

/// Where a writer puts a file. Without a sink it only counts, and reads no tensor data, so that one
/// function both writes a format and predicts its size.
class Output {
public:
  /// `total` is for the reports of progress.
  Output(const ByteSink* sink, const Progress& progress, uint64_t total = 0)
      : sink_(sink), progress_(progress), total_(total) {}

  void put(std::string_view text);
  /// `observe` sees each block that is written.
  void put(const Piece& piece, const ByteSink& observe = {});
  /// Hands over what is still held back. Call it last.
  void flush();

  uint64_t position() const { return position_; }

private:
  void append(std::span<const std::byte> bytes);

  const ByteSink* sink_;
  const Progress& progress_;
  uint64_t total_;
  uint64_t position_ = 0;
  std::vector<std::byte> held_;
};

/// The lowest `bytes` bytes of a number, the lowest first.
std::string littleEndian(uint64_t number, size_t bytes);
/// The inverse, for at most 8 bytes.
uint64_t fromLittleEndian(std::string_view bytes);

}  // namespace wick

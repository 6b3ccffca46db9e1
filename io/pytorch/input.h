#pragma once

#include <string>

#include "engine/base/error.h"
#include "engine/graph/source.h"

namespace wick::pytorch {

/// The content ends in the middle of something.
class CutOff : public FormatError {
public:
  using FormatError::FormatError;
};

/// Reads a piece of a file from front to back.
class Input {
public:
  explicit Input(Piece content) : content_(std::move(content)) {}

  uint64_t position() const { return position_; }
  uint64_t size() const { return content_.size; }
  uint64_t remaining() const { return size() - position_; }

  /// The text holds until the next call. These throw CutOff.
  std::string_view take(uint64_t count);
  /// Little-endian.
  uint64_t takeNumber(size_t bytes);
  /// Without its line break.
  std::string takeLine();
  /// Goes past bytes without reading them.
  Piece skip(uint64_t count);

  [[noreturn]] void fail(std::string_view problem) const;

private:
  void require(uint64_t count) const;

  Piece content_;
  uint64_t position_ = 0;
  std::string block_;
  uint64_t blockStart_ = 0;
};

}  // namespace wick::pytorch

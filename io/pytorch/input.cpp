#include "io/pytorch/input.h"

#include <fmt/format.h>

#include "engine/base/text.h"
#include "io/format/output.h"

namespace wick::pytorch {

void Input::require(uint64_t count) const {
  if (count <= remaining()) return;
  throw CutOff(fmt::format("it is cut off after {}, before its tensors, so none is whole",
                           plural(size(), "byte")),
               size());
}

std::string_view Input::take(uint64_t count) {
  constexpr uint64_t blockBytes = 4096;
  require(count);
  if (position_ + count > blockStart_ + block_.size()) {
    block_ = Piece{content_.bytes.advanced(position_),
                   std::max(count, std::min(blockBytes, remaining()))}
                 .text();
    blockStart_ = position_;
  }
  position_ += count;
  return std::string_view(block_).substr(position_ - count - blockStart_, count);
}

uint64_t Input::takeNumber(size_t bytes) {
  return fromLittleEndian(take(bytes));
}

std::string Input::takeLine() {
  constexpr size_t longest = 1000;
  std::string line;
  for (char next = take(1)[0]; next != '\n'; next = take(1)[0]) {
    if (line.size() == longest) fail("a name has more than 1,000 bytes");
    line += next;
  }
  return line;
}

Piece Input::skip(uint64_t count) {
  require(count);
  position_ += count;
  return {content_.bytes.advanced(position_ - count), count};
}

void Input::fail(std::string_view problem) const {
  throw FormatError(fmt::format("{}, at byte {} of its pickle", problem, position_), position_);
}

}  // namespace wick::pytorch

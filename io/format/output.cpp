#include "io/format/output.h"

namespace wick {

void Output::put(std::string_view text) {
  if (sink_) append(std::as_bytes(std::span(text)));
  position_ += text.size();
}

void Output::put(const Piece& piece, const ByteSink& observe) {
  if (!sink_) {
    position_ += piece.size;
    return;
  }
  piece.stream([&](std::span<const std::byte> block) {
    if (observe) observe(block);
    append(block);
    position_ += block.size();
    progress_.report("Writing", position_, total_);
  });
}

void Output::append(std::span<const std::byte> bytes) {
  constexpr size_t mostHeld = 64 << 10;
  if (held_.size() + bytes.size() > mostHeld) flush();
  if (bytes.size() > mostHeld) return (*sink_)(bytes);
  held_.insert(held_.end(), bytes.begin(), bytes.end());
}

void Output::flush() {
  if (!held_.empty()) (*sink_)(held_);
  held_.clear();
}

std::string littleEndian(uint64_t number, size_t bytes) {
  std::string text;
  for (; text.size() < bytes; number >>= 8U) text += static_cast<char>(number & 0xffU);
  return text;
}

uint64_t fromLittleEndian(std::string_view bytes) {
  uint64_t number = 0;
  for (size_t i = bytes.size(); i-- > 0;)
    number = number << 8U | static_cast<unsigned char>(bytes[i]);
  return number;
}

}  // namespace wick

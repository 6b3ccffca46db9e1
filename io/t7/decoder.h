#pragma once

#include <cstring>
#include <string>
#include <vector>

#include "io/t7/t7.h"

namespace wick::t7 {

/// What the decoder reads from.
struct Content {
  /// What storages will read from later.
  Bytes bytes;
  uint64_t size = 0;
  /// Reads exactly the bytes asked for.
  std::function<void(uint64_t offset, std::span<std::byte> target)> read;
};

/// The two causes of an item that makes no sense.
inline constexpr std::string_view damagedOrOwnLayout =
    "the file is damaged, or a class wrote a layout of its own, as those of 2011 do";

/// The file ends before a value does.
class CutOff : public FormatError {
public:
  using FormatError::FormatError;
};

/// Reads the items of a file in any of the three formats. A failure is a FormatError that holds
/// only the cause: the reader adds the place.
class Decoder {
public:
  Decoder(Content content, T7Format format, Progress progress);

  int32_t readInt() { return read<int32_t>(); }
  int64_t readLong() { return format_ == T7Format::Binary32 ? read<int32_t>() : read<int64_t>(); }
  void readLongs(std::span<int64_t> numbers) {
    if (format_ != T7Format::Binary || !isAtHand(numbers.size_bytes())) {
      for (int64_t& number : numbers) number = readLong();
      return;
    }
    const char* bytes = takeAtHand(numbers.size_bytes()).data();
    for (size_t i = 0; i < numbers.size(); ++i)
      std::memcpy(&numbers[i], bytes + i * sizeof(int64_t), sizeof(int64_t));
    itemOffset_ = offset() - sizeof(int64_t);
  }
  double readDouble() { return read<double>(); }
  /// An int length and raw bytes. Valid until the next call.
  std::string_view readString() {
    const int32_t size = readInt();
    return size >= 0 && isAtHand(size) ? takeAtHand(size) : takeString(size);
  }
  /// The state of a torch.Generator. Valid until the next call.
  std::string_view readGenerator();
  /// A storage's elements. In a binary file they are skipped, not read.
  Bytes readElements(Scalar scalar, int64_t count);

  bool atEnd();
  /// An ASCII file has no line end after its last number, which may thus have lost digits.
  bool endsInNumber() const { return endsInNumber_; }
  uint64_t offset() const { return bufferOffset_ + next_; }
  uint64_t remaining() const { return content_.size - offset(); }

  /// Throws for the item that was read last.
  [[noreturn]] void fail(const std::string& cause) const;
  /// Throws CutOff, for something that needs more bytes than remain.
  [[noreturn]] void failShort(const std::string& need) const;

  const Content& content() const { return content_; }

private:
  // Nearly every item of a binary file is in the buffer already, and takes these short ways.
  bool isAtHand(size_t size) const { return filled_ - next_ >= size && format_ != T7Format::Ascii; }
  std::string_view takeAtHand(size_t size) {
    itemOffset_ = offset();
    next_ += size;
    return {buffer_.data() + next_ - size, size};
  }
  template <typename Number>
  Number read() {
    if (!isAtHand(sizeof(Number))) return readNumber<Number>();
    Number number{};
    std::memcpy(&number, &takeAtHand(sizeof number).front(), sizeof number);
    return number;
  }

  std::string_view takeString(int32_t size);
  /// Up to `size` bytes from the current position, fewer only at the end of the file.
  std::string_view peek(size_t size) {
    if (filled_ - next_ < size) refill(size);
    return {buffer_.data() + next_, std::min(size, filled_ - next_)};
  }
  void refill(size_t size);
  std::string_view take(size_t size);
  std::string_view takeRaw(size_t size);
  void skip(uint64_t size);
  void skipSpace();
  std::string_view takeToken();

  template <typename Number>
  Number readNumber();
  template <typename Number>
  Bytes parseElements(Scalar scalar, int64_t count);

  Content content_;
  T7Format format_;
  Progress progress_;
  std::vector<char> buffer_;
  uint64_t bufferOffset_ = 0;
  size_t next_ = 0;
  size_t filled_ = 0;
  size_t readAhead_ = 0;
  uint64_t itemOffset_ = 0;
  bool endsInNumber_ = false;
};

}  // namespace wick::t7

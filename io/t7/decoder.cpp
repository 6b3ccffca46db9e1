#include "io/t7/decoder.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <limits>

#include "engine/base/text.h"
#include "io/t7/layout.h"

namespace wick::t7 {
namespace {

// Reading ahead starts small again after each skipped storage, so tensor data stays unread.
constexpr size_t leastReadAhead = 256;
constexpr size_t mostReadAhead = 256 << 10;
constexpr size_t longestToken = 400;

bool isSpace(char c) {
  return c == ' ' || c == '\n' || c == '\r' || c == '\t';
}

template <typename Number>
bool parseWhole(std::string_view token, Number& number) {
  const auto [stop, status] = std::from_chars(token.data(), token.data() + token.size(), number);
  return status == std::errc() && stop == token.data() + token.size();
}

/// What other C libraries and locales print: "0,5", "+1", "1.#INF", "-1.#IND", "1e999".
template <typename Number>
bool parseUnusual(std::string_view token, Number& number) {
  std::string text(token.starts_with('+') ? token.substr(1) : token);
  std::replace(text.begin(), text.end(), ',', '.');
  const size_t mark = text.find("1.#");
  if (mark <= 1)
    text.replace(mark, text.size(), text.find("INF") != std::string::npos ? "inf" : "nan");
  if (parseWhole(text, number)) return true;
  long double wide = 0;
  if (!parseWhole(text, wide)) return false;
  number = static_cast<Number>(wide);
  return true;
}

}  // namespace

Decoder::Decoder(Content content, T7Format format, Progress progress)
    : content_(std::move(content)), format_(format), progress_(std::move(progress)) {}

void Decoder::fail(const std::string& cause) const {
  if (endsInNumber_) throw CutOff("the file ends inside a number, so it is cut off", itemOffset_);
  throw FormatError(cause, itemOffset_);
}

void Decoder::failShort(const std::string& need) const {
  throw CutOff(fmt::format("{} but only {} follow{}, so the file is cut off or damaged", need,
                           plural(remaining(), "byte"), remaining() == 1 ? "s" : ""),
               itemOffset_);
}

void Decoder::refill(size_t size) {
  const size_t kept = filled_ - next_;
  if (kept == remaining()) return;
  if (kept > 0) std::memmove(buffer_.data(), buffer_.data() + next_, kept);
  bufferOffset_ += next_;
  next_ = 0;
  readAhead_ = std::clamp(2 * readAhead_, leastReadAhead, mostReadAhead);
  filled_ = std::min<uint64_t>(size + readAhead_, remaining());
  if (buffer_.size() < filled_) buffer_.resize(filled_);
  content_.read(bufferOffset_ + kept,
                std::as_writable_bytes(std::span(buffer_).subspan(kept, filled_ - kept)));
  progress_.report("Reading", bufferOffset_, content_.size);
}

std::string_view Decoder::take(size_t size) {
  itemOffset_ = offset();
  if (size > remaining()) throw CutOff("the file ends here, so it is cut off", itemOffset_);
  const std::string_view bytes = peek(size);
  next_ += size;
  return bytes;
}

std::string_view Decoder::takeRaw(size_t size) {
  if (format_ != T7Format::Ascii || size == 0) return take(size);
  const std::string_view line = take(size < remaining() ? size + 1 : size);
  if (line.size() > size && line.back() != '\n') {
    fail(fmt::format("{} of text do not end with the line, so an editor may have changed the file",
                     plural(size, "byte")));
  }
  return line.substr(0, size);
}

void Decoder::skip(uint64_t size) {
  if (size <= filled_ - next_) {
    next_ += size;
    return;
  }
  bufferOffset_ = offset() + size;
  next_ = filled_ = 0;
  // Past a small storage, reading through is cheaper than another call for each.
  constexpr uint64_t smallStorage = 8192;
  if (size > smallStorage) readAhead_ = 0;
}

void Decoder::skipSpace() {
  while (remaining() > 0 && isSpace(peek(1)[0])) ++next_;
}

std::string_view Decoder::takeToken() {
  skipSpace();
  const std::string_view ahead = peek(longestToken);
  const size_t size = std::find_if(ahead.begin(), ahead.end(), isSpace) - ahead.begin();
  const std::string_view token = take(std::max<size_t>(size, 1));
  endsInNumber_ = remaining() == 0;
  // One line end belongs to the number: a string may start with another.
  if (size < ahead.size() && ahead[size] == '\n') ++next_;
  return token;
}

template <typename Number>
Number Decoder::readNumber() {
  Number number{};
  if (format_ != T7Format::Ascii) {
    std::memcpy(&number, &take(sizeof number).front(), sizeof number);
    return number;
  }
  const std::string_view token = takeToken();
  if (parseWhole(token, number)) return number;
  if constexpr (std::is_floating_point_v<Number>) {
    if (parseUnusual(token, number)) return number;
  }
  fail(fmt::format("'{}' stands where a {}number belongs, so {}", printable(token.substr(0, 40)),
                   std::is_integral_v<Number> ? "whole " : "", damagedOrOwnLayout));
}

template int32_t Decoder::readNumber();
template int64_t Decoder::readNumber();
template double Decoder::readNumber();

std::string_view Decoder::takeString(int32_t size) {
  if (size < 0) fail(fmt::format("a string has the length {}", size));
  if (static_cast<uint64_t>(size) > remaining()) {
    failShort("a string needs " + plural(size, "byte"));
  }
  return takeRaw(size);
}

std::string_view Decoder::readGenerator() {
  if (format_ == T7Format::Binary) return take(generatorBytes);
  const std::string_view ahead = peek(generatorBytes + 1);
  if (format_ == T7Format::Ascii && ahead.size() > generatorBytes && ahead.back() == '\n') {
    return takeRaw(generatorBytes);
  }
  const bool padded = ahead.size() >= generator32Bytes &&
                      ahead.substr(packedGenerator32Bytes, 4) == std::string_view("\0\0\0\0", 4);
  return takeRaw(padded ? generator32Bytes : packedGenerator32Bytes);
}

template <typename Number>
Bytes Decoder::parseElements(Scalar scalar, int64_t count) {
  std::vector<std::byte> bytes(count * widthOf(scalar));
  for (int64_t i = 0; i < count; ++i) {
    const auto number = readNumber<Number>();
    if (scalar == Scalar::Half) {
      convertElements(Scalar::Float, &number, scalar, &bytes[i * widthOf(scalar)], 1);
    } else {
      std::memcpy(&bytes[i * sizeof number], &number, sizeof number);
    }
  }
  return ownedBytes(std::move(bytes));
}

Bytes Decoder::readElements(Scalar scalar, int64_t count) {
  if (count < 0) fail(fmt::format("a storage has {} elements", count));
  const Scalar stored = storedScalar(scalar, format_);
  const size_t width = widthOf(stored);
  const bool parsed = format_ == T7Format::Ascii && width > 1;
  // A number in text takes at least a digit and, but for the last, a separator.
  const uint64_t most = parsed ? (remaining() + 1) / 2 : remaining() >> std::countr_zero(width);
  if (static_cast<uint64_t>(count) > most) {
    failShort(fmt::format("a {} storage declares {}", nameOf(scalar), plural(count, "element")));
  }
  if (format_ != T7Format::Ascii) {
    Bytes bytes = content_.bytes.advanced(offset());
    skip(count * width);
    if (stored == scalar) return bytes;
    return castBytes(std::move(bytes), stored, scalar);
  }
  switch (scalar) {
    case Scalar::Short:
      return parseElements<int16_t>(scalar, count);
    case Scalar::Int:
      return parseElements<int32_t>(scalar, count);
    case Scalar::Long:
      return parseElements<int64_t>(scalar, count);
    case Scalar::Half:
    case Scalar::Float:
      return parseElements<float>(scalar, count);
    case Scalar::Double:
      return parseElements<double>(scalar, count);
    default:
      return ownedBytes(takeRaw(count));
  }
}

bool Decoder::atEnd() {
  if (format_ == T7Format::Ascii) skipSpace();
  return remaining() == 0;
}

}  // namespace wick::t7

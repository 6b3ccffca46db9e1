#include "io/pytorch/zip/inflater.h"

#include <zlib.h>

#include <algorithm>
#include <array>
#include <list>
#include <mutex>

#include "engine/base/error.h"
#include "engine/base/text.h"

namespace wick::pytorch {
namespace {

/// A place in the inflated bytes of one record.
class Cursor {
public:
  explicit Cursor(uint64_t number) : record(number) {
    if (inflateInit2(&stream_, -MAX_WBITS) != Z_OK) throw std::bad_alloc();
  }
  Cursor(const Cursor&) = delete;
  Cursor& operator=(const Cursor&) = delete;
  ~Cursor() { inflateEnd(&stream_); }

  uint64_t position() const { return stream_.total_out; }

  /// False if the stream is damaged or ends first.
  bool read(const Piece& stored, std::span<std::byte> target) {
    while (!target.empty()) {
      if (stream_.avail_in == 0) {
        stream_.avail_in = std::min<uint64_t>(input_.size(), stored.size - stream_.total_in);
        stream_.next_in = reinterpret_cast<Bytef*>(input_.data());
        stored.bytes.read(stream_.total_in, std::span(input_).first(stream_.avail_in));
      }
      const uInt room = std::min<size_t>(target.size(), INT32_MAX);
      stream_.next_out = reinterpret_cast<Bytef*>(target.data());
      stream_.avail_out = room;
      const int status = inflate(&stream_, Z_NO_FLUSH);
      target = target.subspan(room - stream_.avail_out);
      if (status != Z_OK) break;
    }
    return target.empty();
  }

  const uint64_t record;

private:
  z_stream stream_{};
  std::array<std::byte, 32768> input_;
};

}  // namespace

struct Inflater::Cursors {
  std::mutex mutex;
  /// The one that was used last is first.
  std::list<Cursor> idle;
};

class Inflater::Record : public Source {
public:
  Record(std::shared_ptr<Cursors> cursors, uint64_t number, std::string name, Piece stored)
      : cursors_(std::move(cursors)),
        number_(number),
        name_(std::move(name)),
        stored_(std::move(stored)) {}

  void read(uint64_t offset, std::span<std::byte> target) const override {
    constexpr size_t mostIdle = 8;
    constexpr uint64_t skipBytes = 65536;
    std::list<Cursor> own = takeCursor(offset);
    Cursor& cursor = own.front();
    std::vector<std::byte> skipped;
    while (cursor.position() < offset) {
      skipped.resize(std::min(skipBytes, offset - cursor.position()));
      if (!cursor.read(stored_, skipped)) fail();
    }
    if (!cursor.read(stored_, target)) fail();
    const std::scoped_lock lock(cursors_->mutex);
    cursors_->idle.splice(cursors_->idle.begin(), own);
    if (cursors_->idle.size() > mostIdle) cursors_->idle.pop_back();
  }

private:
  /// The nearest before `offset`, or a new one.
  std::list<Cursor> takeCursor(uint64_t offset) const {
    std::list<Cursor> own;
    const std::scoped_lock lock(cursors_->mutex);
    std::list<Cursor>& idle = cursors_->idle;
    const auto distance = [&](const Cursor& cursor) {
      return cursor.record == number_ && cursor.position() <= offset ? offset - cursor.position()
                                                                     : UINT64_MAX;
    };
    const auto nearest = std::ranges::min_element(idle, {}, distance);
    if (nearest != idle.end() && distance(*nearest) != UINT64_MAX) {
      own.splice(own.begin(), idle, nearest);
    } else {
      own.emplace_back(number_);
    }
    return own;
  }

  [[noreturn]] void fail() const {
    throw FormatError("the deflated record " + printable(name_) + " is damaged", 0);
  }

  std::shared_ptr<Cursors> cursors_;
  uint64_t number_;
  std::string name_;
  Piece stored_;
};

Inflater::Inflater() : cursors_(std::make_shared<Cursors>()) {}

Piece Inflater::inflated(std::string name, Piece stored, uint64_t size) {
  return {{std::make_shared<const Record>(cursors_, count_++, std::move(name), std::move(stored))},
          size};
}

}  // namespace wick::pytorch

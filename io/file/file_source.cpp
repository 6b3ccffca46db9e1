#include "io/file/file_source.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <ctime>

#include "engine/base/error.h"

namespace wick {
namespace {

bool sameTime(const timespec& a, const timespec& b) {
  return a.tv_sec == b.tv_sec && a.tv_nsec == b.tv_nsec;
}

/// File times advance in ticks of a few milliseconds, and a write within the tick of the last one
/// would go unseen. Waits for that tick to end.
void awaitNextTick(const timespec& changed) {
  constexpr int mostMilliseconds = 20;
  for (int waited = 0; waited < mostMilliseconds; ++waited) {
    timespec now{};
    ::clock_gettime(CLOCK_REALTIME_COARSE, &now);
    if (!sameTime(now, changed)) return;
    ::usleep(1000);
  }
}

}  // namespace

FileSource::FileSource(std::filesystem::path path)
    // O_NONBLOCK: opening a pipe must not wait for a writer.
    : path_(std::move(path)),
      descriptor_(::open(path_.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)) {
  constexpr std::string_view mustSeek =
      "Wick reads a file's parts in any order, so save it as a file first";
  if (!descriptor_ && path_ == "-")
    throw FileError(fmt::format("cannot read standard input: {}", mustSeek));
  if (!descriptor_ || ::fstat(descriptor_.get(), &opened_) != 0) throwSystemError("open", path_);
  if (S_ISFIFO(opened_.st_mode)) {
    throw FileError(fmt::format("cannot open {}: it is a pipe and not a regular file. {}",
                                path_.string(), mustSeek));
  }
  if (!S_ISREG(opened_.st_mode)) {
    throw FileError(fmt::format("cannot open {}: it is {}", path_.string(),
                                S_ISDIR(opened_.st_mode) ? "a folder" : "not a regular file"));
  }
  awaitNextTick(opened_.st_ctim);
}

void FileSource::read(uint64_t offset, std::span<std::byte> target) const {
  constexpr size_t smallRead = 4096;
  constexpr uint64_t blockBytes = 32768;
  if (target.size() > smallRead || offset + target.size() > size()) {
    readExactly(offset, target);
    return;
  }
  const std::scoped_lock lock(mutex_);
  if (offset < blockOffset_ || offset + target.size() > blockOffset_ + block_.size()) {
    std::vector<std::byte> block(std::min(blockBytes, size() - offset));
    readExactly(offset, block);
    block_ = std::move(block);
    blockOffset_ = offset;
  }
  std::memcpy(target.data(), block_.data() + (offset - blockOffset_), target.size());
}

void FileSource::readExactly(uint64_t offset, std::span<std::byte> target) const {
  while (!target.empty()) {
    const ssize_t got =
        ::pread(descriptor_.get(), target.data(), target.size(), static_cast<off_t>(offset));
    if (got < 0 && errno == EINTR) continue;
    if (got < 0) throwSystemError("read", path_);
    if (got == 0) {
      throwIfRewritten();
      throw FileError(fmt::format("cannot read {}: it ends at byte {}", path_.string(), offset));
    }
    target = target.subspan(got);
    offset += got;
  }
  throwIfRewritten();
}

bool FileSource::wasRewritten() const {
  struct stat now{};
  if (::fstat(descriptor_.get(), &now) != 0) return true;
  if (now.st_size != opened_.st_size || !sameTime(now.st_mtim, opened_.st_mtim)) return true;
  // A writer may put the modification time back. The change time still moves, and with nothing
  // else to explain it, the content is no longer to be trusted.
  return !sameTime(now.st_ctim, opened_.st_ctim) && now.st_nlink == opened_.st_nlink &&
         now.st_mode == opened_.st_mode && now.st_uid == opened_.st_uid &&
         now.st_gid == opened_.st_gid && !wasReplaced();
}

bool FileSource::wasReplaced() const {
  struct stat named{};
  return ::stat(path_.c_str(), &named) != 0 || named.st_ino != opened_.st_ino ||
         named.st_dev != opened_.st_dev;
}

void FileSource::throwIfRewritten() const {
  if (wasRewritten()) {
    throw FileError(
        fmt::format("{} changed on disk while it was open: open it again", path_.string()));
  }
}

}  // namespace wick

#include "io/file/atomic_file.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>

#include "engine/base/error.h"

namespace wick {
namespace {

namespace fs = std::filesystem;

constexpr mode_t newFileMode = 0666;

/// Follows links, also one whose target does not exist yet.
fs::path followLinks(const fs::path& target) {
  constexpr int mostLinks = 40;
  fs::path path = target.has_parent_path() ? target : "." / target;
  for (int links = 0; links < mostLinks; ++links) {
    std::error_code notALink;
    const fs::path next = fs::read_symlink(path, notALink);
    if (notALink) return path;
    path = path.parent_path() / next;
  }
  errno = ELOOP;
  throwSystemError("write", target);
}

[[noreturn]] void throwExists(const fs::path& target) {
  throw RequestError(fmt::format("{} exists: pass --force to replace it", target.string()));
}

}  // namespace

void checkTarget(const fs::path& target, bool replace) {
  struct stat status{};
  const bool exists = ::stat(target.c_str(), &status) == 0;
  if (!target.has_filename() || (exists && !S_ISREG(status.st_mode))) {
    throw FileError(
        fmt::format("cannot write {}: it is {}", target.string(),
                    !exists || S_ISDIR(status.st_mode) ? "a folder" : "not a regular file"));
  }
  if (exists && !replace) throwExists(target);
}

AtomicFile::AtomicFile(const fs::path& target, Options options)
    : shown_(target), target_(followLinks(target)), options_(options) {
  checkTarget(target, options.replace);
  if (!options.named) {
    descriptor_ = Descriptor(
        ::open(target_.parent_path().c_str(), O_TMPFILE | O_RDWR | O_CLOEXEC, newFileMode));
    temporary_ = fmt::format("/proc/self/fd/{}", descriptor_.get());
  }
  if (!descriptor_ || ::access(temporary_.c_str(), R_OK) != 0) openNamed();
  // The copy of a private file is private from its first byte.
  copyPermissions(S_IRUSR | S_IWUSR);
}

AtomicFile::~AtomicFile() {
  if (hasName_) ::unlink(temporary_.c_str());
}

fs::path AtomicFile::freshName() const {
  uint64_t random = 0;
  if (::getrandom(&random, sizeof random, 0) < 0) throwSystemError("write", shown_);
  return target_.parent_path() / fmt::format(".wick-{:016x}.tmp", random);
}

void AtomicFile::openNamed() {
  temporary_ = freshName();
  const int number = ::open(temporary_.c_str(), O_CREAT | O_EXCL | O_RDWR | O_CLOEXEC, newFileMode);
  if (number < 0) throwSystemError("write", shown_);
  descriptor_ = Descriptor(number);
  hasName_ = true;
}

void AtomicFile::write(std::span<const std::byte> bytes) {
  while (!bytes.empty()) {
    const ssize_t put = ::write(descriptor_.get(), bytes.data(), bytes.size());
    if (put < 0 && errno == EINTR) continue;
    if (put < 0) throwSystemError("write", shown_);
    bytes = bytes.subspan(put);
    written_ += put;
  }
  // The disk works while the file is read back, which leaves little for the final sync.
  constexpr uint64_t flushBytes = 8 << 20;
  if (written_ - flushed_ >= flushBytes && isSynced()) {
    ::sync_file_range(descriptor_.get(), static_cast<off_t>(flushed_),
                      static_cast<off_t>(written_ - flushed_), SYNC_FILE_RANGE_WRITE);
    flushed_ = written_;
  }
}

void AtomicFile::copyPermissions(mode_t added) {
  struct stat old{};
  if (::stat(target_.c_str(), &old) != 0) return;
  // Best effort: only root may give a file away, and some file systems have no modes.
  [[maybe_unused]] const int owned = ::fchown(descriptor_.get(), old.st_uid, old.st_gid);
  ::fchmod(descriptor_.get(), (old.st_mode & (S_IRWXU | S_IRWXG | S_IRWXO)) | added);
}

bool AtomicFile::isSynced() const {
  return !options_.isDerived || ::access(target_.c_str(), F_OK) == 0;
}

void AtomicFile::commit() {
  const bool syncs = isSynced();
  copyPermissions(0);
  if (syncs && ::fsync(descriptor_.get()) != 0) throwSystemError("write", shown_);
  if (!hasName_) giveName();
  moveIntoPlace();
  hasName_ = false;
  if (!syncs) return;
  const Descriptor folder(::open(target_.parent_path().c_str(), O_DIRECTORY | O_CLOEXEC));
  if (folder) ::fsync(folder.get());
}

void AtomicFile::giveName() {
  fs::path name = freshName();
  if (::linkat(AT_FDCWD, temporary_.c_str(), AT_FDCWD, name.c_str(), AT_SYMLINK_FOLLOW) != 0) {
    throwSystemError("write", shown_);
  }
  temporary_ = std::move(name);
  hasName_ = true;
}

void AtomicFile::moveIntoPlace() {
  if (!options_.replace) {
    if (::renameat2(AT_FDCWD, temporary_.c_str(), AT_FDCWD, target_.c_str(), RENAME_NOREPLACE) ==
        0) {
      return;
    }
    // Network file systems refuse the flag, so there the check cannot be part of the rename.
    if (errno == EEXIST || ::access(target_.c_str(), F_OK) == 0) throwExists(shown_);
  }
  if (::rename(temporary_.c_str(), target_.c_str()) != 0) throwSystemError("write", shown_);
}

}  // namespace wick

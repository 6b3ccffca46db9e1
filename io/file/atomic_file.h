#pragma once

#include <sys/types.h>

#include <filesystem>
#include <span>

#include "io/file/descriptor.h"

namespace wick {

/// A file that appears under its name only when it is whole and on the disk. Until `commit` the
/// old file is untouched, and destruction removes all that was written.
///
/// A symbolic link as the target stays a link: the file that it names is replaced. A replaced file
/// passes on its permissions.
class AtomicFile {
public:
  struct Options {
    /// Otherwise an existing target is a RequestError, both now and at `commit`.
    bool replace = false;
    /// Gives the temporary file a real name, for libraries that resolve paths. Without one, even a
    /// killed process leaves nothing behind on most file systems.
    bool named = false;
    /// It can be made again, like the result of a run, so it is synced only if it replaces a file.
    bool isDerived = false;
  };

  AtomicFile(const std::filesystem::path& target, Options options);
  AtomicFile(const AtomicFile&) = delete;
  AtomicFile& operator=(const AtomicFile&) = delete;
  ~AtomicFile();

  /// Appends, unbuffered.
  void write(std::span<const std::byte> bytes);

  /// Opens the temporary file, to read it back or to let a library write it.
  const std::filesystem::path& temporaryPath() const { return temporary_; }

  /// Syncs and renames.
  void commit();

private:
  bool isSynced() const;
  void openNamed();
  void copyPermissions(mode_t added);
  void giveName();
  void moveIntoPlace();
  std::filesystem::path freshName() const;

  /// As the user gave it, for messages.
  std::filesystem::path shown_;
  std::filesystem::path target_;
  std::filesystem::path temporary_;
  Options options_;
  Descriptor descriptor_;
  bool hasName_ = false;
  uint64_t written_ = 0;
  uint64_t flushed_ = 0;
};

/// Throws what AtomicFile would for a target that is a folder, a device, or not to be replaced.
void checkTarget(const std::filesystem::path& target, bool replace);

}  // namespace wick

#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>

namespace wick {

/// The root of Wick's errors. `what()` is a whole message, fit to show to the user.
class Error : public std::runtime_error {
public:
  using std::runtime_error::runtime_error;
};

/// A file cannot be opened, read or written.
class FileError : public Error {
public:
  using Error::Error;
};

/// A file's content is not what its format allows.
class FormatError : public Error {
public:
  FormatError(const std::string& message, uint64_t offset) : Error(message), offset_(offset) {}
  uint64_t offset() const { return offset_; }

private:
  uint64_t offset_;
};

/// The request cannot be met: a path leads nowhere, an edit has no faithful result.
class RequestError : public Error {
public:
  using Error::Error;
};

/// The work would pass one of the limits in docs/limits.md.
class LimitError : public Error {
public:
  using Error::Error;
};

/// A plugin cannot be loaded, or one of its libraries failed.
class DeviceError : public Error {
public:
  using Error::Error;
};

/// The user stopped the work.
class Cancelled : public Error {
public:
  Cancelled() : Error("cancelled") {}
};

}  // namespace wick

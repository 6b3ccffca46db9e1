#pragma once

#include <cstdint>
#include <string>

#include "engine/base/error.h"

namespace wick::compute {

/// Marks the operations that one module made. The tracer gives the numbers their meaning.
using Scope = uint32_t;
constexpr Scope noScope = UINT32_MAX;

/// Tracing met a shape or a setting that a primitive does not accept.
class ShapeError : public RequestError {
public:
  using RequestError::RequestError;
};

/// A gather or a scatter met an index outside its axis. The executor adds the scope.
class IndexError : public RequestError {
public:
  explicit IndexError(const std::string& message, Scope scope = noScope)
      : RequestError(message), scope_(scope) {}
  Scope scope() const { return scope_; }

private:
  Scope scope_;
};

/// The machine has no driver or no GPU. That is ordinary, unlike an installation that is broken.
class NoGpuError : public DeviceError {
public:
  using DeviceError::DeviceError;
};

/// The work needs more memory than the device has, or than the caller allows.
class MemoryError : public LimitError {
public:
  using LimitError::LimitError;
};

}  // namespace wick::compute

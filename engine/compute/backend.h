#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "engine/compute/errors.h"
#include "engine/compute/primitives.h"
#include "engine/compute/tensor.h"

namespace wick::compute {

/// A tensor on a device, in whatever layout its backend likes. It must not outlive the backend.
class Buffer {
public:
  explicit Buffer(ValueType type) : type_(std::move(type)) {}
  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;
  virtual ~Buffer() = default;

  const ValueType& type() const { return type_; }

private:
  ValueType type_;
};

using Buffers = std::vector<std::shared_ptr<Buffer>>;

/// Whose code ran an operation on a GPU.
enum class Route : uint8_t {
  Library,   ///< cuDNN or cuBLAS
  Own,       ///< Wick's kernel, since no library computes what Torch7 does
  Declined,  ///< Wick's kernel, since cuDNN had none for these arguments
};

/// Operations, counted by their route.
struct Routes {
  uint64_t library = 0;
  uint64_t own = 0;
  uint64_t declined = 0;

  void add(Route route) {
    ++(route == Route::Library ? library : route == Route::Own ? own : declined);
  }
  Routes& operator+=(const Routes& other) {
    library += other.library;
    own += other.own;
    declined += other.declined;
    return *this;
  }
  uint64_t total() const { return library + own + declined; }
};

/// By the name of the primitive.
using RouteCounts = std::map<std::string, Routes>;

/// A device that runs primitives, for one thread at a time. The same call gives the same bits
/// every time. Failures are DeviceError, MemoryError or IndexError, and leave it usable.
class Backend {
public:
  Backend() = default;
  Backend(const Backend&) = delete;
  Backend& operator=(const Backend&) = delete;
  virtual ~Backend() = default;

  /// For reports: "cpu", "cuda:0".
  virtual std::string name() const = 0;

  /// How many bytes of buffers the device could hold now.
  virtual uint64_t availableBytes() = 0;

  /// A buffer with the dense row-major elements that `fill` writes to host memory.
  virtual std::shared_ptr<Buffer> upload(const ValueType& type,
                                         const std::function<void(void*)>& fill) = 0;

  /// Shows `read` the dense row-major elements in host memory, valid during the call.
  virtual void download(const Buffer& buffer, const std::function<void(const void*)>& read) = 0;

  /// Runs any primitive but Load and Identity, and returns buffers of the types in `results`.
  /// An operand whose `use_count()` is 1 is needed by nothing else: its memory may be reused.
  virtual Buffers run(const Primitive& primitive, const Buffers& operands,
                      const std::vector<ValueType>& results) = 0;

  /// Waits for all that has been started, where `run` returns before its work is done.
  virtual void finish() {}

  /// What has run since the last call. The CPU counts nothing.
  virtual RouteCounts takeRoutes() { return {}; }
};

}  // namespace wick::compute

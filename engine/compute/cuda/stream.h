#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>

#include "engine/compute/cuda/array.h"
#include "engine/compute/cuda/status.h"

namespace wick::compute::cuda {

/// The one queue of work on a GPU, and its memory. Allocating and freeing take their turn in the
/// queue, so an array may be dropped as soon as its last use has been queued.
class Stream {
public:
  static constexpr size_t stagingBytes = size_t{32} << 20;

  explicit Stream(int device);
  Stream(const Stream&) = delete;
  Stream& operator=(const Stream&) = delete;
  ~Stream();

  cudaStream_t handle() const { return stream_.get(); }
  int device() const { return device_; }

  /// Makes this GPU the calling thread's. CUDA keeps that choice per thread.
  void makeCurrent() const;

  /// Uninitialised, and not to outlive the stream. Throws MemoryError.
  std::shared_ptr<void> allocate(size_t bytes);
  Array allocate(const ValueType& type) { return {type, allocate(type.bytes())}; }
  uint64_t freeBytes() const;

  void fillWithZeros(const Array& array);

  /// `fill` writes the elements to pinned memory, and the copy is queued. It waits only when that
  /// memory is used up, or the array is larger than all of it.
  void upload(const std::function<void(void*)>& fill, const Array& to);
  /// Waits for the queue to empty.
  void download(const Array& from, void* to);
  void wait();

private:
  void release(void* memory) const noexcept;

  int device_;
  Owned<cudaMemPool_t, cudaMemPoolDestroy> pool_;  ///< Null if the driver has no pools.
  Owned<cudaStream_t, cudaStreamDestroy> stream_;
  Owned<void*, cudaFreeHost> staging_;
  size_t staged_ = 0;  ///< The bytes at its start that queued copies may still read.
};

}  // namespace wick::compute::cuda

#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

#include "engine/compute/cuda/array.h"
#include "engine/compute/cuda/status.h"

namespace wick::compute::cuda {

/// The one queue of work on a GPU, and its memory. Allocating and freeing take their turn in the
/// queue, so an array may be dropped as soon as its last use has been queued.
class Stream {
public:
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

  /// These two wait for the queue to empty, so the host memory is the caller's again afterwards.
  void upload(const void* from, const Array& to);
  void download(const Array& from, void* to);

private:
  void release(void* memory) const noexcept;

  int device_;
  Owned<cudaMemPool_t, cudaMemPoolDestroy> pool_;  ///< Null if the driver has no pools.
  Owned<cudaStream_t, cudaStreamDestroy> stream_;
};

}  // namespace wick::compute::cuda

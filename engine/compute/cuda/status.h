#pragma once

// Turns the statuses of the CUDA runtime, cuBLAS and cuDNN into errors, and owns their handles.
// `call` names the function that returned the status.

#include <cublas_v2.h>
#include <cuda_runtime_api.h>
#include <cudnn.h>

#include <memory>
#include <type_traits>

#include "engine/compute/backend.h"

namespace wick::compute::cuda {

/// Throws MemoryError or DeviceError unless the call succeeded.
void check(cudaError_t status, const char* call);
void check(cublasStatus_t status, const char* call);
void check(cudnnStatus_t status, const char* call);

/// False if cuDNN has no kernel for these arguments. Throws on any other failure.
bool accepted(cudnnStatus_t status, const char* call);
/// The same, as Library or Declined.
Route routeAfter(cudnnStatus_t status, const char* call);

/// For destructors, which cannot throw: remembers a failure for `checkReleases`.
void noteRelease(int status) noexcept;

/// Throws DeviceError if this thread failed to release something since it last asked.
void checkReleases();
void forgetReleases() noexcept;

template <auto destroy>
struct Destroy {
  template <class Handle>
  void operator()(Handle handle) const noexcept {
    noteRelease(destroy(handle));
  }
};

template <class Handle, auto destroy>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, Destroy<destroy>>;

/// Owns what `function(&handle, arguments...)` makes.
template <class Owner, class Function, class... Arguments>
Owner create(const char* call, Function function, Arguments... arguments) {
  typename Owner::pointer handle = nullptr;
  check(function(&handle, arguments...), call);
  return Owner(handle);
}

}  // namespace wick::compute::cuda

#include "engine/compute/cuda/status.h"

#include <fmt/format.h>

#include <array>
#include <utility>

#include "engine/base/text.h"
#include "engine/compute/errors.h"

namespace wick::compute::cuda {
namespace {

thread_local int failedRelease = 0;

/// The runtime keeps its last error, and Thrust and cuDNN would take it for that of their next
/// launch.
void clearLastError() {
  static_cast<void>(cudaGetLastError());
}

[[noreturn]] void fail(const char* call, const char* reason, bool outOfMemory) {
  clearLastError();
  if (outOfMemory) throw MemoryError(fmt::format("the GPU ran out of memory in {}", call));
  throw DeviceError(fmt::format("{}: {}", call, reason));
}

/// These are filed under "not supported", but no other arguments would fare better.
bool meansBrokenInstallation(cudnnStatus_t status) {
  return status == CUDNN_STATUS_NOT_SUPPORTED_ARCH_MISMATCH ||
         status == CUDNN_STATUS_NOT_SUPPORTED_INCOMPATIBLE_CUDA_DRIVER ||
         status == CUDNN_STATUS_NOT_SUPPORTED_INCOMPATIBLE_CUDART ||
         status == CUDNN_STATUS_NOT_SUPPORTED_SUBLIBRARY_UNAVAILABLE ||
         status == CUDNN_STATUS_NOT_SUPPORTED_RUNTIME_PREREQUISITE_MISSING;
}

/// cuDNN's own account of its last failure, which it then forgets.
std::string takeCudnnDetail() {
  std::array<char, 512> text{};
  cudnnGetLastErrorString(text.data(), text.size() - 1);
  return printable(text.data());
}

}  // namespace

void check(cudaError_t status, const char* call) {
  if (status == cudaSuccess) return;
  fail(call, cudaGetErrorString(status), status == cudaErrorMemoryAllocation);
}

void check(cublasStatus_t status, const char* call) {
  if (status == CUBLAS_STATUS_SUCCESS) return;
  fail(call, cublasGetStatusString(status), status == CUBLAS_STATUS_ALLOC_FAILED);
}

void check(cudnnStatus_t status, const char* call) {
  if (status == CUDNN_STATUS_SUCCESS) return;
  const std::string detail = takeCudnnDetail();
  const std::string reason = fmt::format(
      "{}{}{}", cudnnGetErrorString(status), detail.empty() ? "" : " (" + detail + ")",
      meansBrokenInstallation(status)
          ? "; the installation of cuDNN is incomplete, or does not suit this GPU or CUDA"
          : "");
  fail(call, reason.c_str(), status == CUDNN_STATUS_INTERNAL_ERROR_DEVICE_ALLOCATION_FAILED);
}

bool accepted(cudnnStatus_t status, const char* call) {
  if (CUDNN_STATUS_CATEGORY(status) == CUDNN_STATUS_NOT_SUPPORTED &&
      !meansBrokenInstallation(status)) {
    clearLastError();
    takeCudnnDetail();
    return false;
  }
  check(status, call);
  return true;
}

Route routeAfter(cudnnStatus_t status, const char* call) {
  return accepted(status, call) ? Route::Library : Route::Declined;
}

void noteRelease(int status) noexcept {
  if (status == 0) return;
  clearLastError();
  failedRelease = status;
}

void checkReleases() {
  if (const int status = std::exchange(failedRelease, 0)) {
    throw DeviceError(fmt::format("releasing memory or a handle failed with status {}", status));
  }
}

void forgetReleases() noexcept {
  failedRelease = 0;
}

}  // namespace wick::compute::cuda

#include "engine/compute/cuda/stream.h"

#include <fmt/format.h>

#include "engine/base/text.h"
#include "engine/compute/errors.h"

namespace wick::compute::cuda {

Stream::Stream(int device) : device_(device) {
  makeCurrent();
  stream_ = create<decltype(stream_)>("cudaStreamCreateWithFlags", cudaStreamCreateWithFlags,
                                      cudaStreamNonBlocking);
  staging_ = create<decltype(staging_)>("cudaHostAlloc", cudaHostAlloc, stagingBytes,
                                        cudaHostAllocDefault);
  int hasPools = 0;
  check(cudaDeviceGetAttribute(&hasPools, cudaDevAttrMemoryPoolsSupported, device),
        "cudaDeviceGetAttribute");
  if (hasPools == 0) return;

  cudaMemPoolProps properties{};
  properties.allocType = cudaMemAllocationTypePinned;
  properties.location.type = cudaMemLocationTypeDevice;
  properties.location.id = device;
  pool_ = create<decltype(pool_)>("cudaMemPoolCreate", cudaMemPoolCreate, &properties);
  // Otherwise the pool hands its idle memory back at every wait.
  uint64_t keep = UINT64_MAX;
  check(cudaMemPoolSetAttribute(pool_.get(), cudaMemPoolAttrReleaseThreshold, &keep),
        "cudaMemPoolSetAttribute");
}

Stream::~Stream() {
  noteRelease(cudaStreamSynchronize(handle()));
}

void Stream::makeCurrent() const {
  check(cudaSetDevice(device_), "cudaSetDevice");
}

std::shared_ptr<void> Stream::allocate(size_t bytes) {
  void* memory = nullptr;
  try {
    if (pool_) {
      check(cudaMallocFromPoolAsync(&memory, bytes, pool_.get(), handle()),
            "cudaMallocFromPoolAsync");
    } else {
      check(cudaMalloc(&memory, bytes), "cudaMalloc");
    }
  } catch (const MemoryError&) {
    throw MemoryError(fmt::format("the GPU ran out of memory: there is no room for another {}",
                                  formatBytes(bytes)));
  }
  return {memory, [this](void* unused) { release(unused); }};
}

void Stream::release(void* memory) const noexcept {
  noteRelease(cudaSetDevice(device_));
  if (pool_) {
    noteRelease(cudaFreeAsync(memory, handle()));
  } else {
    noteRelease(cudaStreamSynchronize(handle()));
    noteRelease(cudaFree(memory));
  }
}

uint64_t Stream::freeBytes() const {
  size_t free = 0;
  size_t total = 0;
  check(cudaMemGetInfo(&free, &total), "cudaMemGetInfo");
  if (!pool_) return free;
  const auto bytes = [&](cudaMemPoolAttr attribute) {
    uint64_t value = 0;
    check(cudaMemPoolGetAttribute(pool_.get(), attribute, &value), "cudaMemPoolGetAttribute");
    return value;
  };
  return free + bytes(cudaMemPoolAttrReservedMemCurrent) - bytes(cudaMemPoolAttrUsedMemCurrent);
}

void Stream::fillWithZeros(const Array& array) {
  check(cudaMemsetAsync(array.data(), 0, array.bytes(), handle()), "cudaMemsetAsync");
}

void Stream::wait() {
  check(cudaStreamSynchronize(handle()), "cudaStreamSynchronize");
  staged_ = 0;
}

void Stream::upload(const std::function<void(void*)>& fill, const Array& to) {
  const auto copyFrom = [&](void* host) {
    fill(host);
    check(cudaMemcpyAsync(to.data(), host, to.bytes(), cudaMemcpyHostToDevice, handle()),
          "cudaMemcpyAsync");
  };
  if (to.bytes() > stagingBytes) {
    const auto host = std::make_unique_for_overwrite<std::byte[]>(to.bytes());
    copyFrom(host.get());
    return wait();
  }
  constexpr size_t alignment = 256;
  const size_t bytes = (to.bytes() + alignment - 1) / alignment * alignment;
  if (staged_ + bytes > stagingBytes) wait();
  copyFrom(static_cast<std::byte*>(staging_.get()) + staged_);
  staged_ += bytes;
}

void Stream::download(const Array& from, void* to) {
  check(cudaMemcpyAsync(to, from.data(), from.bytes(), cudaMemcpyDeviceToHost, handle()),
        "cudaMemcpyAsync");
  wait();
}

}  // namespace wick::compute::cuda

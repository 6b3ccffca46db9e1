// The CUDA runtime.

#include <cstring>
#include <utility>

#include "engine/compute/cuda/kernels/kernels.h"
#include "tests/cuda/stand_in/device.h"

using namespace stand_in;

struct CUmemPoolHandle_st {};

namespace {

cudaError_t call(const char* name, const std::function<void()>& body, bool releases = false) {
  const std::optional<Refusal> refusal = attempt(name, body, releases);
  if (!refusal) return cudaSuccess;
  if (refusal->kind == Refusal::OutOfMemory) return lastError() = cudaErrorMemoryAllocation;
  return lastError() = refusal->kind == Refusal::Invalid ? cudaErrorInvalidValue : cudaErrorUnknown;
}

cudaError_t releasingCall(const char* name, const std::function<void()>& body) {
  return call(name, body, true);
}

void requireDevice(int device) {
  require(device >= 0 && device < machine().gpus, "there is no such device");
}

}  // namespace

/// kernels.cu has this from nvcc.
int wick::compute::cuda::kernels::oldestCapability() {
  return 75;
}

const char* cudaGetErrorString(cudaError_t error) {
  if (error == cudaErrorInvalidValue) return "invalid argument";
  return error == cudaErrorMemoryAllocation ? "out of memory" : "unknown error";
}

cudaError_t cudaGetLastError() {
  return std::exchange(lastError(), cudaSuccess);
}

cudaError_t cudaGetDeviceCount(int* count) {
  if (machine().startStatus != cudaSuccess) return machine().startStatus;
  return call(__func__, [&] { *count = machine().gpus; });
}

cudaError_t cudaDriverGetVersion(int* driverVersion) {
  return call(__func__, [&] { *driverVersion = machine().driverVersion; });
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* prop, int device) {
  return call("cudaGetDeviceProperties", [&] {
    requireDevice(device);
    *prop = {.name = "Stand-in (not a GPU)"};
    prop->totalGlobalMem = machine().memoryBytes;
    prop->major = machine().capability / 10;
    prop->minor = machine().capability % 10;
  });
}

cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attr, int device) {
  return call(__func__, [&] {
    requireDevice(device);
    require(attr == cudaDevAttrMemoryPoolsSupported, "this attribute is not modelled");
    *value = static_cast<int>(machine().hasMemoryPools);
  });
}

cudaError_t cudaSetDevice(int device) {
  return releasingCall(__func__, [&] {
    requireDevice(device);
    currentDevice() = device;
  });
}

cudaError_t cudaMemGetInfo(size_t* free, size_t* total) {
  return call(__func__, [&] {
    *total = machine().memoryBytes;
    *free = *total - std::min(*total, usedBytes());
  });
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* pStream, unsigned flags) {
  return call(__func__, [&] {
    require(flags <= cudaStreamNonBlocking, "unknown flags");
    *pStream = new CUstream_st{currentDevice()};
    acquire("streams", *pStream);
  });
}

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
  return releasingCall(__func__, [&] {
    release("streams", stream);
    delete stream;
  });
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
  return releasingCall(__func__, [&] {
    requireLive("streams", stream);
    runQueue();
  });
}

cudaError_t cudaLaunchHostFunc(cudaStream_t stream, cudaHostFn_t fn, void* userData) {
  return call(__func__, [&] { enqueue(stream, [=] { fn(userData); }); });
}

cudaError_t cudaMemPoolCreate(cudaMemPool_t* memPool, const cudaMemPoolProps* poolProps) {
  return call(__func__, [&] {
    require(machine().hasMemoryPools, "the device has no memory pools");
    require(poolProps->allocType == cudaMemAllocationTypePinned &&
                poolProps->location.type == cudaMemLocationTypeDevice &&
                poolProps->location.id == currentDevice(),
            "not a pool of the current device's memory");
    *memPool = new CUmemPoolHandle_st;
    acquire("pools", *memPool);
  });
}

cudaError_t cudaMemPoolDestroy(cudaMemPool_t memPool) {
  return releasingCall(__func__, [&] {
    release("pools", memPool);
    delete memPool;
  });
}

cudaError_t cudaMemPoolSetAttribute(cudaMemPool_t memPool, cudaMemPoolAttr attr, void* value) {
  return call(__func__, [&] {
    requireLive("pools", memPool);
    requireHostMemory(value);
    require(attr == cudaMemPoolAttrReleaseThreshold, "this attribute is not modelled");
  });
}

cudaError_t cudaMemPoolGetAttribute(cudaMemPool_t memPool, cudaMemPoolAttr attr, void* value) {
  return call(__func__, [&] {
    requireLive("pools", memPool);
    require(attr == cudaMemPoolAttrReservedMemCurrent || attr == cudaMemPoolAttrUsedMemCurrent,
            "this attribute is not modelled");
    *static_cast<uint64_t*>(value) = usedBytes();
  });
}

cudaError_t cudaMallocFromPoolAsync(void** ptr, size_t size, cudaMemPool_t memPool,
                                    cudaStream_t stream) {
  return call(__func__, [&] {
    requireLive("pools", memPool);
    requireStream(stream);
    *ptr = allocateMemory(size);
  });
}

cudaError_t cudaFreeAsync(void* devPtr, cudaStream_t hStream) {
  return releasingCall(__func__, [&] {
    require(machine().hasMemoryPools, "the device has no memory pools");
    requireStream(hStream);
    freeMemory(devPtr);
  });
}

cudaError_t cudaMalloc(void** devPtr, size_t size) {
  return call(__func__, [&] { *devPtr = allocateMemory(size); });
}

cudaError_t cudaFree(void* devPtr) {
  return releasingCall(__func__, [&] {
    require(isIdle(), "queued work may still use the memory");
    freeMemory(devPtr);
    runQueue();
  });
}

cudaError_t cudaHostAlloc(void** pHost, size_t size, unsigned flags) {
  return call(__func__, [&] {
    require(flags == cudaHostAllocDefault, "these flags are not modelled");
    *pHost = ::operator new(size);
    acquire("pinned blocks", *pHost);
  });
}

cudaError_t cudaFreeHost(void* ptr) {
  return releasingCall(__func__, [&] {
    require(isIdle(), "a queued copy may still read the memory");
    release("pinned blocks", ptr);
    ::operator delete(ptr);
  });
}

cudaError_t cudaMemsetAsync(void* devPtr, int value, size_t count, cudaStream_t stream) {
  return call(__func__, [&] {
    requireDeviceMemory(devPtr, count);
    enqueue(stream, [=] { std::memset(devPtr, value, count); });
  });
}

cudaError_t cudaMemcpyAsync(void* dst, const void* src, size_t count, cudaMemcpyKind kind,
                            cudaStream_t stream) {
  return call(__func__, [&] {
    const bool up = kind == cudaMemcpyHostToDevice;
    require(up || kind == cudaMemcpyDeviceToHost, "this direction is not modelled");
    requireDeviceMemory(up ? dst : src, count);
    requireHostMemory(up ? src : dst);
    enqueue(stream, [=] { std::memcpy(dst, src, count); });
  });
}

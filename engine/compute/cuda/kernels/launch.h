#pragma once

// nvcc compiles the kernels for the GPU. The tests compile the same source for the host, with
// THRUST_DEVICE_SYSTEM_CPP; there a kernel becomes a host function in the stream's queue.

#include <thrust/execution_policy.h>
#include <thrust/for_each.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/system_error.h>

#include <memory>

#include "engine/compute/cuda/kernels/kernels.h"

#ifdef __CUDACC__
#define WICK_KERNEL __host__ __device__
#else
#define WICK_KERNEL
#endif

// An array that is indexed at run time cannot stay among a kernel's parameters: every thread would
// copy the whole body to its stack. So a loop over one has a fixed bound, and is unrolled.
#ifdef __CUDA_ARCH__
#define WICK_UNROLL _Pragma("unroll")
#else
#define WICK_UNROLL
#endif

namespace wick::compute::cuda::kernels {

/// Queues `body(i)` for every i below `count`, in no order, and does not wait. The body must hold
/// only values and device pointers. This is the one algorithm of Thrust's in use: its reductions
/// by key may add in another order each time, and its sorts allocate behind the stream's back.
template <class Body>
void forEach(Stream& stream, int64_t count, const Body& body) {
#ifdef __CUDACC__
  try {
    thrust::for_each_n(thrust::cuda::par_nosync.on(stream.handle()),
                       thrust::counting_iterator<int64_t>(0), count, body);
  } catch (const thrust::system_error& error) {
    check(static_cast<cudaError_t>(error.code().value()), "launching a kernel");
  }
#else
  struct Task {
    int64_t count;
    Body body;
  };
  const auto run = [](void* data) {
    const std::unique_ptr<Task> task(static_cast<Task*>(data));
    // Backwards, so that a kernel that relies on the order gives a wrong result.
    thrust::for_each_n(thrust::device, thrust::counting_iterator<int64_t>(1), task->count,
                       [&](int64_t i) { task->body(task->count - i); });
  };
  auto task = std::make_unique<Task>(Task{count, body});
  check(cudaLaunchHostFunc(stream.handle(), run, task.get()), "launching a kernel");
  static_cast<void>(task.release());  // NOLINT(bugprone-unused-return-value): `run` owns it now.
#endif
}

template <class T, class Value>
struct Assign {
  T* y;
  Value value;

  WICK_KERNEL void operator()(int64_t i) const { y[i] = static_cast<T>(value(i)); }
};

/// Queues y[i] = value(i) for every element.
template <class T, class Value>
void generate(Stream& stream, const Array& y, const Value& value) {
  forEach(stream, y.count(), Assign<T, Value>{y.as<T>(), value});
}

/// Calls `function` with a float or a double, whichever `array` holds. nvcc allows no kernel
/// inside such a generic lambda, so it should only call a template.
template <class Function>
void withReal(const Array& array, const Function& function) {
  if (array.isFloat()) {
    function(float{});
  } else {
    function(double{});
  }
}

}  // namespace wick::compute::cuda::kernels

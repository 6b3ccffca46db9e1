#include "engine/compute/cuda/descriptors.h"
#include "engine/compute/cuda/kernels/kernels.h"
#include "engine/compute/cuda/libraries.h"

namespace wick::compute::cuda {
namespace {

Route cudnnPool(Gpu& gpu, const Pool& pool, const Array& x, const Array& y) {
  if (!suitsCudnn(pool, x.shape, y.shape)) return Route::Own;
  const Blend blend(x.element);
  return routeAfter(cudnnPoolingForward(gpu.cudnn(), describePooling(pool).get(), blend.one,
                                        describeTensor(x).get(), x.data(), blend.zero,
                                        describeTensor(y).get(), y.data()),
                    "cudnnPoolingForward");
}

Route cudnnAverageGradient(const Pool& pool, const LibraryCall& call) {
  const Array& x = call.operands[0];
  const Array& dy = call.operands[1];
  if (!suitsCudnn(pool, x.shape, dy.shape)) return Route::Own;
  const Blend blend(x.element);
  const TensorDescriptor input = describeTensor(x);
  const TensorDescriptor output = describeTensor(dy);
  // An average's gradient does not depend on y, so dy takes its place.
  return routeAfter(
      cudnnPoolingBackward(call.gpu.cudnn(), describePooling(pool).get(), blend.one, output.get(),
                           dy.data(), output.get(), dy.data(), input.get(), x.data(), blend.zero,
                           input.get(), call.results[0].data()),
      "cudnnPoolingBackward");
}

}  // namespace

Route compute(const Pool& settings, const LibraryCall& call) {
  const Array& x = call.operands[0];
  const Array& y = call.results[0];
  const Route route = cudnnPool(call.gpu, settings, x, y);
  if (route != Route::Library) {
    kernels::pool(call.gpu.stream(), settings, x, y);
  } else if (settings.function == PoolFunction::Max) {
    kernels::mendMaxima(call.gpu.stream(), settings.window, x, y);
  }
  return route;
}

Route compute(const PoolGradient& settings, const LibraryCall& call) {
  const Pool& pool = settings.pool;
  Stream& stream = call.gpu.stream();
  const Array& dy = call.operands[1];
  const Array& dx = call.results[0];
  if (pool.function == PoolFunction::Max) {
    // cuDNN does not say which of several equal maxima gets the gradient, and after a ReLU most
    // windows have several.
    const Array positions = stream.allocate({Element::Index, dy.shape});
    kernels::maxPoolIndices(stream, pool.window, call.operands[0], positions);
    kernels::maxPoolGradient(stream, pool.window, positions, dy, dx);
    return Route::Own;
  }
  const Route route = cudnnAverageGradient(pool, call);
  if (route != Route::Library) kernels::averagePoolGradient(stream, pool, dy, dx);
  return route;
}

}  // namespace wick::compute::cuda

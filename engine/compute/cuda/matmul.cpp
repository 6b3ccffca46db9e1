#include "engine/compute/cuda/kernels/kernels.h"
#include "engine/compute/cuda/libraries.h"

namespace wick::compute::cuda {
namespace {

int64_t rowsOf(const Array& matrices) {
  return matrices.shape[matrices.shape.size() - 2];
}

int64_t columnsOf(const Array& matrices) {
  return matrices.shape.back();
}

/// cuBLAS is column-major, so it sees each of our matrices transposed: we ask for y' = b' a'.
template <class T, class Gemm>
cublasStatus_t multiply(Gemm gemm, const MatMul& settings, const LibraryCall& call) {
  const Array& a = call.operands[0];
  const Array& b = call.operands[1];
  const Array& y = call.results[0];
  const auto operation = [](bool transpose) { return transpose ? CUBLAS_OP_T : CUBLAS_OP_N; };
  const auto elements = [](const Array& array) { return rowsOf(array) * columnsOf(array); };
  const int64_t depth = settings.transposeA ? rowsOf(a) : columnsOf(a);
  const T one = 1;
  const T zero = 0;
  return gemm(call.gpu.cublas(), operation(settings.transposeB), operation(settings.transposeA),
              columnsOf(y), rowsOf(y), depth, &one, b.as<T>(), columnsOf(b), elements(b), a.as<T>(),
              columnsOf(a), elements(a), &zero, y.as<T>(), columnsOf(y), elements(y),
              y.count() / elements(y));
}

}  // namespace

Route compute(const MatMul& settings, const LibraryCall& call) {
  const Array& y = call.results[0];
  check(y.isFloat() ? multiply<float>(cublasSgemmStridedBatched_64, settings, call)
                    : multiply<double>(cublasDgemmStridedBatched_64, settings, call),
        "cublasGemmStridedBatched");
  if (call.operands.size() == 3) {
    const Array bias = call.operands[2].reshaped({1, columnsOf(y)});
    kernels::binary(call.gpu.stream(), BinaryFunction::Add, y, bias, y);
  }
  return Route::Library;
}

}  // namespace wick::compute::cuda

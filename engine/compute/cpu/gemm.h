#pragma once

#include <cstdint>

namespace wick::compute::cpu {

/// Row-major elements, with `stride` from one stored row to the next.
template <class T>
struct Matrix {
  const T* data;
  int64_t stride;
  bool transposed = false;
};

/// result (rows x columns) = a (rows x depth) times b (depth x columns), or += that.
template <class T>
struct Gemm {
  int64_t rows, columns, depth;
  Matrix<T> a, b;
  T* result;
  int64_t resultStride;
  bool accumulate = false;
};

/// On all cores: double by BLAS, and float mostly by oneDNN.
void multiply(const Gemm<float>& gemm);
void multiply(const Gemm<double>& gemm);

/// OpenBLAS's own threads would spin on the cores that OpenMP's need, and the other way round. This
/// turns them off; `multiply` divides its work by OpenMP.
void keepBlasOnCallingThread();

/// With AVX2 alone, oneDNN takes twice as long over a transposed left matrix, as in the gradient of
/// a weight. OpenBLAS has plainer kernels for a processor that is newer than it is.
bool blasTransposesFaster();

}  // namespace wick::compute::cpu

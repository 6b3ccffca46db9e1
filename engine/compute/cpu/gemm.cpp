#include "engine/compute/cpu/gemm.h"

#include <cblas.h>
#include <oneapi/dnnl/dnnl.h>

#include <algorithm>
#include <climits>
#include <string_view>

#include "engine/compute/cpu/kernels.h"
#include "engine/compute/cpu/onednn.h"
#include "engine/compute/cpu/tiles.h"
#include "engine/compute/errors.h"

namespace wick::compute::cpu {
namespace {

/// Multiply-adds that take about as long as touching one element in memory.
constexpr int64_t productsPerElement = 8;

/// Up to this many multiply-adds, BLAS is done before oneDNN has woken its threads.
constexpr int64_t fewProducts = int64_t{1} << 17;

/// `blas` is cblas_sgemm or cblas_dgemm.
template <class T, class Blas>
void multiplyOnThisThread(const Gemm<T>& gemm, Blas blas) {
  const auto form = [](const Matrix<T>& m) { return m.transposed ? CblasTrans : CblasNoTrans; };
  const auto narrow = [](int64_t size) { return static_cast<blasint>(size); };
  blas(CblasRowMajor, form(gemm.a), form(gemm.b), narrow(gemm.rows), narrow(gemm.columns),
       narrow(gemm.depth), 1, gemm.a.data, narrow(gemm.a.stride), gemm.b.data,
       narrow(gemm.b.stride), gemm.accumulate ? 1 : 0, gemm.result, narrow(gemm.resultStride));
}

template <class T, class Blas>
void multiplyInParts(const Gemm<T>& gemm, Blas blas) {
  const bool byRows = gemm.rows >= gemm.columns;
  const int64_t cost = std::min(gemm.rows, gemm.columns) * gemm.depth / productsPerElement;
  parallelFor(std::max(gemm.rows, gemm.columns), cost, [&](int64_t begin, int64_t end) {
    Gemm<T> part = gemm;
    if (byRows) {
      part.rows = end - begin;
      part.a.data += begin * (gemm.a.transposed ? 1 : gemm.a.stride);
      part.result += begin * gemm.resultStride;
    } else {
      part.columns = end - begin;
      part.b.data += begin * (gemm.b.transposed ? gemm.b.stride : 1);
      part.result += begin;
    }
    multiplyOnThisThread(part, blas);
  });
}

template <class T>
bool suitsBlas(const Gemm<T>& gemm) {
  return std::max({gemm.rows, gemm.columns, gemm.depth, gemm.a.stride, gemm.b.stride,
                   gemm.resultStride}) <= INT_MAX;
}

/// One matrix of an operand whose last two axes lie innermost, in either order.
template <class T>
Matrix<T> matrixOf(const Array& array, int64_t index, bool transposed) {
  const int64_t rows = array.shape[array.shape.size() - 2];
  const int64_t columns = array.shape.back();
  const bool byRows = array.hasLayout(rowMajor(array.shape.size()));
  return {array.as<T>() + index * rows * columns, byRows ? columns : rows, transposed == byRows};
}

Array withMatricesInnermost(Arena& arena, const Array& array) {
  return array.shape.size() == 2 || array.layout[0] == 0 ? array : inRowMajor(arena, array);
}

/// A few rows times a matrix that fits the cache, as at each step of a recurrent layer. Packing the
/// matrix is then much of the work, and needs doing only once. The choice goes by shapes alone, so
/// that equal products give equal bits.
bool isStepProduct(const MatMul& settings, const Array& a, const Array& b, const Array& y) {
  constexpr int64_t mostRows = 256;
  constexpr int64_t mostWeights = int64_t{1} << 22;
  return y.isFloat() && y.shape.size() == 2 && !settings.transposeA && y.shape[0] <= mostRows &&
         b.count() <= mostWeights && std::min(b.shape[0], b.shape[1]) >= 64 &&
         y.count() * a.shape[1] > 8 * fewProducts;
}

}  // namespace

bool blasTransposesFaster() {
  static const std::string_view kernels = openblas_get_corename();
  return OneDnn::stopsAtAvx2() && (kernels == "Zen" || kernels == "Haswell");
}

void multiply(const Gemm<float>& gemm) {
  if (gemm.rows * gemm.columns <= fewProducts / gemm.depth && suitsBlas(gemm)) {
    multiplyOnThisThread(gemm, cblas_sgemm);
    return;
  }
  if (gemm.a.transposed && suitsBlas(gemm) && blasTransposesFaster())
    return multiplyInParts(gemm, cblas_sgemm);
  const auto form = [](const Matrix<float>& m) { return m.transposed ? 'T' : 'N'; };
  const dnnl_status_t status =
      dnnl_sgemm(form(gemm.a), form(gemm.b), gemm.rows, gemm.columns, gemm.depth, 1, gemm.a.data,
                 gemm.a.stride, gemm.b.data, gemm.b.stride, gemm.accumulate ? 1 : 0, gemm.result,
                 gemm.resultStride);
  if (status == dnnl_out_of_memory) throw MemoryError("out of memory in a matrix product");
  if (status != dnnl_success) throw DeviceError("oneDNN failed in a matrix product");
}

void multiply(const Gemm<double>& gemm) {
  if (!suitsBlas(gemm)) {
    throw LimitError("a matrix has more rows or columns than BLAS can count");
  }
  multiplyInParts(gemm, cblas_dgemm);
}

void keepBlasOnCallingThread() {
  // A build of OpenBLAS on OpenMP already does so, and would pass the setting on to OpenMP.
  if (openblas_get_parallel() == OPENBLAS_THREAD) openblas_set_num_threads(1);
}

Array compute(const MatMul& settings, const KernelCall& call) {
  const Array a = withMatricesInnermost(call.arena, call.operands[0]);
  const Array b = withMatricesInnermost(call.arena, call.operands[1]);
  const size_t rank = a.shape.size();
  Array y = allocate(call.arena, call.result, rowMajor(rank));
  if (isStepProduct(settings, a, b, y)) {
    call.oneDnn.multiply(inRowMajor(call.arena, a), b, settings.transposeB,
                         call.operands.size() > 2 ? &call.operands[2] : nullptr, y, *call.packed);
    return y;
  }
  const int64_t rows = y.shape[rank - 2];
  const int64_t columns = y.shape[rank - 1];
  const int64_t depth = a.shape[settings.transposeA ? rank - 2 : rank - 1];
  withReal(y.element, [&]<class T>(T) {
    for (int64_t i = 0; i < (rank == 3 ? y.shape[0] : 1); ++i) {
      multiply(Gemm<T>{rows, columns, depth, matrixOf<T>(a, i, settings.transposeA),
                       matrixOf<T>(b, i, settings.transposeB), y.as<T>() + i * rows * columns,
                       columns});
    }
  });
  if (call.operands.size() > 2) addBias(call.arena, y, call.operands[2]);
  return y;
}

}  // namespace wick::compute::cpu

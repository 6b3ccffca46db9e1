#include <algorithm>
#include <cmath>

#include "engine/compute/cpu/kernels.h"
#include "engine/compute/cpu/tiles.h"
#include "engine/compute/indices.h"

namespace wick::compute::cpu {
namespace {

/// The cost for parallelFor of a call into the maths library.
constexpr int64_t libraryCall = 16;

/// y = function(x), where both have one layout. They may be the same memory.
template <class From, class To, class Function>
void map(const Array& x, const Array& y, int64_t cost, Function function) {
  parallelFor(x.count(), cost, [&](int64_t begin, int64_t end) {
    const From* in = x.as<From>();
    To* out = y.as<To>();
    const Function local = function;  // A copy that stores to `out` cannot change.
#pragma omp simd
    for (int64_t i = begin; i < end; ++i) out[i] = local(in[i]);
  });
}

template <class T>
void applyUnary(const Unary& settings, const Array& x, const Array& y) {
  const auto a = static_cast<T>(settings.a);
  const auto b = static_cast<T>(settings.b);
  const auto cheap = [&](auto function) { map<T, T>(x, y, 1, function); };
  const auto costly = [&](auto function) { map<T, T>(x, y, libraryCall, function); };
  switch (settings.function) {
    case UnaryFunction::Affine:
      return cheap([=](T v) { return a * v + b; });
    case UnaryFunction::Abs:
      return cheap([](T v) { return std::abs(v); });
    case UnaryFunction::Sign:
      return cheap([](T v) { return (v > 0 ? T{1} : T{0}) - (v < 0 ? T{1} : T{0}); });
    case UnaryFunction::Exp:
      return costly([](T v) { return std::exp(v); });
    case UnaryFunction::Log:
      return costly([](T v) { return std::log(v); });
    case UnaryFunction::Sqrt:
      return cheap([](T v) { return std::sqrt(v); });
    case UnaryFunction::Power:
      if (a == 2) return cheap([](T v) { return v * v; });
      return costly([=](T v) { return std::pow(v, a); });
    case UnaryFunction::Tanh:
      return costly([](T v) { return std::tanh(v); });
    case UnaryFunction::Sigmoid:
      return costly([](T v) { return 1 / (1 + std::exp(-v)); });
    case UnaryFunction::Softplus:
      return costly([](T v) { return std::max(v, T{0}) + std::log1p(std::exp(-std::abs(v))); });
    case UnaryFunction::Relu:
      return cheap([](T v) { return v <= 0 ? T{0} : v; });
    case UnaryFunction::LeakyRelu:
      return cheap([=](T v) { return v * (v > 0 ? T{1} : a); });
    case UnaryFunction::Elu:
      return costly([=](T v) { return v > 0 ? v : a * std::expm1(v); });
    case UnaryFunction::Clamp:
      return cheap([=](T v) { return std::min(std::max(v, a), b); });
  }
}

template <class T, class Function>
void zipTile(const Tile& tile, Function function) {
  const int64_t count = tile.columns;
  const int64_t strideA = tile.sides[1].stride;
  const int64_t strideB = tile.sides[2].stride;
  for (int64_t row = 0; row < tile.rows; ++row) {
    T* y = tile.sides[0].row<T>(row);  // Dense, so its columns are adjacent.
    const T* a = tile.sides[1].row<T>(row);
    const T* b = tile.sides[2].row<T>(row);
    if (strideA == 1 && strideB == 1) {
#pragma omp simd
      for (int64_t i = 0; i < count; ++i) y[i] = function(a[i], b[i]);
    } else if (strideA == 1 && strideB == 0) {
      const T constant = *b;
#pragma omp simd
      for (int64_t i = 0; i < count; ++i) y[i] = function(a[i], constant);
    } else if (strideA == 0 && strideB == 1) {
      const T constant = *a;
#pragma omp simd
      for (int64_t i = 0; i < count; ++i) y[i] = function(constant, b[i]);
    } else {
      for (int64_t i = 0; i < count; ++i) y[i] = function(a[i * strideA], b[i * strideB]);
    }
  }
}

template <class T>
void applyBinary(BinaryFunction function, const Strided& first, const Strided& second,
                 const Array& y) {
  const std::initializer_list<Strided> tensors{y, first.expanded(y.shape),
                                               second.expanded(y.shape)};
  const auto zip = [&](auto combine) {
    forEachTile(tensors, [=](const Tile& tile) { zipTile<T>(tile, combine); });
  };
  switch (function) {
    case BinaryFunction::Add:
      return zip([](T a, T b) { return a + b; });
    case BinaryFunction::Subtract:
      return zip([](T a, T b) { return a - b; });
    case BinaryFunction::Multiply:
      return zip([](T a, T b) { return a * b; });
    case BinaryFunction::Divide:
      return zip([](T a, T b) { return a / b; });
    case BinaryFunction::Maximum:
      return zip([](T a, T b) { return b > a ? b : a; });
    case BinaryFunction::Minimum:
      return zip([](T a, T b) { return b < a ? b : a; });
    case BinaryFunction::Less:
      return zip([](T a, T b) { return a < b ? T{1} : T{0}; });
    case BinaryFunction::LessOrEqual:
      return zip([](T a, T b) { return a <= b ? T{1} : T{0}; });
    case BinaryFunction::Equal:
      return zip([](T a, T b) { return a == b ? T{1} : T{0}; });
    case BinaryFunction::Gate:
      return zip([](T a, T b) { return b > 0 ? a : T{0}; });
  }
}

template <class T>
void selectTile(const Tile& tile) {
  const auto& [result, conditions, ifTrue, ifFalse] = tile.sides;
  const int64_t conditionStride = conditions.stride;
  const int64_t strideA = ifTrue.stride;
  const int64_t strideB = ifFalse.stride;
  for (int64_t row = 0; row < tile.rows; ++row) {
    T* y = result.row<T>(row);
    const T* condition = conditions.row<T>(row);
    const T* a = ifTrue.row<T>(row);
    const T* b = ifFalse.row<T>(row);
    for (int64_t i = 0; i < tile.columns; ++i) {
      // Indexing, because a branch on the data would be mispredicted half the time.
      const std::array choices{b[i * strideB], a[i * strideA]};
      y[i] = choices[condition[i * conditionStride] != 0];
    }
  }
}

/// Where the result of a broadcasting primitive goes: over a spare operand if there is one, and
/// channels-last if any whole operand is, since that one came from a convolution or goes to one.
Array resultOf(const KernelCall& call) {
  const Layout image = channelsLast(call.result.shape.size());
  const auto merit = [&](const Array& operand) {
    return std::tuple(operand.count(), operand.hasLayout(image), operand.spare);
  };
  const Array& model =
      *std::max_element(call.operands.begin(), call.operands.end(),
                        [&](const Array& a, const Array& b) { return merit(a) < merit(b); });
  if (model.shape == call.result.shape) return reuseOrAllocate(call.arena, model);
  return allocate(call.arena, call.result, model.layout);
}

}  // namespace

Array compute(const Unary& settings, const KernelCall& call) {
  const Array& x = call.operands[0];
  Array y = reuseOrAllocate(call.arena, x);
  withReal(x.element, [&]<class T>(T) { applyUnary<T>(settings, x, y); });
  return y;
}

Array compute(const Binary& settings, const KernelCall& call) {
  Array y = resultOf(call);
  withReal(y.element, [&]<class T>(T) {
    applyBinary<T>(settings.function, call.operands[0], call.operands[1], y);
  });
  return y;
}

Array compute(const Select&, const KernelCall& call) {
  Array y = resultOf(call);
  const auto whole = [&](size_t i) { return call.operands[i].expanded(y.shape); };
  withReal(y.element,
           [&]<class T>(T) { forEachTile({y, whole(0), whole(1), whole(2)}, selectTile<T>); });
  return y;
}

Array compute(const Convert& settings, const KernelCall& call) {
  const Array& x = call.operands[0];
  Array y = allocate(call.arena, call.result, x.layout);
  const int64_t offset = settings.offset;
  if (y.element == Element::Index) {
    withElement(x.element, [&]<class T>(T) {
      map<T, int64_t>(x, y, 1, [=](T v) { return truncateToIndex(v, offset); });
    });
  } else {
    withReal(y.element, [&]<class T>(T) {
      map<int64_t, T>(x, y, 1, [=](int64_t v) {
        return static_cast<T>(static_cast<double>(v) + static_cast<double>(offset));
      });
    });
  }
  return y;
}

void addBias(const Array& y, const Array& bias) {
  Strided planes{bias.data, bias.element, y.shape, Shape(y.shape.size())};
  planes.strides[1] = 1;
  withReal(y.element, [&]<class T>(T) { applyBinary<T>(BinaryFunction::Add, y, planes, y); });
}

}  // namespace wick::compute::cpu

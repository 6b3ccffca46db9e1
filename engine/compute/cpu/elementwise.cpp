#include "engine/compute/cpu/elementwise.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numbers>

#include "engine/base/vectors.h"

namespace wick::compute::cpu {
namespace {

/// e^x as 2^twos * (1 + fraction). The maths library's would keep loops from using vectors.
struct Exponential {
  int32_t twos;
  float fraction;

  explicit Exponential(float x) {
    x = x < -104 ? -104 : x;
    x = x > 89 ? 89 : x;
    // Adding this rounds to a whole number, which then stands in the low bits.
    constexpr float rounder = 0x1.8p23F;
    const float shifted = x * std::numbers::log2e_v<float> + rounder;
    const float whole = shifted - rounder;
    twos =
        static_cast<int32_t>(std::bit_cast<uint32_t>(shifted) - std::bit_cast<uint32_t>(rounder));
    // log 2 in two parts, of which the first has few enough bits for an exact product.
    constexpr float head = 0.693359375F;
    constexpr auto tail = static_cast<float>(std::numbers::ln2 - head);
    const float r = x - whole * head - whole * tail;
    // Taylor's series. With |r| under 0.35, the terms left out are below a float's precision.
    const float r2 = r * r;
    const float high = 1.0F / 720 + r * (1.0F / 5040);
    const float middle = 1.0F / 24 + r * (1.0F / 120);
    fraction = r + r2 * (0.5F + r * (1.0F / 6) + r2 * (middle + r2 * high));
  }

  static float twoTo(int32_t power) {
    return std::bit_cast<float>((static_cast<uint32_t>(power) + 127) << 23U);
  }
};

float exponential(float x) {
  const Exponential e(x);
  // In two steps, so that the result may be subnormal or infinite.
  const int32_t half = e.twos >> 1;
  return (1 + e.fraction) * Exponential::twoTo(half) * Exponential::twoTo(e.twos - half);
}

/// For an x of at most 0.
float exponentialLessOne(float x) {
  const Exponential e(x < -30 ? -30 : x);
  const float scale = Exponential::twoTo(e.twos);
  return scale * e.fraction + (scale - 1);
}

float hyperbolicTangent(float x) {
  const float e = exponentialLessOne(-2 * std::abs(x));
  return std::copysign(e / (e + 2), x);
}

double exponential(double x) {
  return std::exp(x);
}
double exponentialLessOne(double x) {
  return std::expm1(x);
}
double hyperbolicTangent(double x) {
  return std::tanh(x);
}

template <class T>
struct Run {
  ElementOperands<T> operands;
  T* result;
  int64_t count;

  template <class Function, class... Pointers>
  void loop(Function function, Pointers... from) const {
    T* const to = result;
    const int64_t end = count;
#pragma omp simd
    for (int64_t i = 0; i < end; ++i) to[i] = function(from[i]...);
  }

  void operator()(const Identity& /*settings*/) const {
    loop([](T v) { return v; }, operands[0]);
  }

  void operator()(const Select& /*settings*/) const {
    loop([](T condition, T a, T b) { return condition != 0 ? a : b; }, operands[0], operands[1],
         operands[2]);
  }

  void operator()(const Normalise& /*settings*/) const {
    loop([](T x, T mean, T scale, T bias) { return (x - mean) * scale + bias; }, operands[0],
         operands[1], operands[2], operands[3]);
  }

  void operator()(const Unary& settings) const {
    const auto a = static_cast<T>(settings.a);
    const auto b = static_cast<T>(settings.b);
    const auto map = [&](auto function) { loop(function, operands[0]); };
    switch (settings.function) {
      case UnaryFunction::Affine:
        return map([=](T v) { return a * v + b; });
      case UnaryFunction::Abs:
        return map([](T v) { return std::abs(v); });
      case UnaryFunction::Sign:
        return map([](T v) { return (v > 0 ? T{1} : T{0}) - (v < 0 ? T{1} : T{0}); });
      case UnaryFunction::Exp:
        return map([](T v) { return exponential(v); });
      case UnaryFunction::Log:
        return map([](T v) { return std::log(v); });
      case UnaryFunction::Sqrt:
        return map([](T v) { return std::sqrt(v); });
      case UnaryFunction::Power:
        if (a == 2) return map([](T v) { return v * v; });
        return map([=](T v) { return std::pow(v, a); });
      case UnaryFunction::Tanh:
        return map([](T v) { return hyperbolicTangent(v); });
      case UnaryFunction::Sigmoid:
        return map([](T v) { return 1 / (1 + exponential(-v)); });
      case UnaryFunction::Softplus:
        return map([](T v) { return std::max(v, T{0}) + std::log1p(std::exp(-std::abs(v))); });
      case UnaryFunction::Relu:
        return map([](T v) { return v <= 0 ? T{0} : v; });
      case UnaryFunction::LeakyRelu:
        return map([=](T v) { return v * (v > 0 ? T{1} : a); });
      case UnaryFunction::Elu:
        return map([=](T v) { return v > 0 ? v : a * exponentialLessOne(v); });
      case UnaryFunction::Clamp:
        return map([=](T v) { return std::min(std::max(v, a), b); });
    }
  }

  void operator()(const Binary& settings) const {
    const auto zip = [&](auto function) { loop(function, operands[0], operands[1]); };
    switch (settings.function) {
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
};

}  // namespace

WICK_FOR_EACH_VECTOR_WIDTH
void apply(const ElementFunction& function, const ElementOperands<float>& operands, float* result,
           int64_t count) {
  std::visit(Run<float>{operands, result, count}, function);
}

void apply(const ElementFunction& function, const ElementOperands<double>& operands, double* result,
           int64_t count) {
  std::visit(Run<double>{operands, result, count}, function);
}

}  // namespace wick::compute::cpu

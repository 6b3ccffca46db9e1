// The loops over packed elements that tensor_type.h declares.

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>
#include <type_traits>

#ifdef __x86_64__
#include <immintrin.h>
#endif

#include "engine/base/error.h"
#include "engine/graph/tensor_type.h"

namespace wick {
namespace {

template <typename Element>
Element load(const void* source, size_t index) {
  Element value;
  std::memcpy(&value, static_cast<const char*>(source) + index * sizeof(Element), sizeof(Element));
  return value;
}

template <typename Element>
void store(void* target, size_t index, Element value) {
  std::memcpy(static_cast<char*>(target) + index * sizeof(Element), &value, sizeof(Element));
}

template <typename To, typename From>
To convertOne(From value) {
  if constexpr (std::is_integral_v<To> && !std::is_same_v<To, From>) {
    const auto wide = static_cast<double>(value);
    if (std::isnan(wide)) return 0;
    if (wide <= static_cast<double>(std::numeric_limits<To>::min())) {
      return std::numeric_limits<To>::min();
    }
    if (wide >= static_cast<double>(std::numeric_limits<To>::max())) {
      return std::numeric_limits<To>::max();
    }
    return static_cast<To>(wide);
  } else {
    return static_cast<To>(value);
  }
}

/// Calls `action` with a C++ number that is stored as an element of `scalar` is.
template <typename Action>
void withElement(Scalar scalar, Action action) {
  switch (scalar) {
    case Scalar::Char:
    case Scalar::QInt8:
      return action(int8_t{});
    case Scalar::Short:
      return action(int16_t{});
    case Scalar::Int:
    case Scalar::QInt32:
      return action(int32_t{});
    case Scalar::Long:
      return action(int64_t{});
    case Scalar::UInt16:
    case Scalar::Bits16:
      return action(uint16_t{});
    case Scalar::UInt32:
      return action(uint32_t{});
    case Scalar::UInt64:
      return action(uint64_t{});
    case Scalar::Half:
      return action(_Float16{});
    case Scalar::Float:
      return action(float{});
    case Scalar::Double:
      return action(double{});
    default:
      return action(uint8_t{});
  }
}

bool isFloat8(Scalar scalar) {
  return isFloating(scalar) && widthOf(scalar) == 1;
}

float decodeFloat8(Scalar scalar, unsigned bits) {
  constexpr float nan = std::numeric_limits<float>::quiet_NaN();
  if (scalar == Scalar::Float8E8M0) return bits == 0xff ? nan : std::ldexp(1.0F, int(bits) - 127);
  // These have no negative zero, and a NaN in its place.
  const bool isUnsignedZero = scalar == Scalar::Float8E4M3Uz || scalar == Scalar::Float8E5M2Uz;
  const int digits = scalar == Scalar::Float8E4M3 || scalar == Scalar::Float8E4M3Uz ? 3 : 2;
  const int bias = (digits == 3 ? 7 : 15) + (isUnsignedZero ? 1 : 0);
  const int exponent = int(bits & 0x7fU) >> digits;
  const int fraction = int(bits) & ((1 << digits) - 1);
  const float sign = bits >= 0x80 ? -1 : 1;
  if (isUnsignedZero && bits == 0x80) return nan;
  if (scalar == Scalar::Float8E4M3 && (bits & 0x7fU) == 0x7f) return nan;
  if (scalar == Scalar::Float8E5M2 && exponent == 31) return fraction == 0 ? sign * INFINITY : nan;
  return sign * std::ldexp(static_cast<float>(fraction + (exponent > 0 ? 1 << digits : 0)),
                           std::max(exponent, 1) - bias - digits);
}

#ifdef __x86_64__
#define WICK_WIDE_VECTORS __attribute__((target_clones("avx2", "default")))

/// Returns how many it has converted. Without these instructions each element costs a call.
__attribute__((target("f16c,avx"))) size_t convertHalves(bool toHalf, const void* source,
                                                         void* target, size_t count) {
  size_t done = 0;
  for (; done + 8 <= count; done += 8) {
    if (toHalf) {
      const __m256 wide = _mm256_loadu_ps(static_cast<const float*>(source) + done);
      _mm_storeu_si128(static_cast<__m128i_u*>(target) + done / 8,
                       _mm256_cvtps_ph(wide, _MM_FROUND_TO_NEAREST_INT));
    } else {
      const __m128i narrow = _mm_loadu_si128(static_cast<const __m128i_u*>(source) + done / 8);
      _mm256_storeu_ps(static_cast<float*>(target) + done, _mm256_cvtph_ps(narrow));
    }
  }
  return done;
}
#else
#define WICK_WIDE_VECTORS
#endif

WICK_WIDE_VECTORS void roundToBFloat16(const void* source, void* target, size_t count) {
  for (size_t i = 0; i < count; ++i) {
    const auto bits = load<uint32_t>(source, i);
    const uint32_t nearest = (bits + 0x7fffU + (bits >> 16U & 1U)) >> 16U;
    store(target, i, static_cast<uint16_t>((bits & 0x7fffffffU) > 0x7f800000U ? 0x7fc0U : nearest));
  }
}

/// By the bits, so that no element is converted: all ones in the exponent is not finite.
template <typename Bits>
void countByBits(const void* source, size_t count, Bits exponent, NonFinite& found) {
  constexpr Bits magnitude = static_cast<Bits>(~Bits{0}) >> 1U;
  Bits any = 0;
  for (size_t i = 0; i < count; ++i) any |= (load<Bits>(source, i) & exponent) == exponent ? 1 : 0;
  for (size_t i = 0; any != 0 && i < count; ++i) {
    found.nans += (load<Bits>(source, i) & magnitude) > exponent ? 1 : 0;
    found.infinities += (load<Bits>(source, i) & magnitude) == exponent ? 1 : 0;
  }
}

/// For the types that C++ has no number for.
void widenToFloat(Scalar from, const void* source, float* target, size_t count) {
  if (from == Scalar::BFloat16) {
    for (size_t i = 0; i < count; ++i) store(target, i, uint32_t{load<uint16_t>(source, i)} << 16U);
  } else if (isFloat8(from)) {
    for (size_t i = 0; i < count; ++i) target[i] = decodeFloat8(from, load<uint8_t>(source, i));
  } else {
    convertElements(from, source, Scalar::Float, target, count);
  }
}

void convertThroughFloat(Scalar from, const void* source, Scalar to, void* target, size_t count) {
  std::array<float, 1024> block;
  for (size_t done = 0; done < count; done += block.size()) {
    const size_t size = std::min(block.size(), count - done);
    widenToFloat(from, static_cast<const char*>(source) + done * widthOf(from), block.data(), size);
    convertElements(Scalar::Float, block.data(), to,
                    static_cast<char*>(target) + done * widthOf(to), size);
  }
}

void convertMagnitudes(Scalar component, const void* source, Scalar to, void* target,
                       size_t count) {
  for (size_t i = 0; i < count; ++i) {
    std::array<double, 2> parts{};
    convertElements(component, static_cast<const char*>(source) + 2 * i * widthOf(component),
                    Scalar::Double, parts.data(), 2);
    const double magnitude = std::hypot(parts[0], parts[1]);
    convertElements(Scalar::Double, &magnitude, to, static_cast<char*>(target) + i * widthOf(to),
                    1);
  }
}

}  // namespace

void convertElements(Scalar from, const void* source, Scalar to, void* target, size_t count) {
  if (count == 0) return;
  if (from == to) {
    std::memcpy(target, source, count * widthOf(from));
    return;
  }
  if (to > Scalar::BFloat16) throw Error("nothing is converted to " + std::string(dtypeOf(to)));
  if (const auto component = componentOf(from))
    return convertMagnitudes(*component, source, to, target, count);
  if (from == Scalar::Float && to == Scalar::BFloat16)
    return roundToBFloat16(source, target, count);
  if (from == Scalar::BFloat16 || to == Scalar::BFloat16 || isFloat8(from))
    return convertThroughFloat(from, source, to, target, count);
  size_t done = 0;
#ifdef __x86_64__
  // Every processor with AVX2 has F16C.
  if (std::min(from, to) == Scalar::Half && std::max(from, to) == Scalar::Float &&
      __builtin_cpu_supports("avx2")) {
    done = convertHalves(to == Scalar::Half, source, target, count);
  }
#endif
  withElement(from, [=]<typename From>(From) {
    withElement(to, [=]<typename To>(To) {
      for (size_t i = done; i < count; ++i) store(target, i, convertOne<To>(load<From>(source, i)));
    });
  });
}

void countNonFinite(Scalar scalar, const void* source, size_t count, NonFinite& found) {
  if (const auto component = componentOf(scalar))
    return countNonFinite(*component, source, 2 * count, found);
  if (scalar == Scalar::Half) countByBits<uint16_t>(source, count, 0x7c00U, found);
  if (scalar == Scalar::BFloat16) countByBits<uint16_t>(source, count, 0x7f80U, found);
  if (scalar == Scalar::Float) countByBits<uint32_t>(source, count, 0x7f80'0000U, found);
  if (scalar == Scalar::Double) countByBits<uint64_t>(source, count, 0x7ffULL << 52U, found);
  if (!isFloat8(scalar)) return;
  std::array<uint64_t, 256> uses{};
  for (size_t i = 0; i < count; ++i) ++uses[load<uint8_t>(source, i)];
  for (unsigned bits = 0; bits < uses.size(); ++bits) {
    if (uses[bits] == 0) continue;
    const float value = decodeFloat8(scalar, bits);
    found.nans += std::isnan(value) ? uses[bits] : 0;
    found.infinities += std::isinf(value) ? uses[bits] : 0;
  }
}

}  // namespace wick

#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace wick {

/// Element types by Torch's names. Byte is unsigned, Char signed, Long 64 bits.
// clang-format off
enum class Scalar : uint8_t {
  // Torch7 has these, and among its floats the later is the more precise.
  Byte, Char, Short, Int, Long, Half, Float, Double,
  BFloat16, Bool, UInt16, UInt32, UInt64, ComplexHalf, ComplexFloat, ComplexDouble,
  Float8E4M3, Float8E5M2, Float8E4M3Uz, Float8E5M2Uz, Float8E8M0,
  QInt8, QUInt8, QInt32,
  // An element of these is a byte or two of packed values.
  QUInt4x2, QUInt2x4, Float4x2, Float6E2M3, Float6E3M2, Bits8, Bits16, Bits1x8, Bits2x4, Bits4x2,
};
// clang-format on

/// Where Torch7 puts a tensor when it loads it: cutorch for Cuda, cltorch for Cl.
enum class Residence : uint8_t { Host, Cuda, Cl };

/// Bytes per element.
size_t widthOf(Scalar scalar);
/// A real floating-point number.
bool isFloating(Scalar scalar);
/// Half, BFloat16, Float or Double.
bool isCastable(Scalar scalar);
/// The type of the two halves of a complex number. None for other types.
std::optional<Scalar> componentOf(Scalar scalar);
/// "Float", "Long".
std::string_view nameOf(Scalar scalar);
/// PyTorch's name: "float32", "int64".
std::string_view dtypeOf(Scalar scalar);
std::optional<Scalar> scalarOfDtype(std::string_view dtype);
/// By nameOf.
std::optional<Scalar> scalarNamed(std::string_view name);

struct TensorType {
  Scalar scalar = Scalar::Double;
  Residence residence = Residence::Host;

  /// "torch.FloatTensor", "torch.CudaTensor", "torch.CudaLongTensor".
  std::string tensorClass() const;
  std::string storageClass() const;

  static std::optional<TensorType> ofTensorClass(std::string_view name);
  static std::optional<TensorType> ofStorageClass(std::string_view name);

  bool operator==(const TensorType&) const = default;
};

/// Converts packed elements, which need no alignment. Floats round to nearest and overflow to
/// infinity; integers saturate, and NaN becomes 0. Quantized and packed elements read as the
/// integers that they store, and complex ones as their magnitude. `to` is `from`, BFloat16 or one
/// of Torch7's types.
void convertElements(Scalar from, const void* source, Scalar to, void* target, size_t count);

struct NonFinite {
  uint64_t nans = 0;
  uint64_t infinities = 0;
};

/// Adds those among packed elements of a floating or complex type to `found`.
void countNonFinite(Scalar scalar, const void* source, size_t count, NonFinite& found);

}  // namespace wick

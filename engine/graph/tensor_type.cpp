#include "engine/graph/tensor_type.h"

#include <algorithm>
#include <array>

namespace wick {
namespace {

struct ScalarRow {
  std::string_view name;
  std::string_view dtype;
  size_t width;
};

/// In the order of Scalar.
// clang-format off
constexpr ScalarRow scalars[]{
    {"Byte", "uint8", 1}, {"Char", "int8", 1}, {"Short", "int16", 2}, {"Int", "int32", 4},
    {"Long", "int64", 8}, {"Half", "float16", 2}, {"Float", "float32", 4}, {"Double", "float64", 8},
    {"BFloat16", "bfloat16", 2}, {"Bool", "bool", 1},
    {"UInt16", "uint16", 2}, {"UInt32", "uint32", 4}, {"UInt64", "uint64", 8},
    {"ComplexHalf", "complex32", 4}, {"ComplexFloat", "complex64", 8},
    {"ComplexDouble", "complex128", 16},
    {"Float8E4M3", "float8_e4m3fn", 1}, {"Float8E5M2", "float8_e5m2", 1},
    {"Float8E4M3Uz", "float8_e4m3fnuz", 1}, {"Float8E5M2Uz", "float8_e5m2fnuz", 1},
    {"Float8E8M0", "float8_e8m0fnu", 1},
    {"QInt8", "qint8", 1}, {"QUInt8", "quint8", 1}, {"QInt32", "qint32", 4},
    {"QUInt4x2", "quint4x2", 1}, {"QUInt2x4", "quint2x4", 1}, {"Float4x2", "float4_e2m1fn_x2", 1},
    {"Float6E2M3", "float6_e2m3", 1}, {"Float6E3M2", "float6_e3m2", 1},
    {"Bits8", "bits8", 1}, {"Bits16", "bits16", 2}, {"Bits1x8", "bits1x8", 1},
    {"Bits2x4", "bits2x4", 1}, {"Bits4x2", "bits4x2", 1},
};
// clang-format on
static_assert(std::size(scalars) == static_cast<size_t>(Scalar::Bits4x2) + 1);

std::optional<Scalar> findScalar(std::string_view text, std::string_view ScalarRow::* column) {
  const auto* row = std::ranges::find(scalars, text, column);
  if (row == std::end(scalars)) return std::nullopt;
  return static_cast<Scalar>(row - scalars);
}

constexpr std::array<std::string_view, 3> residenceNames{"", "Cuda", "Cl"};

std::string className(TensorType type, std::string_view suffix) {
  std::string name = "torch.";
  name += residenceNames[static_cast<size_t>(type.residence)];
  if (type.residence == Residence::Host || type.scalar != Scalar::Float)
    name += nameOf(type.scalar);
  return name += suffix;
}

std::optional<TensorType> parseClass(std::string_view name, std::string_view suffix) {
  constexpr std::string_view prefix = "torch.";
  if (!name.starts_with(prefix) || !name.ends_with(suffix)) return std::nullopt;
  for (size_t residence = 0; residence < residenceNames.size(); ++residence) {
    for (size_t scalar = 0; scalar <= static_cast<size_t>(Scalar::Double); ++scalar) {
      const TensorType type{static_cast<Scalar>(scalar), static_cast<Residence>(residence)};
      if (className(type, suffix) == name) return type;
    }
  }
  return std::nullopt;
}

}  // namespace

size_t widthOf(Scalar scalar) {
  return scalars[static_cast<size_t>(scalar)].width;
}

bool isFloating(Scalar scalar) {
  return isCastable(scalar) || (scalar >= Scalar::Float8E4M3 && scalar <= Scalar::Float8E8M0);
}

bool isCastable(Scalar scalar) {
  return scalar >= Scalar::Half && scalar <= Scalar::BFloat16;
}

std::optional<Scalar> componentOf(Scalar scalar) {
  if (scalar == Scalar::ComplexHalf) return Scalar::Half;
  if (scalar == Scalar::ComplexFloat) return Scalar::Float;
  if (scalar == Scalar::ComplexDouble) return Scalar::Double;
  return std::nullopt;
}

std::string_view nameOf(Scalar scalar) {
  return scalars[static_cast<size_t>(scalar)].name;
}

std::string_view dtypeOf(Scalar scalar) {
  return scalars[static_cast<size_t>(scalar)].dtype;
}

std::optional<Scalar> scalarOfDtype(std::string_view dtype) {
  return findScalar(dtype, &ScalarRow::dtype);
}

std::optional<Scalar> scalarNamed(std::string_view name) {
  return findScalar(name, &ScalarRow::name);
}

std::string TensorType::tensorClass() const {
  return className(*this, "Tensor");
}

std::string TensorType::storageClass() const {
  return className(*this, "Storage");
}

std::optional<TensorType> TensorType::ofTensorClass(std::string_view name) {
  return parseClass(name, "Tensor");
}

std::optional<TensorType> TensorType::ofStorageClass(std::string_view name) {
  return parseClass(name, "Storage");
}

}  // namespace wick

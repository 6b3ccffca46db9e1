#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "engine/graph/tensor_type.h"

namespace wick::safetensors {

struct TypeRow {
  std::string_view name;
  Scalar scalar;
  /// Of one value, for the types whose shapes count values that are packed into bytes.
  int64_t bits = 8;
};

// clang-format off
inline constexpr std::array<TypeRow, 22> types{{
    {"BOOL", Scalar::Bool}, {"U8", Scalar::Byte}, {"I8", Scalar::Char}, {"U16", Scalar::UInt16},
    {"I16", Scalar::Short}, {"U32", Scalar::UInt32}, {"I32", Scalar::Int}, {"U64", Scalar::UInt64},
    {"I64", Scalar::Long}, {"F16", Scalar::Half}, {"BF16", Scalar::BFloat16}, {"F32", Scalar::Float},
    {"F64", Scalar::Double}, {"C64", Scalar::ComplexFloat}, {"F8_E4M3", Scalar::Float8E4M3},
    {"F8_E5M2", Scalar::Float8E5M2}, {"F8_E4M3FNUZ", Scalar::Float8E4M3Uz},
    {"F8_E5M2FNUZ", Scalar::Float8E5M2Uz}, {"F8_E8M0", Scalar::Float8E8M0},
    {"F4", Scalar::Float4x2, 4}, {"F6_E2M3", Scalar::Float6E2M3, 6}, {"F6_E3M2", Scalar::Float6E3M2, 6},
}};
// clang-format on

/// The safetensors library refuses more.
inline constexpr uint64_t longestHeader = 100'000'000;
inline constexpr std::string_view metadataKey = "__metadata__";

}  // namespace wick::safetensors

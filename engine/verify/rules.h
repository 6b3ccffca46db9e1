#pragma once

#include <cstdint>
#include <span>
#include <string_view>

// The only reasons for which two files that are not the same are still verified.

namespace wick {

enum class Rule : uint8_t {
  Buffers,
  Recomputed,
  StepsForgotten,
  Clones,
  GradientsStripped,
  GradientsRestored,
  GradientsTied,
  GradientValues,
  Layout,
  Cast,
  Half,
  Twin,
  NeedsCuda,
  Nesting,
  Unwrapped,
  InPlace,
  Mode,
  SharedForInference,
  CloneMarks,
  KnownFunction,
  DeviceTag,
  KeyOrder,
  Container,
  TopValue,
  Dropped,
  Added,
  Intended,
};

struct RuleRow {
  Rule rule;
  /// In JSON and in docs/verification.md.
  std::string_view name;
  /// Why the change is harmless.
  std::string_view reason;
  /// What a report says where the rule applies, with {} for the first path. Most say nothing.
  std::string_view note;
};

std::span<const RuleRow> allRules();
const RuleRow& rowOf(Rule rule);

}  // namespace wick

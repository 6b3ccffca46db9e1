#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

namespace wick {

/// A field that the Lua class reads without making it first.
struct Need {
  enum class Kind : uint8_t {
    Tensor,
    Table,  ///< with at least `count` tensors
    Sizes,  ///< a LongStorage with at least `count` elements
    Number,
    Flag,
  };

  std::string_view field;
  Kind kind = Kind::Tensor;
  int count = 0;
};

/// What Torch7 needs of a module's fields, beside the settings that Wick's own layer reads.
struct Contract {
  std::vector<Need> needs;
  /// Buffers that the class fills only when their size changes, so that they must hold that value.
  std::vector<std::string_view> ones;
  std::vector<std::string_view> zeros;
  /// Buffers whose values the next pass uses as they are, unless the input's size has changed.
  std::vector<std::string_view> carried;
  /// State and plain values that every pass works out again before it reads them.
  std::vector<std::string_view> derived;

  /// Null if the class can do without the field.
  const Need* needOf(std::string_view field) const;

  /// Adds to the needs, or replaces them by name. `noise` is a tensor, `output{}` a table,
  /// `gradInput{2}` a table of two tensors, `size[]` and `size[4]` are LongStorages, `eps#` is a
  /// number and `train?` a flag. `-output` takes a need away.
  void changeNeed(std::string_view word);
};

}  // namespace wick

#pragma once

#include <array>
#include <cstring>
#include <optional>
#include <string_view>

#include "engine/graph/graph.h"

namespace wick::t7 {

/// A string of a file, and what it would mean as the name of a class.
struct Word {
  Value value;
  std::optional<TensorType> tensor;
  std::optional<TensorType> storage;
  /// Some version of this class writes more than a table of fields.
  bool hasOwnBody = false;
};

/// Remembers recent words. A file spells the same few keys and classes millions of times.
class Words {
public:
  explicit Words(const Graph& graph) : graph_(graph) {}

  /// Valid until the next call.
  [[gnu::always_inline]] const Word& find(std::string_view text) {
    const Key key = keyOf(text);
    const Recent& recent = recent_[hashOf(key)];
    const bool isKnown =
        recent.key == key && (text.size() <= longestKeyed || recent.word.value.text() == text);
    return isKnown ? recent.word : learn(text);
  }

private:
  /// A text's length plus one, and its first, middle and last bytes, which are all of a short one.
  struct Key {
    uint64_t length = 0;
    uint64_t first = 0;
    uint64_t middle = 0;
    uint64_t last = 0;

    bool operator==(const Key& other) const {
      return ((length ^ other.length) | (first ^ other.first) | (middle ^ other.middle) |
              (last ^ other.last)) == 0;
    }
  };
  struct Recent {
    Key key;
    Word word;
  };

  static constexpr size_t longestKeyed = 24;
  static constexpr unsigned hashBits = 10;

  template <typename Piece>
  static Key keyIn(std::string_view text) {
    const auto at = [&](size_t position) {
      Piece piece = 0;
      std::memcpy(&piece, &text[position], sizeof piece);
      return piece;
    };
    const size_t last = text.size() - sizeof(Piece);
    return {text.size() + 1, at(0), at(last / 2), at(last)};
  }
  static Key keyOf(std::string_view text) {
    if (text.size() >= sizeof(uint64_t)) return keyIn<uint64_t>(text);
    if (text.size() >= sizeof(uint32_t)) return keyIn<uint32_t>(text);
    return text.empty() ? Key{.length = 1} : keyIn<uint8_t>(text);
  }
  static size_t hashOf(const Key& key) {
    return (key.length + key.first * 31 + key.last * 961) * 0x9e3779b97f4a7c15U >> (64 - hashBits);
  }

  const Word& learn(std::string_view text);

  const Graph& graph_;
  std::array<Recent, 1U << hashBits> recent_{};
};

}  // namespace wick::t7

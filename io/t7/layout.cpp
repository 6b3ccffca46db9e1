#include "io/t7/layout.h"

#include <array>

namespace wick {
namespace {

constexpr std::array<std::string_view, 3> formatNames{"binary", "binary32", "ascii"};

}  // namespace

std::string_view nameOf(T7Format format) {
  return formatNames[static_cast<size_t>(format)];
}

std::optional<T7Format> parseT7Format(std::string_view name) {
  for (size_t i = 0; i < formatNames.size(); ++i) {
    if (formatNames[i] == name) return static_cast<T7Format>(i);
  }
  return std::nullopt;
}

namespace t7 {

Tag tagOf(const Graph& graph, NodeId id) {
  if (const Function* function = graph.function(id)) return static_cast<Tag>(function->tag);
  return graph.kindOf(id) == NodeKind::Table ? tableTag : objectTag;
}

std::string generatorFor(T7Format format, std::string_view state) {
  const bool wide = state.size() == generatorBytes;
  if (state.empty() || format == T7Format::Ascii || wide == (format == T7Format::Binary)) {
    return std::string(state);
  }

  // A seed, two ints, the position and 624 words, then the normal distribution's cache. Each long
  // holds 32 bits.
  std::string converted;
  const auto copyLongs = [&](size_t count) {
    for (size_t i = 0; i < count; ++i) {
      converted.append(state.substr(0, 4)).append(wide ? 0 : 4, '\0');
      state.remove_prefix(wide ? 8 : 4);
    }
  };
  copyLongs(1);
  converted += state.substr(0, 8);
  state.remove_prefix(8);
  copyLongs(625);
  converted += state;
  converted.resize(wide ? generator32Bytes : generatorBytes);
  return converted;
}

}  // namespace t7
}  // namespace wick

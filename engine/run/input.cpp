#include "engine/run/input.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <random>

#include "engine/base/text.h"

namespace wick {
namespace {

using layers::Types;

std::vector<Types> parseItems(std::string_view& text, size_t depth);

Types parseItem(std::string_view& text, size_t depth) {
  if (text.starts_with('{')) {
    text.remove_prefix(1);
    std::vector<Types> items = parseItems(text, depth + 1);
    if (!text.starts_with('}')) throw RequestError("a '{' in the shape is not closed");
    text.remove_prefix(1);
    return Types::table(std::move(items));
  }
  const std::string_view shape = text.substr(0, text.find_first_of(",}"));
  text.remove_prefix(shape.size());
  return layers::realType(parseShape(shape));
}

std::vector<Types> parseItems(std::string_view& text, size_t depth) {
  if (depth > layers::maxTableDepth) throw RequestError("the shape has too many levels of tables");
  std::vector<Types> items{parseItem(text, depth)};
  while (text.starts_with(',')) {
    text.remove_prefix(1);
    items.push_back(parseItem(text, depth));
  }
  return items;
}

/// Spells as 1x3x224 what people also write as 1 3 224, 1×3×224, [1, 3, 224] or (1, 3, 224).
std::string withCrosses(std::string_view text) {
  const auto isDigit = [](char c) { return c >= '0' && c <= '9'; };
  std::string spelt;
  bool inBrackets = false;
  bool followsGap = false;
  while (!text.empty()) {
    const size_t length = text.starts_with("×") ? std::string_view("×").size() : 1;
    char c = length > 1 || text[0] == '*' || (inBrackets && text[0] == ',') ? 'x' : text[0];
    text.remove_prefix(length);
    if (c == '[' || c == '(' || c == ']' || c == ')') {
      inBrackets = c == '[' || c == '(';
      // Python writes a shape of one dimension as (5,).
      if (!inBrackets && spelt.ends_with('x')) spelt.pop_back();
      if (inBrackets && !spelt.empty() && isDigit(spelt.back())) spelt += ',';
      c = ' ';
    }
    if (followsGap && isDigit(c) && !spelt.empty() && isDigit(spelt.back())) spelt += 'x';
    followsGap = c == ' ';
    if (!followsGap) spelt += c;
  }
  return spelt;
}

/// 1,3,224,224 spells a table of four vectors. Where the model does not take that, but does take
/// one tensor of those sizes, that is what was meant.
Types asMeant(const Inventory& inventory, ModuleIndex module, const Types& given,
              const Progress& progress) {
  if (!given.isTable() || given.items().size() > compute::maxRank) return given;
  Shape sizes;
  for (const Types& item : given.items()) {
    if (item.isTable() || item.tensor().shape.size() != 1) return given;
    sizes.push_back(item.tensor().shape[0]);
  }
  const auto fits = [&](const Types& input) {
    try {
      return !layers::tryTrace(inventory.graph(), inventory.modules()[module].node, input,
                               {.progress = progress})
                  .error;
    } catch (const LimitError&) {
      return false;
    }
  };
  const Types tensor = layers::realType(sizes);
  return !fits(given) && fits(tensor) ? tensor : given;
}

}  // namespace

Types parseTypes(std::string_view text) {
  const std::string compact = withCrosses(text);
  std::string_view rest = compact;
  std::vector<Types> items = parseItems(rest, 0);
  if (!rest.empty()) {
    throw RequestError(
        fmt::format("'{}' is not a shape such as 1x3x224x224 or {{2x3,2x4}}", printable(text)));
  }
  return items.size() == 1 ? items[0] : Types::table(std::move(items));
}

std::string_view nameOf(InputShape::Origin origin) {
  constexpr std::array<std::string_view, 3> names{"given", "from cached buffers",
                                                  "found by search"};
  return names[static_cast<size_t>(origin)];
}

std::string describeOrigin(const InputShape& input) {
  return fmt::format("{}{}{}", nameOf(input.origin), input.others.empty() ? "" : "; ",
                     input.others);
}

InputShape chooseInput(const Inventory& inventory, ModuleIndex module, const RunSettings& settings,
                       InputSize size, const Progress& progress, const Inventory* original) {
  if (settings.input) return {layers::typesOf(*settings.input)};
  if (settings.shape) return {asMeant(inventory, module, *settings.shape, progress)};
  return inferInput(inventory, module, size, progress, original);
}

layers::Tensors randomInput(const layers::Trace& trace, uint64_t seed, ValueRange range) {
  constexpr int64_t mostElements = int64_t{1} << 28;
  std::mt19937_64 generator(seed);
  int64_t elements = 0;
  size_t position = 0;
  return trace.input.map([&](const compute::Var& input) {
    elements += input.count();
    if (elements > mostElements) {
      throw LimitError(
          fmt::format("a random input of {} is too large", formatShape(input.shape())));
    }
    const layers::InputDomain& domain = trace.domains.at(position++);
    std::vector<double> values(input.count());
    for (double& value : values) {
      // 24 bits, so that float and double runs see the same numbers.
      const double unit = static_cast<double>(generator() >> 40U) * 0x1p-24;
      if (domain.kind == layers::InputDomain::Kind::Indices) {
        const auto count =
            static_cast<uint64_t>(std::max<int64_t>(domain.high - domain.low + 1, 1));
        value = static_cast<double>(domain.low + static_cast<int64_t>(generator() % count));
      } else if (domain.kind == layers::InputDomain::Kind::Positive) {
        value = static_cast<float>(0.25 + 0.5 * unit);
      } else {
        value = static_cast<float>(range.low + (range.high - range.low) * unit);
      }
    }
    const bool indices = domain.kind == layers::InputDomain::Kind::Indices;
    const bool exact = !indices || domain.high <= 1 << 24;
    return compute::HostTensor(
        {exact ? input.type().element : compute::Element::Double, input.shape()}, values);
  });
}

}  // namespace wick

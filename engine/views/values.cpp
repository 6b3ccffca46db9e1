#include "engine/views/values.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <charconv>

#include "engine/base/error.h"
#include "engine/graph/elements.h"

namespace wick {
namespace {

template <typename Element>
std::string readAs(const Graph& graph, const Tensor& view, int64_t element, Scalar scalar) {
  Element value{};
  readElements(graph, view, element, 1, scalar, &value);
  return fmt::format("{}", value);
}

std::string readText(const Graph& graph, const Tensor& view, int64_t element) {
  const Scalar scalar = view.type.scalar;
  if (const std::optional<Scalar> component = componentOf(scalar)) {
    std::array<double, 2> stored{};
    std::array<double, 2> parts{};
    readElements(graph, view, element, 1, scalar, stored.data());
    convertElements(*component, stored.data(), Scalar::Double, parts.data(), parts.size());
    return *component == Scalar::Double
               ? fmt::format("{}{:+}j", parts[0], parts[1])
               : fmt::format("{}{:+}j", static_cast<float>(parts[0]), static_cast<float>(parts[1]));
  }
  if (scalar == Scalar::UInt64) return readAs<uint64_t>(graph, view, element, scalar);
  if (!isFloating(scalar)) return readAs<int64_t>(graph, view, element, Scalar::Long);
  if (scalar == Scalar::Double) return readAs<double>(graph, view, element, Scalar::Double);
  return readAs<float>(graph, view, element, Scalar::Float);
}

}  // namespace

Cell tableSize(const Tensor& view) {
  if (view.isEmpty()) return {};
  const int64_t columns = view.size.size() == 1 ? 1 : view.size.back();
  return {view.count() / columns, columns};
}

Cell cellOf(const Tensor& view, int64_t element) {
  const int64_t columns = std::max<int64_t>(tableSize(view).column, 1);
  return {element / columns, element % columns};
}

int64_t firstIndexOf(const Graph& graph) {
  return graph.isPython() ? 0 : 1;
}

std::string formatIndex(const Shape& size, int64_t element, int64_t first) {
  Shape index(size.size());
  for (size_t d = size.size(); d-- > 0; element /= size[d]) index[d] = element % size[d] + first;
  return fmt::format("{}", fmt::join(index, ","));
}

int64_t parseIndex(const Shape& size, std::string_view text, int64_t first) {
  constexpr std::string_view separators = " ,x[]{}";
  const auto refusal = [&] {
    return RequestError(fmt::format("not an index of a {} tensor", formatShape(size)));
  };
  Shape index;
  for (size_t at = 0; (at = text.find_first_not_of(separators, at)) != text.npos;) {
    int64_t number = 0;
    const auto parsed = std::from_chars(text.data() + at, text.data() + text.size(), number);
    if (parsed.ec != std::errc()) throw refusal();
    index.push_back(number);
    at = parsed.ptr - text.data();
  }
  if (index.empty() || index.size() > size.size()) throw refusal();
  index.resize(size.size(), first);
  int64_t element = 0;
  for (size_t d = 0; d < size.size(); ++d) {
    if (index[d] < first || index[d] - first >= size[d]) throw refusal();
    element = element * size[d] + (index[d] - first);
  }
  return element;
}

ValuePage readValuePage(const Graph& graph, const Tensor& view, Cell cell) {
  if (view.isEmpty()) return {};
  const Cell whole = tableSize(view);
  const auto pageStart = [](int64_t at, int64_t count, int64_t most) {
    return std::clamp<int64_t>(at, 0, count - 1) / most * most;
  };
  ValuePage page{.firstIndex = firstIndexOf(graph)};
  page.first = {pageStart(cell.row, whole.row, ValuePage::most.row),
                pageStart(cell.column, whole.column, ValuePage::most.column)};
  page.size = {std::min(ValuePage::most.row, whole.row - page.first.row),
               std::min(ValuePage::most.column, whole.column - page.first.column)};

  Shape leading = view.size;
  if (leading.size() > 1) leading.pop_back();
  for (int64_t row = page.first.row; row < page.first.row + page.size.row; ++row) {
    page.rowLabels.push_back(formatIndex(leading, row, page.firstIndex));
    // One read each: a row of a transposed tensor spans its whole storage.
    for (int64_t column = 0; column < page.size.column; ++column) {
      page.values.push_back(readText(graph, view, row * whole.column + page.first.column + column));
    }
  }
  return page;
}

}  // namespace wick

#include "engine/layers/families/layer.h"

#include <fmt/format.h>

#include <algorithm>

namespace wick::layers {

using namespace compute;

Var tensorOf(const Values& input) {
  if (input.isTable()) badInput("expected a tensor, not a table");
  return input.tensor();
}

const std::vector<Values>& itemsOf(const Values& input, size_t least) {
  if (!input.isTable() || input.items().size() < least) {
    badInput(least > 1 ? fmt::format("expected a table of {} items", least) : "expected a table");
  }
  return input.items();
}

std::vector<Var> tensorsOf(const Values& input, size_t least) {
  std::vector<Var> tensors;
  for (const Values& item : itemsOf(input, least)) tensors.push_back(tensorOf(item));
  return tensors;
}

Var firstTensor(const Values& input) {
  return input.isTable() ? firstTensor(itemsOf(input, 1).front()) : input.tensor();
}

void expectRank(Var x, int low, int high) {
  if (x.rank() >= low && x.rank() <= high) return;
  if (low == high) badInput(fmt::format("expected a {}-D tensor", low));
  badInput(fmt::format("expected {} {} {} dimensions", low, high == low + 1 ? "or" : "to", high));
}

void expectSize(Var x, int axis, int64_t size) {
  const int64_t found = x.size(axis);
  if (found == size) return;
  if (axis < 0) axis += x.rank();
  badInput(fmt::format("expected size {} in dimension {}, not {}", size, axis + 1, found),
           SizeMismatch{.axis = axis, .expected = size, .found = found});
}

void expectShape(Var x, const Shape& shape) {
  expectRank(x, static_cast<int>(shape.size()));
  for (int axis = 0; axis < x.rank(); ++axis) expectSize(x, axis, shape[axis]);
}

Var shapedLike(Var x, Var model) {
  if (x.count() != model.count()) {
    badInput(
        fmt::format("{} and {} do not match", formatShape(model.shape()), formatShape(x.shape())));
  }
  return reshape(x, model.shape());
}

int axisOf(Var x, int64_t dimension) {
  if (dimension == 0) invalid("there is no dimension 0");
  const int64_t axis = dimension < 0 ? x.rank() + dimension : dimension - 1;
  if (axis < 0 || axis >= x.rank()) badInput(fmt::format("there is no dimension {}", dimension));
  return static_cast<int>(axis);
}

int sampleAxisOf(const Call& call, Var x, int64_t dimension, std::string_view rankField) {
  const bool isBatch = call.has(rankField) && x.rank() == call.integer(rankField) + 1;
  return axisOf(x, dimension > 0 && isBatch ? dimension + 1 : dimension);
}

Var batched(Var x, int rank, const std::function<Var(Var)>& function) {
  expectRank(x, rank - 1, rank);
  return x.rank() == rank ? function(x) : dropAxis(function(unsqueeze(x, 0)), 0);
}

Var dropAxis(Var x, int axis) {
  return x.rank() > 1 ? squeeze(x, axis) : x;
}

Var sliceAt(Var x, int axis, int64_t position) {
  return dropAxis(slice(x, axis, position, 1), axis);
}

Values sliceViews(Call& call, Var x, int axis) {
  std::vector<Values> slices;
  slices.reserve(std::min<size_t>(x.size(axis), maxTableItems));
  for (int64_t i = 0; i < x.size(axis); ++i)
    slices.emplace_back(call.viewOf(x, sliceAt(x, axis, i)));
  return call.table(std::move(slices));
}

Var stack(std::vector<Var> parts, int axis) {
  for (Var& part : parts) part = unsqueeze(part, axis);
  return concatenate(parts, axis);
}

Var alongAxis(Var vector, Var x, int axis) {
  Shape shape(x.rank(), 1);
  shape.at(axis) = vector.count();
  return reshape(vector, shape);
}

Var scaleGradient(Var x, double factor) {
  if (x.isIndex()) return x;
  return withGradient(x, {x}, [factor](Var gradient) { return std::vector{gradient * factor}; });
}

Var nonZeroRows(Var x) {
  const Var magnitude = sum(abs(reshape(x, {x.size(0), -1})), {1});
  return stopGradient(1 - equal(magnitude, scalarLike(magnitude, 0)));
}

bool holdsElements(const Call& call, std::string_view field) {
  const Tensor* tensor = call.graph().tensor(call.field(field).id());
  return tensor != nullptr && !tensor->isEmpty();
}

Var givenOrZeros(Call& call, std::string_view field, const Shape& shape) {
  if (!holdsElements(call, field)) return full(call.program(), shape, 0);
  const Var given = call.tensor(field);
  if (given.shape() == shape) return given;
  badInput(fmt::format("its {} is {}, and this input needs {}", field, formatShape(given.shape()),
                       formatShape(shape)),
           SizeMismatch{.axis = 0, .expected = given.size(0), .found = shape[0]});
}

}  // namespace wick::layers

// Tracing of the primitives that only move elements: indexing and rearranging.

#include <algorithm>
#include <numeric>

#include "engine/compute/checks.h"
#include "engine/compute/indices.h"
#include "engine/compute/ops.h"

namespace wick::compute {
namespace {

/// Appends an operation whose result has the element type of `x`.
Var appendMove(Primitive primitive, Var x, Shape shape) {
  return x.program().append(std::move(primitive), {x}, {{x.type().element, std::move(shape)}});
}

Var convert(Var x, Element element, int64_t offset) {
  if (x.type().element == element && offset == 0) return x;
  if (offset <= -indexBound || offset >= indexBound) reject("an offset of {} is too large", offset);
  return x.program().append(Convert{offset}, {x}, {{element, x.shape()}});
}

void checkIndexShape(Var x, int axis, Var index) {
  bool fits = index.rank() == x.rank();
  for (int i = 0; fits && i < x.rank(); ++i) {
    fits = i == axis || index.size(i) == 1 || index.size(i) == x.size(i);
  }
  if (!fits) reject("indices of {} do not fit {}", describe(index.shape()), describe(x.shape()));
}

/// Appends Gather or Scatter, whose result is `x` with another size along the axis.
Var appendIndexing(Primitive primitive, Var x, Var index, int axis, int64_t size) {
  ValueType type{x.program().real(), x.shape()};
  type.shape[axis] = size;
  return x.program().append(std::move(primitive), {toReal(x), toIndex(index)}, {std::move(type)});
}

/// Applies the negative amounts of a padding, and leaves 0 in their place.
Var crop(Var x, Pad& settings) {
  for (int axis = 0; axis < x.rank(); ++axis) {
    int64_t& before = settings.before[axis];
    int64_t& after = settings.after[axis];
    const int64_t size = x.size(axis);
    if (before <= -size || after <= -size) reject("cropping leaves nothing of a size of {}", size);
    const int64_t start = std::max<int64_t>(-before, 0);
    x = slice(x, axis, start, size - start + std::min<int64_t>(after, 0));
    before = std::max<int64_t>(before, 0);
    after = std::max<int64_t>(after, 0);
  }
  return x;
}

}  // namespace

Var toIndex(Var x, int64_t offset) {
  return convert(x, Element::Index, offset);
}

Var toReal(Var x, int64_t offset) {
  if (!x.isIndex() && offset != 0) return x + static_cast<double>(offset);
  return convert(x, x.program().real(), offset);
}

Var gather(Var x, int axis, Var index) {
  axis = resolveAxis(axis, x.shape());
  checkIndexShape(x, axis, index);
  return appendIndexing(Gather{axis}, x, index, axis, index.size(axis));
}

Var take(Var x, int axis, Var index) {
  axis = resolveAxis(axis, x.shape());
  Shape alongAxis(x.shape().size(), 1);
  alongAxis[axis] = index.count();
  Shape shape = x.shape();
  shape.insert(shape.erase(shape.begin() + axis), index.shape().begin(), index.shape().end());
  return reshape(gather(x, axis, reshape(toIndex(index), alongAxis)), shape);
}

Var scatter(Var x, Var index, int64_t size, Scatter settings) {
  const int axis = settings.axis = resolveAxis(settings.axis, x.shape());
  checkIndexShape(x, axis, index);
  if (index.size(axis) != x.size(axis)) {
    reject("indices of {} do not cover {}", describe(index.shape()), describe(x.shape()));
  }
  return appendIndexing(settings, x, index, axis, size);
}

Var slice(Var x, int axis, int64_t start, int64_t length) {
  axis = resolveAxis(axis, x.shape());
  Shape shape = x.shape();
  if (start < 0 || length < 1 || start > shape[axis] - length) {
    reject("{} elements after the first {} lie outside dimension {} of {}", length, start, axis + 1,
           describe(shape));
  }
  if (length == shape[axis]) return x;
  shape[axis] = length;
  return appendMove(Slice{axis, start}, x, std::move(shape));
}

Var concatenate(const std::vector<Var>& parts, int axis) {
  if (parts.empty()) reject("there is nothing to join");
  const Var first = parts.front();
  axis = resolveAxis(axis, first.shape());
  if (parts.size() == 1) return first;
  Shape shape = first.shape();
  shape[axis] = 0;
  for (Var part : parts) {
    bool fits = part.rank() == first.rank();
    for (int i = 0; fits && i < first.rank(); ++i) fits = i == axis || part.size(i) == shape[i];
    if (!fits) {
      reject("cannot join {} and {} along dimension {}", describe(first.shape()),
             describe(part.shape()), axis + 1);
    }
    shape[axis] = checkedAdd(shape[axis], part.size(axis));
  }
  if (std::all_of(parts.begin(), parts.end(), [](Var part) { return part.isIndex(); })) {
    return first.program().append(Concatenate{axis}, parts, {{Element::Index, std::move(shape)}});
  }
  return appendReal(Concatenate{axis}, parts, std::move(shape));
}

Var pad(Var x, Pad settings) {
  if (settings.before.size() != x.shape().size() || settings.after.size() != x.shape().size()) {
    reject("padding of {} needs two amounts for each dimension", describe(x.shape()));
  }
  x = crop(toReal(x), settings);
  Shape shape = x.shape();
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    const int64_t most = std::max(settings.before[axis], settings.after[axis]);
    if (settings.mode == PadMode::Reflect && most >= shape[axis]) {
      reject("cannot reflect {} elements of a size of {}", most, shape[axis]);
    }
    shape[axis] = checkedAdd(shape[axis], checkedAdd(settings.before[axis], settings.after[axis]));
  }
  return shape == x.shape() ? x : appendMove(std::move(settings), x, std::move(shape));
}

Var permute(Var x, std::vector<int> order) {
  Shape shape;
  unsigned seen = 0;
  for (int& axis : order) {
    axis = resolveAxis(axis, x.shape());
    seen |= 1U << axis;
    shape.push_back(x.size(axis));
  }
  if (order.size() != x.shape().size() || seen != (1U << x.rank()) - 1) {
    reject("a permutation of {} must name each dimension once", describe(x.shape()));
  }
  if (std::is_sorted(order.begin(), order.end())) return x;
  return appendMove(Permute{std::move(order)}, x, std::move(shape));
}

Var transpose(Var x, int axisA, int axisB) {
  std::vector<int> order(x.shape().size());
  std::iota(order.begin(), order.end(), 0);
  std::swap(order[resolveAxis(axisA, x.shape())], order[resolveAxis(axisB, x.shape())]);
  return permute(x, std::move(order));
}

Var reshape(Var x, Shape shape) {
  const auto inferred = std::find(shape.begin(), shape.end(), -1);
  if (inferred != shape.end()) *inferred = 1;
  const bool positive = std::ranges::all_of(shape, [](int64_t size) { return size > 0; });
  if (positive && inferred != shape.end()) *inferred = x.count() / elementCount(shape);
  if (!positive || elementCount(shape) != x.count()) {
    if (inferred != shape.end()) *inferred = -1;
    reject("cannot view {} as {}", describe(x.shape()), describe(shape));
  }
  return shape == x.shape() ? x : appendMove(Reshape{}, x, std::move(shape));
}

Var squeeze(Var x, int axis) {
  axis = resolveAxis(axis, x.shape());
  Shape shape = x.shape();
  if (shape[axis] != 1) reject("dimension {} of {} is not of size 1", axis + 1, describe(shape));
  shape.erase(shape.begin() + axis);
  return reshape(x, std::move(shape));
}

Var unsqueeze(Var x, int axis) {
  Shape shape = x.shape();
  if (axis < -x.rank() - 1 || axis > x.rank()) {
    reject("cannot insert dimension {} into {}", axis + int64_t{axis >= 0}, describe(shape));
  }
  shape.insert(shape.begin() + (axis < 0 ? axis + x.rank() + 1 : axis), 1);
  return reshape(x, std::move(shape));
}

Var broadcast(Var x, const Shape& shape) {
  Shape aligned = x.shape();
  bool fits = aligned.size() <= shape.size();
  if (fits) aligned.insert(aligned.begin(), shape.size() - aligned.size(), 1);
  for (size_t i = 0; fits && i < shape.size(); ++i)
    fits = aligned[i] == 1 || aligned[i] == shape[i];
  if (!fits) reject("cannot expand {} to {}", describe(x.shape()), describe(shape));
  x = reshape(x, aligned);
  return aligned == shape ? x : appendMove(Broadcast{}, x, shape);
}

Var identity(Var x) {
  return appendMove(Identity{}, x, x.shape());
}

}  // namespace wick::compute

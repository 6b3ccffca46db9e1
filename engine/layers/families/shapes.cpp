// Modules that rearrange one tensor. Some return a view of it and some a copy, as in Torch7.

#include <fmt/format.h>
#include <algorithm>
#include <numeric>

#include "engine/layers/families/layer.h"
#include "engine/layers/tracer/generated.h"

namespace wick::layers {

using namespace compute;

namespace {

/// A view if `x` is contiguous, otherwise a copy.
Var viewOrCopy(Call& call, Var x, const Shape& shape) {
  const Var y = reshape(x, shape);
  return call.isContiguous(x) ? call.viewOf(x, y) : y;
}

Shape withBatch(int64_t batch, Shape shape) {
  shape.insert(shape.begin(), batch);
  return shape;
}

/// The product of the sizes, leaving out one -1.
int64_t knownCount(Shape size) {
  const auto inferred = std::find(size.begin(), size.end(), -1);
  if (inferred != size.end()) *inferred = 1;
  if (std::any_of(size.begin(), size.end(), [](int64_t length) { return length < 1; })) {
    invalid("its sizes must be positive, but for one -1");
  }
  return elementCount(size);
}

[[noreturn]] void wrongCount(Var x, const Shape& size, int64_t found) {
  badInput(fmt::format("cannot view a sample as {}", formatShape(size)),
           SizeMismatch{x.rank() - 1, knownCount(size), found});
}

/// The last `numInputDims` dimensions are a sample. What `size` leaves over becomes the batch.
Var viewLayer(Call& call, Var x) {
  const std::optional<Shape> assigned = call.assignedSize();
  const Shape size = assigned ? *assigned : call.sizes("size");
  const int64_t sampleRank = call.positive("numInputDims", x.rank());
  expectRank(x, static_cast<int>(sampleRank), maxRank);
  const int64_t sample = elementCount(Shape(x.shape().end() - sampleRank, x.shape().end()));
  const int64_t known = knownCount(size);
  if (sample % known != 0) wrongCount(x, size, sample);

  const bool infers = std::find(size.begin(), size.end(), -1) != size.end();
  const int64_t batch = x.count() / (infers ? sample : known);
  return viewOrCopy(call, x, batch == 1 && x.rank() == sampleRank ? size : withBatch(batch, size));
}

/// Without a `batchMode`, the input is a sample if it has just enough elements and does not start
/// with a size of 1.
Var reshapeLayer(Call& call, Var x) {
  const Shape size = call.sizes("size");
  const int64_t known = knownCount(size);
  const bool infers = std::find(size.begin(), size.end(), -1) != size.end();
  const bool isBatch = call.flag("batchMode", infers || x.count() != known || x.size(0) == 1);
  const int64_t sample = isBatch ? x.count() / x.size(0) : x.count();
  if (infers ? sample % known != 0 : sample != known) wrongCount(x, size, sample);
  return viewOrCopy(call, x, isBatch ? withBatch(x.size(0), size) : size);
}

Var collapseLayer(Call& call, Var x) {
  return viewOrCopy(call, x,
                    x.rank() > call.integer("nInputDim") ? Shape{x.size(0), -1} : Shape{-1});
}

Var squeezeLayer(Call& call, Var x) {
  if (call.has("dim")) {
    const int axis = sampleAxisOf(call, x, call.positive("dim"), "numInputDims");
    return call.viewOf(x, x.size(axis) == 1 ? dropAxis(x, axis) : x);
  }
  Shape shape = x.shape();
  std::erase(shape, 1);
  if (shape.empty()) shape = {1};
  const bool isBatch = call.has("numInputDims") && x.rank() == call.integer("numInputDims") + 1;
  return call.viewOf(x, reshape(x, isBatch && x.size(0) == 1 ? withBatch(1, shape) : shape));
}

/// Inserts an axis of size 1, which becomes `dimension`.
Var insertDimension(Var x, int64_t dimension) {
  if (dimension < 1 || dimension > x.rank() + 1) {
    badInput(fmt::format("cannot insert a dimension {}", dimension));
  }
  return unsqueeze(x, static_cast<int>(dimension - 1));
}

Var unsqueezeLayer(Call& call, Var x) {
  const int64_t sampleRank = call.nonNegative("numInputDims", x.rank());
  expectRank(x, static_cast<int>(sampleRank), maxRank);
  return call.viewOf(x, insertDimension(x, call.integer("pos") + x.rank() - sampleRank));
}

Var replicateLayer(Call& call, Var x) {
  const bool isBatch = call.has("ndim") && x.rank() > call.integer("ndim");
  const int64_t dimension = call.positive("dim", 1) + (isBatch ? 1 : 0);
  const Var single = insertDimension(x, dimension);
  Shape shape = single.shape();
  shape[dimension - 1] = call.positive("nfeatures");
  return call.viewOf(x, broadcast(single, shape));
}

Var transposeLayer(Call& call, Var x) {
  const int64_t offset = x.rank() - call.nonNegative("numInputDims", x.rank());
  if (offset < 0) badInput("it has fewer dimensions than numInputDims");
  std::vector<int> order(x.rank());
  std::iota(order.begin(), order.end(), 0);
  for (const Value item : call.graph().array(call.field("permutations").id())) {
    call.spend(itemCost);
    const Shape pair = call.sizesIn(item, "a permutation");
    if (pair.size() < 2 || pair[0] < 1 || pair[1] < 1)
      invalid("a permutation needs two dimensions");
    std::swap(order[axisOf(x, pair[0] + offset)], order[axisOf(x, pair[1] + offset)]);
  }
  return permute(x, order);
}

/// A negative length ends that far from the end. A negative offset drops `length` from the end.
Var narrowLayer(Call& call, Var x) {
  const int axis = axisOf(x, call.integer("dimension"));
  const int64_t offset = call.integer("index");
  int64_t length = call.integer("length", 1);
  if (offset == 0 || length == 0) invalid("its offset and length must not be 0");
  if (length < 0) length += x.size(axis) - offset + 2;
  if (offset < 0) return slice(x, axis, 0, x.size(axis) - length);
  if (offset - 1 + length > x.size(axis)) expectSize(x, axis, offset - 1 + length);
  return slice(x, axis, offset - 1, length);
}

Var selectLayer(Call& call, Var x) {
  expectRank(x, 2, maxRank);
  const int axis = axisOf(x, call.integer("dimension"));
  const int64_t index = call.integer("index");
  if (index == 0) invalid("there is no index 0");
  if (std::abs(index) > x.size(axis)) expectSize(x, axis, std::abs(index));
  return sliceAt(x, axis, index < 0 ? x.size(axis) + index : index - 1);
}

Var reversed(Var x, int axis) {
  const int64_t last = x.size(axis) - 1;
  return take(x, axis,
              generatedIndices(x.program(), {last + 1}, [last](int64_t i) { return last - i; }));
}

Var reverseDimensionLayer(Call& call, Var x) {
  return reversed(x, axisOf(x, call.positive("dim")));
}

Values reverseSequenceLayer(Call& call, const Values& input) {
  if (!input.isTable()) return reversed(input.tensor(), 0);
  return call.table({input.items().rbegin(), input.items().rend()});
}

/// `x` as it would be in a tensor of the type of `buffer`, as far as the trace can tell types
/// apart.
Var storedAs(Var x, const Tensor* buffer) {
  if (buffer == nullptr || x.isIndex()) return x;
  if (!isFloating(buffer->type.scalar)) return toIndex(x);
  if (buffer->type.scalar == Scalar::Double || x.type().element == Element::Float) return x;
  // Veltkamp's splitting, which leaves the 24 leading bits of a double.
  const Var scaled = x * (0x1p29 + 1);
  return scaled - (scaled - x);
}

/// Converts between the types of its `gradInput` and its `output`. With one type on both sides,
/// the constructor leaves a function that returns the input.
Var copyLayer(Call& call, Var x) {
  if (call.has("updateOutput")) return call.viewOf(x, x);
  const Var y = storedAs(x, call.graph().tensor(call.field("output").id()));
  const Tensor* gradInput = call.graph().tensor(call.field("gradInput").id());
  if (y.isIndex() || gradInput == nullptr) return y;
  return withGradient(y, {x}, [buffer = *gradInput](Var gradient) {
    return std::vector{storedAs(gradient, &buffer)};
  });
}

}  // namespace

Layers shapeLayers() {
  return {
      {"nn.Collapse", collapseLayer},
      {"nn.Contiguous", [](Call& call, Var x) { return viewOrCopy(call, x, x.shape()); }},
      {"nn.Copy", copyLayer},
      {"nn.Narrow", narrowLayer},
      {"nn.Replicate", replicateLayer},
      {"nn.Reshape", reshapeLayer},
      {"nn.Select", selectLayer},
      {"nn.ReverseSequence", reverseSequenceLayer},
      {"nn.SeqReverseSequence", reverseDimensionLayer},
      {"nn.Squeeze", squeezeLayer},
      {"nn.Transpose", transposeLayer},
      {"nn.Unsqueeze", unsqueezeLayer},
      {"nn.View", viewLayer},
  };
}

}  // namespace wick::layers

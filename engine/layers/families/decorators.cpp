// Modules that wrap one other module.

#include <algorithm>
#include <numeric>

#include "engine/layers/families/layer.h"

namespace wick::layers {

using namespace compute;

namespace {

/// Runs the child on a view of `x`, and returns a view of its output in the shape that `outer`
/// makes of that output's.
Values throughViews(Call& call, Var x, const Shape& inner, const std::function<Shape(Var)>& outer) {
  const Var y = call.runToTensor(call.firstChild(), call.viewOf(x, reshape(x, inner)));
  return call.viewOf(y, reshape(y, outer(y)));
}

/// Folds the leading dimensions into one, so that the child sees `nInputDim` of them.
Values bottleLayer(Call& call, const Values& input) {
  const Var x = tensorOf(input);
  const int64_t folded = x.rank() - call.positive("nInputDim") + 1;
  if (folded <= 1) return decoratorLayer(call, input);
  const Shape leading(x.shape().begin(), x.shape().begin() + folded - 1);
  Shape inner(x.shape().begin() + folded - 1, x.shape().end());
  inner.front() *= elementCount(leading);
  return throughViews(call, x, inner, [&](Var y) {
    expectRank(y, static_cast<int>(call.positive("nOutputDim")));
    Shape shape = y.shape();
    shape.front() = -1;
    shape.insert(shape.begin(), leading.begin(), leading.end());
    return shape;
  });
}

/// dpnn's Inception also takes one image, as a batch of one.
Values inceptionLayer(Call& call, const Values& input) {
  const Var x = tensorOf(input);
  if (x.rank() != 3) return decoratorLayer(call, input);
  return throughViews(call, x, {1, x.size(0), x.size(1), x.size(2)},
                      [](Var y) { return dropAxis(y, 0).shape(); });
}

/// Shapes are named by letters, such as "bchw". The converter is built on the first call.
Values convertLayer(Call& call, const Values& input) {
  const std::string_view from = call.text("inputShape");
  const std::string_view to = call.text("outputShape");
  const Var x = tensorOf(input);
  if (from == to) return x;
  if (!call.has("converter"))
    unsupported("it was saved before its first call, without a converter");
  if (x.rank() >= call.integer("nInputDim")) return call.run(call.child("converter"), x);
  const Var batch = unsqueeze(x, static_cast<int>(call.positive("inputBatchDim") - 1));
  const Var y = call.runToTensor(call.child("converter"), call.viewOf(x, batch));
  return call.viewOf(y, dropAxis(y, axisOf(y, call.positive("outputBatchDim"))));
}

/// The child's weight is g v / |v|, with a row of v for each index of `outputDim`.
Values weightNormLayer(Call& call, const Values& input) {
  const Shape size =
      call.has("weightSize") ? call.sizes("weightSize") : call.storedTensor("weight").size.get();
  const int64_t axis = call.positive("outputDim", 1) - 1;
  if (axis >= std::ssize(size)) invalid("outputDim is past the weight's dimensions");
  Shape outputFirst = size;
  std::rotate(outputFirst.begin(), outputFirst.begin() + axis, outputFirst.begin() + axis + 1);
  std::vector<int> back(size.size());
  std::iota(back.begin(), back.end(), 0);
  std::rotate(back.begin(), back.begin() + 1, back.begin() + axis + 1);

  const Var v = reshape(call.tensor("v", outputFirst), {size[axis], -1});
  const Var scale = call.tensor("g", {size[axis], 1}) / sqrt(sum(square(v), {1}) + 1e-4);
  const NodeId child = call.firstChild();
  call.assignTensor(child, "weight", permute(reshape(v * scale, outputFirst), back));
  if (call.has("bias")) call.assignTensor(child, "bias", call.tensor("bias"));
  return call.run(child, input);
}

/// nnx: applies a classifier of rows at each pixel of a K x H x W image.
Var spatialClassifierLayer(Call& call, Var x) {
  expectRank(x, 3);
  const Var pixels = transpose(reshape(x, {x.size(0), -1}), 0, 1);
  const Var scores = call.runToTensor(call.child("classifier"), identity(pixels));
  expectRank(scores, 2);
  if (!call.flag("spatialOutput", true)) return scores;
  return reshape(transpose(scores, 0, 1), {-1, x.size(1), x.size(2)});
}

}  // namespace

Values decoratorLayer(Call& call, const Values& input) {
  return call.run(call.firstChild(), input);
}

Layers decoratorLayers() {
  return {
      {"nn.Bottle", bottleLayer},
      {"nn.Convert", convertLayer},
      // The replicas are equal, so the first takes the whole batch.
      {"nn.DataParallel", decoratorLayer},
      {"nn.DataParallelTable", decoratorLayer},
      {"nn.Decorator", decoratorLayer},
      {"nn.DontCast", decoratorLayer},
      {"nn.FireModule", decoratorLayer},
      {"nn.GPU", decoratorLayer},
      {"nn.Inception", inceptionLayer},
      {"nn.NaN", decoratorLayer},
      {"nn.Profile", decoratorLayer},
      {"nn.Serial", decoratorLayer},
      {"nn.SpatialClassifier", spatialClassifierLayer},
      {"nn.WeightNorm", weightNormLayer},
  };
}

}  // namespace wick::layers

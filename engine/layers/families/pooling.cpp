// Pooling over fixed windows, and unpooling.

#include "engine/layers/families/layer.h"
#include "engine/layers/families/windows.h"

namespace wick::layers {

using namespace compute;

namespace {

struct Pooling {
  Window window;
  Rounding rounding = Rounding::Floor;

  Var apply(Var x, PoolFunction function) const {
    return onImages(x, static_cast<int>(window.size()), {},
                    [&](Var images) { return pool(images, {function, window}, rounding); });
  }
  double taps() const { return static_cast<double>(elementCount(kernelShape({}, window))); }
};

Pooling nnPooling(const Settings& module, Window window) {
  for (const WindowAxis& along : window) {
    if (along.padBefore > along.size / 2) invalid("the padding exceeds half of the window");
  }
  return {std::move(window), module.has("ceil_mode") ? Rounding::CeilInside : Rounding::Floor};
}

Pooling cudnnPooling(const Settings& module, Window window) {
  for (const WindowAxis& along : window) {
    if (along.padBefore >= along.size) invalid("the padding is as large as the window");
  }
  return {std::move(window), module.has("ceil_mode") ? Rounding::Ceil : Rounding::Floor};
}

Window withoutPadding(Window window) {
  for (WindowAxis& along : window) along.padBefore = along.padAfter = 0;
  return window;
}

/// Average pooling gained `ceil_mode` and padding together. Without the first, both nn and cudnn
/// reset the second.
Window averageWindow(const Settings& module) {
  const Window window = windowOf(module, 2);
  return module.field("ceil_mode").isNil() ? withoutPadding(window) : window;
}

template <int Dimensions>
Var maxLayer(Call& call, Var x) {
  return nnPooling(call, windowOf(call, Dimensions)).apply(x, PoolFunction::Max);
}

template <int Dimensions>
Var dilatedMaxLayer(Call& call, Var x) {
  return nnPooling(call, dilatedWindowOf(call, Dimensions)).apply(x, PoolFunction::Max);
}

/// Before there was a field `divide`, this summed.
Var averageLayer(Call& call, Var x) {
  const Pooling pooling = nnPooling(call, averageWindow(call));
  const bool countsPadding = call.has("count_include_pad") || call.field("ceil_mode").isNil();
  const Var y = pooling.apply(
      x, countsPadding ? PoolFunction::AverageCountingPadding : PoolFunction::Average);
  return call.has("divide") ? y : y * pooling.taps();
}

/// nn ignores padding and ceil mode here.
Var volumetricAverageLayer(Call& call, Var x) {
  return Pooling{withoutPadding(windowOf(call, 3))}.apply(x, PoolFunction::AverageCountingPadding);
}

/// inn's poolings are cudnn's in ceil mode, without padding.
template <PoolFunction Function>
Var innLayer(Call& call, Var x) {
  return Pooling{withoutPadding(windowOf(call, 2)), Rounding::Ceil}.apply(x, Function);
}

template <int Dimensions, PoolFunction Function>
Var cudnnLayer(Call& call, Var x) {
  return cudnnPooling(call, windowOf(call, Dimensions)).apply(x, Function);
}

/// Counts the padding, whatever `count_include_pad` says.
Var cudnnAverageLayer(Call& call, Var x) {
  if (!call.flag("divide", true)) invalid("cudnn cannot pool without dividing");
  return cudnnPooling(call, averageWindow(call)).apply(x, PoolFunction::AverageCountingPadding);
}

Window timeWindow(const Settings& module) {
  return {{.size = module.positive("kW"), .stride = module.positive("dW")}};
}

Var temporalMaxLayer(Call& call, Var x) {
  const Pooling pooling{timeWindow(call)};
  return onFrames(x, {}, [&](Var frames) { return pooling.apply(frames, PoolFunction::Max); });
}

/// The sum over each window, times a weight and plus a bias for each plane. THNN reads only the
/// first weights, and early files hold more.
Var subSample(Call& call, Var images, const Pooling& pooling, int64_t planes) {
  const Var means = pooling.apply(images, PoolFunction::AverageCountingPadding);
  const Var weight = slice(reshape(call.tensor("weight"), {-1}), 0, 0, planes);
  const Var scale = alongAxis(weight, means, 1) * pooling.taps();
  return means * scale + alongAxis(call.tensor("bias", {planes}), means, 1);
}

Var spatialSubSamplingLayer(Call& call, Var x) {
  const int64_t planes = call.tensor("weight").size(0);
  const Pooling pooling{withoutPadding(windowOf(call, 2))};
  return onImages(x, 2, planes,
                  [&](Var images) { return subSample(call, images, pooling, planes); });
}

Var temporalSubSamplingLayer(Call& call, Var x) {
  const int64_t features = call.tensor("weight").size(0);
  const Pooling pooling{timeWindow(call)};
  return onFrames(x, features,
                  [&](Var frames) { return subSample(call, frames, pooling, features); });
}

/// The p-norm of windows along the features, which are the first dimension of a sample.
Var featureLpLayer(Call& call, Var x) {
  const int axis = call.has("batch_mode") ? 1 : 0;
  expectRank(x, axis + 1, axis + 3);
  const double p = call.number("power");
  if (p == 0) invalid("power must not be 0");
  if (p != 2) call.needsPositive(x);
  const Pooling pooling{{{.size = call.positive("width"), .stride = call.positive("stride")}, {}}};
  const Var columns = reshape(power(x, p), {axis == 1 ? x.size(0) : 1, 1, x.size(axis), -1});
  const Var sums = pooling.apply(columns, PoolFunction::AverageCountingPadding) * pooling.taps();
  Shape shape = x.shape();
  shape[axis] = sums.size(2);
  return reshape(p == 2 ? sqrt(sums) : power(sums, 1 / p), shape);
}

/// Puts each element where the latest call of the module `pooling` found that maximum.
template <int Dimensions>
Var unpoolingLayer(Call& call, Var x) {
  const NodeId partner = call.child("pooling");
  const ClassInfo* info = classOf(call.graph(), partner);
  if (info == nullptr ||
      info->id != (Dimensions == 2 ? "nn.SpatialMaxPooling" : "nn.VolumetricMaxPooling")) {
    invalid("its pooling module is not nn's max pooling, which alone keeps indices");
  }
  const std::optional<Values> pooled = call.lastInputOf(partner);
  if (!pooled) unsupported("it needs the indices of a pooling module that has not run before it");

  const Settings settings(call.graph(), partner);
  const Pooling pooling = nnPooling(settings, windowOf(settings, Dimensions));
  const Var source = pooled->tensor();
  const Var where = onImages(source, Dimensions, {}, [&](Var images) {
    return maxPoolIndices(images, pooling.window, pooling.rounding);
  });
  expectShape(x, where.shape());
  const int64_t plane =
      elementCount(Shape(source.shape().end() - Dimensions, source.shape().end()));
  const Shape rows{source.count() / plane, -1};
  const Var spread =
      scatter(reshape(x, rows), reshape(where, rows), plane, {.axis = 1, .accumulate = false});
  return reshape(spread, source.shape());
}

}  // namespace

Layers poolingLayers() {
  return {
      {"nn.FeatureLPPooling", featureLpLayer},
      {"nn.SpatialAveragePooling", averageLayer},
      {"nn.SpatialDilatedMaxPooling", dilatedMaxLayer<2>},
      {"nn.SpatialMaxPooling", maxLayer<2>},
      {"nn.SpatialMaxUnpooling", unpoolingLayer<2>},
      {"nn.SpatialSubSampling", spatialSubSamplingLayer},
      {"nn.TemporalMaxPooling", temporalMaxLayer},
      {"nn.TemporalSubSampling", temporalSubSamplingLayer},
      {"nn.VolumetricAveragePooling", volumetricAverageLayer},
      {"nn.VolumetricDilatedMaxPooling", dilatedMaxLayer<3>},
      {"nn.VolumetricMaxPooling", maxLayer<3>},
      {"nn.VolumetricMaxUnpooling", unpoolingLayer<3>},
      {"inn.SpatialAveragePooling", innLayer<PoolFunction::AverageCountingPadding>},
      {"inn.SpatialMaxPooling", innLayer<PoolFunction::Max>},
      {"cudnn.SpatialAveragePooling", cudnnAverageLayer},
      {"cudnn.SpatialMaxPooling", cudnnLayer<2, PoolFunction::Max>},
      {"cudnn.VolumetricAveragePooling", cudnnLayer<3, PoolFunction::AverageCountingPadding>},
      {"cudnn.VolumetricMaxPooling", cudnnLayer<3, PoolFunction::Max>},
  };
}

}  // namespace wick::layers

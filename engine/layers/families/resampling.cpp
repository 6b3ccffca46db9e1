// Modules that change the resolution of an image, one axis at a time. THNN works out positions in
// single precision even for doubles, and so does this.

#include <algorithm>
#include <array>
#include <cmath>

#include "engine/layers/families/layer.h"
#include "engine/layers/families/windows.h"
#include "engine/layers/tracer/generated.h"

namespace wick::layers {

using namespace compute;

namespace {

Var repeatEach(Var x, int dimensions, int64_t factor) {
  Shape single(x.shape().begin(), x.shape().end() - dimensions);
  Shape repeated = single;
  Shape merged = single;
  for (int axis = -dimensions; axis < 0; ++axis) {
    single.insert(single.end(), {x.size(axis), 1});
    repeated.insert(repeated.end(), {x.size(axis), factor});
    merged.push_back(checkedMultiply(x.size(axis), factor));
  }
  return reshape(broadcast(reshape(x, single), repeated), merged);
}

/// Linear interpolation, with the first and last samples of both sizes aligned.
Var interpolate(Var x, int axis, int64_t size) {
  const int64_t last = x.size(axis) - 1;
  const float step = size > 1 ? static_cast<float>(last) / static_cast<float>(size - 1) : 0;
  const auto position = [step](int64_t i) { return step * static_cast<float>(i); };
  const auto neighbours = [&](int64_t offset) {
    return take(x, axis, generatedIndices(x.program(), {size}, [=](int64_t i) {
                  return std::min(static_cast<int64_t>(position(i)) + offset, last);
                }));
  };
  const Var fraction = generated(x.program(), {size},
                                 [=](int64_t i) { return position(i) - std::floor(position(i)); });
  const Var weight = alongAxis(fraction, x, axis);
  const Var before = neighbours(0) * (1 - weight);
  return before + neighbours(1) * weight;
}

/// To `scale_factor` times the size, or else to odepth x oheight x owidth.
Var interpolateImages(Call& call, Var x, int dimensions) {
  constexpr std::array sizeFields{"owidth", "oheight", "odepth"};
  for (int fromEnd = 0; fromEnd < dimensions; ++fromEnd) {
    const int axis = x.rank() - 1 - fromEnd;
    x = interpolate(x, axis,
                    call.has("scale_factor")
                        ? checkedMultiply(x.size(axis), call.positive("scale_factor"))
                        : call.positive(sizeFields.at(fromEnd)));
  }
  return x;
}

Var nearestLayer(Call& call, Var x) {
  expectRank(x, 3, 4);
  return repeatEach(x, 2, call.positive("scale_factor"));
}

Var bilinearLayer(Call& call, Var x) {
  expectRank(x, 3, 4);
  return interpolateImages(call, x, 2);
}

Var upSamplingLayer(Call& call, Var x) {
  expectRank(x, 4, 5);
  if (call.text("mode") == "nearest")
    return repeatEach(x, x.rank() - 2, call.positive("scale_factor"));
  return interpolateImages(call, x, x.rank() - 2);
}

/// N x (C r r) x H x W -> N x C x (H r) x (W r)
Var pixelShuffleLayer(Call& call, Var x) {
  const int64_t factor = call.positive("upscaleFactor");
  return onImages(x, 2, {}, [&](Var images) {
    const Shape& size = images.shape();
    if (size[1] % (factor * factor) != 0) expectSize(x, -3, factor * factor);
    const Var split = reshape(images, {size[0], -1, factor, factor, size[2], size[3]});
    return reshape(permute(split, {0, 1, 4, 2, 5, 3}),
                   {size[0], -1, size[2] * factor, size[3] * factor});
  });
}

/// Covers `from` elements with `to` windows, which differ in length and may overlap.
struct AdaptiveWindows {
  int64_t from;
  int64_t to;
  /// The two classes round differently, since one divides before it multiplies.
  bool dividesFirst;

  float edge(int64_t window) const {
    const auto index = static_cast<float>(window);
    if (dividesFirst) return index / static_cast<float>(to) * static_cast<float>(from);
    return index * static_cast<float>(from) / static_cast<float>(to);
  }
  int64_t begin(int64_t window) const {
    return std::min(static_cast<int64_t>(edge(window)), from - 1);
  }
  int64_t end(int64_t window) const {
    return std::clamp(static_cast<int64_t>(std::ceil(edge(window + 1))), begin(window) + 1, from);
  }
  /// At least the length of the longest.
  int64_t taps() const { return std::min(from / to + 3, from); }
};

/// Replaces an axis by windows x taps. A short window repeats its last element.
Var gatherWindows(Var x, int axis, AdaptiveWindows windows) {
  const int64_t taps = windows.taps();
  return take(x, axis, generatedIndices(x.program(), {windows.to, taps}, [=](int64_t i) {
                return std::min(windows.begin(i / taps) + i % taps, windows.end(i / taps) - 1);
              }));
}

Var adaptiveMax(Var x, int axis, int64_t size) {
  if (size == 1) return reduceMax(x, axis);
  return squeeze(reduceMax(gatherWindows(x, axis, {x.size(axis), size, true}), axis + 1), axis + 1);
}

Var adaptiveAverage(Var x, int axis, int64_t size) {
  if (size == 1) return mean(x, {axis});
  const AdaptiveWindows windows{x.size(axis), size, false};
  const int64_t taps = windows.taps();
  Shape shape(x.rank() + 1, 1);
  shape[axis] = size;
  shape[axis + 1] = taps;
  const Var shares = generated(x.program(), shape, [=](int64_t i) {
    const int64_t length = windows.end(i / taps) - windows.begin(i / taps);
    return i % taps < length ? 1 / static_cast<double>(length) : 0;
  });
  return squeeze(sum(gatherWindows(x, axis, windows) * shares, {axis + 1}), axis + 1);
}

/// Rows first, so that the first maximum in row-major order wins a tie.
template <Var (*Reduce)(Var, int, int64_t)>
Var adaptiveLayer(Call& call, Var x) {
  expectRank(x, 3, 4);
  const Var rows = Reduce(x, x.rank() - 1, call.positive("W"));
  return Reduce(rows, x.rank() - 2, call.positive("H"));
}

}  // namespace

Layers resamplingLayers() {
  return {
      {"nn.PixelShuffle", pixelShuffleLayer},
      {"nn.SpatialAdaptiveAveragePooling", adaptiveLayer<adaptiveAverage>},
      {"nn.SpatialAdaptiveMaxPooling", adaptiveLayer<adaptiveMax>},
      {"nn.SpatialUpSamplingBilinear", bilinearLayer},
      {"nn.SpatialUpSamplingNearest", nearestLayer},
      {"nn.UpSampling", upSamplingLayer},
  };
}

}  // namespace wick::layers

// Pooling and unpooling.

#include "engine/layers/families/windows.h"
#include "io/export/python/emitters/emitter.h"
#include "io/export/python/translator.h"

namespace wick::python {
namespace {

using compute::PoolFunction;
using compute::WindowAxis;

/// The pooling that Wick's own layer makes of the module's settings.
struct Pooling : compute::Pool {
  /// It does not divide.
  bool sums = false;

  explicit Pooling(const Site& site) {
    const size_t dimensions =
        site.info().name.find(".Volumetric") == std::string_view::npos ? 2 : 3;
    Shape shape{1, 1};
    shape.resize(2 + dimensions, 1 << 13);
    const layers::Trace trace = layers::trace(site.graph(), site.module(), layers::realType(shape));
    for (const compute::Operation& operation : trace.program->operations()) {
      if (const auto* found = std::get_if<Pool>(&operation.primitive)) Pool::operator=(*found);
      sums = sums || std::holds_alternative<compute::Unary>(operation.primitive);
    }
  }

  bool isCeil() const { return rounding != compute::Rounding::Floor; }
  int64_t taps() const { return elementCount(layers::kernelShape({}, window)); }

  /// PyTorch pads by half a window at most, and always drops a window that starts past the image.
  bool isOrdinary() const {
    const bool drops =
        rounding == compute::Rounding::CeilInside &&
        std::ranges::any_of(window, [](const WindowAxis& axis) { return axis.padBefore > 0; });
    return std::ranges::all_of(window, [&](const WindowAxis& axis) {
      return axis.padBefore <= axis.size / 2 &&
             (!isCeil() || drops || axis.padBefore + axis.stride <= axis.span());
    });
  }
};

std::optional<Part> poolingLayer(Site& site) {
  const Pooling pooling(site);
  const bool isMax = pooling.function == PoolFunction::Max;
  const bool isUnpooled = site.translator().isUnpooled(site.module());
  if (isUnpooled && !pooling.isOrdinary())
    unsupported("a window that is unpooled may lie outside the image");
  if (!pooling.isOrdinary() || pooling.sums) return std::nullopt;
  const compute::Window& window = pooling.window;
  Part layer = Part(fmt::format("nn.{}Pool{}d", isMax ? "Max" : "Avg", window.size()))
                   .given("kernel_size", along(window, &WindowAxis::size))
                   .given("stride", along(window, &WindowAxis::stride))
                   .named("padding", along(window, &WindowAxis::padBefore), 0)
                   .named("dilation", along(window, &WindowAxis::dilation), 1)
                   .named("ceil_mode", pooling.isCeil(), false)
                   .named("count_include_pad", pooling.function != PoolFunction::Average, true)
                   .named("return_indices", isUnpooled, false);
  if (!isUnpooled) return layer;
  return Part("IndexedMaxPool")
      .holding("pool", std::move(layer))
      .keeping(Part::Memory::Indices, site.module());
}

Symbol poolingFormula(Site& site, const Symbol& x) {
  if (std::optional<Part> layer = poolingLayer(site)) return site.call(std::move(*layer), {x});
  const Pooling pooling(site);
  const compute::Window& window = pooling.window;
  const std::string factor = pooling.sums ? fmt::format(" * {}", pooling.taps()) : "";
  if (pooling.isOrdinary()) {
    return code("F.avg_pool2d({}, {}, {}, {}, {}, {}){}", x, along(window, &WindowAxis::size),
                along(window, &WindowAxis::stride), along(window, &WindowAxis::padBefore),
                Literal(pooling.isCeil()), Literal(pooling.function != PoolFunction::Average),
                factor);
  }
  std::vector<Literal> axes;
  for (const WindowAxis& axis : window)
    axes.emplace_back(Shape{axis.size, axis.stride, axis.padBefore, axis.dilation});
  return code(R"(ceil_pool({}, "{}", ({}){}){})", x,
              pooling.function == PoolFunction::Max ? "max" : "mean", fmt::join(axes, ", "),
              pooling.isCeil() ? "" : ", ceil_mode=False", factor);
}

Emitter::Layer unpooling(int dimensions) {
  return [=](Site& site) {
    Part layer = Part("MaxUnpool")
                     .named("dimensions", dimensions, 2)
                     .keeping(Part::Memory::Indices, site.module());
    layer.source = site.child("pooling");
    return layer;
  };
}

/// A weight and a bias for each plane. Early files hold more weights than THNN reads.
Symbol subSampled(Site& site, const std::string& sums, const Shape& shape) {
  Binding weight = site.tensors().rowsOf(
      site.tensor("weight", {site.storedTensor("weight").count()}), {0}, shape[0]);
  weight.shape = shape;
  const std::string scale = site.own(std::move(weight));
  return code("{} * {} + {}", site.let(sums, "sums"), scale, site.own(site.tensor("bias", shape)));
}

Symbol spatialSubSamplingFormula(Site& site, const Symbol& x) {
  const compute::Window window = layers::windowOf(site, 2);
  return subSampled(
      site,
      fmt::format("F.avg_pool2d({}, {}, {}, divisor_override=1)", x,
                  along(window, &WindowAxis::size), along(window, &WindowAxis::stride)),
      {site.storedTensor("weight").size[0], 1, 1});
}

Symbol temporalSubSamplingFormula(Site& site, const Symbol& x) {
  return subSampled(
      site,
      fmt::format("{}.unfold(-2, {}, {}).sum(-1)", x, site.positive("kW"), site.positive("dW")),
      {site.storedTensor("weight").size[0]});
}

Symbol featureLpFormula(Site& site, const Symbol& x) {
  return code("feature_lp_pool({}, {}, {}, {}, {})", x, site.has("batch_mode") ? 1 : 0,
              site.positive("width"), site.positive("stride"), Literal(site.number("power")));
}

Shape adaptiveSize(const Site& site) {
  return {site.positive("H"), site.positive("W")};
}

/// Single precision is exact for a power of two.
std::optional<Part> adaptiveMaxLayer(Site& site) {
  const Shape size = adaptiveSize(site);
  if (!std::has_single_bit(static_cast<uint64_t>(size[0] * size[1]))) return std::nullopt;
  return Part("nn.AdaptiveMaxPool2d").given("size", Literal::perAxis(size));
}

Emitter::Formula fractional(int dimensions) {
  return [=](Site& site, const Symbol& x) {
    Shape kernel;
    std::vector<std::string> size;
    for (const char axis : std::string_view("HWT", dimensions)) {
      const std::string ratio = fmt::format("ratio{}", axis);
      kernel.push_back(site.positive(fmt::format("poolSize{}", axis)));
      size.push_back(site.has(ratio) ? fmt::format("{:#}", std::clamp(site.number(ratio), 0.0, 1.0))
                                     : std::to_string(site.positive(fmt::format("out{}", axis))));
    }
    const bool keepsSamples = site.has("newRandomPool") && site.holdsElements("randomSamples");
    return code("fractional_max_pool({}, {}, ({}), {})", x, Literal(kernel), fmt::join(size, ", "),
                keepsSamples ? site.own(site.tensor("randomSamples").as("samples")) : "None");
  };
}

}  // namespace

Emitters poolingEmitters() {
  return {
      {"nn.SpatialAveragePooling nn.SpatialDilatedMaxPooling nn.SpatialMaxPooling "
       "nn.VolumetricAveragePooling nn.VolumetricDilatedMaxPooling nn.VolumetricMaxPooling "
       "inn.SpatialAveragePooling inn.SpatialMaxPooling cudnn.SpatialAveragePooling "
       "cudnn.SpatialMaxPooling cudnn.VolumetricAveragePooling cudnn.VolumetricMaxPooling",
       poolingLayer, poolingFormula},
      {"nn.SpatialMaxUnpooling", unpooling(2)},
      {"nn.VolumetricMaxUnpooling", unpooling(3)},
      {"nn.FeatureLPPooling", {}, featureLpFormula},
      {"nn.SpatialSubSampling", {}, spatialSubSamplingFormula},
      {"nn.TemporalMaxPooling", {}, pattern("F.max_pool1d({x}.mT, {kW}, {dW}).mT")},
      {"nn.TemporalSubSampling", {}, temporalSubSamplingFormula},
      {"nn.SpatialAdaptiveAveragePooling",
       [](Site& site) {
         return Part("nn.AdaptiveAvgPool2d").given("size", Literal::perAxis(adaptiveSize(site)));
       }},
      {"nn.SpatialAdaptiveMaxPooling", adaptiveMaxLayer,
       [](Site& site, const Symbol& x) {
         return code("adaptive_max_pool({}, {})", x, Literal(adaptiveSize(site)));
       }},
      {"nn.SpatialFractionalMaxPooling", {}, fractional(2)},
      {"nn.TemporalDynamicKMaxPooling", {}, pattern("k_max_pool({x}, {minK}, {factor=0})")},
      {"nn.VolumetricFractionalMaxPooling", {}, fractional(3)},
  };
}

}  // namespace wick::python

// Padding, cropping and resampling.

#include "io/export/python/emitters/emitter.h"

namespace wick::python {
namespace {

std::optional<int64_t> paddedAxis(const Site& site) {
  const int64_t dimension = site.positive("dim");
  const auto rule = [&](int rank) {
    return dimension - (site.has("nInputDim") && rank != site.integer("nInputDim") ? 0 : 1);
  };
  // PyTorch pads from the last dimension on, so an axis from the end is preferred.
  std::set<int64_t> fromEnd;
  for (const Use& use : site.uses()) {
    const auto rank = static_cast<int>(use.input.tensor().shape.size());
    fromEnd.insert(rule(rank) - rank);
  }
  if (fromEnd.size() == 1) return *fromEnd.begin();
  return site.has("nInputDim") ? site.fixedAxis(rule) : dimension - 1;
}

std::optional<Part> paddingLayer(Site& site) {
  const int64_t axis = paddedAxis(site).value_or(0);
  const int64_t amount = site.integer("pad");
  if (axis >= 0 || axis < -3 || site.positive("index", 1) != 1) return std::nullopt;
  Shape margins(-2 * axis);
  margins.end()[amount > 0 ? -1 : -2] = std::abs(amount);
  return Part(fmt::format("nn.ConstantPad{}d", -axis))
      .given("margins", margins)
      .given("value", site.number("value", 0));
}

Symbol paddingFormula(Site& site, const Symbol& x) {
  if (std::optional<Part> layer = paddingLayer(site)) return site.call(std::move(*layer), {x});
  const std::optional<int64_t> axis = paddedAxis(site);
  const std::string dimension = axis
                                    ? std::to_string(*axis)
                                    : fmt::format("{} + ({}.dim() != {})", site.positive("dim") - 1,
                                                  x, site.integer("nInputDim"));
  return code("insert_padding({}, {}, {}, {}, {})", x, dimension, site.integer("pad"),
              site.positive("index", 1) - 1, Literal(site.number("value", 0)));
}

Emitter::Layer margins(const char* type, const std::vector<const char*>& fields = {
                                             "pad_l", "pad_r", "pad_t", "pad_b"}) {
  return [=](Site& site) {
    Shape sizes;
    for (const char* field : fields) sizes.push_back(site.integer(field));
    return Part(type).given("margins", Literal::perAxis(sizes));
  };
}

Symbol nnxPaddingFormula(Site& site, const Symbol& x) {
  const Literal axes(Shape{site.positive("y_dim", 2) - 1, site.positive("x_dim", 3) - 1});
  const Literal sizes(Shape{site.integer("pad_l"), site.integer("pad_r"), site.integer("pad_t"),
                            site.integer("pad_b")});
  return code("F.pad({0}.movedim({1}, (-2, -1)), {2}).movedim((-2, -1), {1})", x, axes, sizes);
}

Part upsampling(const Site& site, bool isNearest, int dimensions) {
  Part layer("nn.Upsample");
  if (isNearest || site.has("scale_factor")) {
    layer.arguments = {{"scale_factor", Literal(site.positive("scale_factor")).text, "None"}};
  } else {
    Shape size{site.positive("oheight"), site.positive("owidth")};
    if (dimensions == 3) size.insert(size.begin(), site.positive("odepth"));
    layer.arguments = {{"size", Literal(size).text, "None"}};
  }
  if (isNearest) return layer;
  return std::move(layer)
      .named("mode", Literal::code(stringLiteral(dimensions == 3 ? "trilinear" : "bilinear")),
             Literal::code(stringLiteral("nearest")))
      .named("align_corners", true, false);
}

std::optional<Part> upSamplingLayer(Site& site) {
  if (site.text("mode") == "nearest") return upsampling(site, true, 0);
  const std::optional<int64_t> dimensions = site.fixedAxis([](int rank) { return rank - 2; });
  if (site.has("scale_factor") && dimensions.value_or(0) < 2) return std::nullopt;
  return upsampling(site, false,
                    site.has("scale_factor") ? static_cast<int>(*dimensions)
                    : site.has("odepth")     ? 3
                                             : 2);
}

Symbol upSamplingFormula(Site& site, const Symbol& x) {
  if (std::optional<Part> layer = upSamplingLayer(site)) return site.call(std::move(*layer), {x});
  const Symbol mode = site.let(code(R"("bilinear" if {}.dim() == 4 else "trilinear")", x), "mode");
  return code("F.interpolate({}, None, {}, {}, align_corners=True)", x,
              site.positive("scale_factor"), mode);
}

}  // namespace

Emitters paddingEmitters() {
  return {
      {"nn.Padding", paddingLayer, paddingFormula},
      {"nn.ShaveImage",
       [](Site& site) { return Part("nn.ZeroPad2d").given("margins", -site.nonNegative("size")); }},
      {"nn.SpatialCircularPadding", margins("nn.CircularPad2d")},
      {"nn.SpatialPadding", {}, nnxPaddingFormula},
      {"nn.SpatialReflectionPadding", margins("nn.ReflectionPad2d")},
      {"nn.SpatialReplicationPadding", margins("nn.ReplicationPad2d")},
      {"nn.SpatialZeroPadding", margins("nn.ZeroPad2d")},
      {"nn.VolumetricReplicationPadding",
       margins("nn.ReplicationPad3d", {"pleft", "pright", "ptop", "pbottom", "pfront", "pback"})},

      {"nn.PixelShuffle",
       [](Site& site) {
         return Part("nn.PixelShuffle").given("factor", site.positive("upscaleFactor"));
       }},
      {"nn.SpatialUpSamplingBilinear",
       [](Site& site) { return forBatches(site, upsampling(site, false, 2), 4); }},
      {"nn.SpatialUpSamplingNearest",
       [](Site& site) { return forBatches(site, upsampling(site, true, 2), 4); }},
      {"nn.UpSampling", upSamplingLayer, upSamplingFormula},
  };
}

}  // namespace wick::python

// Dropout, noise, and what else depends on the mode.

#include "io/export/python/emitters/emitter.h"

namespace wick::python {
namespace {

Part withRate(const Site& site, const char* type) {
  const double p = site.number("p");
  if (p < 0 || p >= 1) invalid("p must be at least 0 and less than 1");
  return Part(type).given("p", p).inMode(site.flag("train", false));
}

Part sharedDropout(const Site& site, bool scalesUp, bool isPerSequence) {
  Part layer = withRate(site, "SharedDropout")
                   .named("scales_up", scalesUp, true)
                   .named("per_sequence", isPerSequence, false)
                   .named("per_batch", site.has("mono"), false)
                   .named("always", site.has("stochastic_inference"), false);
  return isPerSequence ? std::move(layer).keeping(Part::Memory::Steps, site.module())
                       : std::move(layer);
}

Part dropoutLayer(Site& site) {
  if (site.number("p") == 0) return Part("nn.Identity");
  if (site.has("lazy") || site.has("mono") || site.has("stochastic_inference"))
    return sharedDropout(site, site.has("v2"), site.has("lazy"));
  return withRate(site, site.has("v2") ? "nn.Dropout" : "UnscaledDropout");
}

Emitter::Layer planeDropout(int dimensions) {
  return [=](Site& site) {
    return withRate(site, "SpatialDropout")
        .named("dimensions", dimensions, 2)
        .named("always", site.has("stochastic_inference"), false);
  };
}

Symbol genNoiseFormula(Site& site, const Symbol& x) {
  if (!site.has("num_planes")) return pattern("with_noise({x}, slice(3), {mult=1})")(site, x);
  return pattern("{x}.new_empty(len({x}), {num_planes}, *{x}.shape[2:]).normal_() * {mult=1}")(site,
                                                                                               x);
}

Symbol noiseFillFormula(Site& site, const Symbol& x) {
  if (site.nonNegative("num_noise_channels") == 0) return x;
  return pattern("with_noise({x}, slice(-{num_noise_channels}, None), {mult=1})")(site, x);
}

}  // namespace

Emitters noiseEmitters() {
  return {
      {"nn.Dropout", dropoutLayer},
      {"nn.GenNoise", {}, genNoiseFormula},
      {"nn.NoiseFill", {}, noiseFillFormula},
      {"nn.RReLU",
       [](Site& site) {
         return Part("nn.RReLU")
             .given("lower", site.number("lower"))
             .given("upper", site.number("upper"))
             .inMode(site.flag("train", false));
       }},
      {"nn.SpatialDropout", planeDropout(2)},
      {"nn.SpatialRegionDropout", [](Site& site) { return withRate(site, "RegionDropout"); }},
      {"nn.TotalDropout", [](Site& site) { return withRate(site, "TotalDropout"); }},
      {"nn.VolumetricDropout", planeDropout(3)},
      {"nn.WhiteNoise",
       [](Site& site) {
         return Part("WhiteNoise")
             .given("mean", site.number("mean", 0))
             .given("std", site.number("std", 0.1))
             .inMode(site.flag("train", true));
       }},
      {"onmt.VariationalDropout", [](Site& site) { return sharedDropout(site, true, true); }},
      {"w2nn.AuxiliaryLossTable",
       [](Site& site) {
         return Part("AuxiliaryLoss")
             .given("index", site.positive("i", 1) - 1)
             .inMode(site.flag("train", false));
       }},
      {"w2nn.ShakeShakeTable",
       {},
       [](Site& site, const Symbol& input) {
         return site.call(Part("ShakeShake").inMode(site.flag("train", false)),
                          site.items(input, 2));
       }},
  };
}

}  // namespace wick::python

// Normalisation by a batch, an instance or a neighbourhood.

#include "engine/graph/elements.h"
#include "engine/layers/families/layer.h"
#include "io/export/python/emitters/emitter.h"
#include "io/export/python/translator.h"

namespace wick::python {
namespace {

/// PyTorch's layers have both a weight and a bias, or neither.
Part withAffine(Site& site, Part layer, int64_t planes, bool byDefault) {
  const bool isAffine = site.has("weight") || site.has("bias");
  for (const auto& [name, neutral] : {std::pair("weight", 1), {"bias", 0}}) {
    if (!isAffine) break;
    layer.tensors.push_back(site.has(name) ? site.tensor(name, {planes})
                                           : site.tensors().filled(name, {planes}, neutral));
  }
  return std::move(layer).named("affine", isAffine, byDefault);
}

Binding runningVariance(Site& site, int64_t planes) {
  if (site.version() >= 2 || !site.has("running_std")) return site.tensor("running_var", {planes});
  std::vector<double> values =
      readDoubles(site.graph(), site.tensor("running_std", {planes}).source);
  for (double& value : values) value = std::pow(value, -2) - site.number("eps", 1e-5);
  return site.tensors().constant("running_var", {planes}, values);
}

Part batchNorm(Site& site, int rank) {
  const int64_t planes = site.storedTensor("running_mean").count();
  const bool isTraining = site.flag("train", false);
  // nn passes over the statistics of a batch of one. That shows at once in a model that is loaded
  // in training mode, which so gets a subclass that does the same.
  const bool sparesOne = isTraining && !site.info().name.starts_with("cudnn.") &&
                         !site.translator().options().batchStatistics;
  Part layer = Part(fmt::format("{}BatchNorm{}d", sparesOne ? "" : "nn.", std::max(rank - 2, 1)))
                   .sized(rank == 2 ? "features" : "channels", planes)
                   .named("eps", site.number("eps", 1e-5), 1e-5)
                   .named("momentum", site.number("momentum", 0.1), 0.1)
                   .with(site.tensor("running_mean", {planes}))
                   .with(runningVariance(site, planes))
                   .inMode(isTraining || site.translator().options().batchStatistics);
  return withAffine(site, std::move(layer), planes, true);
}

/// In evaluation nn takes one sample too, and answers with a batch of one.
Emitter batchNormEmitter(std::string_view classes, int rank) {
  return {classes,
          [=](Site& site) -> std::optional<Part> {
            if (site.exampleHasRank(rank - 1)) return std::nullopt;
            return batchNorm(site, rank);
          },
          [=](Site& site, const Symbol& x) {
            const Symbol batch = code("{0}.reshape(-1, *{0}.shape[{1}:])", x, 1 - rank);
            return site.call(batchNorm(site, rank), {site.exampleHasRank(rank - 1) ? batch : x});
          }};
}

bool isOnlyScaled(const Site& site) {
  return site.info().id.ends_with("@fast-neural-style") && layers::wasNeverNormalized(site);
}

std::optional<Part> instanceNormLayer(Site& site) {
  if (isOnlyScaled(site)) return std::nullopt;
  const int64_t planes = site.positive("nOutput");
  return withAffine(site,
                    Part("nn.InstanceNorm2d")
                        .sized("channels", planes)
                        .named("eps", site.number("eps", 1e-5), 1e-5),
                    planes, false);
}

Symbol instanceNormFormula(Site& site, const Symbol& x) {
  if (!isOnlyScaled(site)) return site.call(*instanceNormLayer(site), {x});
  site.note(
      "Instance normalisation only scales here: the model learned under an nn that did not "
      "normalise a batch of one.");
  const Shape shape{site.positive("nOutput"), 1, 1};
  std::string text = fmt::format("{} / {}", x, Literal(std::sqrt(1 + site.number("eps", 1e-5))));
  if (site.has("weight")) text += " * " + site.own(site.tensor("weight", shape));
  return site.has("bias") ? text + " + " + site.own(site.tensor("bias", shape)) : text;
}

Symbol featureNormFormula(Site& site, const Symbol& x) {
  const Shape shape{site.storedTensor("mean").count(), 1, 1};
  const std::string mean = site.own(site.tensor("mean", shape));
  return code("({} - {}) / {}", x, mean, site.own(site.tensor("std", shape)));
}

std::optional<Part> crossMapLayer(Site& site) {
  if (site.positive("size") % 2 == 0) return std::nullopt;
  return forBatches(site,
                    Part("nn.LocalResponseNorm")
                        .given("size", site.positive("size"))
                        .named("alpha", site.number("alpha", 1e-4), 1e-4)
                        .named("beta", site.number("beta", 0.75), 0.75)
                        .named("k", site.number("k", 1), 1),
                    4);
}

Symbol crossMapFormula(Site& site, const Symbol& x) {
  if (std::optional<Part> layer = crossMapLayer(site)) return site.call(std::move(*layer), {x});
  return pattern("cross_map_lrn({x}, {size}, {alpha=1e-4}, {beta=0.75}, {k=1})")(site, x);
}

/// How much of the kernel of `estimator` lies inside the image, at each pixel.
Symbol coverageOf(Site& site, const Symbol& x, std::string_view estimator) {
  return site.run(site.child(estimator), site.let(code("{0}.new_ones({0}.shape[-3:])", x), "ones"));
}

Symbol estimate(Site& site, const Symbol& x, std::string_view estimator) {
  const Symbol coverage = coverageOf(site, x, "meanestimator");
  const Symbol local = site.run(site.child(estimator), x);
  return site.run(
      site.child("divider"),
      Symbol::table({local, site.let(code("{}.expand_as({})", coverage, local), "coverage")}));
}

Symbol subtractiveFormula(Site& site, const Symbol& x) {
  return site.run(site.child("subtractor"), Symbol::table({x, estimate(site, x, "meanestimator")}));
}

Symbol divisiveFormula(Site& site, const Symbol& x) {
  const Symbol deviation = site.run(site.child("thresholder"), estimate(site, x, "stdestimator"));
  return site.run(site.child("normalizer"), Symbol::table({x, deviation}));
}

Symbol nnxNormalizationFormula(Site& site, const Symbol& input) {
  const Symbol x = site.let(code("{0}.reshape(-1, *{0}.shape[-2:])", input), "image");
  const Symbol coverage = coverageOf(site, x, "convo");
  const Symbol centred = site.let(
      code("{0} - ({1} / {2}).reshape_as({0})", x, site.run(site.child("convo"), x), coverage),
      "centred");
  const Symbol variance =
      site.run(site.child("convostd"), site.let(code("{}.square()", centred), "squares"));
  return code("{0} / floored({1}, {2}, {3}).reshape_as({0})", centred, variance, coverage,
              site.has("fixedThres") ? Literal(site.number("fixedThres")).text : "None");
}

}  // namespace

Emitters normalizationEmitters() {
  return {
      batchNormEmitter("nn.BatchNormalization cudnn.BatchNormalization", 2),
      batchNormEmitter("nn.SpatialBatchNormalization cudnn.SpatialBatchNormalization", 4),
      batchNormEmitter("nn.VolumetricBatchNormalization cudnn.VolumetricBatchNormalization", 5),
      {"nn.InstanceNormalization@CycleGAN nn.InstanceNormalization@fast-neural-style",
       instanceNormLayer, instanceNormFormula},
      {"nn.SpatialFeatNormalization", {}, featureNormFormula},
      {"nn.SpatialCrossMapLRN inn.SpatialCrossResponseNormalization cudnn.SpatialCrossMapLRN",
       crossMapLayer, crossMapFormula},
      {.classes = "nn.SpatialContrastiveNormalization",
       .inner = [](Site& site) { return site.child("normalizer"); }},
      {"nn.SpatialDivisiveNormalization", {}, divisiveFormula},
      {"nn.SpatialNormalization", {}, nnxNormalizationFormula},
      {"nn.SpatialSubtractiveNormalization", {}, subtractiveFormula},
  };
}

}  // namespace wick::python

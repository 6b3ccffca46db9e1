// The classes of dpnn that never moved into nn.

#include "engine/catalog/entry.h"

namespace wick {
namespace {

using enum Reads;

constexpr ClassEntry entries[] = {
    {.id = "nn.Inception",
     .base = "nn.Decorator",
     .children = "transfer pool",
     .routing = Routing::Wrapper},
    {.id = "nn.FireModule", .base = "nn.Decorator", .children = "squeeze expand"},
    {.id = "nn.Serial", .base = "nn.Decorator", .routing = Routing::Wrapper},
    {.id = "nn.ReverseTable",
     .reads = Nothing,
     .outputViewsInput = true,
     .gradInputViewsGradOutput = true,
     .needs = "-output -gradInput output{}"},
    {.id = "nn.ArgMax",
     .buffers = "_value",
     .transients = "_indices",
     .reads = Nothing,
     .needs = "-gradInput"},
    {.id = "nn.Clip",
     .transients = "_mask _byte",
     .reads = Nothing,
     .gradInputViewsGradOutput = true,
     .settings = "{minval}, {maxval}"},
    {.id = "nn.Dictionary", .base = "nn.LookupTable"},
    {.id = "nn.TotalDropout", .reads = Nothing, .settings = "{p}", .needs = "-gradInput"},
    {.id = "nn.SpatialRegionDropout", .buffers = "noise", .reads = Nothing, .needs = "-gradInput"},
    {.id = "nn.SimpleColorTransform",
     .state = "range",
     .buffers = "noise _tempNoise _tempNoiseExpanded _tempNoiseSamples",
     .reads = Nothing},
    {.id = "nn.PCAColorTransform",
     .base = "nn.SimpleColorTransform",
     .state = "eigenVectors eigenValues",
     .buffers = "alphas _tempLambda _tempLambdaExpanded"},
    {.id = "nn.SpatialBinaryConvolution",
     .base = "nn.SpatialConvolution",
     .buffers = "tempWeight alphas gradInputAlphas _tempAlphas _tempAlphasExpanded "
                "_tempAlphasSamples _tempGradAlphas _tempGradAlphasExpanded _tempGradAlphasSamples",
     .transients = "wmask",
     .reads = Both},
    {.id = "nn.SpatialFeatNormalization", .state = "mean std", .reads = Nothing},
    {.id = "nn.SpatialGlimpse",
     .children = "module",
     .buffers = "_crop _pad",
     .needs = "-gradInput"},
    {.id = "nn.SpatialUniformCrop", .children = "scaler", .transients = "coord scales"},
    {.id = "nn.CategoricalEntropy",
     .children = "module _mul",
     .state = "minusOne",
     .needs = "-output -gradInput"},
    {.id = "nn.NCEModule",
     .base = "nn.Linear",
     .state = "Z unigrams aliasmultinomial",
     .buffers = "_weight _bias _pm sampleprob _tgradOutput _gradWeight _noiseprob",
     .transients = "linout sampleidx _sampleidx _noiseidx",
     .reads = Both,
     .needs = "-gradInput -output"},
    {.id = "nn.Reinforce",
     .buffers = "_reward __reward",
     .transients = "reward",
     .outputViewsInput = true,
     .needs = "-output -gradInput"},
    {.id = "nn.ReinforceBernoulli", .base = "nn.Reinforce", .buffers = "_uniform _div"},
    {.id = "nn.ReinforceCategorical", .base = "nn.Reinforce", .transients = "_index"},
    {.id = "nn.ReinforceGamma",
     .base = "nn.Reinforce",
     .buffers = "_scale __scale _logOutput _logScale"},
    {.id = "nn.ReinforceNormal", .base = "nn.Reinforce", .buffers = "_stdev __stdev _stdev2"},
    {.id = "nn.NCECriterion",
     .base = "nn.Criterion",
     .buffers = "_Pom _Pomdiv _Pon _Pondiv _lnPom _lnPon"},
    {.id = "nn.VRClassReward",
     .base = "nn.Criterion",
     .children = "criterion",
     .buffers = "_maxVal _target _reward reward vrReward",
     .transients = "_maxIdx __maxIdx"},
    {.id = "nn.BinaryClassReward", .base = "nn.VRClassReward", .buffers = "_binary"},
    {.id = "nn.BinaryLogisticRegression",
     .base = "nn.Criterion",
     .buffers = "_baseExponents _coeff _logCoeff"},
    {.id = "nn.SpatialBinaryLogisticRegression", .base = "nn.BinaryLogisticRegression"},
};

}  // namespace

PackageEntries dpnnClasses() {
  return {"dpnn", entries};
}

}  // namespace wick

// The convolutions, poolings and normalisations of nn, over one to three dimensions.

#include "engine/catalog/entry.h"

namespace wick {
namespace {

using enum Reads;
using enum Trait;

constexpr std::string_view convolution =
    "{nInputPlane} -> {nOutputPlane}, {kW}x{kH}[, {dW=1},{dH=1}[, "
    "{padW|padding=0},{padH|padding=0}]]"
    "[, adj {adjW=0},{adjH=0}][, dilation {dilationW=1},{dilationH=1}][, {groups=1} groups]{bias!, "
    "without bias}";
constexpr std::string_view convolution3d =
    "{nInputPlane} -> {nOutputPlane}, {kT}x{kW}x{kH}[, {dT=1},{dW=1},{dH=1}[, "
    "{padT=0},{padW=0},{padH=0}]]"
    "[, dilation {dilationT=1},{dilationW=1},{dilationH=1}][, {groups=1} groups]{bias!, without "
    "bias}";
constexpr std::string_view pooling =
    "{kW}x{kH}, {dW},{dH}[, {padW=0},{padH=0}][, dilation {dilationW=1},{dilationH=1}]{ceil_mode?, "
    "ceil}";
constexpr std::string_view pooling3d =
    "{kT}x{kW}x{kH}, {dT},{dW},{dH}[, {padT=0},{padW=0},{padH=0}]{ceil_mode?, ceil}";
constexpr std::string_view padding = "l={pad_l}, r={pad_r}, t={pad_t}, b={pad_b}";

constexpr ClassEntry entries[] = {
    {.id = "nn.SpatialConvolution",
     .buffers = "finput fgradInput",
     .twin = "cudnn.SpatialConvolution",
     .reads = Nothing,
     .settings = convolution,
     .traits = {Convolution},
     .scratch = "finput"},
    {.id = "nn.SpatialConvolutionMM",
     .base = "nn.SpatialConvolution",
     .twin = "cudnn.SpatialConvolution",
     .scratch = "finput"},
    {.id = "nn.SpatialConvolutionLocal",
     .base = "nn.SpatialConvolution",
     .traits = {LocallyConnected}},
    {.id = "nn.SpatialDilatedConvolution",
     .base = "nn.SpatialConvolution",
     .reads = Input,
     .scratch = "finput"},
    {.id = "nn.SpatialDepthWiseConvolution", .base = "nn.SpatialConvolution", .reads = Input},
    {.id = "nn.SpatialFullConvolution",
     .base = "nn.SpatialConvolution",
     .buffers = "ones",
     .transients = "zeroScalar",
     .twin = "cudnn.SpatialFullConvolution",
     .reads = Input,
     .traits = {FullConvolution},
     .scratch = "finput"},
    {.id = "nn.SpatialConvolutionMap",
     .state = "connTable connTableRev",
     .reads = Input,
     .settings = convolution},
    {.id = "nn.SpatialFullConvolutionMap", .base = "nn.SpatialConvolutionMap"},
    {.id = "nn.SpatialSubSampling", .reads = Input, .settings = pooling},
    {.id = "nn.TemporalConvolution",
     .twin = "cudnn.TemporalConvolution",
     .reads = Input,
     .settings = "{inputFrameSize} -> {outputFrameSize}, {kW}[, {dW=1}]"},
    {.id = "nn.TemporalRowConvolution", .buffers = "finput fgradInput", .reads = Input},
    {.id = "nn.TemporalSubSampling", .reads = Input, .settings = "{kW}, {dW}"},
    {.id = "nn.VolumetricConvolution",
     .base = "nn.SpatialConvolution",
     .twin = "cudnn.VolumetricConvolution",
     .settings = convolution3d,
     .scratch = "finput"},
    {.id = "nn.VolumetricDilatedConvolution", .base = "nn.VolumetricConvolution", .reads = Input},
    {.id = "nn.VolumetricFullConvolution",
     .base = "nn.VolumetricConvolution",
     .buffers = "ones",
     .transients = "zeroScalar",
     .twin = "cudnn.VolumetricFullConvolution",
     .reads = Input},

    {.id = "nn.SpatialMaxPooling",
     .buffers = "indices",
     .twin = "cudnn.SpatialMaxPooling",
     .reads = Nothing,
     .settings = pooling,
     .scratch = "indices"},
    {.id = "nn.SpatialDilatedMaxPooling", .base = "nn.SpatialMaxPooling", .scratch = "indices"},
    {.id = "nn.SpatialAveragePooling",
     .twin = "cudnn.SpatialAveragePooling",
     .reads = Nothing,
     .settings = pooling},
    {.id = "nn.SpatialAdaptiveMaxPooling",
     .buffers = "indices",
     .reads = Nothing,
     .settings = "{W}x{H}"},
    {.id = "nn.SpatialAdaptiveAveragePooling", .reads = Nothing, .settings = "{W}x{H}"},
    {.id = "nn.SpatialFractionalMaxPooling",
     .state = "randomSamples",
     .buffers = "indices",
     .reads = Nothing},
    // `pooling` is a layer from elsewhere in the model, so it is not listed as a child.
    {.id = "nn.SpatialMaxUnpooling", .buffers = "indices", .reads = Nothing, .traits = {Unpooling}},
    {.id = "nn.TemporalMaxPooling",
     .buffers = "indices",
     .reads = Nothing,
     .settings = "{kW}, {dW}"},
    {.id = "nn.TemporalDynamicKMaxPooling", .buffers = "indices", .reads = Nothing},
    {.id = "nn.VolumetricMaxPooling",
     .buffers = "indices",
     .twin = "cudnn.VolumetricMaxPooling",
     .reads = Nothing,
     .settings = pooling3d},
    {.id = "nn.VolumetricDilatedMaxPooling", .base = "nn.VolumetricMaxPooling"},
    {.id = "nn.VolumetricAveragePooling",
     .twin = "cudnn.VolumetricAveragePooling",
     .reads = Nothing,
     .settings = pooling3d},
    {.id = "nn.VolumetricFractionalMaxPooling", .base = "nn.SpatialFractionalMaxPooling"},
    {.id = "nn.VolumetricMaxUnpooling", .base = "nn.SpatialMaxUnpooling"},

    {.id = "nn.BatchNormalization",
     .state = "running_mean running_var running_std",
     .buffers = "save_mean save_std buffer buffer2 centered normalized std",
     .twin = "cudnn.BatchNormalization",
     .reads = Input,
     .settings = "{running_mean#1}",
     .traits = {BatchNorm, MayOverwriteInput}},
    {.id = "nn.SpatialBatchNormalization",
     .base = "nn.BatchNormalization",
     .twin = "cudnn.SpatialBatchNormalization",
     .traits = {MayOverwriteInput}},
    {.id = "nn.VolumetricBatchNormalization",
     .base = "nn.BatchNormalization",
     .twin = "cudnn.VolumetricBatchNormalization",
     .traits = {MayOverwriteInput}},
    {.id = "nn.SpatialCrossMapLRN",
     .buffers = "scale paddedRatio accumRatio",
     .twin = "cudnn.SpatialCrossMapLRN",
     .reads = Both,
     .settings = "{size}, {alpha}, {beta}, {k}",
     .scratch = "scale"},
    {.id = "nn.SpatialContrastiveNormalization",
     .children = "normalizer",
     .state = "kernel",
     .reads = Nothing,
     .traits = {CopiesIntoHelpers}},
    {.id = "nn.SpatialSubtractiveNormalization",
     .children = "meanestimator subtractor divider",
     .state = "kernel",
     .buffers = "coef ones _coef",
     .transients = "_inpsz localsums adjustedsums",
     .reads = Nothing,
     .traits = {CopiesIntoHelpers}},
    {.id = "nn.SpatialDivisiveNormalization",
     .children = "meanestimator stdestimator normalizer divider thresholder",
     .state = "kernel",
     .buffers = "coef ones _coef",
     .transients = "localstds adjustedstds thresholdedstds",
     .reads = Input,
     .traits = {CopiesIntoHelpers}},

    {.id = "nn.SpatialZeroPadding", .reads = Nothing, .settings = padding},
    {.id = "nn.SpatialReflectionPadding", .reads = Nothing, .settings = padding},
    {.id = "nn.SpatialReplicationPadding", .reads = Nothing, .settings = padding},
    {.id = "nn.VolumetricReplicationPadding", .reads = Nothing},
    {.id = "nn.SpatialUpSamplingNearest",
     .cachedSizes = "inputSize outputSize",
     .reads = Nothing,
     .settings = "{scale_factor}",
     .traits = {NearestUpsampling}},
    {.id = "nn.SpatialUpSamplingBilinear",
     .base = "nn.SpatialUpSamplingNearest",
     .traits = {LinearUpsampling}},
    {.id = "nn.UpSampling",
     .base = "nn.SpatialUpSamplingNearest",
     .traits = {NearestUpsampling, LinearUpsampling}},
    {.id = "nn.PixelShuffle",
     .buffers = "_shuffleOut _shuffleIn",
     .transients = "_intermediateShape _outShape",
     .reads = Nothing,
     .settings = "{upscaleFactor}",
     .traits = {PixelShuffle}},
};

}  // namespace

PackageEntries nnSpatialClasses() {
  return {"nn", entries};
}

}  // namespace wick

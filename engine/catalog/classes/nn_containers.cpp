// nn.Module itself, and the classes that run other modules.

#include "engine/catalog/entry.h"

namespace wick {
namespace {

using enum Reads;
using enum Trait;

constexpr ClassEntry entries[] = {
    // What nn.Module's own methods use, and the copies that many classes make of a value that is
    // not contiguous.
    {.id = "nn.Module",
     .base = "",
     .children = "modules",
     .parameters = "weight bias",
     .buffers = "output gradInput _input _gradOutput dpnn_cinput",
     .reads = Both},
    {.id = "nn.Container", .reads = Nothing, .routing = Routing::Opaque},
    {.id = "nn.Sequential", .base = "nn.Container", .routing = Routing::Sequential},
    {.id = "nn.Concat",
     .base = "nn.Container",
     .cachedSizes = "size outputSize",
     .settings = "{dimension}",
     .routing = Routing::Concat,
     .traits = {DenseOutput}},
    {.id = "nn.DepthConcat", .base = "nn.Concat", .traits = {DenseOutput}},
    {.id = "nn.ConcatTable", .base = "nn.Container", .routing = Routing::ConcatTable},
    {.id = "nn.Parallel",
     .base = "nn.Container",
     .cachedSizes = "size totalOutputSize",
     .settings = "{inputDimension}, {outputDimension}",
     .routing = Routing::Parallel},
    {.id = "nn.ParallelTable", .base = "nn.Container", .routing = Routing::ParallelTable},
    {.id = "nn.MapTable", .base = "nn.Container", .children = "module", .traits = {MapsOneChild}},
    {.id = "nn.Decorator",
     .base = "nn.Container",
     .children = "module",
     .routing = Routing::Wrapper},
    {.id = "nn.Bottle",
     .base = "nn.Decorator",
     .state = "inShape outShape",
     .settings = "{nInputDim}, {nOutputDim}",
     .routing = Routing::Wrapper},
    {.id = "nn.DontCast",
     .base = "nn.Decorator",
     .transients = "_input _gradOutput",
     .traits = {ConvertsTypes, ShieldsChildren}},
    {.id = "nn.NaN", .base = "nn.Decorator", .routing = Routing::Wrapper},
    {.id = "nn.Profile", .base = "nn.Decorator", .routing = Routing::Wrapper},
    // It computes its weight in gradV, when it is loaded and in every forward pass.
    {.id = "nn.WeightNorm",
     .base = "nn.Decorator",
     .parameters = "v g bias",
     .state = "weight viewIn viewOut weightSize _norm _scale",
     .reads = Both,
     .traits = {DerivesChildWeight},
     .parameterChildren = "",
     .workingGradient = "gradV"},
    {.id = "nn.Convert",
     .base = "nn.Container",
     .children = "transposer",
     .transients = "_input __input __output __gradOutput __gradInput _gradInput",
     .traits = {ConvertsTypes}},
    {.id = "nn.CReLU", .base = "nn.Sequential"},
    {.id = "nn.LayerNormalization", .base = "nn.Sequential", .traits = {CopiesIntoHelpers}},
    {.id = "nn.Maxout", .base = "nn.Sequential"},
    {.id = "nn.SpatialLPPooling", .base = "nn.Sequential", .settings = "{kW}x{kH}, {dW},{dH}"},

    {.id = "nn.gModule", .base = "nn.Container", .package = "nngraph", .routing = Routing::Graph},
    {.id = "nn.ModuleFromCriterion",
     .package = "nngraph",
     .children = "criterion",
     .state = "output"},
    {.id = "nngraph.JustElement",
     .package = "nngraph",
     .reads = Nothing,
     .outputViewsInput = true,
     .gradInputViewsGradOutput = true},
    {.id = "nngraph.JustTable",
     .package = "nngraph",
     .reads = Nothing,
     .outputViewsInput = true,
     .gradInputViewsGradOutput = true},

    {.id = "nn.GPU",
     .base = "nn.Container",
     .transients = "_input _gradOutput",
     .settings = "{device}",
     .traits = {ParallelWrapper, TypeInHeader}},
    {.id = "nn.DataParallelTable",
     .base = "nn.Container",
     .package = "cunn",
     .transients = "buffer flattenedParams",
     .steps = "inputGpu gradOutputGpu outputGpu gradInputGpu",
     .routing = Routing::CopiesChild,
     .traits = {ParallelWrapper},
     .flatGradients = "flattenedParams"},
    {.id = "nn.AbstractParallel",
     .base = "nn.Container",
     .package = "fbcunn",
     .steps = "input_gpu gradOutput_gpu gradInput_gpu",
     .cachedSizes = "size"},
    {.id = "nn.DataParallel",
     .base = "nn.AbstractParallel",
     .package = "fbcunn",
     .transients = "homeGradBuffers",
     .traits = {ParallelWrapper}},
    {.id = "nn.ModelParallel",
     .base = "nn.AbstractParallel",
     .package = "fbcunn",
     .transients = "homeGradBuffers"},
};

}  // namespace

PackageEntries nnContainerClasses() {
  return {"nn", entries};
}

}  // namespace wick

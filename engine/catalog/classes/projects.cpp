// Classes that well-known projects define for themselves.

#include "engine/catalog/entry.h"

namespace wick {
namespace {

using enum Reads;
using enum Trait;

constexpr ClassEntry entries[] = {
    {.id = "OneHot",
     .package = "char-rnn",
     .state = "_eye",
     .reads = Nothing,
     .settings = "{outputSize}",
     .traits = {TakesIndices}},

    {.id = "nn.LSTM@torch-rnn",
     .package = "torch-rnn",
     .buffers = "cell gates buffer1 buffer2 buffer3 grad_a_buffer h0 c0 grad_c0 grad_h0 grad_x",
     .settings = "{input_dim} -> {hidden_dim}",
     .routing = Routing::Opaque,
     .traits = {Recurrent}},
    {.id = "nn.VanillaRNN", .base = "nn.LSTM@torch-rnn", .package = "torch-rnn"},
    {.id = "nn.LanguageModel@torch-rnn",
     .package = "torch-rnn",
     .marker = "net",
     .children = "net rnns view1 view2 bn_view_in bn_view_out",
     .reads = Nothing,
     .parameterChildren = "net"},
    {.id = "nn.TemporalAdapter",
     .package = "torch-rnn",
     .children = "net view_in view_out",
     .reads = Nothing},
    {.id = "nn.TemporalCrossEntropyCriterion",
     .base = "nn.Criterion",
     .package = "torch-rnn",
     .children = "lsm",
     .buffers = "grad_logprobs losses"},

    {.id = "nn.LanguageModel@neuraltalk2",
     .package = "neuraltalk2",
     .marker = "core",
     .children = "core lookup_table",
     .clones = "clones lookup_tables",
     // Made anew, `init_state` would have Torch's default type and not the model's.
     .state = "init_state",
     .transients = "state inputs lookup_tables_inputs",
     .clonesAreTransient = true,
     .parameterChildren = "core lookup_table"},
    {.id = "nn.FeatExpander",
     .package = "neuraltalk2",
     .reads = Nothing,
     .outputViewsInput = true,
     .gradInputViewsGradOutput = true},
    {.id = "nn.LanguageModelCriterion", .base = "nn.Criterion", .package = "neuraltalk2"},

    {.id = "nn.InstanceNormalization@fast-neural-style",
     .package = "fast-neural-style",
     .marker = "prev_N",
     .children = "bn",
     .reads = Input,
     .settings = "{nOutput}",
     .traits = {CopiesIntoHelpers, SpareChildren, InstanceNorm}},
    {.id = "nn.InstanceNormalization@CycleGAN",
     .package = "CycleGAN",
     .children = "bn",
     .state = "running_mean running_var",
     .reads = Input,
     .settings = "{nOutput}",
     .traits = {CopiesIntoHelpers, SpareChildren, InstanceNorm}},
    {.id = "nn.ShaveImage", .package = "fast-neural-style", .reads = Nothing, .settings = "{size}"},
    {.id = "nn.TotalVariation",
     .package = "fast-neural-style",
     .buffers = "x_diff y_diff",
     .reads = Input,
     .outputViewsInput = true,
     .settings = "{strength}"},
    {.id = "nn.GramMatrix", .package = "fast-neural-style", .buffers = "buffer", .reads = Input},

    {.id = "nn.SpatialCircularPadding", .base = "nn.SpatialZeroPadding", .package = "texture_nets"},
    {.id = "nn.GenNoise",
     .package = "texture_nets",
     .reads = Nothing,
     .outputViewsInput = true,
     .gradInputViewsGradOutput = true},
    {.id = "nn.NoiseFill", .base = "nn.GenNoise", .package = "texture_nets"},

    {.id = "inn.SpatialCrossResponseNormalization",
     .base = "nn.SpatialCrossMapLRN",
     .package = "inn",
     .twin = "cudnn.SpatialCrossMapLRN"},

    {.id = "nn.SpatialPadding", .base = "nn.SpatialZeroPadding", .package = "nnx"},
    {.id = "nn.SpatialLinear", .base = "nn.Linear", .package = "nnx"},
    {.id = "nn.SpatialClassifier",
     .base = "nn.Container",
     .package = "nnx",
     .children = "classifier",
     .buffers = "inputF inputT outputF outputT gradOutputF gradOutputT gradInputF gradInputT",
     .reads = Input},
    {.id = "nn.SpatialNormalization",
     .package = "nnx",
     .children = "convo convostd squareMod sqrtMod subtractMod meanDiviseMod stdDiviseMod "
                 "thresMod diviseMod",
     .state = "kernel coef",
     .buffers = "input inConvo inMean inputZeroMean inputZeroMeanSq inConvoVar inVar inStdDev "
                "inStdDevNotUnit stdDev thstd",
     .traits = {CopiesIntoHelpers}},

    {.id = "w2nn.LeakyReLU",
     .package = "waifu2x",
     .buffers = "negative",
     .reads = Input,
     .settings = "{negative_scale}"},
    {.id = "w2nn.InplaceClip01", .package = "waifu2x", .reads = Nothing, .outputViewsInput = true},
    {.id = "w2nn.ScaleTable", .package = "waifu2x", .buffers = "grad_tmp scale", .reads = Input},
    {.id = "w2nn.AuxiliaryLossTable",
     .package = "waifu2x",
     .buffers = "output_table output_tensor",
     .reads = Nothing,
     .outputViewsInput = true,
     .gradInputViewsGradOutput = true},
    {.id = "w2nn.GradWeight", .package = "waifu2x", .reads = Nothing},
    {.id = "w2nn.ShakeShakeTable",
     .package = "waifu2x",
     .buffers = "alpha beta first second",
     .reads = Nothing},
    {.id = "w2nn.EdgeFilter", .base = "nn.SpatialConvolution", .package = "waifu2x"},
    {.id = "w2nn.RandomBinaryConvolution", .base = "nn.SpatialConvolution", .package = "waifu2x"},
};

}  // namespace

PackageEntries projectClasses() {
  return {"nn", entries};
}

}  // namespace wick

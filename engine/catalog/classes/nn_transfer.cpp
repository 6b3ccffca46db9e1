// The transfer functions of nn.

#include "engine/catalog/entry.h"

namespace wick {
namespace {

using enum Reads;
using enum Trait;

constexpr ClassEntry entries[] = {
    {.id = "nn.Abs", .reads = Input},
    {.id = "nn.Exp", .reads = Output},
    {.id = "nn.Log", .reads = Input},
    {.id = "nn.Power", .buffers = "buffer", .reads = Both, .settings = "{pow}"},
    {.id = "nn.Sqrt", .reads = Output},
    {.id = "nn.Square", .reads = Input},
    {.id = "nn.Threshold",
     .reads = Input,
     .settings = "{threshold}, {val}{inplace?, in place}",
     .traits = {MayOverwriteInput}},
    {.id = "nn.ReLU",
     .base = "nn.Threshold",
     .twin = "cudnn.ReLU",
     .settings = "{inplace?in place}",
     .traits = {Rectifies, SameInPlace, MayOverwriteInput}},
    {.id = "nn.ReLU6", .reads = Input, .traits = {SameInPlace, MayOverwriteInput}},
    {.id = "nn.LeakyReLU",
     .buffers = "negative",
     .reads = Input,
     .settings = "{negval}{inplace?, in place}",
     .traits = {SameInPlace}},
    {.id = "nn.PReLU",
     .buffers = "gradWeightBuf gradWeightBuf2",
     .reads = Input,
     .settings = "[{nOutputPlane=0}]"},
    {.id = "nn.RReLU",
     .buffers = "noise",
     .reads = Input,
     .settings = "{lower}, {upper}",
     .needs = "noise",
     .memory = "noise=train*x"},
    {.id = "nn.ELU",
     .reads = Output,
     .settings = "{alpha}",
     .traits = {SameInPlace, MayOverwriteInput}},
    {.id = "nn.GatedLinearUnit", .buffers = "sigmoid", .reads = Input},
    {.id = "nn.HardTanh",
     .reads = Input,
     .settings = "{min_val}, {max_val}",
     .traits = {MayOverwriteInput}},
    {.id = "nn.Clamp", .base = "nn.HardTanh", .traits = {Trait::OnlyConstructs}},
    {.id = "nn.HardShrink", .reads = Input, .settings = "{lambda}"},
    {.id = "nn.SoftShrink", .reads = Input, .settings = "{lambda}"},
    {.id = "nn.Sigmoid",
     .twin = "cudnn.Sigmoid",
     .reads = Output,
     .traits = {IgnoresInplace, MayOverwriteInput}},
    {.id = "nn.LogSigmoid", .buffers = "buffer", .reads = Input, .memory = "buffer=x"},
    {.id = "nn.Tanh",
     .twin = "cudnn.Tanh",
     .reads = Output,
     .traits = {IgnoresInplace, MayOverwriteInput}},
    {.id = "nn.TanhShrink",
     .children = "tanh",
     .reads = Nothing,
     .memory = "output=o tanh.output=o <gradInput=x <tanh.gradInput=x"},
    {.id = "nn.SoftPlus", .reads = Output},
    {.id = "nn.SoftSign",
     .buffers = "temp tempgrad",
     .reads = Input,
     .memory = "temp=x <tempgrad=x"},
    {.id = "nn.SoftMax", .twin = "cudnn.SoftMax", .reads = Output},
    {.id = "nn.SoftMin", .buffers = "mininput", .reads = Output, .memory = "mininput=x"},
    {.id = "nn.LogSoftMax", .twin = "cudnn.LogSoftMax", .reads = Output},
    {.id = "nn.SpatialSoftMax", .twin = "cudnn.SpatialSoftMax", .reads = Output},
    {.id = "nn.SpatialLogSoftMax", .twin = "cudnn.SpatialLogSoftMax", .reads = Output},
};

}  // namespace

PackageEntries nnTransferClasses() {
  return {"nn", entries};
}

}  // namespace wick

// The criteria of nn. Checkpoints often hold one beside the model.

#include "engine/catalog/entry.h"

namespace wick {
namespace {

using enum Reads;

constexpr DeviceField cosineMask[] = {{"_idx", Scalar::Byte, Scalar::Float}};

constexpr ClassEntry entries[] = {
    {.id = "nn.Criterion",
     .base = "",
     .state = "weights",
     .buffers = "output gradInput",
     .transients = "output_tensor",
     .reads = Both,
     .routing = Routing::Opaque},
    {.id = "nn.AbsCriterion", .base = "nn.Criterion"},
    {.id = "nn.BCECriterion", .base = "nn.Criterion", .transients = "buffer term1 term2 term3"},
    // The class writes to these one-element tensors without resizing them.
    {.id = "nn.ClassNLLCriterion",
     .base = "nn.Criterion",
     .state = "output_tensor total_weight_tensor outputTensor",
     .buffers = "target",
     .transients = "_target",
     .derived = "output_tensor total_weight_tensor outputTensor"},
    {.id = "nn.SpatialClassNLLCriterion", .base = "nn.ClassNLLCriterion"},
    {.id = "nn.ClassSimplexCriterion",
     .base = "nn.Criterion",
     .state = "simplex",
     .buffers = "_target"},
    {.id = "nn.CosineEmbeddingCriterion",
     .base = "nn.Criterion",
     .transients = "_y buffer w1 w22 w w32 _outputs _idx",
     .deviceFields = cosineMask},
    {.id = "nn.CriterionTable", .children = "criterion", .needs = "-output -gradInput"},
    {.id = "nn.CrossEntropyCriterion", .base = "nn.Criterion", .children = "lsm nll"},
    {.id = "nn.DistKLDivCriterion", .base = "nn.Criterion"},
    {.id = "nn.DistanceRatioCriterion",
     .base = "nn.Criterion",
     .buffers = "_expMinusX _expMinusY _logSumExpMinusXY dX dY loss",
     .transients = "_sumExpMinusXY"},
    {.id = "nn.HingeEmbeddingCriterion",
     .base = "nn.Criterion",
     .buffers = "buffer",
     .transients = "ty"},
    {.id = "nn.L1Cost", .base = "nn.Criterion"},
    {.id = "nn.L1HingeEmbeddingCriterion", .base = "nn.Criterion"},
    {.id = "nn.MSECriterion", .base = "nn.Criterion"},
    {.id = "nn.MarginCriterion", .base = "nn.Criterion"},
    {.id = "nn.MarginRankingCriterion",
     .base = "nn.Criterion",
     .state = "gradInput",
     .buffers = "dist",
     .transients = "_output mask",
     .derived = "gradInput"},
    {.id = "nn.ModuleCriterion",
     .base = "nn.Criterion",
     .children = "criterion inputModule targetModule",
     .transients = "input target"},
    {.id = "nn.MultiCriterion", .base = "nn.Criterion", .children = "criterions"},
    {.id = "nn.MultiLabelMarginCriterion", .base = "nn.Criterion", .buffers = "isTarget"},
    {.id = "nn.MultiLabelSoftMarginCriterion",
     .base = "nn.Criterion",
     .children = "sigmoid lsm nll",
     .buffers = "_buffer1 _buffer2"},
    {.id = "nn.MultiMarginCriterion", .base = "nn.Criterion", .transients = "target_tensor"},
    {.id = "nn.ParallelCriterion", .base = "nn.Criterion", .children = "criterions"},
    {.id = "nn.SmoothL1Criterion", .base = "nn.Criterion"},
    {.id = "nn.SoftMarginCriterion", .base = "nn.Criterion"},
    {.id = "nn.SpatialAutoCropMSECriterion", .base = "nn.Criterion"},
    {.id = "nn.WeightedMSECriterion",
     .base = "nn.Criterion",
     .state = "weight",
     .buffers = "buffer"},
};

}  // namespace

PackageEntries nnCriterionClasses() {
  return {"nn", entries};
}

}  // namespace wick

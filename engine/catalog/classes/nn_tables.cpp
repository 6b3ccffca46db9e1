// The layers of nn that take or give tables.

#include "engine/catalog/entry.h"

namespace wick {
namespace {

using enum Reads;
using enum Trait;

constexpr ClassEntry entries[] = {
    {.id = "nn.CAddTable",
     .reads = Nothing,
     .settings = "{inplace?in place}",
     .traits = {MayOverwriteInput}},
    {.id = "nn.CAddTensorTable", .reads = Nothing},
    {.id = "nn.CSubTable", .reads = Nothing},
    {.id = "nn.CMulTable", .buffers = "tout", .reads = Input},
    {.id = "nn.CDivTable", .reads = Input},
    {.id = "nn.CMaxTable",
     .buffers = "maxIdx mask maxVals gradMaxVals",
     .transients = "maskByteTensor",
     .reads = Nothing},
    {.id = "nn.CMinTable",
     .buffers = "minIdx mask minVals gradMaxVals",
     .transients = "maskByteTensor",
     .reads = Nothing},
    {.id = "nn.MixtureTable",
     .state = "size size2",
     .buffers = "_gaterView _expert _expertView _sum _expertView2 _expert2 _gradInput",
     .reads = Input},
    {.id = "nn.DotProduct", .transients = "buffer", .reads = Input},
    {.id = "nn.CosineDistance",
     .buffers = "_input1 _input2",
     .transients = "buffer w1 w22 w w32 ones",
     .reads = Input},
    {.id = "nn.PairwiseDistance",
     .buffers = "diff outExpand grad ones",
     .reads = Both,
     .settings = "{norm}"},
    {.id = "nn.MM", .reads = Input},
    {.id = "nn.MV", .reads = Input},
    {.id = "nn.JoinTable",
     .cachedSizes = "size",
     .reads = Nothing,
     .settings = "{dimension}",
     .traits = {DenseOutput}},
    {.id = "nn.SplitTable", .reads = Nothing, .outputViewsInput = true, .settings = "{dimension}"},
    {.id = "nn.SelectTable",
     .reads = Nothing,
     .outputViewsInput = true,
     .settings = "{index}",
     .routing = Routing::SelectTable},
    {.id = "nn.NarrowTable",
     .reads = Nothing,
     .outputViewsInput = true,
     .gradInputViewsGradOutput = true,
     .settings = "{offset}, {length}",
     .routing = Routing::NarrowTable},
    {.id = "nn.FlattenTable",
     .reads = Nothing,
     .outputViewsInput = true,
     .gradInputViewsGradOutput = true,
     .routing = Routing::FlattenTable},
    {.id = "nn.ZipTable",
     .reads = Nothing,
     .outputViewsInput = true,
     .gradInputViewsGradOutput = true,
     .traits = {TakesTables}},
    {.id = "nn.ZipTableOneToMany",
     .buffers = "gradInputEl",
     .reads = Nothing,
     .outputViewsInput = true,
     .gradInputViewsGradOutput = true},
};

}  // namespace

PackageEntries nnTableClasses() {
  return {"nn", entries};
}

}  // namespace wick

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
     .traits = {MayOverwriteInput},
     .needs = "gradInput{}"},
    {.id = "nn.CAddTensorTable", .reads = Nothing, .needs = "-output -gradInput gradInput{}"},
    {.id = "nn.CSubTable", .reads = Nothing, .needs = "gradInput{}"},
    {.id = "nn.CMulTable", .buffers = "tout", .reads = Input, .needs = "gradInput{}"},
    {.id = "nn.CDivTable", .reads = Input, .needs = "gradInput{}"},
    {.id = "nn.CMaxTable",
     .buffers = "maxIdx mask maxVals gradMaxVals",
     .transients = "maskByteTensor",
     .reads = Nothing,
     .needs = "gradInput{} maxIdx mask maxVals gradMaxVals"},
    {.id = "nn.CMinTable",
     .buffers = "minIdx mask minVals gradMaxVals",
     .transients = "maskByteTensor",
     .reads = Nothing,
     .needs = "gradInput{} minIdx mask minVals gradMaxVals"},
    {.id = "nn.MixtureTable",
     .state = "size size2",
     .buffers = "_gaterView _expert _expertView _sum _expertView2 _expert2 _gradInput",
     .reads = Input,
     .needs = "gradInput{} size[] size2[]",
     .derived = "batchSize dimG table size size2"},
    {.id = "nn.DotProduct", .transients = "buffer", .reads = Input, .needs = "gradInput{}"},
    {.id = "nn.CosineDistance",
     .buffers = "_input1 _input2",
     .transients = "buffer w1 w22 w w32 ones",
     .reads = Input,
     .needs = "gradInput{}"},
    {.id = "nn.PairwiseDistance",
     .buffers = "diff outExpand grad ones",
     .reads = Both,
     .settings = "{norm}",
     .needs = "gradInput{}"},
    {.id = "nn.MM", .reads = Input, .needs = "gradInput{}"},
    {.id = "nn.MV", .reads = Input, .needs = "gradInput{2}"},
    {.id = "nn.JoinTable",
     .cachedSizes = "size",
     .reads = Nothing,
     .settings = "{dimension}",
     .traits = {DenseOutput},
     .needs = "gradInput{} size[]"},
    {.id = "nn.SplitTable",
     .reads = Nothing,
     .outputViewsInput = true,
     .settings = "{dimension}",
     .traits = {StridedOutput},
     .needs = "-output"},
    {.id = "nn.SelectTable",
     .reads = Nothing,
     .outputViewsInput = true,
     .settings = "{index}",
     .routing = Routing::SelectTable,
     .needs = "-output gradInput{}"},
    {.id = "nn.NarrowTable",
     .reads = Nothing,
     .outputViewsInput = true,
     .gradInputViewsGradOutput = true,
     .settings = "{offset}, {length}",
     .routing = Routing::NarrowTable,
     .needs = "output{} gradInput{}"},
    {.id = "nn.FlattenTable",
     .reads = Nothing,
     .outputViewsInput = true,
     .gradInputViewsGradOutput = true,
     .routing = Routing::FlattenTable,
     .needs = "-output -gradInput"},
    {.id = "nn.ZipTable",
     .reads = Nothing,
     .outputViewsInput = true,
     .gradInputViewsGradOutput = true,
     .traits = {TakesTables},
     .needs = "-output -gradInput"},
    {.id = "nn.ZipTableOneToMany",
     .buffers = "gradInputEl",
     .reads = Nothing,
     .outputViewsInput = true,
     .gradInputViewsGradOutput = true,
     .needs = "-output -gradInput gradInputEl"},
};

}  // namespace

PackageEntries nnTableClasses() {
  return {"nn", entries};
}

}  // namespace wick

// The classes of Element-Research's rnn, and of its successor at the Torch organisation.

#include "engine/catalog/entry.h"

namespace wick {
namespace {

using enum Reads;
using enum Trait;

constexpr ClassEntry entries[] = {
    {.id = "nn.AbstractRecurrent",
     .base = "nn.Container",
     .children = "recurrentModule module",
     .clones = "sharedClones",
     .state = "userPrevOutput userPrevCell userNextGradOutput userNextGradCell startState",
     .buffers = "zeroTensor userGradPrevOutput userGradPrevCell zeroOutput zeroCell",
     .transients = "gradPrevOutput prevOutput prevCell _prevOutput zeroMask cell",
     .steps = "outputs gradInputs gradOutputs _gradOutputs inputs scales cells gradCells",
     .reads = Both,
     .traits = {Recurrent, ClonesItsStep}},
    {.id = "nn.Recursor", .base = "nn.AbstractRecurrent"},
    {.id = "nn.Recurrence",
     .base = "nn.AbstractRecurrent",
     .buffers = "typeTensor",
     .recurrentStates = 1},
    {.id = "nn.Recurrent",
     .base = "nn.AbstractRecurrent",
     .children = "initialModule startModule inputModule feedbackModule transferModule mergeModule",
     .recurrentStates = 1},
    {.id = "nn.LSTM@rnn",
     .base = "nn.AbstractRecurrent",
     .marker = "recurrentModule outputSize",
     .children = "inputGate forgetGate hiddenLayer cellLayer outputGate",
     .transients = "gradPrevCell",
     .settings = "{inputSize} -> {outputSize}",
     .recurrentStates = 2},
    {.id = "nn.FastLSTM", .base = "nn.LSTM@rnn", .children = "i2g o2g"},
    {.id = "nn.GRU",
     .base = "nn.AbstractRecurrent",
     .children = "i2g o2g",
     .settings = "{inputSize} -> {outputSize}",
     .recurrentStates = 1},
    {.id = "nn.MuFuRu", .base = "nn.GRU"},
    {.id = "nn.NormStabilizer", .base = "nn.AbstractRecurrent", .buffers = "_normsum _gradInput"},

    {.id = "nn.AbstractSequencer",
     .base = "nn.Container",
     .children = "module",
     .traits = {Recurrent}},
    {.id = "nn.Sequencer",
     .base = "nn.AbstractSequencer",
     .steps = "tableoutput tablegradInput tablegradinput _output"},
    {.id = "nn.Repeater", .base = "nn.AbstractSequencer"},
    {.id = "nn.BiSequencer",
     .base = "nn.AbstractSequencer",
     .children = "forwardModule backwardModule mergeModule fwdSeq bwdSeq mergeSeq"},
    {.id = "nn.BiSequencerLM",
     .base = "nn.BiSequencer",
     .children = "_fwd _bwd _merge",
     .transients = "_firstStep _lastStep _fwdOutput _bwdOutput _mergeInput _mergeGradInput "
                   "_fwdGradInput _bwdGradInput"},
    {.id = "nn.RecurrentAttention",
     .base = "nn.AbstractSequencer",
     .children = "rnn action",
     .buffers = "_initInput",
     .transients = "_gradAction",
     .steps = "actions gradHidden"},

    {.id = "nn.SeqLSTM",
     .parameters = "weightO",
     .state = "userPrevOutput userPrevCell userNextGradOutput userNextGradCell",
     .buffers = "cell gates buffer1 buffer2 buffer3 grad_a_buffer h0 c0 grad_c0 grad_h0 grad_x "
                "_output next_h userGradPrevOutput userGradPrevCell _hidden grad_hidden",
     .transients = "_zeroMask zeroMask _grad_x grad_next_h",
     .settings = "{inputsize} -> {outputsize}",
     .routing = Routing::Opaque,
     .traits = {Recurrent}},
    {.id = "nn.SeqLSTMP", .base = "nn.SeqLSTM", .parameters = "weightO", .buffers = "_hidden"},
    {.id = "nn.SeqGRU", .base = "nn.SeqLSTM", .settings = "{inputSize} -> {outputSize}"},
    {.id = "nn.SeqBRNN", .base = "nn.Container", .children = "forwardModule backwardModule merge"},
    {.id = "nn.SeqReverseSequence", .buffers = "outputIndices gradIndices", .reads = Nothing},

    {.id = "nn.MaskZero",
     .base = "nn.Decorator",
     .transients = "_zeroMask zeroMask gradOutput",
     .reads = Input,
     .routing = Routing::CopiesChild,
     .traits = {MayGiveTable}},
    {.id = "nn.TrimZero",
     .base = "nn.MaskZero",
     .buffers = "temp gradTemp",
     .transients = "_maskbyte _maskindices"},
    {.id = "nn.LookupTableMaskZero", .base = "nn.LookupTable", .transients = "__input"},
    {.id = "nn.LinearNoBias", .base = "nn.Linear"},
    {.id = "nn.CopyGrad", .reads = Nothing, .outputViewsInput = true},
    {.id = "nn.ExpandAs", .buffers = "sum1 sum2", .reads = Nothing, .outputViewsInput = true},
    {.id = "nn.SAdd", .reads = Nothing},

    // The successor, which keeps the first step in modules[1].
    {.id = "nn.RecLSTM", .base = "nn.AbstractRecurrent", .recurrentStates = 2},
    {.id = "nn.RecGRU", .base = "nn.AbstractRecurrent", .recurrentStates = 1},
    {.id = "nn.LinearRNN", .base = "nn.Recurrence"},
    {.id = "nn.LookupRNN", .base = "nn.Recurrence"},
    {.id = "nn.StepGRU",
     .buffers = "gates",
     .transients = "zeroMask",
     .settings = "{inputsize} -> {outputsize}"},
    {.id = "nn.StepLSTM", .base = "nn.StepGRU", .parameters = "weightO", .buffers = "hidden"},
    {.id = "nn.SeqBLSTM", .base = "nn.BiSequencer"},
    {.id = "nn.SeqBGRU", .base = "nn.BiSequencer"},
    {.id = "nn.ReverseSequence", .transients = "_range", .reads = Nothing},
    {.id = "nn.ReverseUnreverse", .base = "nn.Decorator", .transients = "_zeroMask _range"},
    {.id = "nn.VariableLength",
     .base = "nn.Decorator",
     .transients = "_mask indexes mappedLengths"},

    {.id = "nn.SequencerCriterion",
     .base = "nn.Criterion",
     .children = "criterion",
     .clones = "clones",
     .transients = "_gradInput"},
    {.id = "nn.RepeaterCriterion", .base = "nn.SequencerCriterion"},
    {.id = "nn.MaskZeroCriterion",
     .base = "nn.Criterion",
     .children = "criterion",
     .transients =
         "_zeroMask __zeroMask zeroMask input target _gradInput _oneMask _indices _range"},
};

}  // namespace

PackageEntries rnnClasses() {
  return {"rnn", entries};
}

}  // namespace wick

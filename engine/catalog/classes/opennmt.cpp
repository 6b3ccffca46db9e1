// The classes of OpenNMT.

#include "engine/catalog/entry.h"

namespace wick {
namespace {

using enum Reads;
using enum Trait;

constexpr ClassEntry entries[] = {
    {.id = "onmt.Network",
     .base = "nn.Container",
     .children = "net",
     .routing = Routing::Sequential},
    {.id = "onmt.Bridge", .base = "onmt.Network"},
    {.id = "onmt.FeaturesEmbedding", .base = "onmt.Network"},
    {.id = "onmt.FeaturesGenerator", .base = "onmt.Network"},
    {.id = "onmt.Generator", .base = "onmt.Network"},
    {.id = "onmt.GlobalAttention", .base = "onmt.Network"},
    {.id = "onmt.NoAttention", .base = "onmt.Network"},
    {.id = "onmt.GRU", .base = "onmt.Network"},
    {.id = "onmt.LSTM", .base = "onmt.Network"},
    {.id = "onmt.MaskedSoftmax", .base = "onmt.Network"},
    {.id = "onmt.WordEmbedding", .base = "onmt.Network"},
    {.id = "onmt.PositionEmbedding", .base = "nn.LookupTable", .buffers = "input"},
    {.id = "onmt.JoinReplicateTable",
     .cachedSizes = "size",
     .reads = Nothing,
     .needs = "-output -gradInput"},
    // While noiseInit is set, the class reuses the noise that it has.
    {.id = "onmt.VariationalDropout",
     .state = "noiseInit sharedNoise",
     .reads = Nothing,
     .settings = "{p}",
     .traits = {DropsValues}},

    {.id = "onmt.Sequencer",
     .base = "nn.Container",
     .children = "network",
     .clones = "networkClones",
     .buffers = "stateProto gradOutputProto",
     .transients = "statesProto gradOutputsProto",
     .steps = "inputs",
     .traits = {Recurrent}},
    {.id = "onmt.Encoder",
     .base = "onmt.Sequencer",
     .children = "rnn inputNet",
     .buffers = "contextProto"},
    {.id = "onmt.Decoder",
     .base = "onmt.Sequencer",
     .children = "rnn inputNet generator",
     .state = "paddingMask",
     .buffers = "inputFeedProto gradContextProto distribProto",
     .steps = "decoderAttnClones"},
    {.id = "onmt.BiEncoder",
     .base = "nn.Container",
     .children = "fwd bwd",
     .buffers = "contextProto stateProto gradContextBwdProto",
     .transients = "statesProto"},
    {.id = "onmt.PDBiEncoder",
     .base = "nn.Container",
     .buffers = "contextProto stateProto gradContextProto",
     .transients = "statesProto",
     .steps = "inputs"},
    {.id = "onmt.DBiEncoder", .base = "onmt.PDBiEncoder"},
    {.id = "onmt.GoogleEncoder",
     .base = "nn.Container",
     .buffers = "gradContextProto",
     .steps = "inputs"},
    {.id = "onmt.CNNEncoder", .base = "nn.Container", .buffers = "gradStatesOutputProto"},
    {.id = "onmt.ParallelClassNLLCriterion", .base = "nn.ParallelCriterion"},
    {.id = "onmt.SentenceNLLCriterion",
     .base = "nn.Criterion",
     .parameters = "A0:dA0 A:dA",
     .state = "cache_dA_sum cache_dA0_sum",
     .buffers = "cache_F cache_dF cache_delta cache_delta_tmp cache_dA_tmp cache_dA0_tmp "
                "cache_path_transition_probs cache_isOnMask cache_isA0Mask cache_isAMask "
                "cache_viterbi_preds cache_viterbi_maxScore cache_viterbi_backPointer "
                "cache_viterbi_isOnMask cache_viterbi_isA0Mask cache_viterbi_isAMask "
                "cache_viterbi_scores cache_viterbi_XScoreMasked"},
};

}  // namespace

PackageEntries openNmtClasses() {
  return {"onmt", entries};
}

}  // namespace wick

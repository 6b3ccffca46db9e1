#pragma once

#include "engine/graph/graph.h"

// The models of running_bench.py, in float, with random weights.

namespace wick::bench {

/// Two SeqLSTMs of 256, and a case table of 200 steps at batch 50 for them.
Graph makeLstms();
Graph makeLstmCase();

/// Like ENet: a strided convolution to 32 planes, and residual blocks of two dilated 3x3
/// convolutions, each with a batch norm and a PReLU. In evaluation.
Graph makeThinNet(int blocks);

/// The network of fast-neural-style, with instance normalisation and this many residual blocks.
Graph makeStyleNet(int blocks);

}  // namespace wick::bench

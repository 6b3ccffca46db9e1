#pragma once

// What every family of layers uses. Torch7 counts dimensions from 1; an "axis" counts from 0.

#include <functional>
#include <vector>

#include "engine/catalog/cudnn_rnn.h"
#include "engine/compute/ops.h"
#include "engine/compute/tape.h"
#include "engine/layers/tracer/registry.h"

namespace wick::layers {

using compute::Var;

// The families. A new class goes into the list at the end of its family's file.

Layers activationLayers();
Layers arithmeticLayers();
Layers containerLayers();
Layers convolutionLayers();
Layers criterionLayers();
Layers cudnnRnnLayers();
Layers decoratorLayers();
Layers distanceLayers();
Layers gradientLayers();
Layers graphLayers();
Layers irregularPoolingLayers();
Layers linearLayers();
Layers localNormalizationLayers();
Layers lookupLayers();
Layers normalizationLayers();
Layers opennmtLayers();
Layers paddingLayers();
Layers poolingLayers();
Layers randomLayers();
Layers recurrentLayers();
Layers reductionLayers();
Layers resamplingLayers();
Layers sequenceLayers();
Layers shapeLayers();
Layers softmaxLayers();
Layers sparseConvolutionLayers();
Layers tableLayers();

// Checks of the input. Each fails with Fault::BadInput.

Var tensorOf(const Values& input);
/// The items of a table that has at least `least`.
const std::vector<Values>& itemsOf(const Values& input, size_t least);
/// Likewise, and each is a tensor.
std::vector<Var> tensorsOf(const Values& input, size_t least);
/// The tensor that comes first in nested tables.
Var firstTensor(const Values& input);

void expectRank(Var x, int low, int high);
inline void expectRank(Var x, int rank) {
  expectRank(x, rank, rank);
}
void expectSize(Var x, int axis, int64_t size);
void expectShape(Var x, const Shape& shape);
/// `x` in the shape of `model`. Torch7's element-wise functions ask only for equal counts.
Var shapedLike(Var x, Var model);

/// The axis of a dimension; a negative one counts from the end.
int axisOf(Var x, int64_t dimension);
/// The same, but one further if `x` has one dimension more than the field `rankField` gives for a
/// sample.
int sampleAxisOf(const Call& call, Var x, int64_t dimension, std::string_view rankField);

/// Applies a function of batches, which have `rank` dimensions, to a batch or to one sample.
Var batched(Var x, int rank, const std::function<Var(Var)>& function);
/// Removes an axis of size 1, unless it is the only one: Torch7 has no tensors of rank 0.
Var dropAxis(Var x, int axis);
/// Slice `position` along an axis, without that axis.
Var sliceAt(Var x, int axis, int64_t position);
/// A table of views: every slice along an axis.
Values sliceViews(Call& call, Var x, int axis);
/// Joins tensors of one shape along a new axis.
Var stack(std::vector<Var> parts, int axis);
/// A vector shaped to broadcast along one axis of `x`.
Var alongAxis(Var vector, Var x, int axis);
/// `x`, with the gradient that flows back through it multiplied.
Var scaleGradient(Var x, double factor);
/// 1 for each row of `x` that is not all zeros, otherwise 0, as N x 1.
Var nonZeroRows(Var x);
/// Zeroes each element with probability `p`, and scales the rest up.
Var dropOut(Call& call, Var x, double p);

bool holdsElements(const Call& call, std::string_view field);

/// The first state that the user left in a field of a recurrent module, which fixes the batch size.
/// Zeros where there is none.
Var givenOrZeros(Call& call, std::string_view field, const Shape& shape);

// What the Python export must know too.

/// fast-neural-style hands its planes to a batch normalisation `bn` as a batch of one, which nn
/// since August 2017 does not normalise. The statistics of `bn` then never leave 0 and 1, and that
/// shows which nn a model learned its weights under.
bool wasNeverNormalized(const Settings& module);
CudnnRnn checkedCudnnRnn(const Settings& module);
/// The Linear that `module` is or ends in, or noNode.
NodeId finalLinear(const Graph& graph, NodeId module);

// Layers that several families list.

Values identityLayer(Call& call, const Values& input);
Values sequentialLayer(Call& call, const Values& input);
/// Hands the input to the first child.
Values decoratorLayer(Call& call, const Values& input);

}  // namespace wick::layers

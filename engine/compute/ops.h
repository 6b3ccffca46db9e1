#pragma once

// Tracing: each function checks its arguments, appends primitives (see primitives.h for their
// exact meanings) and returns the result. A bad shape or setting throws ShapeError, a size past
// the limits LimitError. Axes count from 0, or from the end if negative. Arithmetic converts an
// Index operand to real. A function with nothing to do may return its argument.

#include <cstdint>
#include <vector>

#include "engine/compute/program.h"

namespace wick::compute {

// Constants. Inputs and parameters come from Program::leaf.

Var constant(Program& program, Shape shape, std::vector<double> values);
Var indexConstant(Program& program, Shape shape, std::vector<int64_t> values);
Var full(Program& program, const Shape& shape, double value);
Var zerosLike(Var x);
/// A leaf that holds a copy of host data. Real data is rounded to the program's type.
Var input(Program& program, const HostTensor& tensor);
/// Drawn on the host: a seed gives the same numbers on every device, in float and in double.
Var randomUniform(Program& program, Shape shape, double low, double high, uint64_t seed);
/// 1 with the given probability, otherwise 0.
Var randomMask(Program& program, Shape shape, double probability, uint64_t seed);

// Convolution, pooling and normalisation. `x` is N x C x spatial dimensions.

/// `bias` may be empty. The window's sizes are taken from the weight.
Var convolution(Var x, Var weight, Var bias, Convolution settings);
/// `adjust` (adjH, adjW; empty for none) lengthens the output, by less than the stride.
Var transposedConvolution(Var x, Var weight, Var bias, TransposedConvolution settings,
                          const Shape& adjust = {});

Var pool(Var x, Pool settings, Rounding rounding = Rounding::Floor);
Var maxPoolIndices(Var x, Window window, Rounding rounding = Rounding::Floor);

/// `weight` and `bias` may be empty. Without `mean` and `variance`, the batch's own are used.
/// No gradient flows to those two.
struct BatchNormOperands {
  Var weight, bias, mean, variance;
};
Var batchNorm(Var x, const BatchNormOperands& operands, double epsilon);
Var crossMapLrn(Var x, CrossMapLrn settings);
Var softmax(Var x, int axis);
Var logSoftmax(Var x, int axis);

// Matrices.

Var matmul(Var a, Var b, MatMul settings = {});
/// x (N x in) times the transpose of weight (out x in), plus bias (out), which may be empty.
Var linear(Var x, Var weight, Var bias);

// Element-wise. At a kink the gradient is Torch7's: 1 for abs(0); 0 for sqrt(0), relu(0) and at
// clamp's bounds; the slope for leakyRelu(0); to `a` where maximum or minimum is tied.

Var unary(Var x, Unary settings);
Var affine(Var x, double scale, double shift);
Var abs(Var x);
Var sign(Var x);
Var exp(Var x);
Var log(Var x);
Var sqrt(Var x);
Var power(Var x, double exponent);
Var square(Var x);
Var tanh(Var x);
Var sigmoid(Var x);
Var softplus(Var x);
Var relu(Var x);
Var leakyRelu(Var x, double slope);
Var elu(Var x, double alpha);
Var clamp(Var x, double low, double high);

/// Operands broadcast as in NumPy: aligned at the last axis, with sizes equal or 1.
Var binary(BinaryFunction function, Var a, Var b);
Var maximum(Var a, Var b);
Var less(Var a, Var b);
Var lessOrEqual(Var a, Var b);
Var greater(Var a, Var b);
Var equal(Var a, Var b);
/// x where `condition` > 0, otherwise 0.
Var gate(Var x, Var condition);
Var select(Var condition, Var ifTrue, Var ifFalse);
/// A one-element constant that broadcasts against `x`: `greater(x, scalarLike(x, 2))`.
Var scalarLike(Var x, double value);

Var operator+(Var a, Var b);
Var operator-(Var a, Var b);
Var operator*(Var a, Var b);
Var operator/(Var a, Var b);
Var operator-(Var x);
Var operator+(Var x, double c);
Var operator+(double c, Var x);
Var operator-(Var x, double c);
Var operator-(double c, Var x);
Var operator*(Var x, double c);
Var operator*(double c, Var x);
Var operator/(Var x, double c);
Var operator/(double c, Var x);

// Reductions keep their axes, with size 1. The gradient of max and min goes to the first extreme.

Var sum(Var x, std::vector<int> axes);
Var mean(Var x, const std::vector<int>& axes);
Var reduceMax(Var x, int axis);
Var reduceMin(Var x, int axis);
Var argMax(Var x, int axis);
Var argMin(Var x, int axis);
/// The inverse of broadcast: sums `x` down to `shape`.
Var sumTo(Var x, const Shape& shape);

// Indices. Running throws IndexError for one outside its axis.

/// x + offset as an Index, from real or Index: `toIndex(x, -1)` for Lua's indices.
Var toIndex(Var x, int64_t offset = 0);
Var toReal(Var x, int64_t offset = 0);
/// torch.gather, except that `index` may broadcast off the axis.
Var gather(Var x, int axis, Var index);
/// Whole slices of `x`: the axis is replaced by all of `index`'s axes. A lookup table.
Var take(Var x, int axis, Var index);
/// Puts `x` into zeros whose axis has `size`. The gradient is a gather, accumulating or not.
Var scatter(Var x, Var index, int64_t size, Scatter settings);

// Rearranging. All but pad keep an Index an Index.

Var slice(Var x, int axis, int64_t start, int64_t length);
Var concatenate(const std::vector<Var>& parts, int axis);
/// Amounts for every axis; a negative one crops.
Var pad(Var x, Pad settings);
Var permute(Var x, std::vector<int> order);
Var transpose(Var x, int axisA, int axisB);
/// One size may be -1, to be inferred.
Var reshape(Var x, Shape shape);
/// Removes an axis of size 1.
Var squeeze(Var x, int axis);
/// Inserts an axis of size 1, which becomes `axis` of the result.
Var unsqueeze(Var x, int axis);
/// As in NumPy.
Var broadcast(Var x, const Shape& shape);
/// A new value equal to `x`, at no cost: it has the current scope and a gradient of its own.
Var identity(Var x);

}  // namespace wick::compute

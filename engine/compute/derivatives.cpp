// The gradient of each primitive, in terms of primitives. Where there is a choice, a rule reads the
// result and not the operand, which lets the forward pass overwrite the operand.

#include "engine/compute/derivatives.h"

#include <algorithm>

#include "engine/compute/checks.h"
#include "engine/compute/ops.h"

namespace wick::compute {
namespace {

using Gradients = std::vector<Var>;

/// The gradient of a bias that was added along axis 1.
Var biasGradient(Var gradient) {
  Shape planes(gradient.shape().size(), 1);
  planes[1] = gradient.size(1);
  return reshape(sumTo(gradient, planes), {planes[1]});
}

/// Convolution and its transpose are each other's input gradient.
template <class Inverse, class Settings>
Gradients convolutionGradients(const Settings& settings, const BackwardStep& step) {
  const Var x = step.operands[0];
  const Var weight = step.operands[1];
  Gradients gradients(step.operands.size());
  if (step.wanted[1]) {
    std::vector<Var> operands{x, step.gradient};
    if (std::is_same_v<Settings, TransposedConvolution>) std::swap(operands[0], operands[1]);
    gradients[1] = appendReal(ConvolutionWeightGradient{settings.window, settings.groups}, operands,
                              weight.shape());
  }
  if (gradients.size() > 2 && step.wanted[2]) gradients[2] = biasGradient(step.gradient);
  if (step.wanted[0]) {
    gradients[0] =
        appendReal(Inverse{settings.window, settings.groups}, {step.gradient, weight}, x.shape());
  }
  return gradients;
}

Gradients rule(const Convolution& settings, const BackwardStep& step) {
  return convolutionGradients<TransposedConvolution>(settings, step);
}

Gradients rule(const TransposedConvolution& settings, const BackwardStep& step) {
  return convolutionGradients<Convolution>(settings, step);
}

Gradients rule(const Pool& settings, const BackwardStep& step) {
  const Var x = step.operands[0];
  return {appendReal(PoolGradient{settings}, {x, step.gradient}, x.shape())};
}

Gradients rule(const BatchNorm& settings, const BackwardStep& step) {
  Program& program = step.result.program();
  const auto following = [&](Var first, ValueId offset) {
    return Var(program, first.id() + offset);
  };
  const Var x = step.operands[0];
  const Var weight = step.operands[1];
  const Var mean = settings.batchStatistics ? following(step.result, 1) : step.operands[3];
  const Var variance = settings.batchStatistics ? following(step.result, 2) : step.operands[4];
  const Var first =
      program.append(BatchNormGradient{settings}, {x, step.gradient, weight, mean, variance},
                     {x.type(), weight.type(), weight.type()});
  return {first, following(first, 1), following(first, 2)};
}

Gradients rule(const CrossMapLrn& settings, const BackwardStep& step) {
  const Var x = step.operands[0];
  return {appendReal(CrossMapLrnGradient{settings}, {x, step.result, step.gradient}, x.shape())};
}

Gradients rule(const Softmax& settings, const BackwardStep& step) {
  const Var y = step.result;
  const Var g = step.gradient;
  if (!settings.logarithm) return {y * (g - sum(g * y, {settings.axis}))};
  const Var total = sum(g, {settings.axis});
  return {g - exp(y) * total};
}

Gradients rule(const MatMul& settings, const BackwardStep& step) {
  const Var a = step.operands[0];
  const Var b = step.operands[1];
  const Var g = step.gradient;
  Gradients gradients(step.operands.size());
  if (step.wanted[0]) {
    gradients[0] = settings.transposeA ? matmul(b, g, {settings.transposeB, true})
                                       : matmul(g, b, {false, !settings.transposeB});
  }
  if (step.wanted[1]) {
    gradients[1] = settings.transposeB ? matmul(g, a, {true, settings.transposeA})
                                       : matmul(a, g, {!settings.transposeA, false});
  }
  if (gradients.size() > 2 && step.wanted[2]) gradients[2] = biasGradient(g);
  return gradients;
}

/// `above` where x > 0, otherwise `below`.
Var bySign(Var x, Var above, Var below) {
  return select(greater(x, scalarLike(x, 0)), above, below);
}

Var unaryGradient(const Unary& settings, Var x, Var y, Var g) {
  const double a = settings.a;
  switch (settings.function) {
    case UnaryFunction::Affine:
      return a == 1 ? g : g * a;
    case UnaryFunction::Abs: {
      const Var negative = less(x, scalarLike(x, 0));
      return select(negative, -g, g);
    }
    case UnaryFunction::Sign:
      return {};
    case UnaryFunction::Exp:
      return g * y;
    case UnaryFunction::Log:
      return g / x;
    case UnaryFunction::Sqrt: {
      const Var zero = scalarLike(y, 0);
      const Var quotient = g / y * 0.5;
      return select(equal(y, zero), zero, quotient);
    }
    case UnaryFunction::Power:
      return a == 0 ? Var() : (a == 2 ? x : power(x, a - 1)) * g * a;
    case UnaryFunction::Tanh:
      return g * (1 - square(y));
    case UnaryFunction::Sigmoid:
      return g * (1 - y) * y;
    case UnaryFunction::Softplus:
      return g * sigmoid(x);
    case UnaryFunction::Relu:
      return gate(g, y);
    case UnaryFunction::LeakyRelu:
      return bySign(a >= 0 ? y : x, g, g * a);
    case UnaryFunction::Elu:
      return bySign(a >= 0 ? y : x, g, g * (y + a));
    case UnaryFunction::Clamp: {
      const Var aboveLow = gate(g, greater(y, scalarLike(y, a)));
      return gate(aboveLow, less(y, scalarLike(y, settings.b)));
    }
  }
  return {};
}

Gradients rule(const Unary& settings, const BackwardStep& step) {
  return {unaryGradient(settings, step.operands[0], step.result, step.gradient)};
}

/// The gradient of one operand, still in the shape of the result.
Var binaryGradient(BinaryFunction function, const BackwardStep& step, bool ofFirst) {
  const Var a = step.operands[0];
  const Var b = step.operands[1];
  const Var g = step.gradient;
  switch (function) {
    case BinaryFunction::Add:
      return g;
    case BinaryFunction::Subtract:
      return ofFirst ? g : -g;
    case BinaryFunction::Multiply:
      return g * (ofFirst ? b : a);
    case BinaryFunction::Divide:
      return ofFirst ? g / b : -(g * step.result / b);
    case BinaryFunction::Maximum:
    case BinaryFunction::Minimum: {
      const Var secondWins = function == BinaryFunction::Maximum ? less(a, b) : less(b, a);
      return gate(g, ofFirst ? 1 - secondWins : secondWins);
    }
    case BinaryFunction::Gate:
      return ofFirst ? gate(g, b) : Var();
    default:
      return {};
  }
}

Gradients rule(const Binary& settings, const BackwardStep& step) {
  Gradients gradients(2);
  for (size_t i = 0; i < 2; ++i) {
    const Var whole = step.wanted[i] ? binaryGradient(settings.function, step, i == 0) : Var();
    if (whole) gradients[i] = sumTo(whole, step.operands[i].shape());
  }
  return gradients;
}

Gradients rule(const Select&, const BackwardStep& step) {
  const Var condition = step.operands[0];
  const Var g = step.gradient;
  const Var zero = scalarLike(g, 0);
  Gradients gradients(3);
  if (step.wanted[1]) gradients[1] = sumTo(select(condition, g, zero), step.operands[1].shape());
  if (step.wanted[2]) gradients[2] = sumTo(select(condition, zero, g), step.operands[2].shape());
  return gradients;
}

Gradients rule(const Reduce& settings, const BackwardStep& step) {
  const Var x = step.operands[0];
  if (settings.function == ReduceFunction::Sum) return {broadcast(step.gradient, x.shape())};
  const int axis = settings.axes.front();
  const Var position = settings.function == ReduceFunction::Max ? argMax(x, axis) : argMin(x, axis);
  return {scatter(step.gradient, position, x.size(axis), {axis})};
}

Gradients rule(const Gather& settings, const BackwardStep& step) {
  const int64_t size = step.operands[0].size(settings.axis);
  return {scatter(step.gradient, step.operands[1], size, {settings.axis})};
}

Gradients rule(const Scatter& settings, const BackwardStep& step) {
  return {gather(step.gradient, settings.axis, step.operands[1])};
}

Gradients rule(const Concatenate& settings, const BackwardStep& step) {
  Gradients gradients(step.operands.size());
  int64_t start = 0;
  for (size_t i = 0; i < gradients.size(); ++i) {
    const int64_t length = step.operands[i].size(settings.axis);
    if (step.wanted[i]) gradients[i] = slice(step.gradient, settings.axis, start, length);
    start += length;
  }
  return gradients;
}

/// For each position of `padded` along an axis, the position among `size` that it copies.
Var padSources(Var padded, const Pad& settings, int axis, int64_t size) {
  Shape shape(padded.shape().size(), 1);
  shape[axis] = padded.size(axis);
  const auto load = [before = settings.before[axis], last = size - 1, mode = settings.mode](
                        const ValueType& type, void* destination) {
    auto* sources = static_cast<int64_t*>(destination);
    for (int64_t i = 0, count = type.count(); i < count; ++i) {
      const int64_t nearest = std::clamp<int64_t>(i - before, 0, last);
      sources[i] = mode == PadMode::Edge ? nearest : 2 * nearest - (i - before);
    }
  };
  return padded.program().indexLeaf(std::move(shape), {LeafKind::Constant, load});
}

Gradients rule(const Pad& settings, const BackwardStep& step) {
  Var g = step.gradient;
  for (int axis = 0; axis < g.rank(); ++axis) {
    const int64_t size = step.operands[0].size(axis);
    if (size == g.size(axis)) continue;
    g = settings.mode == PadMode::Constant
            ? slice(g, axis, settings.before[axis], size)
            : scatter(g, padSources(g, settings, axis, size), size, {axis});
  }
  return {g};
}

Gradients rule(const Permute& settings, const BackwardStep& step) {
  std::vector<int> inverse(settings.order.size());
  for (size_t i = 0; i < inverse.size(); ++i) inverse[settings.order[i]] = static_cast<int>(i);
  return {permute(step.gradient, std::move(inverse))};
}

Gradients rule(const Reshape&, const BackwardStep& step) {
  return {reshape(step.gradient, step.operands[0].shape())};
}

Gradients rule(const Broadcast&, const BackwardStep& step) {
  return {sumTo(step.gradient, step.operands[0].shape())};
}

Gradients rule(const Identity&, const BackwardStep& step) {
  return {step.gradient};
}

}  // namespace

std::vector<Var> derive(const Primitive& primitive, const BackwardStep& step) {
  return std::visit(
      [&](const auto& settings) -> Gradients {
        if constexpr (requires { rule(settings, step); }) {
          return rule(settings, step);
        } else {
          reject("{} has no gradient", primitiveName(primitive));
        }
      },
      primitive);
}

}  // namespace wick::compute

// Tracing of the primitives that combine elements along an axis: normalisations, matrix products
// and reductions.

#include <algorithm>

#include "engine/compute/checks.h"
#include "engine/compute/ops.h"

namespace wick::compute {
namespace {

Var product(Var a, Var b, Var bias, MatMul settings) {
  const bool ranksFit = a.rank() == b.rank() && (a.rank() == 2 || a.rank() == 3);
  if (!ranksFit || (a.rank() == 3 && a.size(0) != b.size(0)) ||
      a.size(settings.transposeA ? -2 : -1) != b.size(settings.transposeB ? -1 : -2)) {
    reject("cannot multiply {}{} by {}{}", describe(a.shape()),
           settings.transposeA ? " transposed" : "", describe(b.shape()),
           settings.transposeB ? " transposed" : "");
  }
  Shape shape{a.size(settings.transposeA ? -1 : -2), b.size(settings.transposeB ? -2 : -1)};
  if (a.rank() == 3) shape.insert(shape.begin(), a.size(0));
  if (!bias) return appendReal(settings, {a, b}, std::move(shape));
  if (a.rank() != 2 || bias.shape() != Shape{shape.back()}) {
    reject("a bias of {} does not fit an output of {}", describe(bias.shape()), describe(shape));
  }
  return appendReal(settings, {a, b, bias}, std::move(shape));
}

Var extreme(ReduceFunction function, Var x, int axis) {
  axis = resolveAxis(axis, x.shape());
  const bool position = function == ReduceFunction::ArgMax || function == ReduceFunction::ArgMin;
  ValueType type{position ? Element::Index : x.program().real(), x.shape()};
  type.shape[axis] = 1;
  return x.program().append(Reduce{function, {axis}}, {toReal(x)}, {std::move(type)});
}

}  // namespace

Var batchNorm(Var x, const BatchNormOperands& operands, double epsilon) {
  if (x.rank() < 2 || x.rank() > 5) {
    reject("batch normalisation needs 2 to 5 dimensions, not {}", describe(x.shape()));
  }
  if (!(epsilon >= 0)) reject("batch normalisation cannot have an epsilon of {}", epsilon);
  Program& program = x.program();
  const ValueType perPlane{program.real(), {x.size(1)}};
  const auto checked = [&](Var operand) {
    if (operand.shape() != perPlane.shape) {
      reject("batch normalisation of {} planes does not fit an input of {}",
             describe(operand.shape()), describe(x.shape()));
    }
    return toReal(operand);
  };
  const Var weight = operands.weight ? checked(operands.weight) : full(program, perPlane.shape, 1);
  const Var bias = operands.bias ? checked(operands.bias) : full(program, perPlane.shape, 0);
  if (operands.mean || operands.variance) {
    return appendReal(BatchNorm{epsilon, false},
                      {x, weight, bias, checked(operands.mean), checked(operands.variance)},
                      x.shape());
  }
  x = toReal(x);
  return program.append(BatchNorm{epsilon, true}, {x, weight, bias},
                        {x.type(), perPlane, perPlane});
}

Var crossMapLrn(Var x, CrossMapLrn settings) {
  if (x.rank() < 2) reject("response normalisation needs planes, not {}", describe(x.shape()));
  if (settings.size < 1 || settings.size > Program::maxElements) {
    reject("response normalisation cannot have a size of {}", settings.size);
  }
  return appendReal(settings, {x}, x.shape());
}

Var softmax(Var x, int axis) {
  return appendReal(Softmax{resolveAxis(axis, x.shape()), false}, {x}, x.shape());
}

Var logSoftmax(Var x, int axis) {
  return appendReal(Softmax{resolveAxis(axis, x.shape()), true}, {x}, x.shape());
}

Var matmul(Var a, Var b, MatMul settings) {
  return product(a, b, {}, settings);
}

Var linear(Var x, Var weight, Var bias) {
  return product(x, weight, bias, {.transposeB = true});
}

Var sum(Var x, std::vector<int> axes) {
  if (axes.empty()) return toReal(x);
  Shape shape = x.shape();
  for (int& axis : axes) {
    axis = resolveAxis(axis, shape);
    shape[axis] = 1;
  }
  std::sort(axes.begin(), axes.end());
  axes.erase(std::unique(axes.begin(), axes.end()), axes.end());
  return appendReal(Reduce{ReduceFunction::Sum, std::move(axes)}, {x}, std::move(shape));
}

Var mean(Var x, const std::vector<int>& axes) {
  const Var total = sum(x, axes);
  const int64_t terms = x.count() / total.count();
  return total / static_cast<double>(terms);
}

Var reduceMax(Var x, int axis) {
  return extreme(ReduceFunction::Max, x, axis);
}

Var reduceMin(Var x, int axis) {
  return extreme(ReduceFunction::Min, x, axis);
}

Var argMax(Var x, int axis) {
  return extreme(ReduceFunction::ArgMax, x, axis);
}

Var argMin(Var x, int axis) {
  return extreme(ReduceFunction::ArgMin, x, axis);
}

Var sumTo(Var x, const Shape& shape) {
  const int added = x.rank() - static_cast<int>(shape.size());
  bool fits = added >= 0;
  std::vector<int> axes;
  for (int axis = 0; fits && axis < x.rank(); ++axis) {
    const int64_t size = axis < added ? 1 : shape[axis - added];
    if (size == x.size(axis)) continue;
    fits = size == 1;
    axes.push_back(axis);
  }
  if (!fits) reject("cannot sum {} down to {}", describe(x.shape()), describe(shape));
  return reshape(sum(x, std::move(axes)), shape);
}

}  // namespace wick::compute

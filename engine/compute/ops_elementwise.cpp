#include <algorithm>

#include "engine/compute/checks.h"
#include "engine/compute/ops.h"

namespace wick::compute {
namespace {

/// Appends a primitive over operands that broadcast, after giving them all one rank.
Var appendBroadcasting(Primitive primitive, std::vector<Var> operands) {
  size_t rank = 0;
  for (Var operand : operands) rank = std::max(rank, operand.shape().size());
  Shape shape(rank, 1);
  for (Var& operand : operands) {
    Shape aligned = operand.shape();
    aligned.insert(aligned.begin(), rank - aligned.size(), 1);
    for (size_t axis = 0; axis < rank; ++axis) {
      if (aligned[axis] == 1 || aligned[axis] == shape[axis]) continue;
      if (shape[axis] != 1) {
        reject("sizes do not match: {} and {}", describe(shape), describe(operand.shape()));
      }
      shape[axis] = aligned[axis];
    }
    operand = reshape(operand, std::move(aligned));
  }
  return appendReal(std::move(primitive), std::move(operands), std::move(shape));
}

}  // namespace

Var unary(Var x, Unary settings) {
  if (settings.function == UnaryFunction::Clamp && !(settings.a <= settings.b)) {
    reject("cannot clamp to between {} and {}", settings.a, settings.b);
  }
  return appendReal(settings, {x}, x.shape());
}

Var affine(Var x, double scale, double shift) {
  return unary(x, {UnaryFunction::Affine, scale, shift});
}

Var abs(Var x) {
  return unary(x, {UnaryFunction::Abs});
}

Var sign(Var x) {
  return unary(x, {UnaryFunction::Sign});
}

Var exp(Var x) {
  return unary(x, {UnaryFunction::Exp});
}

Var log(Var x) {
  return unary(x, {UnaryFunction::Log});
}

Var sqrt(Var x) {
  return unary(x, {UnaryFunction::Sqrt});
}

Var tanh(Var x) {
  return unary(x, {UnaryFunction::Tanh});
}

Var sigmoid(Var x) {
  return unary(x, {UnaryFunction::Sigmoid});
}

Var softplus(Var x) {
  return unary(x, {UnaryFunction::Softplus});
}

Var relu(Var x) {
  return unary(x, {UnaryFunction::Relu});
}

Var power(Var x, double exponent) {
  return unary(x, {UnaryFunction::Power, exponent});
}

Var square(Var x) {
  return power(x, 2);
}

Var leakyRelu(Var x, double slope) {
  return unary(x, {UnaryFunction::LeakyRelu, slope});
}

Var elu(Var x, double alpha) {
  return unary(x, {UnaryFunction::Elu, alpha});
}

Var clamp(Var x, double low, double high) {
  return unary(x, {UnaryFunction::Clamp, low, high});
}

Var binary(BinaryFunction function, Var a, Var b) {
  return appendBroadcasting(Binary{function}, {a, b});
}

Var select(Var condition, Var ifTrue, Var ifFalse) {
  return appendBroadcasting(Select{}, {condition, ifTrue, ifFalse});
}

Var maximum(Var a, Var b) {
  return binary(BinaryFunction::Maximum, a, b);
}

Var less(Var a, Var b) {
  return binary(BinaryFunction::Less, a, b);
}

Var lessOrEqual(Var a, Var b) {
  return binary(BinaryFunction::LessOrEqual, a, b);
}

Var equal(Var a, Var b) {
  return binary(BinaryFunction::Equal, a, b);
}

Var greater(Var a, Var b) {
  return less(b, a);
}

Var gate(Var x, Var condition) {
  return binary(BinaryFunction::Gate, x, condition);
}

Var operator+(Var a, Var b) {
  return binary(BinaryFunction::Add, a, b);
}

Var operator-(Var a, Var b) {
  return binary(BinaryFunction::Subtract, a, b);
}

Var operator*(Var a, Var b) {
  return binary(BinaryFunction::Multiply, a, b);
}

Var operator/(Var a, Var b) {
  return binary(BinaryFunction::Divide, a, b);
}

Var operator-(Var x) {
  return affine(x, -1, 0);
}

Var operator+(Var x, double c) {
  return affine(x, 1, c);
}

Var operator+(double c, Var x) {
  return x + c;
}

Var operator-(Var x, double c) {
  return affine(x, 1, -c);
}

Var operator-(double c, Var x) {
  return affine(x, -1, c);
}

Var operator*(Var x, double c) {
  return affine(x, c, 0);
}

Var operator*(double c, Var x) {
  return x * c;
}

Var operator/(Var x, double c) {
  return x / scalarLike(x, c);
}

Var operator/(double c, Var x) {
  return scalarLike(x, c) / x;
}

}  // namespace wick::compute

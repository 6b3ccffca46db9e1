// Leaves, and the operations on single elements.

#include <algorithm>

#include "io/export/onnx/operators.h"

namespace wick::onnx {

using namespace compute;

namespace {

bool holdsOnly(const std::vector<double>& values, double value) {
  return std::all_of(values.begin(), values.end(), [&](double item) { return item == value; });
}

/// A constant of one element in each sample. Empty for any other value.
std::vector<double> scalarOf(const Translator& t, ValueId value) {
  std::vector<double> values;
  if (t.program().type(value).count() != 1) return values;
  for (const HostTensor& tensor : t.constantOf(value)) values.push_back(tensor.view().at(0));
  return values;
}

std::string constant(Translator& t) {
  const ValueId value = t.operation().firstResult;
  const std::vector<HostTensor> tensors = t.constantOf(value);
  const HostTensor& first = tensors.front();
  if (std::all_of(tensors.begin(), tensors.end(),
                  [&](const HostTensor& tensor) { return tensor.hasSameBytes(first); })) {
    return t.builder().constant(first);
  }
  if (first.type.count() != 1 || first.type.element == Element::Index) t.throwNotFree();
  std::string scalar = t.real(scalarOf(t, value));
  if (first.type.shape.empty()) return scalar;
  return t.builder().node("Reshape", {scalar, t.builder().integers(first.type.shape)});
}

std::string randomDraw(Translator& t, const Distribution& distribution) {
  t.note("The model draws random numbers in evaluation too, so its output varies between runs.");
  Builder& builder = t.builder();
  std::string draw = builder.distinctNode("RandomUniformLike", {t.zeros(t.outputShape())},
                                          {{"low", static_cast<float>(distribution.low)},
                                           {"high", static_cast<float>(distribution.high)}});
  if (!distribution.isMask) return draw;
  return builder.cast(builder.node("Less", {draw, builder.real(0)}), builder.realElement());
}

std::string affine(Translator& t) {
  std::vector<double> scales;
  std::vector<double> shifts;
  for (const Unary* settings : t.settings<Unary>()) {
    scales.push_back(settings->a);
    shifts.push_back(settings->b);
  }
  Builder& builder = t.builder();
  std::string y = t.input(0);
  if (holdsOnly(scales, -1)) {
    return holdsOnly(shifts, 0) ? builder.node("Neg", {y})
                                : builder.node("Sub", {t.real(shifts), y});
  }
  if (!holdsOnly(scales, 1)) y = builder.node("Mul", {y, t.real(scales)});
  return holdsOnly(shifts, 0) ? y : builder.node("Add", {y, t.real(shifts)});
}

/// A sum over the number of its terms is a mean. Empty for any other quotient.
std::string mean(Translator& t) {
  const Operation* sum = t.madeBy<Reduce>(t.operand(0));
  if (!sum || std::get<Reduce>(sum->primitive).function != ReduceFunction::Sum) return "";
  const std::vector<int>& axes = std::get<Reduce>(sum->primitive).axes;
  const Sizes shape = t.samples().shapeOf(sum->operands[0]);
  std::vector<double> terms(t.samples().count(), 1);
  for (size_t i = 0; i < terms.size(); ++i) {
    for (const int axis : axes) terms[i] *= static_cast<double>(shape[axis][i]);
  }
  if (scalarOf(t, t.operand(1)) != terms) return "";
  return t.builder().node("ReduceMean", {t.nameOf(sum->operands[0])},
                          {{"axes", Shape(axes.begin(), axes.end())}});
}

/// The operator for a comparison. Null for the other functions.
const char* comparisonOf(BinaryFunction function) {
  if (function == BinaryFunction::Less) return "Less";
  if (function == BinaryFunction::LessOrEqual) return "LessOrEqual";
  return function == BinaryFunction::Equal ? "Equal" : nullptr;
}

/// The operation that makes a value, if it is this binary function.
const Operation* madeBy(const Translator& t, ValueId value, BinaryFunction function) {
  const Operation* made = t.madeBy<Binary>(value);
  return made && std::get<Binary>(made->primitive).function == function ? made : nullptr;
}

/// `0 < x ? x : x * slope` is a PRelu. Empty for any other selection.
std::string prelu(Translator& t) {
  const ValueId x = t.operand(1);
  const Operation* less = madeBy(t, t.operand(0), BinaryFunction::Less);
  const Operation* product = madeBy(t, t.operand(2), BinaryFunction::Multiply);
  if (!less || !product || less->operands[1] != x || product->operands[0] != x) return "";
  const std::vector<double> bound = scalarOf(t, less->operands[0]);
  if (bound.empty() || !holdsOnly(bound, 0) || t.inputShape(1) != t.outputShape()) return "";
  return t.builder().node("PRelu", {t.nameOf(x), t.nameOf(product->operands[1])});
}

}  // namespace

std::string emit(Translator& t, const Load& settings) {
  const Leaf& leaf = t.program().leaves()[settings.index];
  if (leaf.kind == LeafKind::Random) return randomDraw(t, leaf.distribution);
  if (leaf.kind == LeafKind::Constant) return constant(t);
  if (leaf.kind == LeafKind::Input) t.throwUnsupported("an input that is not the model's");
  const layers::LoadedTensor& tensor = t.samples().lead().tensors[leaf.tag];
  return t.initializers().field(tensor.module, tensor.field, tensor.leaf.shape());
}

std::string emit(Translator& t, const Unary& settings) {
  Builder& builder = t.builder();
  const std::string& x = t.input(0);
  const Attributes alpha{{"alpha", static_cast<float>(settings.a)}};
  switch (settings.function) {
    case UnaryFunction::Abs:
      return builder.node("Abs", {x});
    case UnaryFunction::Sign:
      return builder.node("Sign", {x});
    case UnaryFunction::Exp:
      return builder.node("Exp", {x});
    case UnaryFunction::Log:
      return builder.node("Log", {x});
    case UnaryFunction::Sqrt:
      return builder.node("Sqrt", {x});
    case UnaryFunction::Power:
      return builder.node("Pow", {x, builder.real(settings.a)});
    case UnaryFunction::Tanh:
      return builder.node("Tanh", {x});
    case UnaryFunction::Sigmoid:
      return builder.node("Sigmoid", {x});
    case UnaryFunction::Softplus:
      return builder.node("Softplus", {x});
    case UnaryFunction::Relu:
      return builder.node("Relu", {x});
    case UnaryFunction::LeakyRelu:
      return builder.node("LeakyRelu", {x}, alpha);
    case UnaryFunction::Elu:
      return builder.node("Elu", {x}, alpha);
    case UnaryFunction::Clamp:
      return builder.node("Clip", {x, builder.real(settings.a), builder.real(settings.b)});
    case UnaryFunction::Affine:
      break;
  }
  return affine(t);
}

std::string emit(Translator& t, const Binary& settings) {
  Builder& builder = t.builder();
  switch (settings.function) {
    case BinaryFunction::Add:
      return builder.node("Add", t.inputs());
    case BinaryFunction::Subtract:
      return builder.node("Sub", t.inputs());
    case BinaryFunction::Multiply:
      return builder.node("Mul", t.inputs());
    case BinaryFunction::Maximum:
      return builder.node("Max", t.inputs());
    case BinaryFunction::Minimum:
      return builder.node("Min", t.inputs());
    case BinaryFunction::Divide: {
      const std::string value = mean(t);
      return value.empty() ? builder.node("Div", t.inputs()) : value;
    }
    case BinaryFunction::Gate:
      return builder.node("Where", {builder.node("Greater", {t.input(1), builder.real(0)}),
                                    t.input(0), builder.real(0)});
    case BinaryFunction::Less:
    case BinaryFunction::LessOrEqual:
    case BinaryFunction::Equal:
      break;
  }
  return builder.cast(builder.node(comparisonOf(settings.function), t.inputs()),
                      builder.realElement());
}

std::string emit(Translator& t, const Select& /*settings*/) {
  if (std::string value = prelu(t); !value.empty()) return value;
  Builder& builder = t.builder();
  const Operation* made = t.madeBy<Binary>(t.operand(0));
  if (const char* op = made ? comparisonOf(std::get<Binary>(made->primitive).function) : nullptr) {
    const std::string holds =
        builder.node(op, {t.nameOf(made->operands[0]), t.nameOf(made->operands[1])});
    return builder.node("Where", {holds, t.input(1), t.input(2)});
  }
  return builder.node(
      "Where", {builder.node("Equal", {t.input(0), builder.real(0)}), t.input(2), t.input(1)});
}

std::string emit(Translator& t, const Convert& settings) {
  Builder& builder = t.builder();
  const Element from = t.program().type(t.operand(0)).element;
  const Element to = t.program().type(t.operation().firstResult).element;
  std::string y = from == to ? t.input(0) : builder.cast(t.input(0), to);
  if (settings.offset == 0) return y;
  const HostTensor offset({to, {}}, {static_cast<double>(settings.offset)});
  return builder.node("Add", {y, builder.constant(offset)});
}

}  // namespace wick::onnx

// Normalisations, matrix products and reductions.

#include <numeric>

#include "io/export/onnx/operators.h"

namespace wick::onnx {

using namespace compute;

namespace {

/// BatchNormalization's own training mode is missing from most runtimes.
Names batchStatistics(Builder& builder, const std::string& x, size_t rank) {
  Shape axes(rank);
  std::iota(axes.begin(), axes.end(), 0);
  axes.erase(axes.begin() + 1);
  const std::string mean = builder.node("ReduceMean", {x}, {{"axes", axes}});
  const std::string centred = builder.node("Sub", {x, mean});
  return {builder.node("Squeeze", {mean, builder.integers(axes)}),
          builder.node("ReduceMean", {builder.node("Mul", {centred, centred})},
                       {{"axes", axes}, {"keepdims", int64_t{0}}})};
}

/// For what ONNX Runtime's LRN refuses, such as an even size: a pooling along the planes.
std::string spelledOutLrn(Translator& t, const CrossMapLrn& settings) {
  Builder& builder = t.builder();
  const std::string& x = t.input(0);
  const std::string rows =
      builder.node("Reshape", {builder.node("Mul", {x, x}), builder.integers({0, 0, -1})});
  const std::string means =
      builder.node("AveragePool", {builder.node("Unsqueeze", {rows, builder.integers({1})})},
                   {{"kernel_shape", Shape{settings.size, 1}},
                    {"pads", Shape{(settings.size - 1) / 2, 0, settings.size / 2, 0}},
                    {"count_include_pad", int64_t{1}}});
  std::string scale = builder.node("Reshape", {means, builder.node("Shape", {x})});
  scale = builder.node("Mul", {scale, builder.real(settings.alpha)});
  scale = builder.node("Add", {scale, builder.real(settings.k)});
  return builder.node("Mul", {x, builder.node("Pow", {scale, builder.real(-settings.beta)})});
}

}  // namespace

std::string emit(Translator& t, const BatchNorm& settings) {
  Builder& builder = t.builder();
  const Attributes attributes{{"epsilon", static_cast<float>(settings.epsilon)}};
  const Sizes shape = t.inputShape(0);
  Names inputs = t.inputs();
  if (!settings.batchStatistics) {
    const std::string variance = t.initializers().computedVariance(t.module());
    if (!variance.empty()) inputs.back() = variance;
  } else if (shape.size() > 2 && isAlways(shape.front(), 1)) {
    return builder.node("InstanceNormalization", inputs, attributes);
  } else {
    const Names statistics = batchStatistics(builder, inputs.front(), shape.size());
    inputs.insert(inputs.end(), statistics.begin(), statistics.end());
  }
  return builder.node("BatchNormalization", inputs, attributes);
}

std::string emit(Translator& t, const CrossMapLrn& settings) {
  const bool isOrdinary = settings.size % 2 == 1 && t.inputShape(0).size() == 4 &&
                          settings.alpha > 0 && settings.beta > 0;
  if (!isOrdinary) return spelledOutLrn(t, settings);
  return t.builder().node("LRN", t.inputs(),
                          {{"size", settings.size},
                           {"alpha", static_cast<float>(settings.alpha)},
                           {"beta", static_cast<float>(settings.beta)},
                           {"bias", static_cast<float>(settings.k)}});
}

std::string emit(Translator& t, const Softmax& settings) {
  return t.builder().node(settings.logarithm ? "LogSoftmax" : "Softmax", t.inputs(),
                          {{"axis", int64_t{settings.axis}}});
}

std::string emit(Translator& t, const MatMul& settings) {
  Builder& builder = t.builder();
  if (t.inputShape(0).size() == 2) {
    return builder.node(
        "Gemm", t.inputs(),
        {{"transA", int64_t{settings.transposeA}}, {"transB", int64_t{settings.transposeB}}});
  }
  const auto factor = [&](size_t index, bool transposes) {
    if (!transposes) return t.input(index);
    return builder.node("Transpose", {t.input(index)}, {{"perm", Shape{0, 2, 1}}});
  };
  return builder.node("MatMul", {factor(0, settings.transposeA), factor(1, settings.transposeB)});
}

std::string emit(Translator& t, const Reduce& settings) {
  Builder& builder = t.builder();
  const Shape axes(settings.axes.begin(), settings.axes.end());
  switch (settings.function) {
    case ReduceFunction::Sum:
      return builder.node("ReduceSum", {t.input(0), builder.integers(axes)});
    case ReduceFunction::Max:
      return builder.node("ReduceMax", t.inputs(), {{"axes", axes}});
    case ReduceFunction::Min:
      return builder.node("ReduceMin", t.inputs(), {{"axes", axes}});
    case ReduceFunction::ArgMax:
      return builder.node("ArgMax", t.inputs(), {{"axis", axes.front()}});
    case ReduceFunction::ArgMin:
      break;
  }
  return builder.node("ArgMin", t.inputs(), {{"axis", axes.front()}});
}

}  // namespace wick::onnx

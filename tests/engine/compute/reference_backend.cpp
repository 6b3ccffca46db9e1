#include "tests/engine/compute/reference_backend.h"

#include <algorithm>
#include <cmath>

#include "tests/engine/compute/reference_tensor.h"

namespace wick::compute::test {
namespace {

Plains reference(const Softmax& settings, const Plains& in, const Shape& shape) {
  Plain totals(moved(shape, settings.axis, 1));
  forEachPoint(shape, [&](const Point& p) { totals[p] += std::exp(in[0][p]); });
  return {tabulate(shape, [&](const Point& p) {
    const double share = std::exp(in[0][p]) / totals[p];
    return settings.logarithm ? std::log(share) : share;
  })};
}

Plains reference(const MatMul& settings, const Plains& in, const Shape& shape) {
  const int row = static_cast<int>(shape.size()) - 2;
  const int column = row + 1;
  return {tabulate(shape, [&](const Point& p) {
    double total = in.size() > 2 ? in[2].values[p[column]] : 0;
    for (int64_t k = 0; k < in[0].shape[settings.transposeA ? row : column]; ++k) {
      Point a = moved(p, column, k);
      Point b = moved(p, row, k);
      if (settings.transposeA) std::swap(a[row], a[column]);
      if (settings.transposeB) std::swap(b[row], b[column]);
      total += in[0][a] * in[1][b];
    }
    return total;
  })};
}

double valueOf(const Unary& settings, double x) {
  const double a = settings.a;
  switch (settings.function) {
    case UnaryFunction::Affine:
      return a * x + settings.b;
    case UnaryFunction::Abs:
      return x < 0 ? -x : x;
    case UnaryFunction::Sign:
      return x == 0 ? 0 : std::copysign(1, x);
    case UnaryFunction::Exp:
      return std::exp(x);
    case UnaryFunction::Log:
      return std::log(x);
    case UnaryFunction::Sqrt:
      return std::pow(x, 0.5);
    case UnaryFunction::Power:
      return std::pow(x, a);
    case UnaryFunction::Tanh:
      return std::sinh(x) / std::cosh(x);
    case UnaryFunction::Sigmoid:
      return (1 + std::tanh(x / 2)) / 2;
    case UnaryFunction::Softplus:
      return std::log(1 + std::exp(x));
    case UnaryFunction::Relu:
      return x > 0 ? x : 0;
    case UnaryFunction::LeakyRelu:
      return x > 0 ? x : a * x;
    case UnaryFunction::Elu:
      return x > 0 ? x : a * (std::exp(x) - 1);
    case UnaryFunction::Clamp:
      return std::clamp(x, a, settings.b);
  }
  return NAN;
}

double valueOf(BinaryFunction function, double a, double b) {
  switch (function) {
    case BinaryFunction::Add:
      return a + b;
    case BinaryFunction::Subtract:
      return a - b;
    case BinaryFunction::Multiply:
      return a * b;
    case BinaryFunction::Divide:
      return a / b;
    case BinaryFunction::Maximum:
      return std::max(a, b);
    case BinaryFunction::Minimum:
      return std::min(a, b);
    case BinaryFunction::Less:
      return a < b;
    case BinaryFunction::LessOrEqual:
      return a <= b;
    case BinaryFunction::Equal:
      return a == b;
    case BinaryFunction::Gate:
      return b > 0 ? a : 0;
  }
  return NAN;
}

Plains reference(const Unary& settings, const Plains& in, const Shape& shape) {
  return {tabulate(shape, [&](const Point& p) { return valueOf(settings, in[0][p]); })};
}

Plains reference(const Binary& settings, const Plains& in, const Shape& shape) {
  return {tabulate(shape,
                   [&](const Point& p) { return valueOf(settings.function, in[0][p], in[1][p]); })};
}

Plains reference(const Select&, const Plains& in, const Shape& shape) {
  return {tabulate(shape, [&](const Point& p) { return in[in[0][p] != 0 ? 1 : 2][p]; })};
}

Plains reference(const Reduce& settings, const Plains& in, const Shape& shape) {
  const ReduceFunction function = settings.function;
  if (function == ReduceFunction::Sum) {
    Plain totals(shape);
    forEachPoint(in[0].shape, [&](const Point& p) { totals[p] += in[0][p]; });
    return {totals};
  }
  const int axis = settings.axes[0];
  const bool largest = function == ReduceFunction::Max || function == ReduceFunction::ArgMax;
  const bool position = function == ReduceFunction::ArgMax || function == ReduceFunction::ArgMin;
  return {tabulate(shape, [&](const Point& p) {
    std::vector<double> line(in[0].shape[axis]);
    for (int64_t i = 0; i < in[0].shape[axis]; ++i) line[i] = in[0][moved(p, axis, i)];
    const auto found = largest ? std::max_element(line.begin(), line.end())
                               : std::min_element(line.begin(), line.end());
    return position ? static_cast<double>(found - line.begin()) : *found;
  })};
}

Plains reference(const Gather& settings, const Plains& in, const Shape& shape) {
  return {tabulate(shape, [&](const Point& p) {
    return in[0][moved(p, settings.axis, std::lround(in[1][p]))];
  })};
}

Plains reference(const Scatter& settings, const Plains& in, const Shape& shape) {
  Plain y(shape);
  forEachPoint(in[0].shape, [&](const Point& p) {
    double& target = y[moved(p, settings.axis, std::lround(in[1][p]))];
    target = settings.accumulate ? target + in[0][p] : in[0][p];
  });
  return {y};
}

Plains reference(const Convert& settings, const Plains& in, const Shape& shape) {
  const auto offset = static_cast<double>(settings.offset);
  return {tabulate(shape, [&](const Point& p) { return std::trunc(in[0][p]) + offset; })};
}

Plains reference(const Slice& settings, const Plains& in, const Shape& shape) {
  return {tabulate(shape, [&](const Point& p) {
    return in[0][moved(p, settings.axis, p[settings.axis] + settings.start)];
  })};
}

Plains reference(const Concatenate& settings, const Plains& in, const Shape& shape) {
  const int axis = settings.axis;
  return {tabulate(shape, [&](Point p) {
    auto part = in.begin();
    for (; p[axis] >= part->shape[axis]; ++part) p[axis] -= part->shape[axis];
    return (*part)[p];
  })};
}

Plains reference(const Pad& settings, const Plains& in, const Shape& shape) {
  return {tabulate(shape, [&](Point p) {
    for (size_t axis = 0; axis < p.size(); ++axis) {
      const int64_t last = in[0].shape[axis] - 1;
      int64_t& at = p[axis] -= settings.before[axis];
      if (at >= 0 && at <= last) continue;
      if (settings.mode == PadMode::Constant) return settings.value;
      if (settings.mode == PadMode::Edge) at = at < 0 ? 0 : last;
      if (settings.mode == PadMode::Reflect) at = at < 0 ? -at : 2 * last - at;
    }
    return in[0][p];
  })};
}

Plains reference(const Permute& settings, const Plains& in, const Shape& shape) {
  return {tabulate(shape, [&](const Point& p) {
    Point source(p.size());
    for (size_t i = 0; i < p.size(); ++i) source[settings.order[i]] = p[i];
    return in[0][source];
  })};
}

Plains reference(const Reshape&, const Plains& in, const Shape& shape) {
  Plain y = in[0];
  y.shape = shape;
  return {y};
}

Plains reference(const Broadcast&, const Plains& in, const Shape& shape) {
  return {tabulate(shape, [&](const Point& p) { return in[0][p]; })};
}

struct PlainBuffer final : Buffer {
  PlainBuffer(const ValueType& type, Plain elements) : Buffer(type), plain(std::move(elements)) {}
  Plain plain;
};

class ReferenceBackend final : public Backend {
public:
  std::string name() const override { return "reference"; }
  uint64_t availableBytes() override { return UINT64_MAX; }

  std::shared_ptr<Buffer> upload(const ValueType& type,
                                 const std::function<void(void*)>& fill) override {
    const HostTensor host = HostTensor::filled(type, fill);
    Plain plain(type.shape);
    plain.values = host.toDoubles();
    return std::make_shared<PlainBuffer>(type, plain);
  }

  void download(const Buffer& buffer, const std::function<void(const void*)>& read) override {
    read(HostTensor(buffer.type(), plainOf(buffer).values).bytes.data());
  }

  Buffers run(const Primitive& primitive, const Buffers& operands,
              const std::vector<ValueType>& results) override {
    Plains in;
    for (const auto& operand : operands) in.push_back(plainOf(*operand));
    const Shape& shape = results[0].shape;
    const Plains out = std::visit(
        [&](const auto& settings) -> Plains {
          if constexpr (requires { reference(settings, in, shape); }) {
            return reference(settings, in, shape);
          } else {
            throw DeviceError(std::string("no reference for ") + primitiveName(primitive));
          }
        },
        primitive);
    Buffers buffers;
    for (const ValueType& type : results) {
      buffers.push_back(std::make_shared<PlainBuffer>(type, out.at(buffers.size())));
    }
    return buffers;
  }

private:
  static const Plain& plainOf(const Buffer& buffer) {
    return static_cast<const PlainBuffer&>(buffer).plain;
  }
};

}  // namespace

std::unique_ptr<Backend> makeReferenceBackend() {
  return std::make_unique<ReferenceBackend>();
}

}  // namespace wick::compute::test

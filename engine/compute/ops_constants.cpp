#include <algorithm>
#include <cstring>

#include "engine/compute/checks.h"
#include "engine/compute/ops.h"

namespace wick::compute {
namespace {

/// SplitMix64: the standard library's distributions differ between implementations.
class RandomStream {
public:
  /// The seed is scrambled first, so that related seeds do not give shifted copies of one stream.
  explicit RandomStream(uint64_t seed) : state_(scramble(seed)) {}

  /// A multiple of 2^-24 in [0, 1), which float and double both hold exactly.
  double next() {
    state_ += 0x9e3779b97f4a7c15;
    return static_cast<double>(scramble(state_) >> 40) * 0x1p-24;
  }

private:
  static uint64_t scramble(uint64_t bits) {
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
    return bits ^ (bits >> 31);
  }

  uint64_t state_;
};

template <class Generator>
void generateReals(const ValueType& type, void* destination, Generator next) {
  if (type.element == Element::Float) {
    std::generate_n(static_cast<float*>(destination), type.count(), next);
  } else {
    std::generate_n(static_cast<double*>(destination), type.count(), next);
  }
}

template <class Transform>
Var randomLeaf(Program& program, Shape shape, uint64_t seed, Distribution distribution,
               Transform transform) {
  const auto load = [=](const ValueType& type, void* destination) {
    RandomStream stream(seed);
    generateReals(type, destination, [&] { return transform(stream.next()); });
  };
  return program.leaf(std::move(shape), {LeafKind::Random, load, 0, distribution});
}

Var hostLeaf(Program& program, HostTensor tensor, LeafKind kind) {
  const ValueType type = tensor.type;
  checkShape(type.shape);
  if (tensor.bytes.size() != type.bytes()) {
    reject("{} bytes do not fill a tensor of shape {}", tensor.bytes.size(), describe(type.shape));
  }
  auto load = [tensor = std::move(tensor)](const ValueType& wanted, void* destination) {
    if (wanted.element == tensor.type.element) {
      std::memcpy(destination, tensor.bytes.data(), tensor.bytes.size());
    } else {
      generateReals(wanted, destination,
                    [view = tensor.view(), i = int64_t{0}]() mutable { return view.at(i++); });
    }
  };
  Leaf leaf{kind, std::move(load)};
  return type.element == Element::Index ? program.indexLeaf(type.shape, std::move(leaf))
                                        : program.leaf(type.shape, std::move(leaf));
}

}  // namespace

Var constant(Program& program, Shape shape, std::vector<double> values) {
  if (std::ssize(values) != elementCount(shape)) {
    reject("{} values do not fill {}", values.size(), describe(shape));
  }
  Loader load = [values = std::move(values)](const ValueType& type, void* destination) {
    generateReals(type, destination, [next = values.begin()]() mutable { return *next++; });
  };
  return program.leaf(std::move(shape), {LeafKind::Constant, std::move(load)});
}

Var indexConstant(Program& program, Shape shape, std::vector<int64_t> values) {
  checkShape(shape);
  const ValueType type{Element::Index, std::move(shape)};
  if (std::ssize(values) != type.count())
    reject("{} values do not fill a tensor of shape {}", values.size(), describe(type.shape));
  return hostLeaf(program, HostTensor({type, values.data()}), LeafKind::Constant);
}

Var full(Program& program, const Shape& shape, double value) {
  return broadcast(constant(program, Shape(shape.size(), 1), {value}), shape);
}

Var zerosLike(Var x) {
  return full(x.program(), x.shape(), 0);
}

Var scalarLike(Var x, double value) {
  return constant(x.program(), Shape(x.shape().size(), 1), {value});
}

Var input(Program& program, const HostTensor& tensor) {
  return hostLeaf(program, tensor, LeafKind::Input);
}

Var randomUniform(Program& program, Shape shape, double low, double high, uint64_t seed) {
  return randomLeaf(program, std::move(shape), seed, {low, high},
                    [=](double u) { return static_cast<float>(low + u * (high - low)); });
}

Var randomMask(Program& program, Shape shape, double probability, uint64_t seed) {
  return randomLeaf(program, std::move(shape), seed, {-probability, 1 - probability, true},
                    [=](double u) { return u < probability ? 1.0F : 0.0F; });
}

}  // namespace wick::compute

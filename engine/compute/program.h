#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <unordered_map>
#include <vector>

#include "engine/compute/errors.h"
#include "engine/compute/primitives.h"
#include "engine/compute/tensor.h"

namespace wick::compute {

class Program;
using ValueId = uint32_t;

/// A handle to one value of a Program, which must outlive it. The default is "no value": using
/// that where a value is needed throws ShapeError.
class Var {
public:
  Var() = default;
  Var(Program& program, ValueId id) : program_(&program), id_(id) {}

  explicit operator bool() const { return program_ != nullptr; }
  bool operator==(const Var&) const = default;

  Program& program() const;
  ValueId id() const { return id_; }
  /// References to types and shapes stay valid as the program grows.
  const ValueType& type() const;
  const Shape& shape() const { return type().shape; }
  int rank() const { return static_cast<int>(shape().size()); }
  int64_t count() const { return type().count(); }
  bool isIndex() const { return type().element == Element::Index; }
  /// A negative axis counts from the end, here and in ops.h. Throws ShapeError.
  int64_t size(int axis) const;

private:
  Program* program_ = nullptr;
  ValueId id_ = 0;
};

/// Writes `type.count()` row-major elements of `type.element`. Called when the data is needed:
/// once in each run, or never.
using Loader = std::function<void(const ValueType& type, void* destination)>;

enum class LeafKind : uint8_t { Input, Parameter, Constant, Random };

/// What a Random leaf draws: a number from `low` to `high`, or for a mask, whether that is below 0.
struct Distribution {
  double low = 0;
  double high = 1;
  bool isMask = false;
};

/// Data that enters a program from the host.
struct Leaf {
  LeafKind kind = LeafKind::Constant;
  Loader load;
  uint64_t tag = 0;  ///< The caller's own, to map a leaf back to its tensor.
  Distribution distribution;
};

struct Operation {
  Primitive primitive;
  std::vector<ValueId> operands;
  ValueId firstResult = 0;  ///< The results have consecutive ids.
  uint32_t resultCount = 1;
  Scope scope = noScope;  ///< A backward operation has the scope of its forward operation.
};

/// Given the gradient of a value, traces one gradient per source, each of its source's shape.
/// An empty Var sends nothing to that source.
using GradientRule = std::function<std::vector<Var>(Var gradient)>;

/// What the tape does at an Identity, instead of passing the gradient to the operand.
struct CustomGradient {
  std::vector<ValueId> sources;
  GradientRule rule;
};

/// Primitive operations with static shapes, each after those that make its operands. Building one
/// (see ops.h) touches no data, so it is also shape inference.
class Program {
public:
  /// The most operations in a program, and the most elements in a value. Past either, LimitError.
  static constexpr size_t maxOperations = 1'000'000;
  static constexpr int64_t maxElements = int64_t{1} << 40;

  /// `real` is Float or Double: the type of every value that is not an Index.
  explicit Program(Element real);
  Program(const Program&) = delete;
  Program& operator=(const Program&) = delete;
  ~Program();

  Element real() const { return real_; }

  Var leaf(Shape shape, Leaf leaf);
  Var indexLeaf(Shape shape, Leaf leaf);

  /// The scope that new operations get.
  Scope scope() const { return scope_; }
  void setScope(Scope scope) { scope_ = scope; }

  const std::deque<Operation>& operations() const { return operations_; }
  const std::deque<Leaf>& leaves() const { return leaves_; }
  size_t valueCount() const { return values_.size(); }
  const ValueType& type(ValueId value) const { return values_[value].type; }
  /// The position in `operations()` of the operation that makes a value.
  size_t producer(ValueId value) const { return values_[value].producer; }

  /// For ops.h, which checks the shapes first. Returns the first result.
  Var append(Primitive primitive, const std::vector<Var>& operands, std::vector<ValueType> results);

  /// For tape.h. Null where the primitive's own gradient applies.
  const CustomGradient* customGradient(ValueId value) const;
  void setCustomGradient(ValueId value, CustomGradient gradient);

private:
  struct Value {
    ValueType type;
    uint32_t producer;
  };

  Var appendLeaf(ValueType type, Leaf leaf);

  Element real_;
  Scope scope_ = noScope;
  size_t operandCount_ = 0;
  std::deque<Operation> operations_;
  std::deque<Value> values_;
  std::deque<Leaf> leaves_;
  std::unordered_map<ValueId, CustomGradient> customGradients_;
};

/// Sets a program's scope for as long as it lives.
class ScopeGuard {
public:
  ScopeGuard(Program& program, Scope scope) : program_(program), outer_(program.scope()) {
    program.setScope(scope);
  }
  ScopeGuard(const ScopeGuard&) = delete;
  ScopeGuard& operator=(const ScopeGuard&) = delete;
  ~ScopeGuard() { program_.setScope(outer_); }

private:
  Program& program_;
  Scope outer_;
};

}  // namespace wick::compute

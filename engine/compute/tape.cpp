#include "engine/compute/tape.h"

#include <algorithm>
#include <tuple>

#include "engine/compute/checks.h"
#include "engine/compute/derivatives.h"
#include "engine/compute/ops.h"

namespace wick::compute {
namespace {

/// The gradient of a slice of some value.
struct Piece {
  Slice slice;
  Var gradient;

  int64_t end() const { return slice.start + gradient.size(slice.axis); }
};

/// Joins pieces that are sorted and disjoint along one axis into a gradient of `shape`.
Var joinPieces(const std::vector<Piece>& pieces, const Shape& shape) {
  const int axis = pieces.front().slice.axis;
  std::vector<Var> parts;
  int64_t covered = 0;
  const auto zerosUpTo = [&](int64_t position) {
    Shape gap = shape;
    gap[axis] = position - covered;
    if (gap[axis] > 0) parts.push_back(full(pieces.front().gradient.program(), gap, 0));
  };
  for (const Piece& piece : pieces) {
    zerosUpTo(piece.slice.start);
    parts.push_back(piece.gradient);
    covered = piece.end();
  }
  zerosUpTo(shape[axis]);
  return concatenate(parts, axis);
}

/// Products of rows with one matrix, whose terms for the gradient of that matrix are yet to come.
struct Products {
  bool transposesMatrix = false;
  std::vector<Var> rows;
  std::vector<Var> gradients;
  int64_t rowCount = 0;
};

Var plus(Var total, Var term) {
  return total ? total + term : term;
}

/// One backward pass. Gradients of slices are kept aside and joined at the end: padding each to
/// the whole would be quadratic in the steps of a sequence. Likewise, the steps that multiply by
/// one weight find its gradient together, in a few large products.
class BackwardPass {
public:
  BackwardPass(Program& program, const std::vector<Var>& wanted)
      : program_(program),
        forwardCount_(program.operations().size()),
        leadsToWanted_(program.valueCount()),
        gradients_(program.valueCount()) {
    for (Var value : wanted) {
      if (value && !value.isIndex()) leadsToWanted_[idOf(value)] = true;
    }
    for (const Operation& operation : program.operations()) {
      if (program.type(operation.firstResult).element == Element::Index) continue;
      for (ValueId source : sourcesOf(operation)) {
        if (leadsToWanted_[source]) leadsToWanted_[operation.firstResult] = true;
      }
    }
  }

  void add(Var value, Var gradient) {
    if (gradient.shape() != value.shape()) {
      reject("a gradient of {} does not fit a value of {}", describe(gradient.shape()),
             describe(value.shape()));
    }
    const ValueId id = idOf(value);
    if (leadsToWanted_[id]) gradients_[id] = plus(gradients_[id], toReal(gradient));
  }

  void propagate() {
    for (size_t i = forwardCount_; i-- > 0;) {
      const Operation& operation = program_.operations()[i];
      const ScopeGuard scope(program_, operation.scope);
      addPieces(operation.firstResult);
      addProducts(operation.firstResult);
      if (gradients_[operation.firstResult]) propagateThrough(operation);
    }
  }

  Var gradientOf(Var value) const { return value ? gradients_[value.id()] : Var(); }

private:
  ValueId idOf(Var value) const {
    if (&value.program() != &program_) reject("a tensor belongs to another program");
    return value.id();
  }

  const std::vector<ValueId>& sourcesOf(const Operation& operation) const {
    const CustomGradient* custom = program_.customGradient(operation.firstResult);
    return custom ? custom->sources : operation.operands;
  }

  void propagateThrough(const Operation& operation) {
    BackwardStep step{{}, {}, {program_, operation.firstResult}, gradients_[operation.firstResult]};
    for (ValueId source : sourcesOf(operation)) {
      step.operands.emplace_back(program_, source);
      step.wanted.push_back(leadsToWanted_[source]);
    }
    if (std::find(step.wanted.begin(), step.wanted.end(), true) == step.wanted.end()) return;

    if (const auto* slice = std::get_if<Slice>(&operation.primitive)) {
      pieces_[operation.operands[0]].push_back({*slice, step.gradient});
      return;
    }
    const auto* product = std::get_if<MatMul>(&operation.primitive);
    if (product && !product->transposeA && step.result.rank() == 2 && step.wanted[1]) {
      putOff(*product, step);
      step.wanted[1] = false;
    }
    const CustomGradient* custom = program_.customGradient(operation.firstResult);
    const std::vector<Var> flows =
        custom ? custom->rule(step.gradient) : derive(operation.primitive, step);
    if (flows.size() > step.operands.size())
      reject("a rule gave more gradients than it has sources");
    for (size_t i = 0; i < flows.size(); ++i) {
      if (flows[i]) add(step.operands[i], flows[i]);
    }
  }

  void putOff(const MatMul& product, const BackwardStep& step) {
    constexpr int64_t enoughRows = 512;
    const ValueId matrix = step.operands[1].id();
    if (products_[matrix].transposesMatrix != product.transposeB) addProducts(matrix);
    Products& products = products_[matrix];
    products.transposesMatrix = product.transposeB;
    products.rows.push_back(step.operands[0]);
    products.gradients.push_back(step.gradient);
    products.rowCount += step.gradient.size(0);
    if (products.rowCount >= enoughRows) addProducts(matrix);
  }

  void addProducts(ValueId matrix) {
    const auto node = products_.extract(matrix);
    if (!node || node.mapped().rows.empty()) return;
    Var left = concatenate(node.mapped().rows, 0);
    Var right = concatenate(node.mapped().gradients, 0);
    if (node.mapped().transposesMatrix) std::swap(left, right);
    gradients_[matrix] = plus(gradients_[matrix], matmul(left, right, {.transposeA = true}));
  }

  /// Adds the slices' gradients in rounds, each of which takes as many disjoint ones as it can.
  void addPieces(ValueId value) {
    auto node = pieces_.extract(value);
    if (!node) return;
    std::vector<Piece>& pieces = node.mapped();
    std::stable_sort(pieces.begin(), pieces.end(), [](const Piece& a, const Piece& b) {
      return std::tie(a.slice.axis, a.slice.start) < std::tie(b.slice.axis, b.slice.start);
    });
    std::vector<std::vector<Piece>> rounds;
    size_t oldest = 0;  // Rounds on the current axis are tried in rotation, oldest first.
    size_t firstOnAxis = 0;
    for (const Piece& piece : pieces) {
      if (!rounds.empty() && rounds.back().back().slice.axis != piece.slice.axis) {
        oldest = firstOnAxis = rounds.size();
      }
      if (oldest < rounds.size() && rounds[oldest].back().end() <= piece.slice.start) {
        rounds[oldest].push_back(piece);
        oldest = oldest + 1 < rounds.size() ? oldest + 1 : firstOnAxis;
      } else {
        rounds.push_back({piece});
      }
    }
    for (const std::vector<Piece>& round : rounds) {
      gradients_[value] = plus(gradients_[value], joinPieces(round, program_.type(value).shape));
    }
  }

  Program& program_;
  size_t forwardCount_;
  std::vector<bool> leadsToWanted_;
  std::vector<Var> gradients_;
  std::unordered_map<ValueId, std::vector<Piece>> pieces_;
  std::unordered_map<ValueId, Products> products_;
};

}  // namespace

std::vector<Var> gradients(const std::vector<Seed>& seeds, const std::vector<Var>& wanted) {
  std::vector<Var> found(wanted.size());
  if (seeds.empty()) return found;
  BackwardPass pass(seeds.front().value.program(), wanted);
  for (const Seed& seed : seeds) pass.add(seed.value, seed.gradient);
  pass.propagate();
  for (size_t i = 0; i < wanted.size(); ++i) found[i] = pass.gradientOf(wanted[i]);
  return found;
}

Var withGradient(Var value, const std::vector<Var>& sources, GradientRule rule) {
  CustomGradient custom{{}, std::move(rule)};
  for (Var source : sources) {
    if (&source.program() != &value.program()) reject("a tensor belongs to another program");
    custom.sources.push_back(source.id());
  }
  const Var result = identity(value);
  value.program().setCustomGradient(result.id(), std::move(custom));
  return result;
}

Var stopGradient(Var value) {
  return withGradient(value, {}, {});
}

Var redirectGradient(Var value, Var target) {
  if (value.shape() != target.shape()) {
    reject("{} cannot stand in for {}", describe(value.shape()), describe(target.shape()));
  }
  return withGradient(value, {target}, [](Var gradient) { return std::vector<Var>{gradient}; });
}

}  // namespace wick::compute

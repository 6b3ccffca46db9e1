#include "engine/layers/tracer/domains.h"

#include <algorithm>
#include <vector>

namespace wick::layers {

using namespace compute;

namespace {

/// Narrows `domain` to what `need` allows too, and says whether that changed it.
bool narrow(InputDomain& domain, const InputDomain& need) {
  if (need.kind > domain.kind) {
    domain = need;
    return true;
  }
  if (need.kind < domain.kind || (need.low <= domain.low && need.high >= domain.high)) return false;
  domain.low = std::max(domain.low, need.low);
  domain.high = std::min(domain.high, need.high);
  return true;
}

template <typename... Kinds>
bool holdsOneOf(const Primitive& primitive) {
  return (std::holds_alternative<Kinds>(primitive) || ...);
}

/// Whether the result is in `domain` if all the operands are.
bool keeps(const Primitive& primitive, const InputDomain& domain) {
  if (holdsOneOf<Identity, Reshape, Slice, Permute, Broadcast, Concatenate>(primitive)) return true;
  if (const auto* conversion = std::get_if<Convert>(&primitive)) return conversion->offset == 0;
  if (domain.kind == InputDomain::Kind::Indices) return false;
  if (const auto* unary = std::get_if<Unary>(&primitive)) {
    return unary->function != UnaryFunction::Log && unary->function != UnaryFunction::Exp &&
           unary->function != UnaryFunction::Sigmoid && unary->function != UnaryFunction::Abs &&
           !(unary->function == UnaryFunction::Power && unary->a == 2);
  }
  if (const auto* binary = std::get_if<Binary>(&primitive)) {
    return binary->function != BinaryFunction::Subtract;
  }
  return holdsOneOf<Pool, Reduce, Pad>(primitive);
}

}  // namespace

void DomainFinder::require(Var value, InputDomain domain) {
  const Program& program = *trace_.program;
  std::vector<ValueId> pending{value.id()};
  while (!pending.empty()) {
    const ValueId next = pending.back();
    pending.pop_back();
    if (!narrow(passed_[next], domain)) continue;
    const Operation& operation = program.operations()[program.producer(next)];
    if (const auto* load = std::get_if<Load>(&operation.primitive)) {
      const Leaf& leaf = program.leaves()[load->index];
      if (leaf.kind == LeafKind::Input) narrow(trace_.domains[leaf.tag], domain);
    } else if (keeps(operation.primitive, domain)) {
      pending.insert(pending.end(), operation.operands.begin(), operation.operands.end());
    }
  }
}

}  // namespace wick::layers

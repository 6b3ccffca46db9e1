#include "engine/layers/tracer/aliasing.h"

#include <algorithm>

#include "engine/compute/ops.h"
#include "engine/compute/tape.h"
#include "engine/layers/tracer/settings.h"

namespace wick::layers {

using namespace compute;

namespace {

/// Bounds the search through long chains of views that are written to many times.
constexpr size_t maxSteps = 20'000'000;

const Operation& producerOf(Var value) {
  const Program& program = value.program();
  return program.operations()[program.producer(value.id())];
}

template <typename Kind>
const Kind* madeBy(Var value) {
  return std::get_if<Kind>(&producerOf(value).primitive);
}

/// Whether the step that made `view` from a contiguous `base` leaves it contiguous.
bool keepsContiguity(Var base, Var view) {
  if (const auto* cut = madeBy<Slice>(view)) {
    return std::all_of(base.shape().begin(), base.shape().begin() + cut->axis,
                       [](int64_t size) { return size == 1; });
  }
  if (const auto* permutation = madeBy<Permute>(view)) {
    std::vector<int> order = permutation->order;
    std::erase_if(order, [&](int axis) { return base.size(axis) == 1; });
    return std::is_sorted(order.begin(), order.end());
  }
  return view.count() == base.count();
}

/// The part of `whole` that `place` is of its parent.
Var readPart(Var whole, Var place) {
  if (const auto* cut = madeBy<Slice>(place)) {
    return slice(whole, cut->axis, cut->start, place.size(cut->axis));
  }
  if (const auto* permutation = madeBy<Permute>(place)) return permute(whole, permutation->order);
  if (madeBy<Broadcast>(place) != nullptr) return broadcast(whole, place.shape());
  return reshape(whole, place.shape());
}

/// `whole` with `part` in that place.
Var writePart(Var whole, Var place, Var part) {
  if (const auto* cut = madeBy<Slice>(place)) {
    const int64_t end = cut->start + part.size(cut->axis);
    const int64_t rest = whole.size(cut->axis) - end;
    std::vector<Var> pieces;
    if (cut->start > 0) pieces.push_back(slice(whole, cut->axis, 0, cut->start));
    pieces.push_back(part);
    if (rest > 0) pieces.push_back(slice(whole, cut->axis, end, rest));
    return concatenate(pieces, cut->axis);
  }
  if (const auto* permutation = madeBy<Permute>(place)) {
    std::vector<int> inverse(permutation->order.size());
    for (int axis = 0; axis < part.rank(); ++axis) inverse[permutation->order[axis]] = axis;
    return permute(part, inverse);
  }
  if (part.count() != whole.count()) {
    unsupported("an in-place module wrote to a replicated tensor, whose original is read here");
  }
  return reshape(part, whole.shape());
}

}  // namespace

Aliasing::Handle Aliasing::handleOf(ValueId value) const {
  const auto found = handles_.find(value);
  return found != handles_.end() ? found->second : Handle{.root = value, .place = value};
}

void Aliasing::addView(Var base, Var view) {
  std::vector<Var> chain;
  for (Var step = view; step != base; step = Var(step.program(), producerOf(step).operands.at(0))) {
    chain.push_back(step);
  }
  Handle handle = handleOf(base.id());
  for (auto step = chain.rbegin(); step != chain.rend(); base = *step++) {
    if (madeBy<Identity>(*step) == nullptr) {
      parents_[step->id()] = handle.place;
      handle.place = step->id();
      handle.contiguous = handle.contiguous && keepsContiguity(base, *step);
    }
    handles_[step->id()] = handle;
  }
}

void Aliasing::overwrite(Var target, Var result) {
  if (result == target) return;
  Handle handle = handleOf(target.id());
  Block& block = blocks_[handle.root];
  if (!block.content) block.content = Var(target.program(), handle.root);
  block.writes.push_back({handle.place, result, result.program().scope()});
  handle.version = block.writes.size();
  handles_[result.id()] = handle;
}

std::vector<Var> Aliasing::pathTo(Program& program, ValueId place) {
  std::vector<Var> path;
  for (auto up = parents_.find(place); up != parents_.end(); up = parents_.find(up->second)) {
    path.emplace_back(program, up->first);
  }
  steps_ += path.size() + 1;
  if (steps_ > maxSteps) throw LimitError("too many in-place modules write to views of one tensor");
  std::reverse(path.begin(), path.end());
  return path;
}

/// True for disjoint slices, as SplitTable makes. False where that is not plain.
bool Aliasing::areApart(Program& program, ValueId a, ValueId b) {
  const std::vector<Var> toA = pathTo(program, a);
  const std::vector<Var> toB = pathTo(program, b);
  const auto [forkA, forkB] = std::mismatch(toA.begin(), toA.end(), toB.begin(), toB.end());
  if (forkA == toA.end() || forkB == toB.end()) return false;
  const auto* first = madeBy<Slice>(*forkA);
  const auto* second = madeBy<Slice>(*forkB);
  if (first == nullptr || second == nullptr || first->axis != second->axis) return false;
  return first->start + forkA->size(first->axis) <= second->start ||
         second->start + forkB->size(second->axis) <= first->start;
}

Var Aliasing::contentOf(Block& block, ValueId root) {
  for (; block.applied < block.writes.size(); ++block.applied) {
    const Write& write = block.writes[block.applied];
    if (write.place == root) {
      block.content = write.value;
      continue;
    }
    const std::vector<Var> path = pathTo(write.value.program(), write.place);
    std::vector<Var> wholes{block.content};
    for (size_t i = 0; i + 1 < path.size(); ++i) wholes.push_back(readPart(wholes[i], path[i]));
    block.content = write.value;
    for (size_t i = path.size(); i-- > 0;) {
      block.content = writePart(wholes[i], path[i], block.content);
    }
  }
  return block.content;
}

Var Aliasing::current(Var tensor) {
  Handle handle = handleOf(tensor.id());
  const auto found = blocks_.find(handle.root);
  if (found == blocks_.end()) return tensor;
  Block& block = found->second;
  Program& program = tensor.program();

  size_t last = block.writes.size();
  while (last > handle.version && areApart(program, block.writes[last - 1].place, handle.place)) {
    --last;
  }
  if (last == handle.version) return tensor;

  Var now = block.writes[last - 1].value;
  if (block.writes[last - 1].place != handle.place) {
    now = contentOf(block, handle.root);
    for (const Var place : pathTo(program, handle.place)) now = readPart(now, place);
  }
  const Var seen = redirectGradient(now, tensor);
  StaleRead& read = staleReads_.emplace_back(StaleRead{.seen = seen});
  steps_ += last - handle.version;
  if (steps_ > maxSteps) throw LimitError("too many in-place modules write to one tensor");
  for (size_t i = handle.version; i < last; ++i) {
    read.writers.push_back(block.writes[i].writer);
    read.isDirect = read.isDirect && block.writes[i].place == handle.place;
  }
  handle.version = block.writes.size();
  handles_[seen.id()] = handle;
  return seen;
}

}  // namespace wick::layers

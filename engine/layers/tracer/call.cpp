#include "engine/layers/tracer/call.h"

#include <fmt/format.h>

#include <utility>

#include "engine/compute/ops.h"
#include "engine/layers/tracer/tracer.h"

namespace wick::layers {

using namespace compute;

Call::Call(Tracer& tracer, CallIndex index, const ClassInfo& info)
    : Settings(tracer.graph_, tracer.trace_.calls[index].module),
      tracer_(tracer),
      index_(index),
      info_(info) {}

Program& Call::program() const {
  return *tracer_.trace_.program;
}

Mode Call::mode() const {
  return tracer_.options_.mode;
}

bool Call::training(bool ifAbsent) const {
  return mode() == Mode::AsSaved ? flag("train", ifAbsent) : mode() == Mode::Training;
}

Var Call::tensor(std::string_view name) {
  return tracer_.leaves_.use(*this, name);
}

Var Call::tensor(std::string_view name, const Shape& shape) {
  const Var stored = tensor(name);
  if (stored.count() != elementCount(shape)) {
    invalid(fmt::format("{} is {}, but the settings need {}", name, formatShape(stored.shape()),
                        formatShape(shape)));
  }
  return reshape(stored, shape);
}

Var Call::optionalTensor(std::string_view name, const Shape& shape) {
  return has(name) ? tensor(name, shape) : Var();
}

Var Call::tensorOfRank(std::string_view name, int rank) {
  const Var stored = tensor(name);
  if (stored.rank() != rank) {
    invalid(fmt::format("{} is {}, but must be {}-D", name, formatShape(stored.shape()), rank));
  }
  return stored;
}

Var Call::tensorOfChild(NodeId child, std::string_view name) {
  const Settings settings(graph(), child);
  return settings.has(name) ? tracer_.leaves_.use(settings, name) : Var();
}

Values Call::run(NodeId child, const Values& input) {
  return tracer_.run(child, input);
}

Var Call::runToTensor(NodeId child, const Values& input) {
  const Values output = run(child, input);
  if (output.isTable()) badInput("a child gives a table where a tensor is needed");
  return output.tensor();
}

std::optional<Values> Call::lastInputOf(NodeId module) const {
  const auto found = tracer_.lastCalls_.find(module);
  if (found == tracer_.lastCalls_.end()) return std::nullopt;
  return tracer_.trace_.calls[found->second].input;
}

void Call::assignTensor(NodeId child, std::string_view name, Var value) {
  tracer_.leaves_.assign(child, name, value);
}

void Call::assignSize(NodeId view, Shape size) {
  tracer_.assignedSizes_[view] = std::move(size);
}

std::optional<Shape> Call::assignedSize() const {
  const auto found = tracer_.assignedSizes_.find(module());
  if (found == tracer_.assignedSizes_.end()) return std::nullopt;
  return found->second;
}

void Call::extendWithClones(size_t count) {
  size_t& known = tracer_.cloneCounts_[module()];
  known = std::max(known, count);
}

Var Call::viewOf(Var base, Var view) {
  shared_ = view;
  tracer_.aliasing_.addView(base, view);
  return view;
}

Var Call::overwrite(Var target, Var result) {
  shared_ = result;
  tracer_.aliasing_.overwrite(target, result);
  return result;
}

Var Call::maybeInPlace(Var target, Var result) {
  return has("inplace") ? overwrite(target, result) : result;
}

bool Call::isContiguous(Var tensor) const {
  return tracer_.aliasing_.isContiguous(tensor);
}

Values Call::current(const Values& values) {
  return tracer_.current(values);
}

Var Call::indices(Var x, int64_t low, int64_t high) {
  tracer_.domains_.require(x, {InputDomain::Kind::Indices, low, high});
  return toIndex(x, -low);
}

void Call::needsPositive(Var x) {
  tracer_.domains_.require(x, {InputDomain::Kind::Positive});
}

uint64_t Call::nextSeed() {
  // The finaliser of SplitMix64: nearby seeds and ordinals give unrelated streams.
  uint64_t bits =
      tracer_.options_.seed * 0xd1342543de82ef95 + ++tracer_.draws_ * 0x9e3779b97f4a7c15;
  bits = (bits ^ (bits >> 30U)) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ (bits >> 27U)) * 0x94d049bb133111eb;
  return bits ^ (bits >> 31U);
}

std::optional<Values> Call::state() const {
  const auto found = tracer_.states_.find(module());
  if (found == tracer_.states_.end()) return std::nullopt;
  return found->second;
}

void Call::setState(Values state) {
  tracer_.states_[module()] = std::move(state);
}

void Call::inNewSequence(const std::function<void()>& steps) {
  StepStates outer = std::exchange(tracer_.states_, {});
  steps();
  tracer_.states_ = std::move(outer);
}

void Call::spend(size_t steps) {
  tracer_.spend(steps);
}

Values Call::table(std::vector<Values> items) {
  spend(itemCost * items.size());
  return Values::table(std::move(items));
}

}  // namespace wick::layers

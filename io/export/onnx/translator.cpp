#include "io/export/onnx/translator.h"

#include <fmt/format.h>

#include <algorithm>

#include "engine/base/text.h"
#include "io/export/onnx/idioms.h"
#include "io/export/onnx/operators.h"

namespace wick::onnx {

using namespace compute;

namespace {

/// "input", or "input_0", "input_1", ... for a table.
std::string portName(std::string_view kind, const layers::Values& all, size_t position) {
  return all.isTable() ? fmt::format("{}_{}", kind, position) : std::string(kind);
}

}  // namespace

Translator::Translator(const Samples& samples, const Weights& weights, const Progress& progress)
    : samples_(samples),
      progress_(progress),
      builder_(program().real()),
      formulas_(builder_),
      initializers_(weights, builder_, progress),
      idioms_(findIdioms(samples.lead())),
      names_(program().valueCount()) {}

Translation Translator::translate(const AxisNames& axisNames) && {
  addInputs(axisNames);
  const std::vector<bool> needed = neededValues();
  for (position_ = 0; position_ < program().operations().size(); ++position_) {
    const ValueId result = operation().firstResult;
    if (!needed[result] || !names_[result].empty()) continue;
    progress_.report("Translating", position_, program().operations().size());
    builder_.setScope(initializers_.nameOf(module()));
    bind(result, isIdiom(result)
                     ? translateIdiom(*this, *idioms_.at(result))
                     : std::visit([&](const auto& settings) { return emit(*this, settings); },
                                  operation().primitive));
  }
  position_ = 0;
  addOutputs();
  for (const std::string& name : initializers_.splitTies()) {
    note(fmt::format("{} overlaps other weights only in part, so each has its own copy.", name));
  }
  Model model = std::move(builder_).finish();
  model.name = printable(samples_.lead().graph->className(samples_.lead().calls.front().module));
  return {std::move(model), initializers_.tieCount(), std::move(notes_)};
}

std::vector<bool> Translator::neededValues() const {
  std::vector<bool> needed(program().valueCount());
  samples_.lead().output.forEach([&](Var value) { needed[value.id()] = true; });
  const auto& operations = program().operations();
  for (auto made = operations.rbegin(); made != operations.rend(); ++made) {
    if (!needed[made->firstResult]) continue;
    if (isIdiom(made->firstResult)) {
      needed[idioms_.at(made->firstResult)->input.tensor().id()] = true;
    } else {
      for (const ValueId value : made->operands) needed[value] = true;
    }
  }
  return needed;
}

void Translator::bind(ValueId value, std::string name) {
  formulas_.learn(name, samples_.shapeOf(value));
  names_[value] = std::move(name);
}

Port Translator::portOf(const std::string& name, ValueId value, const Names& axisNames) {
  Port port{name, typeOf(program().type(value).element)};
  for (const Size& size : samples_.shapeOf(value)) {
    const size_t axis = port.shape.size();
    if (isFixed(size)) {
      port.shape.emplace_back(size.front());
      continue;
    }
    const auto isTaken = [&](const auto& entry) { return entry.second == axisNames[axis]; };
    const bool hasOwnName =
        !axisNames.empty() && std::none_of(sizeNames_.begin(), sizeNames_.end(), isTaken);
    const std::string fresh = hasOwnName ? axisNames[axis] : fmt::format("{}_dim{}", name, axis);
    port.shape.emplace_back(sizeNames_.try_emplace(size, fresh).first->second);
  }
  return port;
}

void Translator::addInputs(const AxisNames& axisNames) {
  const layers::Values& all = samples_.lead().input;
  size_t position = 0;
  all.forEach([&](Var value) {
    const std::string name = portName("input", all, position);
    bind(value.id(), builder_.input(portOf(name, value.id(), axisNames[position])));
    const layers::InputDomain& domain = samples_.lead().domains[position++];
    if (domain.kind == layers::InputDomain::Kind::Indices) {
      note(fmt::format("{} holds indices from {} to {}, as in Torch7.", name, domain.low,
                       domain.high));
    }
  });
}

void Translator::addOutputs() {
  builder_.setScope("");
  const layers::Values& all = samples_.lead().output;
  size_t position = 0;
  all.forEach([&](Var value) {
    builder_.output(nameOf(value.id()),
                    portOf(portName("output", all, position++), value.id(), {}));
  });
  if (position == 0) throwUnsupported("an output without tensors");
}

Names Translator::inputs() const {
  Names names;
  for (const ValueId value : operation().operands) names.push_back(nameOf(value));
  return names;
}

const std::string& Translator::nameOf(ValueId value) const {
  if (names_[value].empty()) throwUnsupported("the statistics of a batch normalisation as a value");
  return names_[value];
}

ValueId Translator::sourceOf(ValueId value) const {
  while (true) {
    const Operation* made = madeBy<Reshape>(value);
    if (!made) made = madeBy<Identity>(value);
    if (!made) return value;
    value = made->operands.front();
  }
}

std::vector<HostTensor> Translator::constantOf(ValueId value) const {
  std::vector<HostTensor> tensors;
  for (size_t i = 0; madeBy<Load>(value) && i < samples_.count(); ++i) {
    const Operation& load = *samples_.operation(i, program().producer(value));
    const Leaf& leaf = samples_.program(i).leaves()[std::get<Load>(load.primitive).index];
    if (leaf.kind != LeafKind::Constant) break;
    const ValueType& type = samples_.program(i).type(load.firstResult);
    if (type.shape != program().type(value).shape) throwNotFree();
    if (type.bytes() > INT32_MAX) throwUnsupported("a constant of over 2 GiB");
    tensors.push_back(HostTensor::filled(type, [&](void* data) { leaf.load(type, data); }));
  }
  return tensors;
}

std::string Translator::integers(const Sizes& sizes) {
  std::optional<std::string> value = formulas_.integers(sizes);
  if (!value) throwNotFree();
  return std::move(*value);
}

std::string Translator::real(const std::vector<double>& values) {
  std::optional<std::string> value = formulas_.real(values);
  if (!value) throwNotFree();
  return std::move(*value);
}

std::string Translator::expand(const std::string& value, const Sizes& from, const Sizes& shape) {
  if (from == shape) return value;
  Sizes target = shape;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (from[axis] == shape[axis]) target[axis] = fixed(1);
  }
  return builder_.node("Expand", {value, integers(target)});
}

std::string Translator::zeros(const Sizes& shape) {
  return builder_.node("Expand", {builder_.real(0), integers(shape)});
}

void Translator::throwNotFree() const {
  throw NotFree(module(), "works out its settings from the size of its input");
}

void Translator::throwUnsupported(std::string_view what) const {
  throw layers::LayerError(fmt::format("{} cannot be exported: ONNX has no form for {}",
                                       printable(samples_.lead().graph->className(module())), what),
                           {.fault = layers::Fault::Unsupported, .module = module()});
}

void Translator::note(const std::string& sentence) {
  if (std::find(notes_.begin(), notes_.end(), sentence) == notes_.end()) notes_.push_back(sentence);
}

}  // namespace wick::onnx

// Indexing and rearranging.

#include <algorithm>

#include "io/export/onnx/operators.h"

namespace wick::onnx {

using namespace compute;

namespace {

/// The same slices are taken at every position off the axis, as in a lookup table.
bool takesSlices(const Sizes& index, int axis) {
  for (int i = 0; i < std::ssize(index); ++i) {
    if (i != axis && !isAlways(index[i], 1)) return false;
  }
  return true;
}

/// Tracing spells a look-up as Reshape, Gather, Reshape, and ONNX's Gather does all three.
/// Empty if the current Reshape of `source` is not the end of one.
std::string lookUp(Translator& t, ValueId source) {
  const Operation* gather = t.madeBy<Gather>(source);
  if (!gather) return "";
  const int axis = std::get<Gather>(gather->primitive).axis;
  const ValueId index = t.sourceOf(gather->operands[1]);
  const Sizes indexShape = t.samples().shapeOf(index);
  Sizes shape = t.samples().shapeOf(gather->operands[0]);
  shape.insert(shape.erase(shape.begin() + axis), indexShape.begin(), indexShape.end());
  if (!takesSlices(t.samples().shapeOf(gather->operands[1]), axis) || shape != t.outputShape()) {
    return "";
  }
  return t.builder().node("Gather", {t.nameOf(gather->operands[0]), t.nameOf(index)},
                          {{"axis", int64_t{axis}}});
}

/// The axes of size 1 that make `longer` out of `shorter`, if that is all that differs.
Shape insertedAxes(const Sizes& shorter, const Sizes& longer) {
  Shape axes;
  auto next = shorter.begin();
  for (int64_t axis = 0; axis < std::ssize(longer); ++axis) {
    if (next != shorter.end() && *next == longer[axis]) {
      ++next;
    } else if (isAlways(longer[axis], 1)) {
      axes.push_back(axis);
    } else {
      return {};
    }
  }
  return next == shorter.end() ? axes : Shape{};
}

/// Reshape's own shorthands need no formula: 0 keeps a size, and one -1 takes the rest.
Sizes reshapeTarget(const Translator& t, const Sizes& from, Sizes to) {
  std::optional<size_t> rest;
  for (size_t axis = 0; axis < to.size(); ++axis) {
    if (isFixed(to[axis])) continue;
    if (axis < from.size() && from[axis] == to[axis]) {
      to[axis] = t.fixed(0);
    } else if (!rest || std::find(from.begin(), from.end(), to[axis]) == from.end()) {
      rest = axis;
    }
  }
  if (rest) to[*rest] = t.fixed(-1);
  return to;
}

/// A position that keeps its distance from the end of a free axis is counted from there.
Size sliceBound(const Translator& t, const Size& position, const Size& size) {
  Size fromEnd = position;
  for (size_t i = 0; i < size.size(); ++i) fromEnd[i] -= size[i];
  if (isFixed(position) || !isFixed(fromEnd)) return position;
  return fromEnd.front() == 0 ? t.fixed(INT64_MAX) : fromEnd;
}

}  // namespace

std::string emit(Translator& t, const Gather& settings) {
  Builder& builder = t.builder();
  const Attributes axis{{"axis", int64_t{settings.axis}}};
  if (!takesSlices(t.inputShape(1), settings.axis)) {
    const std::string index = t.expand(t.input(1), t.inputShape(1), t.outputShape());
    return builder.node("GatherElements", {t.input(0), index}, axis);
  }
  const ValueId source = t.sourceOf(t.operand(1));
  std::string index = t.nameOf(source);
  if (t.program().type(source).shape.size() != 1) {
    index = builder.node("Reshape", {index, builder.integers({-1})});
  }
  return builder.node("Gather", {t.input(0), index}, axis);
}

std::string emit(Translator& t, const Scatter& settings) {
  constexpr int64_t opsetWithReduction = 16;
  const Sizes shape = t.inputShape(0);
  Attributes attributes{{"axis", int64_t{settings.axis}}};
  if (settings.accumulate && !isAlways(shape[settings.axis], 1)) {
    t.builder().requireOpset(opsetWithReduction);
    attributes.emplace("reduction", std::string("add"));
  }
  return t.builder().node(
      "ScatterElements",
      {t.zeros(t.outputShape()), t.expand(t.input(1), t.inputShape(1), shape), t.input(0)},
      attributes);
}

std::string emit(Translator& t, const Slice& settings) {
  const Size size = t.inputShape(0)[settings.axis];
  Size start;
  Size end = t.outputShape()[settings.axis];
  for (const Slice* sample : t.settings<Slice>()) start.push_back(sample ? sample->start : 0);
  for (size_t i = 0; i < end.size(); ++i) end[i] += start[i];
  return t.builder().node(
      "Slice", {t.input(0), t.integers({sliceBound(t, start, size)}),
                t.integers({sliceBound(t, end, size)}), t.builder().integers({settings.axis})});
}

std::string emit(Translator& t, const Concatenate& settings) {
  return t.builder().node("Concat", t.inputs(), {{"axis", int64_t{settings.axis}}});
}

std::string emit(Translator& t, const Pad& settings) {
  const size_t rank = settings.before.size();
  Sizes amounts(2 * rank);
  for (const Pad* sample : t.settings<Pad>()) {
    for (size_t axis = 0; axis < rank; ++axis) {
      amounts[axis].push_back(sample ? sample->before[axis] : 0);
      amounts[rank + axis].push_back(sample ? sample->after[axis] : 0);
    }
  }
  Builder& builder = t.builder();
  if (settings.mode == PadMode::Constant) {
    return builder.node("Pad", {t.input(0), t.integers(amounts), builder.real(settings.value)});
  }
  return builder.node("Pad", {t.input(0), t.integers(amounts)},
                      {{"mode", settings.mode == PadMode::Reflect ? "reflect" : "edge"}});
}

std::string emit(Translator& t, const Permute& settings) {
  return t.builder().node("Transpose", t.inputs(),
                          {{"perm", Shape(settings.order.begin(), settings.order.end())}});
}

std::string emit(Translator& t, const Reshape& /*settings*/) {
  Builder& builder = t.builder();
  const ValueId source = t.sourceOf(t.operand(0));
  const Sizes from = t.samples().shapeOf(source);
  const Sizes to = t.outputShape();
  const std::string& x = t.nameOf(source);
  if (from == to) return x;
  if (const Operation* load = t.madeBy<Load>(source)) {
    const Leaf& leaf = t.program().leaves()[std::get<Load>(load->primitive).index];
    if (leaf.kind == LeafKind::Parameter && std::all_of(to.begin(), to.end(), isFixed)) {
      const layers::LoadedTensor& tensor = t.samples().lead().tensors[leaf.tag];
      return t.initializers().field(tensor.module, tensor.field,
                                    t.program().type(t.operation().firstResult).shape);
    }
  }
  if (std::string value = lookUp(t, source); !value.empty()) return value;
  if (const Shape axes = insertedAxes(from, to); !axes.empty()) {
    return builder.node("Unsqueeze", {x, builder.integers(axes)});
  }
  if (const Shape axes = insertedAxes(to, from); !axes.empty()) {
    return builder.node("Squeeze", {x, builder.integers(axes)});
  }
  if (to.size() == 2 && from.size() > 2 && to.front() == from.front()) {
    return builder.node("Flatten", {x});
  }
  return builder.node("Reshape", {x, t.integers(reshapeTarget(t, from, to))});
}

std::string emit(Translator& t, const Broadcast& /*settings*/) {
  // The ones and zeros of a batch normalisation without weights read better as initializers.
  constexpr int64_t longestVector = 1 << 16;
  const Sizes shape = t.outputShape();
  const compute::ValueType& type = t.program().type(t.operation().firstResult);
  if (shape.size() == 1 && isFixed(shape.front()) && type.count() <= longestVector) {
    const std::vector<HostTensor> fills = t.constantOf(t.operand(0));
    const auto isSame = [&](const HostTensor& fill) { return fill.hasSameBytes(fills.front()); };
    if (!fills.empty() && std::all_of(fills.begin(), fills.end(), isSame)) {
      return t.builder().constant({type, std::vector(type.count(), fills.front().view().at(0))});
    }
  }
  return t.expand(t.input(0), t.inputShape(0), shape);
}

}  // namespace wick::onnx

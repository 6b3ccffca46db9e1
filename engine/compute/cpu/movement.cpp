// Rearranging, as copies between strided views or as no copy at all.

#include <algorithm>

#include "engine/compute/cpu/kernels.h"
#include "engine/compute/cpu/tiles.h"

namespace wick::compute::cpu {
namespace {

template <class T>
void copyTile(const Tile& tile) {
  copyElements<T>(tile.sides[1], tile.sides[0], tile.rows, tile.columns);
}

/// Fills `length` elements from `start` along an axis with those that begin at `source` and move
/// by `step`: 0 repeats an edge, -1 mirrors.
struct Margin {
  int64_t start, length, source, step;
};

void fillMargin(const Strided& y, int axis, const Margin& margin, const Pad& settings) {
  if (margin.length == 0) return;
  const Strided to = y.narrowed(axis, margin.start, margin.length);
  if (settings.mode == PadMode::Constant) {
    fill(to, settings.value);
    return;
  }
  Strided from = y.narrowed(axis, margin.source, margin.length);
  from.strides[axis] *= margin.step;
  copy(from, to);
}

}  // namespace

void copy(const Strided& from, const Strided& to) {
  withElement(to.element, [&]<class T>(T) { forEachTile({to, from}, copyTile<T>); });
}

void fill(const Strided& to, double value) {
  withReal(to.element, [&]<class T>(T) {
    T element = static_cast<T>(value);
    copy({reinterpret_cast<std::byte*>(&element), to.element, to.shape, Shape(to.shape.size())},
         to);
  });
}

Array compute(const Slice& settings, const KernelCall& call) {
  const Array& x = call.operands[0];
  Array part = x;
  static_cast<Strided&>(part) =
      x.narrowed(settings.axis, settings.start, call.result.shape[settings.axis]);
  // One step of a sequence, which lives on for the other steps anyway.
  if (!x.spare && part.shape[settings.axis] == 1 && part.hasLayout(x.layout))
    return inLayout(call.arena, part, x.layout);
  Array y = allocate(call.arena, call.result, x.layout);
  copy(part, y);
  return y;
}

Array compute(const Concatenate& settings, const KernelCall& call) {
  const auto largest =
      std::max_element(call.operands.begin(), call.operands.end(),
                       [](const Array& a, const Array& b) { return a.count() < b.count(); });
  Array y = allocate(call.arena, call.result, largest->layout);
  int64_t start = 0;
  for (const Array& part : call.operands) {
    const int64_t length = part.shape[settings.axis];
    copy(part, y.narrowed(settings.axis, start, length));
    start += length;
  }
  return y;
}

Array compute(const Pad& settings, const KernelCall& call) {
  const Array& x = call.operands[0];
  const int rank = static_cast<int>(x.shape.size());
  Array y = allocate(call.arena, call.result, x.layout);
  // The part of y that is padded along the first `axes` axes only.
  const auto padded = [&](int axes) {
    Strided part = y;
    for (int axis = axes; axis < rank; ++axis) {
      part = part.narrowed(axis, settings.before[axis], x.shape[axis]);
    }
    return part;
  };
  copy(x, padded(0));
  const int64_t mirror = settings.mode == PadMode::Reflect ? 1 : 0;
  for (int axis = 0; axis < rank; ++axis) {
    const Strided part = padded(axis + 1);
    const int64_t before = settings.before[axis];
    const int64_t end = before + x.shape[axis];
    fillMargin(part, axis, {0, before, before + mirror * before, -mirror}, settings);
    fillMargin(part, axis, {end, settings.after[axis], end - 1 - mirror, -mirror}, settings);
  }
  return y;
}

Array compute(const Permute& settings, const KernelCall& call) {
  const Array& x = call.operands[0];
  Array y = x;
  y.shape = call.result.shape;
  for (int& axis : y.layout) {
    axis = static_cast<int>(std::find(settings.order.begin(), settings.order.end(), axis) -
                            settings.order.begin());
  }
  y.strides = stridesOf(y.shape, y.layout);
  return y;
}

Array compute(const Reshape&, const KernelCall& call) {
  Array y = inRowMajor(call.arena, call.operands[0]);
  y.shape = call.result.shape;
  y.layout = rowMajor(y.shape.size());
  y.strides = stridesOf(y.shape, y.layout);
  return y;
}

Array compute(const Broadcast&, const KernelCall& call) {
  const Array& x = call.operands[0];
  Array y = allocate(call.arena, call.result, x.layout);
  copy(x.expanded(y.shape), y);
  return y;
}

}  // namespace wick::compute::cpu

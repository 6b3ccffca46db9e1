#include "engine/graph/elements.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <numeric>
#include <utility>

#include "engine/base/error.h"

namespace wick {
namespace {

/// Copies the elements of a view, in their stored type, to a row-major target. It halves the view
/// until the span of a part fits the cache and is worth one read.
class Gatherer {
public:
  Gatherer(const Storage& storage, const Tensor& view)
      : storage_(storage),
        width_(static_cast<int64_t>(widthOf(storage.type.scalar))),
        view_(view),
        steps_(denseStrides(view.size)) {}

  /// In boxes, each as large as the row-major order allows.
  void gather(int64_t first, int64_t count, std::byte* target) {
    while (count > 0) {
      size_t d = 0;
      while (first % steps_[d] != 0 || count < steps_[d]) ++d;
      Shape size = view_.size;
      int64_t offset = view_.offset;
      for (size_t outer = 0; outer <= d; ++outer) {
        const int64_t index = first / steps_[outer] % view_.size[outer];
        offset += index * view_.stride[outer];
        size[outer] = outer < d ? 1 : std::min(size[d] - index, count / steps_[d]);
      }
      gatherBox(size, offset, target);
      const int64_t taken = size[d] * steps_[d];
      first += taken;
      count -= taken;
      target += taken * width_;
    }
  }

private:
  void gatherBox(Shape& size, int64_t offset, std::byte* target) {
    constexpr int64_t mostBytes = 1 << 20;
    // A call to the system takes about as long as copying this much.
    constexpr int64_t bytesPerRead = 4096;
    const auto reach = [&](size_t d) { return (size[d] - 1) * view_.stride[d]; };
    int64_t span = 1;
    size_t outermost = 0;
    for (size_t d = 0; d < size.size(); ++d) {
      span += reach(d);
      if (size[d] > 1 && (size[outermost] == 1 || view_.stride[d] > view_.stride[outermost]))
        outermost = d;
    }
    const int64_t gap = view_.stride[outermost] - (span - reach(outermost));
    if (span == 1 || (span * width_ <= mostBytes && gap * width_ <= bytesPerRead)) {
      window_.resize(std::max<size_t>(window_.size(), span * width_));
      storage_.data.read(offset * width_, std::span(window_).first(span * width_));
      return copyBox(size, 0, window_.data(), target);
    }
    const int64_t whole = size[outermost];
    const int64_t half = size[outermost] = whole / 2;
    gatherBox(size, offset, target);
    size[outermost] = whole - half;
    gatherBox(size, offset + half * view_.stride[outermost],
              target + half * steps_[outermost] * width_);
    size[outermost] = whole;
  }

  void copyBox(const Shape& size, size_t d, const std::byte* from, std::byte* to) const {
    const int64_t count = size[d];
    const int64_t stride = view_.stride[d] * width_;
    if (d + 1 < size.size()) {
      for (int64_t i = 0; i < count; ++i)
        copyBox(size, d + 1, from + i * stride, to + i * steps_[d] * width_);
    } else if (width_ == sizeof(float)) {
      for (int64_t i = 0; i < count; ++i)
        std::memcpy(to + i * sizeof(float), from + i * stride, sizeof(float));
    } else {
      for (int64_t i = 0; i < count; ++i) std::memcpy(to + i * width_, from + i * stride, width_);
    }
  }

  const Storage& storage_;
  int64_t width_;
  const Tensor& view_;
  Shape steps_;
  std::vector<std::byte> window_;
};

void gather(const Storage& storage, const Tensor& view, int64_t first, int64_t count,
            std::byte* target) {
  // Without dimensions of size 1, a file's rank cannot deepen the recursion.
  const Tensor plain = squeezed(view, 1);
  Gatherer(storage, plain).gather(first, count, target);
}

class DenseSource : public Source {
public:
  DenseSource(Storage storage, const Tensor& view) : storage_(std::move(storage)), view_(view) {}

  void read(uint64_t offset, std::span<std::byte> target) const override {
    const size_t width = widthOf(storage_.type.scalar);
    const size_t skip = offset % width;
    const size_t count = (skip + target.size() + width - 1) / width;
    if (std::cmp_greater(offset / width + count, view_.count()))
      throw Error("a read passes the end of a tensor");
    std::vector<std::byte> whole(count * width);
    gather(storage_, view_, offset / width, count, whole.data());
    std::memcpy(target.data(), whole.data() + skip, target.size());
  }

private:
  Storage storage_;
  Tensor view_;
};

template <typename Element>
std::vector<Element> readAll(const Graph& graph, NodeId id, Scalar as) {
  const Tensor view = viewOf(graph, id);
  checkExpansion(view);
  std::vector<Element> values(view.count());
  readElements(graph, view, 0, view.count(), as, values.data());
  return values;
}

Bytes convertedBytes(Scalar from, const void* values, size_t count, Scalar to) {
  std::vector<std::byte> bytes(count * widthOf(to));
  convertElements(from, values, to, bytes.data(), count);
  return ownedBytes(std::move(bytes));
}

}  // namespace

Tensor viewOf(const Graph& graph, NodeId id) {
  if (const Tensor* tensor = graph.tensor(id)) return *tensor;
  const Storage* storage = graph.storage(id);
  if (!storage) throw RequestError("a tensor was expected");
  return {.type = storage->type, .storage = id, .size = {storage->count}, .stride = {1}};
}

void readElements(const Graph& graph, const Tensor& view, int64_t first, int64_t count, Scalar as,
                  void* target) {
  if (count == 0) return;
  const Storage* storage = graph.storage(view.storage);
  if (!storage || first < 0 || count < 0 || count > view.count() - first || view.offset < 0 ||
      view.span() > storage->count - view.offset) {
    throw Error("a read passes the end of a tensor");
  }
  const Scalar stored = storage->type.scalar;
  if (view.isContiguous()) {
    castBytes(storage->data.advanced((view.offset + first) * widthOf(stored)), stored, as)
        .read(0, {static_cast<std::byte*>(target), count * widthOf(as)});
  } else if (stored == as) {
    gather(*storage, view, first, count, static_cast<std::byte*>(target));
  } else {
    std::vector<std::byte> gathered(count * widthOf(stored));
    gather(*storage, view, first, count, gathered.data());
    convertElements(stored, gathered.data(), as, target, count);
  }
}

void streamElements(const Graph& graph, const Tensor& view, Scalar as,
                    const std::function<void(std::span<const std::byte>)>& consume) {
  checkExpansion(view);
  // A block of a strided view may cost a pass over its whole span, so those are larger.
  const int64_t blockElements = view.isContiguous() ? 1 << 18 : 1 << 21;
  const int64_t total = view.count();
  std::vector<std::byte> block;
  for (int64_t first = 0; first < total; first += blockElements) {
    const int64_t count = std::min(blockElements, total - first);
    block.resize(count * widthOf(as));
    readElements(graph, view, first, count, as, block.data());
    consume(block);
  }
}

void checkExpansion(const Tensor& view) {
  constexpr int64_t mostRepeats = 1 << 28;
  if (view.count() - view.span() > mostRepeats) {
    throw LimitError(fmt::format("a {} tensor repeats {} stored values too often to be read",
                                 formatShape(view.size), view.span()));
  }
}

std::vector<size_t> axesInMemoryOrder(const Tensor& view) {
  std::vector<size_t> axes(view.size.size());
  std::iota(axes.begin(), axes.end(), 0);
  std::ranges::stable_sort(axes, std::greater(), [&](size_t axis) { return view.stride[axis]; });
  return axes;
}

Tensor withAxes(Tensor view, const std::vector<size_t>& axes) {
  Shape size;
  Shape stride;
  for (const size_t axis : axes) {
    size.push_back(view.size[axis]);
    stride.push_back(view.stride[axis]);
  }
  view.size = size;
  view.stride = stride;
  return view;
}

Tensor transposeOf(Tensor view) {
  view.size = Shape(view.size.rbegin(), view.size.rend());
  view.stride = Shape(view.stride.rbegin(), view.stride.rend());
  return view;
}

Tensor withSize(Tensor view, size_t axis, int64_t size) {
  Shape sizes = view.size;
  sizes[axis] = size;
  view.size = sizes;
  return view;
}

Tensor squeezed(const Tensor& view, size_t leastRank) {
  const size_t rank = view.size.size() - std::ranges::count(view.size, 1);
  Shape size(leastRank - std::min(rank, leastRank), 1);
  Shape stride(size.size(), 0);
  for (size_t axis = 0; axis < view.size.size(); ++axis) {
    if (view.size[axis] == 1) continue;
    size.push_back(view.size[axis]);
    stride.push_back(view.stride[axis]);
  }
  return {.type = view.type,
          .storage = view.storage,
          .offset = view.offset,
          .size = size,
          .stride = stride};
}

void straighten(Tensor& a, Tensor& b) {
  const std::vector<size_t> axes = axesInMemoryOrder(a);
  a = withAxes(a, axes);
  b = withAxes(b, axes);
  for (size_t axis = 0; axis < axes.size(); ++axis) {
    if (a.stride[axis] == 0 && b.stride[axis] == 0) a = withSize(a, axis, 1);
  }
  b.size = a.size;
  checkExpansion(a);
  checkExpansion(b);
}

Bytes denseBytes(const Graph& graph, const Tensor& view) {
  if (view.isEmpty()) return zeroBytes();
  checkExpansion(view);
  const Storage& storage = *graph.storage(view.storage);
  if (view.isContiguous()) return storage.data.advanced(view.offset * widthOf(view.type.scalar));
  return {std::make_shared<const DenseSource>(storage, view)};
}

std::vector<double> readDoubles(const Graph& graph, NodeId id) {
  return readAll<double>(graph, id, Scalar::Double);
}

std::vector<int64_t> readIntegers(const Graph& graph, NodeId id) {
  return readAll<int64_t>(graph, id, Scalar::Long);
}

NodeId addTensorOf(Graph& graph, TensorType type, const Shape& size,
                   std::span<const double> values) {
  if (!size.empty() && elementCount(size) != std::ssize(values)) {
    throw Error(fmt::format("{} values do not fill a {} tensor", values.size(), formatShape(size)));
  }
  return graph.addTensor(type, size,
                         convertedBytes(Scalar::Double, values.data(), values.size(), type.scalar));
}

NodeId addLongStorage(Graph& graph, const Shape& values) {
  return graph.add(
      Storage{.type = {Scalar::Long},
              .count = std::ssize(values),
              .data = convertedBytes(Scalar::Long, values.data(), values.size(), Scalar::Long)});
}

}  // namespace wick

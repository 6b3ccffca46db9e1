#include "engine/graph/elements.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <utility>

#include <numeric>
#include "engine/base/error.h"

namespace wick {
namespace {

/// The most bytes of a storage that a strided read holds at once.
constexpr int64_t windowBytes = 32 << 20;

/// Steps through the storage positions of a view in row-major order.
class Cursor {
public:
  Cursor(const Tensor& view, int64_t first) : view_(view), index_(view.size.size()) {
    for (size_t d = index_.size(); d-- > 0; first /= view.size[d]) {
      index_[d] = first % view.size[d];
      position_ += index_[d] * view.stride[d];
    }
  }

  int64_t position() const { return position_; }

  void advance() {
    for (size_t d = index_.size(); d-- > 0; index_[d] = 0) {
      if (++index_[d] < view_.size[d]) {
        position_ += view_.stride[d];
        return;
      }
      position_ -= (view_.size[d] - 1) * view_.stride[d];
    }
  }

private:
  const Tensor& view_;
  Shape index_;
  int64_t position_ = view_.offset;
};

/// Gathers elements in their stored type, with one pass for each window of the storage.
void gather(const Storage& storage, const Tensor& view, int64_t first, int64_t count,
            std::byte* target) {
  const auto width = static_cast<int64_t>(widthOf(storage.type.scalar));
  int64_t lowest = INT64_MAX;
  int64_t highest = 0;
  Cursor survey(view, first);
  for (int64_t i = 0; i < count; ++i, survey.advance()) {
    lowest = std::min(lowest, survey.position());
    highest = std::max(highest, survey.position());
  }
  std::vector<std::byte> window;
  for (int64_t begin = lowest; begin <= highest; begin += windowBytes / width) {
    const int64_t end = std::min(highest + 1, begin + windowBytes / width);
    window.resize((end - begin) * width);
    storage.data.read(begin * width, window);
    Cursor cursor(view, first);
    for (int64_t i = 0; i < count; ++i, cursor.advance()) {
      if (cursor.position() < begin || cursor.position() >= end) continue;
      std::memcpy(target + i * width, &window[(cursor.position() - begin) * width], width);
    }
  }
}

class DenseSource : public Source {
public:
  DenseSource(Storage storage, Tensor view)
      : storage_(std::move(storage)), view_(std::move(view)) {}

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

void straighten(Tensor& a, Tensor& b) {
  std::vector<size_t> order(a.size.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), [&](size_t d) { return a.stride[d]; });
  const Tensor x = a;
  const Tensor y = b;
  for (size_t i = 0; i < order.size(); ++i) {
    a.stride[i] = x.stride[order[i]];
    b.stride[i] = y.stride[order[i]];
    a.size[i] = b.size[i] = a.stride[i] == 0 && b.stride[i] == 0 ? 1 : x.size[order[i]];
  }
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

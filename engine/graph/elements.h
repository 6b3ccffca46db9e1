#pragma once

#include <functional>
#include <span>
#include <vector>

#include "engine/graph/graph.h"

// Reading the values of tensors. Each function takes the id of a tensor or of a bare storage, and
// gives elements in row-major order, whatever the strides.

namespace wick {

/// The tensor `id`, or a 1-D view of the whole storage `id`. Throws RequestError for other nodes.
Tensor viewOf(const Graph& graph, NodeId id);

/// The axes of a view, from the largest stride to the smallest.
std::vector<size_t> axesInMemoryOrder(const Tensor& view);

/// The view with these of its axes, in this order.
Tensor withAxes(Tensor view, const std::vector<size_t>& axes);
/// The view with its axes in reverse.
Tensor transposeOf(Tensor view);
/// The view with another size along one axis.
Tensor withSize(Tensor view, size_t axis, int64_t size);
/// The view without its axes of size 1, but for those that it needs in front to have `leastRank`.
Tensor squeezed(const Tensor& view, size_t leastRank);

/// Copies elements `first` to `first + count` of a view to `target`, converted to `as`.
/// The view need not be a node, so a slice or a transpose of one can be read too.
void readElements(const Graph& graph, const Tensor& view, int64_t first, int64_t count, Scalar as,
                  void* target);

/// Hands over all elements, converted to `as`, in blocks of a few megabytes.
/// Throws LimitError if the view expands its storage beyond reason.
void streamElements(const Graph& graph, const Tensor& view, Scalar as,
                    const std::function<void(std::span<const std::byte>)>& consume);

/// Throws LimitError if repeats (strides of 0, or overlapping ones) make the view more than
/// 2^28 elements larger than the span that it covers.
void checkExpansion(const Tensor& view);

/// For two views of one shape that are to be compared. Puts their dimensions in the order of the
/// first one's memory, and drops those that only repeat in both, so that a transposed or expanded
/// tensor is read as quickly as any. Throws as checkExpansion does.
void straighten(Tensor& a, Tensor& b);

/// The elements of a view, packed in row-major order as they are read.
Bytes denseBytes(const Graph& graph, const Tensor& view);

std::vector<double> readDoubles(const Graph& graph, NodeId id);
std::vector<int64_t> readIntegers(const Graph& graph, NodeId id);

/// Adds a contiguous tensor that holds `values`, converted to `type`.
NodeId addTensorOf(Graph& graph, TensorType type, const Shape& size,
                   std::span<const double> values);

/// Adds a torch.LongStorage, as modules keep their sizes.
NodeId addLongStorage(Graph& graph, const Shape& values);

}  // namespace wick

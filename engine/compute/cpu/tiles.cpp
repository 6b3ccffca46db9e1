#include "engine/compute/cpu/tiles.h"

#include <omp.h>

#include <algorithm>
#include <cstdlib>

namespace wick::compute::cpu {
namespace {

/// Waking the other threads costs about as much as touching this many elements.
constexpr int64_t leastParallelWork = int64_t{1} << 15;
constexpr int64_t tileElements = int64_t{1} << 13;
/// A transposing tile reads from this many cache lines in turn.
constexpr int64_t transposedColumns = 32;

struct Dimension {
  int64_t size = 1;
  std::array<int64_t, mostTileSides> strides{};
};

/// The dimensions, innermost first, with those merged that every tensor steps through as one.
std::vector<Dimension> mergedDimensions(const std::vector<Strided>& tensors) {
  const Shape& shape = tensors[0].shape;
  std::vector<Dimension> sorted;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] == 1) continue;
    Dimension dimension{shape[axis]};
    std::transform(tensors.begin(), tensors.end(), dimension.strides.begin(),
                   [&](const Strided& tensor) { return tensor.strides[axis]; });
    const auto outer = std::find_if(sorted.begin(), sorted.end(), [&](const Dimension& other) {
      return other.strides[0] > dimension.strides[0];
    });
    sorted.insert(outer, dimension);
  }
  std::vector<Dimension> merged;
  for (const Dimension& next : sorted) {
    const auto continues = [&](int64_t inner, int64_t outer) {
      return inner * merged.back().size == outer;
    };
    if (!merged.empty() && std::equal(merged.back().strides.begin(), merged.back().strides.end(),
                                      next.strides.begin(), continues)) {
      merged.back().size *= next.size;
    } else {
      merged.push_back(next);
    }
  }
  if (merged.size() < 2) merged.resize(2);
  return merged;
}

/// If a tensor is contiguous along another dimension than the columns, makes that one the rows.
bool chooseTransposingRows(std::vector<Dimension>& dimensions) {
  for (size_t tensor = 1; tensor < dimensions[0].strides.size(); ++tensor) {
    if (std::abs(dimensions[0].strides[tensor]) <= 1) continue;
    for (size_t i = 1; i < dimensions.size(); ++i) {
      if (dimensions[i].strides[tensor] != 1) continue;
      std::swap(dimensions[1], dimensions[i]);
      return true;
    }
  }
  return false;
}

}  // namespace

void parallelFor(int64_t count, int64_t cost, const std::function<void(int64_t, int64_t)>& body) {
  if (count < 2 || count < leastParallelWork / std::max<int64_t>(cost, 1) || omp_in_parallel()) {
    body(0, count);
    return;
  }
#pragma omp parallel
  {
    const int64_t threads = omp_get_num_threads();
    const int64_t thread = omp_get_thread_num();
    const int64_t begin = count * thread / threads;
    const int64_t end = count * (thread + 1) / threads;
    if (begin < end) body(begin, end);
  }
}

void forEachTile(const std::vector<Strided>& tensors, const std::function<void(const Tile&)>& body,
                 int64_t cost) {
  std::vector<Dimension> dimensions = mergedDimensions(tensors);
  const int64_t widest = chooseTransposingRows(dimensions) ? transposedColumns : tileElements;
  // How far one tile reaches along each dimension.
  Shape reach(dimensions.size(), 1);
  reach[0] = std::min(dimensions[0].size, widest);
  reach[1] = std::min(dimensions[1].size, tileElements / reach[0]);
  Shape tiles(dimensions.size());
  for (size_t d = 0; d < tiles.size(); ++d) tiles[d] = (dimensions[d].size - 1) / reach[d] + 1;
  // A few tiles are made alike, so that they divide evenly among the threads.
  for (const size_t d : {0, 1}) {
    if (tiles[d] <= 4) reach[d] = (dimensions[d].size - 1) / tiles[d] + 1;
  }

  parallelFor(elementCount(tiles), reach[0] * reach[1] * cost, [&](int64_t begin, int64_t end) {
    for (int64_t index = begin; index < end; ++index) {
      std::array<int64_t, maxRank> start{};
      int64_t rest = index;
      for (size_t d = 0; d < tiles.size(); ++d) {
        start[d] = rest % tiles[d] * reach[d];
        rest /= tiles[d];
      }
      Tile tile{std::min(reach[1], dimensions[1].size - start[1]),
                std::min(reach[0], dimensions[0].size - start[0])};
      for (size_t t = 0; t < tensors.size(); ++t) {
        const Strided& tensor = tensors[t];
        int64_t offset = 0;
        for (size_t d = 0; d < tiles.size(); ++d) offset += start[d] * dimensions[d].strides[t];
        tile.sides[t] = {tensor.data + offset * static_cast<int64_t>(elementBytes(tensor.element)),
                         dimensions[1].strides[t], dimensions[0].strides[t]};
      }
      body(tile);
    }
  });
}

}  // namespace wick::compute::cpu

#include "engine/views/planes.h"

#include <algorithm>
#include <cmath>

#include "engine/graph/elements.h"

namespace wick {
namespace {

constexpr int64_t mostPerVector = 2048;
constexpr int64_t mostPerMatrixSide = 512;
constexpr int64_t mostPerPlaneSide = 96;
constexpr int64_t mostPlanes = 256;
constexpr int64_t mostPerPage = 1 << 17;

int64_t divideUp(int64_t a, int64_t b) {
  return a / b + (a % b != 0);
}

Planes arrange(const Tensor& view, bool colour, int64_t page) {
  Planes planes{.channels = colour ? 3 : 1};
  planes.height = view.size[view.size.size() - 2];
  planes.width = view.size.back();
  planes.total = view.count() / planes.height / planes.width / planes.channels;
  if (!colour && view.size.size() > 3) planes.perGroup = view.size[view.size.size() - 3];
  const int64_t side = planes.height == 1  ? mostPerVector
                       : planes.total == 1 ? mostPerMatrixSide
                                           : mostPerPlaneSide;
  planes.rowStep = divideUp(planes.height, side);
  planes.columnStep = divideUp(planes.width, side);
  if (view.size.size() > 2) {
    // Images keep their proportions.
    planes.rowStep = planes.columnStep = std::max(planes.rowStep, planes.columnStep);
  }
  planes.rows = divideUp(planes.height, planes.rowStep);
  planes.columns = divideUp(planes.width, planes.columnStep);
  planes.perPage = std::clamp<int64_t>(mostPerPage / (planes.rows * planes.columns), 1, mostPlanes);
  planes.first = std::clamp<int64_t>(page, 0, (planes.total - 1) / planes.perPage) * planes.perPage;
  planes.count = std::min(planes.perPage, planes.total - planes.first);
  return planes;
}

/// Reads lines along the smaller stride, so that a transposed plane costs no more than another.
void readPlane(const Graph& graph, const Tensor& view, const Planes& planes, int64_t plane,
               double* target, const Progress& progress) {
  const size_t rank = view.size.size();
  int64_t origin = view.offset;
  for (size_t d = rank - 2; d-- > 0; plane /= view.size[d]) {
    origin += plane % view.size[d] * view.stride[d];
  }
  struct Axis {
    int64_t count;
    int64_t stride;
    int64_t targetStride;
  };
  const auto axis = [](int64_t count, int64_t stride, int64_t step, int64_t targetStride) {
    return Axis{count, count > 1 ? stride * step : 0, targetStride};
  };
  Axis outer = axis(planes.rows, view.stride[rank - 2], planes.rowStep, planes.columns);
  Axis inner = axis(planes.columns, view.stride[rank - 1], planes.columnStep, 1);
  if (outer.count > 1 && outer.stride < inner.stride) std::swap(outer, inner);

  Tensor line{
      .type = view.type, .storage = view.storage, .size = {inner.count}, .stride = {inner.stride}};
  std::vector<double> values(inner.count);
  for (int64_t i = 0; i < outer.count; ++i) {
    progress.throwIfCancelled();
    line.offset = origin + i * outer.stride;
    readElements(graph, line, 0, inner.count, Scalar::Double, values.data());
    for (int64_t j = 0; j < inner.count; ++j) {
      target[i * outer.targetStride + j * inner.targetStride] = values[j];
    }
  }
}

void chooseRange(Planes& planes) {
  std::vector<double> sorted = planes.values;
  std::erase_if(sorted, [](double value) { return !std::isfinite(value); });
  if (sorted.empty()) return;
  std::sort(sorted.begin(), sorted.end());
  size_t outliers = planes.height == 1 ? 0 : sorted.size() / 500;
  // In a sparse tensor the outliers are all there is to see.
  if (sorted[outliers] == sorted[sorted.size() - 1 - outliers]) outliers = 0;
  planes.low = sorted[outliers];
  planes.high = sorted[sorted.size() - 1 - outliers];
  if (planes.height > 1 && planes.low < 0 && planes.high > 0) {
    planes.high = std::max(planes.high, -planes.low);
    planes.low = -planes.high;
  }
}

}  // namespace

Tensor pictureView(const Inventory& inventory, const View& view) {
  const Graph& graph = inventory.graph();
  Tensor tensor = viewOf(graph, view.node);
  if (view.module == noModule || tensor.size.size() != 2 || !tensor.isContiguous() ||
      (view.role != Role::Parameter && view.role != Role::Gradient)) {
    return tensor;
  }
  Shape size{tensor.size[0]};
  int64_t rest = tensor.size[1];
  for (const char* field : {"nInputPlane", "kH", "kW"}) {
    const int64_t extent =
        graph.field(inventory.modules()[view.module].node, field).toInteger().value_or(0);
    if (extent < 1 || rest % extent != 0) return tensor;
    size.push_back(extent);
    rest /= extent;
  }
  if (rest == 1) {
    tensor.stride = denseStrides(size);
    tensor.size = size;
  }
  return tensor;
}

int64_t Planes::elementOf(int64_t sample) const {
  const int64_t plane = first * channels + sample / (rows * columns);
  return (plane * height + sample / columns % rows * rowStep) * width +
         sample % columns * columnStep;
}

Planes readPlanes(const Graph& graph, const Tensor& view, int64_t page, const Progress& progress) {
  if (view.isEmpty()) return {};
  const bool colour =
      view.size.size() == 4 && view.size[1] == 3 && view.size[2] > 1 && view.size[3] > 1;
  const Tensor plain = squeezed(view, 2);
  Planes planes = arrange(plain, colour, page);
  const int64_t area = planes.rows * planes.columns;
  planes.values.resize(planes.count * planes.channels * area);
  for (int64_t i = 0; i < planes.count * planes.channels; ++i) {
    readPlane(graph, plain, planes, planes.first * planes.channels + i, &planes.values[i * area],
              progress);
  }
  chooseRange(planes);
  return planes;
}

}  // namespace wick

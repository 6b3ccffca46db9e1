#include "engine/edits/deliberate/scaled_planes.h"

#include <algorithm>
#include <cstring>

#include "engine/graph/elements.h"

namespace wick {
namespace {

/// Holds doubles.
class ScaledSource : public Source {
public:
  ScaledSource(Bytes doubles, PlaneLayout layout, std::vector<double> factors)
      : doubles_(std::move(doubles)), layout_(layout), factors_(std::move(factors)) {}

  void read(uint64_t offset, std::span<std::byte> target) const override {
    const uint64_t skip = offset % sizeof(double);
    std::vector<double> values((skip + target.size() + sizeof(double) - 1) / sizeof(double));
    doubles_.read(offset - skip, std::as_writable_bytes(std::span(values)));
    const auto first = static_cast<int64_t>(offset / sizeof(double));
    for (int64_t i = 0; i < std::ssize(values);) {
      const double factor = factors_.at(layout_.planeOf(first + i));
      const int64_t end = std::min(std::ssize(values), i + layout_.run - (first + i) % layout_.run);
      for (; i < end; ++i) values[i] *= factor;
    }
    std::memcpy(target.data(), std::as_bytes(std::span(values)).data() + skip, target.size());
  }

private:
  Bytes doubles_;
  PlaneLayout layout_;
  std::vector<double> factors_;
};

}  // namespace

Bytes scaledBytes(const Graph& graph, const Tensor& view, PlaneLayout layout,
                  std::vector<double> factors) {
  const Scalar scalar = view.type.scalar;
  Bytes doubles = castBytes(denseBytes(graph, view), scalar, Scalar::Double);
  return castBytes({std::make_shared<ScaledSource>(std::move(doubles), layout, std::move(factors))},
                   Scalar::Double, scalar);
}

}  // namespace wick

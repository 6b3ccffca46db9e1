#include "engine/compute/cpu/unfolding.h"

#include <algorithm>

#include "engine/compute/cpu/gemm.h"
#include "engine/compute/cpu/geometry.h"
#include "engine/compute/cpu/kernels.h"
#include "engine/compute/cpu/tiles.h"

namespace wick::compute::cpu {
namespace {

/// The unfolded image is made this many elements at a time, so that it stays in the cache.
constexpr int64_t unfoldedElements = int64_t{1} << 19;
constexpr int64_t leastUnfoldedRows = 64;

/// Everything is channels-last. A row of the unfolded image holds one output pixel's taps, and for
/// each tap the planes of one group; so does a row of the weight.
template <class T>
class Unfolding {
public:
  Unfolding(Arena& arena, const ConvolutionTensors& tensors)
      : tensors_(tensors),
        geometry_(tensors.window, tensors.x.shape, tensors.y.shape),
        inputPlanes_(tensors.weight.shape[1]),
        outputPlanes_(tensors.weight.shape[0] / tensors.groups),
        rowLength_(geometry_.taps() * inputPlanes_),
        pixels_(tensors.y.count() / tensors.y.shape[1]),
        maxRows_(std::min(pixels_, std::max(unfoldedElements / rowLength_,
                                            std::min(leastUnfoldedRows, outputPlanes_)))),
        rows_(allocate(arena, {tensors.x.element, {maxRows_, rowLength_}}, rowMajor(2))) {}

  void run(ConvolutionPass pass) const {
    if (pass == ConvolutionPass::InputGradient) fill(tensors_.x, 0);
    for (int64_t group = 0; group < tensors_.groups; ++group) {
      for (int64_t first = 0; first < pixels_; first += maxRows_) {
        runPart(pass, {group, first, std::min(maxRows_, pixels_ - first)});
      }
    }
  }

private:
  /// One group's planes of some consecutive output pixels.
  struct Part {
    int64_t group, first, count;
  };

  void runPart(ConvolutionPass pass, const Part& part) const {
    const int64_t yStride = tensors_.y.shape[1];
    T* y = tensors_.y.as<T>() + part.first * yStride + part.group * outputPlanes_;
    T* weight = tensors_.weight.as<T>() + part.group * outputPlanes_ * rowLength_;
    T* rows = rows_.as<T>();
    switch (pass) {
      case ConvolutionPass::Forward:
        unfold(part);
        return multiply(Gemm<T>{part.count,
                                outputPlanes_,
                                rowLength_,
                                {rows, rowLength_},
                                {weight, rowLength_, true},
                                y,
                                yStride});
      case ConvolutionPass::InputGradient:
        multiply(Gemm<T>{part.count,
                         rowLength_,
                         outputPlanes_,
                         {y, yStride},
                         {weight, rowLength_},
                         rows,
                         rowLength_});
        return fold(part);
      case ConvolutionPass::WeightGradient:
        if (isPointwise()) {
          rows = planesAt(part.first, 0);
        } else {
          unfold(part);
        }
        return multiply(Gemm<T>{outputPlanes_,
                                rowLength_,
                                part.count,
                                {y, yStride, true},
                                {rows, rowLength_},
                                weight,
                                rowLength_,
                                part.first > 0});
    }
  }

  /// The image is then its own unfolding.
  bool isPointwise() const {
    return tensors_.groups == 1 && std::ranges::all_of(tensors_.window, [](const WindowAxis& axis) {
             return axis.size == 1 && axis.stride == 1 && axis.padBefore == 0 && axis.padAfter == 0;
           });
  }

  T* planesAt(int64_t inputPixel, int64_t group) const {
    return tensors_.x.as<T>() + inputPixel * tensors_.x.shape[1] + group * inputPlanes_;
  }

  void unfold(const Part& part) const {
    parallelFor(part.count, rowLength_, [&](int64_t begin, int64_t end) {
      for (int64_t i = begin; i < end; ++i) {
        T* row = rows_.as<T>() + i * rowLength_;
        std::fill_n(row, rowLength_, T{0});
        geometry_.forEachTap(part.first + i, [&](int64_t tap, int64_t pixel) {
          std::copy_n(planesAt(pixel, part.group), inputPlanes_, row + tap * inputPlanes_);
        });
      }
    });
  }

  /// Adds the rows back into the image. Windows overlap, so threads divide the planes.
  void fold(const Part& part) const {
    constexpr int64_t strip = 32;
    const int64_t strips = (inputPlanes_ - 1) / strip + 1;
    parallelFor(strips, part.count * geometry_.taps() * strip, [&](int64_t begin, int64_t end) {
      const int64_t firstPlane = begin * strip;
      const int64_t endPlane = std::min(end * strip, inputPlanes_);
      for (int64_t i = 0; i < part.count; ++i) {
        geometry_.forEachTap(part.first + i, [&](int64_t tap, int64_t pixel) {
          const T* from = rows_.as<T>() + i * rowLength_ + tap * inputPlanes_;
          T* to = planesAt(pixel, part.group);
#pragma omp simd
          for (int64_t plane = firstPlane; plane < endPlane; ++plane) to[plane] += from[plane];
        });
      }
    });
  }

  const ConvolutionTensors& tensors_;
  Geometry geometry_;
  int64_t inputPlanes_;   ///< Per group.
  int64_t outputPlanes_;  ///< Per group.
  int64_t rowLength_;
  int64_t pixels_;
  int64_t maxRows_;
  Array rows_;
};

}  // namespace

void convolveByUnfolding(Arena& arena, ConvolutionPass pass, ConvolutionTensors tensors) {
  const Array weight = tensors.weight;
  const bool writesWeight = pass == ConvolutionPass::WeightGradient;
  tensors.weight = writesWeight ? allocate(arena, {weight.element, weight.shape}, tensors.x.layout)
                                : inChannelsLast(arena, weight);
  withReal(weight.element, [&]<class T>(T) { Unfolding<T>(arena, tensors).run(pass); });
  if (writesWeight) copy(tensors.weight, weight);
}

}  // namespace wick::compute::cpu

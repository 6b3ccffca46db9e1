#pragma once

#include <algorithm>
#include <array>

#include "engine/compute/cuda/kernels/launch.h"

namespace wick::compute::cuda::kernels {

/// A window sliding over one plane, always in three dimensions: missing ones have size 1. Pixels
/// and taps are numbered row-major.
class Sliding {
public:
  Sliding(const Window& window, const Shape& input, const Shape& output) {
    for (size_t i = 0; i < window.size(); ++i) {
      axes_[3 - window.size() + i] = {window[i], input[i + 2], output[i + 2]};
    }
  }

  WICK_KERNEL int64_t inputs() const { return axes_[0].input * axes_[1].input * axes_[2].input; }
  WICK_KERNEL int64_t outputs() const {
    return axes_[0].output * axes_[1].output * axes_[2].output;
  }
  WICK_KERNEL int64_t taps() const { return axes_[0].size * axes_[1].size * axes_[2].size; }

  /// The input pixel under a tap of an output's window, or -1 in the padding.
  WICK_KERNEL int64_t inputAt(int64_t output, int64_t tap) const {
    int64_t pixel = 0;
    int64_t stride = 1;
    WICK_UNROLL
    for (int i = 2; i >= 0; --i) {
      const Axis& axis = axes_[i];
      const int64_t at = axis.start(output % axis.output) + tap % axis.size * axis.dilation;
      if (at < 0 || at >= axis.input) return -1;
      pixel += at * stride;
      stride *= axis.input;
      output /= axis.output;
      tap /= axis.size;
    }
    return pixel;
  }

  /// Calls `visit(tap, input)` for the taps of an output's window that lie inside the image.
  template <class Visit>
  WICK_KERNEL void forEachInput(int64_t output, const Visit& visit) const {
    const Axis& rows = axes_[1];
    const Axis& columns = axes_[2];
    forEachLink({axes_[0].linksOfOutput(output / columns.output / rows.output),
                 rows.linksOfOutput(output / columns.output % rows.output),
                 columns.linksOfOutput(output % columns.output)},
                rows.input, columns.input, visit);
  }

  /// Calls `visit(tap, output)` for the windows that have a tap on an input pixel.
  template <class Visit>
  WICK_KERNEL void forEachOutput(int64_t input, const Visit& visit) const {
    const Axis& rows = axes_[1];
    const Axis& columns = axes_[2];
    forEachLink({axes_[0].linksOfInput(input / columns.input / rows.input),
                 rows.linksOfInput(input / columns.input % rows.input),
                 columns.linksOfInput(input % columns.input)},
                rows.output, columns.output, visit);
  }

  /// What an average divides by: the taps inside the image, or inside the padded image. At least 1.
  WICK_KERNEL int64_t divisor(int64_t output, bool countingPadding) const {
    int64_t count = 1;
    WICK_UNROLL
    for (int i = 2; i >= 0; --i) {
      const Axis& axis = axes_[i];
      const int64_t start = axis.start(output % axis.output);
      const int64_t begin = countingPadding || start > 0 ? start : 0;
      const int64_t end =
          std::min(start + axis.size, axis.input + (countingPadding ? axis.padAfter : 0));
      if (end <= begin) return 1;
      count *= end - begin;
      output /= axis.output;
    }
    return count;
  }

private:
  /// Along one axis, `count` taps and the coordinates that they link to, both evenly spaced.
  struct Links {
    int64_t count = 0;
    int64_t tap = 0;
    int64_t tapStep = 1;
    int64_t at = 0;
    int64_t step = 1;
  };

  struct Axis : WindowAxis {
    int64_t input = 1;
    int64_t output = 1;

    WICK_KERNEL int64_t start(int64_t window) const { return window * stride - padBefore; }

    WICK_KERNEL Links linksOfOutput(int64_t window) const {
      const int64_t origin = start(window);
      if (origin >= input) return {};
      const int64_t first = origin < 0 ? (dilation - 1 - origin) / dilation : 0;
      const int64_t last = std::min(size - 1, (input - 1 - origin) / dilation);
      return {last - first + 1, first, 1, origin + first * dilation, dilation};
    }

    /// The solutions of window * stride + tap * dilation = pixel + padBefore.
    WICK_KERNEL Links linksOfInput(int64_t pixel) const {
      const int64_t padded = pixel + padBefore;
      const int64_t reach = padded - (size - 1) * dilation;
      const int64_t last = std::min(output - 1, padded / stride);
      Links links;
      for (int64_t window = reach > 0 ? (reach + stride - 1) / stride : 0; window <= last;
           ++window) {
        const int64_t distance = padded - window * stride;
        if (distance % dilation != 0) continue;
        if (links.count == 1) {
          links.step = window - links.at;
          links.tapStep = distance / dilation - links.tap;
          links.count = (last - links.at) / links.step + 1;
          break;
        }
        links = {1, distance / dilation, 1, window, 1};
      }
      return links;
    }
  };

  template <class Visit>
  WICK_KERNEL void forEachLink(const std::array<Links, 3>& links, int64_t height, int64_t width,
                               const Visit& visit) const {
    const Links& frames = links[0];
    const Links& rows = links[1];
    const Links& columns = links[2];
    for (int64_t f = 0; f < frames.count; ++f) {
      for (int64_t r = 0; r < rows.count; ++r) {
        const int64_t tapRow =
            (frames.tap + f * frames.tapStep) * axes_[1].size + rows.tap + r * rows.tapStep;
        const int64_t row = (frames.at + f * frames.step) * height + rows.at + r * rows.step;
        for (int64_t c = 0; c < columns.count; ++c) {
          visit(tapRow * axes_[2].size + columns.tap + c * columns.tapStep,
                row * width + columns.at + c * columns.step);
        }
      }
    }
  }

  std::array<Axis, 3> axes_{};
};

}  // namespace wick::compute::cuda::kernels

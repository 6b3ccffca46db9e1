#include "engine/compute/cpu/winograd.h"

#include <omp.h>

#include <algorithm>

#include "engine/compute/cpu/subnormals.h"
#include "engine/compute/cpu/tiles.h"

#ifdef __x86_64__
#define WICK_AVX2 gnu::target("avx2,fma")
#else
#define WICK_AVX2
#endif

namespace wick::compute::cpu {
namespace {

using Vector [[gnu::vector_size(32), gnu::aligned(4), gnu::may_alias]] = float;
constexpr int64_t lanes = 8;
/// The points of a transformed tile, which is 4x4.
constexpr int64_t points = 16;
/// The products of this many tiles and output planes fill the registers.
constexpr int64_t tilesAtOnce = 6;
constexpr int64_t panel = 2 * lanes;
/// So many tiles go through all three steps together, while they are in the cache.
constexpr int64_t block = 8 * tilesAtOnce;

Vector& vectorAt(float* address) {
  return *reinterpret_cast<Vector*>(address);
}

/// One axis of the images. A tile writes at `start` and one dilation further.
struct Axis {
  Axis(const WindowAxis& window, bool isForward, int64_t from, int64_t to)
      : dilation(window.dilation),
        padding(isForward ? window.padBefore : 2 * dilation - window.padBefore),
        read(from),
        written(to) {
    for (int64_t start = 0; start < written; ++start) {
      if (start / dilation % 2 == 0) starts.push_back(start);
    }
  }

  int64_t dilation, padding, read, written;
  Shape starts;
};

/// The gradient of the input is a convolution too: of the output's, with the filters turned round.
class Winograd {
public:
  Winograd(Arena& arena, bool isForward, const ConvolutionTensors& tensors, const Array* bias)
      : arena_(arena),
        isForward_(isForward),
        from_(isForward ? tensors.x : tensors.y),
        to_(isForward ? tensors.y : tensors.x),
        weight_(tensors.weight),
        bias_(bias),
        inputs_(from_.shape[1]),
        outputs_(to_.shape[1]),
        down_(tensors.window[0], isForward, from_.shape[2], to_.shape[2]),
        across_(tensors.window[1], isForward, from_.shape[3], to_.shape[3]),
        tiles_(to_.shape[0] * std::ssize(down_.starts) * std::ssize(across_.starts)),
        zeros_(std::max(inputs_, outputs_)) {}

  /// Transforming the filters costs as much as a few dozen tiles, and more once they outgrow the
  /// cache. On a small image with a wide dilation, most of each tile falls outside.
  bool pays() const {
    return inputs_ >= 2 * lanes && inputs_ % lanes == 0 && outputs_ % panel == 0 &&
           tiles_ >= std::max({2 * block, inputs_, outputs_}) &&
           5 * tiles_ <= 2 * (to_.count() / outputs_);
  }

  bool run() {
    const WithoutSubnormals quickly;
    filters_ = floats(points * inputs_ * outputs_);
    parallelFor(outputs_ / panel, points * inputs_ * panel, [&](int64_t begin, int64_t end) {
      for (int64_t first = begin * panel; first < end * panel; first += panel)
        transformFilters(first);
    });
    const int64_t room = points * (strideOf(inputs_) + strideOf(outputs_)) + outputs_;
    const Array scratch = floats(omp_get_max_threads() * room);
    bool isFinite = true;
#pragma omp parallel for schedule(dynamic, 2) reduction(&& : isFinite)
    for (int64_t first = 0; first < tiles_; first += block)
      isFinite = isFinite && runBlock(first, scratch.as<float>() + omp_get_thread_num() * room);
    return isFinite;
  }

private:
  struct Tile {
    int64_t image, row, column;
  };

  /// From one point of a block to the next. The gap keeps them in different sets of the cache.
  static int64_t strideOf(int64_t planes) { return block * planes + panel; }

  Array floats(int64_t count) const { return allocate(arena_, {Element::Float, {count}}, {0}); }

  Tile tileAt(int64_t index) const {
    const int64_t line = index / std::ssize(across_.starts);
    return {line / std::ssize(down_.starts), down_.starts[line % std::ssize(down_.starts)],
            across_.starts[index % std::ssize(across_.starts)]};
  }

  /// By point, then panel of outputs, then input.
  float* filtersAt(int64_t point, int64_t firstOutput) const {
    return filters_.as<float>() + (point * outputs_ + firstOutput) * inputs_;
  }

  [[WICK_AVX2]] void transformFilters(int64_t firstOutput) const {
    const Shape& strides = weight_.strides;
    const int64_t perOutput = strides[isForward_ ? 0 : 1];
    for (int64_t input = 0; input < inputs_; ++input) {
      for (int64_t part = 0; part < panel; part += lanes) {
        const float* filter = weight_.as<float>() + (firstOutput + part) * perOutput +
                              input * strides[isForward_ ? 1 : 0];
        Vector g[3][3];
        for (int64_t tap = 0; tap < 9; ++tap) {
          const int64_t turned = isForward_ ? tap : 8 - tap;
          const float* from = filter + turned / 3 * strides[2] + turned % 3 * strides[3];
          for (int lane = 0; lane < lanes; ++lane)
            g[tap / 3][tap % 3][lane] = from[lane * perOutput];
        }
        Vector rows[4][3];
        for (int c = 0; c < 3; ++c) {
          rows[0][c] = g[0][c];
          rows[1][c] = (g[0][c] + g[2][c] + g[1][c]) * 0.5F;
          rows[2][c] = (g[0][c] + g[2][c] - g[1][c]) * 0.5F;
          rows[3][c] = g[2][c];
        }
        for (int64_t r = 0; r < 4; ++r) {
          const Vector* v = rows[r];
          const Vector row[4]{v[0], (v[0] + v[2] + v[1]) * 0.5F, (v[0] + v[2] - v[1]) * 0.5F, v[2]};
          for (int64_t c = 0; c < 4; ++c)
            vectorAt(filtersAt(4 * r + c, firstOutput) + input * panel + part) = row[c];
        }
      }
    }
  }

  bool runBlock(int64_t first, float* scratch) {
    float* const terms = scratch;
    float* const products = terms + points * strideOf(inputs_);
    float* const spare = products + points * strideOf(outputs_);
    const int64_t count = std::min(block, tiles_ - first);
    // The last tile is repeated to fill the registers.
    const int64_t filled = (count + tilesAtOnce - 1) / tilesAtOnce * tilesAtOnce;
    for (int64_t i = 0; i < filled; ++i)
      transformInput(tileAt(first + std::min(i, count - 1)), terms + i * inputs_);
    for (int64_t point = 0; point < points; ++point) {
      multiply(terms + point * strideOf(inputs_), point, filled,
               products + point * strideOf(outputs_));
    }
    bool isFinite = true;
    for (int64_t i = 0; i < count && isFinite; ++i)
      isFinite = transformOutput(tileAt(first + i), products + i * outputs_, spare);
    return isFinite;
  }

  [[WICK_AVX2]] void transformInput(const Tile& tile, float* terms) {
    float* pixels[4][4];
    for (int64_t r = 0; r < 4; ++r) {
      const int64_t row = tile.row - down_.padding + r * down_.dilation;
      for (int64_t c = 0; c < 4; ++c) {
        const int64_t column = tile.column - across_.padding + c * across_.dilation;
        const bool isInside = row >= 0 && row < down_.read && column >= 0 && column < across_.read;
        const int64_t pixel = (tile.image * down_.read + row) * across_.read + column;
        pixels[r][c] = isInside ? from_.as<float>() + pixel * inputs_ : zeros_.data();
      }
    }
    const int64_t planes = inputs_;
    const int64_t stride = strideOf(planes);
    for (int64_t plane = 0; plane < planes; plane += lanes) {
      Vector rows[4][4];
#pragma GCC unroll 4
      for (int c = 0; c < 4; ++c) {
        const Vector second = vectorAt(pixels[1][c] + plane);
        const Vector third = vectorAt(pixels[2][c] + plane);
        rows[0][c] = vectorAt(pixels[0][c] + plane) - third;
        rows[1][c] = second + third;
        rows[2][c] = third - second;
        rows[3][c] = second - vectorAt(pixels[3][c] + plane);
      }
#pragma GCC unroll 4
      for (int64_t r = 0; r < 4; ++r) {
        float* const to = terms + 4 * r * stride + plane;
        vectorAt(to) = rows[r][0] - rows[r][2];
        vectorAt(to + stride) = rows[r][1] + rows[r][2];
        vectorAt(to + 2 * stride) = rows[r][2] - rows[r][1];
        vectorAt(to + 3 * stride) = rows[r][1] - rows[r][3];
      }
    }
  }

  [[WICK_AVX2]] void multiply(const float* terms, int64_t point, int64_t count,
                              float* products) const {
    const int64_t inputs = inputs_;
    const int64_t outputs = outputs_;
    for (int64_t output = 0; output < outputs; output += panel) {
      float* const filters = filtersAt(point, output);
      for (int64_t first = 0; first < count; first += tilesAtOnce) {
        Vector sums[tilesAtOnce][2]{};
        const float* const rows = terms + first * inputs;
#pragma GCC unroll 2
        for (int64_t input = 0; input < inputs; ++input) {
          const Vector low = vectorAt(filters + input * panel);
          const Vector high = vectorAt(filters + input * panel + lanes);
#pragma GCC unroll 6
          for (int64_t i = 0; i < tilesAtOnce; ++i) {
            sums[i][0] += rows[i * inputs + input] * low;
            sums[i][1] += rows[i * inputs + input] * high;
          }
        }
#pragma GCC unroll 6
        for (int64_t i = 0; i < tilesAtOnce; ++i) {
          vectorAt(products + (first + i) * outputs + output) = sums[i][0];
          vectorAt(products + (first + i) * outputs + output + lanes) = sums[i][1];
        }
      }
    }
  }

  /// Pixels outside the image go to `spare`. Returns whether all are finite.
  [[WICK_AVX2]] bool transformOutput(const Tile& tile, float* products, float* spare) {
    float* pixels[2][2];
    for (int64_t r = 0; r < 2; ++r) {
      const int64_t row = tile.row + r * down_.dilation;
      for (int64_t c = 0; c < 2; ++c) {
        const int64_t column = tile.column + c * across_.dilation;
        const int64_t pixel = (tile.image * down_.written + row) * across_.written + column;
        const bool isInside = row < down_.written && column < across_.written;
        pixels[r][c] = isInside ? to_.as<float>() + pixel * outputs_ : spare;
      }
    }
    float* const bias = bias_ ? bias_->as<float>() : zeros_.data();
    const int64_t planes = outputs_;
    const int64_t stride = strideOf(planes);
    Vector nans{};
    for (int64_t plane = 0; plane < planes; plane += lanes) {
      Vector rows[2][4];
#pragma GCC unroll 4
      for (int64_t c = 0; c < 4; ++c) {
        float* const from = products + c * stride + plane;
        const Vector second = vectorAt(from + 4 * stride);
        const Vector third = vectorAt(from + 8 * stride);
        rows[0][c] = vectorAt(from) + (second + third);
        rows[1][c] = (second - third) - vectorAt(from + 12 * stride);
      }
      const Vector offset = vectorAt(bias + plane);
#pragma GCC unroll 2
      for (int r = 0; r < 2; ++r) {
        const Vector left = rows[r][0] + (rows[r][1] + rows[r][2]) + offset;
        const Vector right = (rows[r][1] - rows[r][2]) - rows[r][3] + offset;
        vectorAt(pixels[r][0] + plane) = left;
        vectorAt(pixels[r][1] + plane) = right;
        nans += (left + right) * 0.0F;
      }
    }
    float sum = 0;
    for (int lane = 0; lane < lanes; ++lane) sum += nans[lane];
    return sum == 0;
  }

  Arena& arena_;
  bool isForward_;
  const Array& from_;
  const Array& to_;
  const Array& weight_;
  const Array* bias_;
  int64_t inputs_;
  int64_t outputs_;
  Axis down_;
  Axis across_;
  int64_t tiles_;
  std::vector<float> zeros_;
  Array filters_;
};

}  // namespace

bool convolveByWinograd(Arena& arena, ConvolutionPass pass, const ConvolutionTensors& tensors,
                        const Array* bias) {
  const auto fits = [](const WindowAxis& axis) { return axis.size == 3 && axis.stride == 1; };
  if (pass == ConvolutionPass::WeightGradient || tensors.groups != 1 ||
      tensors.window.size() != 2 || !std::ranges::all_of(tensors.window, fits))
    return false;
  Winograd winograd(arena, pass == ConvolutionPass::Forward, tensors, bias);
  return winograd.pays() && winograd.run();
}

}  // namespace wick::compute::cpu

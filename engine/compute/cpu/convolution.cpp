// Chooses how each convolution runs. Most in float go to oneDNN. Double, and windows that oneDNN
// does not take, are unfolded.

#include <algorithm>
#include <utility>

#include "engine/compute/cpu/gemm.h"
#include "engine/compute/cpu/kernels.h"
#include "engine/compute/cpu/onednn.h"
#include "engine/compute/cpu/subnormals.h"
#include "engine/compute/cpu/tiles.h"
#include "engine/compute/cpu/unfolding.h"
#include "engine/compute/cpu/winograd.h"

namespace wick::compute::cpu {
namespace {

/// Whether each window is one pixel of the image, and some pixels lie between the windows.
bool skipsPixels(const Window& window) {
  return std::ranges::all_of(window,
                             [](const WindowAxis& axis) {
                               return axis.size == 1 && axis.padBefore == 0 && axis.padAfter == 0;
                             }) &&
         std::ranges::any_of(window, [](const WindowAxis& axis) { return axis.stride > 1; });
}

/// Runs such a convolution on a copy of the pixels that it uses. oneDNN would make that copy too,
/// but version 2.6 writes past its scratch memory unless the planes fill whole vectors.
void convolveUsedPixels(const KernelCall& call, ConvolutionPass pass,
                        const ConvolutionTensors& tensors, const Array* bias) {
  Strided used = tensors.x;
  for (size_t axis = 2; axis < used.shape.size(); ++axis) {
    used.shape[axis] = tensors.y.shape[axis];
    used.strides[axis] *= tensors.window[axis - 2].stride;
  }
  const Array dense = allocate(call.arena, {used.element, used.shape}, tensors.x.layout);
  if (pass != ConvolutionPass::InputGradient) copy(used, dense);
  const Window window(tensors.window.size());
  call.oneDnn.convolve(pass, {window, tensors.groups, dense, tensors.weight, tensors.y}, bias);
  if (pass != ConvolutionPass::InputGradient) return;
  fill(tensors.x, 0);
  copy(dense, used);
}

/// The direct kernels for AVX2 take at most three pixels of padding beside a row, and unfolding is
/// several times slower. So this pads a copy of the image. Returns false where that would not help.
bool convolvePaddedCopy(const KernelCall& call, ConvolutionPass pass,
                        const ConvolutionTensors& tensors, const Array* bias) {
  Window window = tensors.window;
  const int64_t before = std::exchange(window.back().padBefore, 0);
  const int64_t after = std::exchange(window.back().padAfter, 0);
  if (std::max(before, after) <= 3 || !call.oneDnn.unfolds(pass, tensors, bias)) return false;

  const Array& x = tensors.x;
  ValueType type{x.element, x.shape};
  type.shape.back() += before + after;
  const Array padded = allocate(call.arena, type, x.layout);
  const ConvolutionTensors wider{window, tensors.groups, padded, tensors.weight, tensors.y};
  if (!OneDnn::supports(window, padded, tensors.y) || call.oneDnn.unfolds(pass, wider, bias))
    return false;

  const int64_t planes = x.shape[1];
  const int64_t length = x.shape.back() * planes;
  const auto forEachRow = [&](auto visit) {
    parallelFor(x.count() / length, length, [&](int64_t begin, int64_t end) {
      for (int64_t row = begin; row < end; ++row) {
        visit(x.as<float>() + row * length,
              padded.as<float>() + (row * type.shape.back() + before) * planes);
      }
    });
  };
  if (pass != ConvolutionPass::InputGradient) {
    forEachRow([&](const float* row, float* inside) {
      std::fill_n(inside - before * planes, before * planes, 0.0F);
      std::fill_n(std::copy_n(row, length, inside), after * planes, 0.0F);
    });
  }
  call.oneDnn.convolve(pass, wider, bias);
  if (pass == ConvolutionPass::InputGradient)
    forEachRow([&](float* row, const float* inside) { std::copy_n(inside, length, row); });
  return true;
}

void convolveFloats(const KernelCall& call, ConvolutionPass pass, const ConvolutionTensors& tensors,
                    const Array* bias) {
  // With many planes, the gradient of the weight is one large product with a transposed matrix.
  if (pass == ConvolutionPass::WeightGradient && tensors.groups == 1 &&
      std::min(tensors.x.shape[1], tensors.y.shape[1]) >= 64 && blasTransposesFaster()) {
    const WithoutSubnormals quickly;
    return convolveByUnfolding(call.arena, pass, tensors);
  }
  if (skipsPixels(tensors.window)) return convolveUsedPixels(call, pass, tensors, bias);
  // AVX-512 doubles the speed of oneDNN's direct kernels, which is all that Winograd's gains.
  if (OneDnn::stopsAtAvx2() && convolveByWinograd(call.arena, pass, tensors, bias)) return;
  if (!convolvePaddedCopy(call, pass, tensors, bias)) call.oneDnn.convolve(pass, tensors, bias);
}

void convolve(const KernelCall& call, ConvolutionPass pass, const ConvolutionTensors& tensors) {
  const Array* bias = call.operands.size() > 2 ? &call.operands[2] : nullptr;
  if (OneDnn::supports(tensors.window, tensors.x, tensors.y) && OneDnn::supports(tensors.weight)) {
    const bool forward = pass == ConvolutionPass::Forward;
    convolveFloats(call, pass, tensors, forward ? bias : nullptr);
    if (forward) return;
  } else {
    convolveByUnfolding(call.arena, pass, tensors);
  }
  if (bias) addBias(call.arena, pass == ConvolutionPass::Forward ? tensors.y : tensors.x, *bias);
}

/// With a few output planes, as in the last layer of a network that makes a picture, most of each
/// vector would idle.
bool hasFewOutputs(const Convolution& settings, const Array& weight) {
  const WindowAxis& across = settings.window.back();
  return weight.isFloat() && settings.groups == 1 && weight.shape[0] <= 4 &&
         weight.shape[1] >= 16 && across.size >= 3 &&
         weight.shape[0] * across.size <= weight.shape[1] && across.stride == 1;
}

/// Gives each column of the window planes of its own, and then adds those up, each shifted.
void convolveByColumns(const KernelCall& call, const Window& window, const Array& x,
                       const Array& y) {
  const WindowAxis across = window.back();
  Window column = window;
  column.back() = {};
  const size_t last = y.shape.size() - 1;
  Layout columnsFirst = rowMajor(y.shape.size());
  std::rotate(columnsFirst.begin(), columnsFirst.end() - 1, columnsFirst.end());
  Array weight = inLayout(call.arena, call.operands[1], columnsFirst);
  const int64_t planes = y.shape[1];
  weight.shape[0] *= std::exchange(weight.shape[last], 1);
  weight.layout = rowMajor(y.shape.size());
  weight.strides = stridesOf(weight.shape, weight.layout);
  ValueType type{y.element, y.shape};
  type.shape[1] = weight.shape[0];
  type.shape[last] = x.shape[last];
  const Array terms = allocate(call.arena, type, y.layout);
  convolve({call.arena, call.oneDnn, {x, weight}, type}, ConvolutionPass::Forward,
           {column, 1, x, weight, terms});

  const float* bias = call.operands.size() > 2 ? call.operands[2].as<float>() : nullptr;
  const int64_t width = y.shape[last];
  parallelFor(y.count() / planes, planes * across.size, [&](int64_t begin, int64_t end) {
    for (int64_t pixel = begin; pixel < end; ++pixel) {
      const float* row = terms.as<float>() + pixel / width * x.shape[last] * type.shape[1];
      const int64_t first = pixel % width - across.padBefore;
      for (int64_t plane = 0; plane < planes; ++plane) {
        float sum = bias ? bias[plane] : 0;
        for (int64_t tap = 0, at = first; tap < across.size; ++tap, at += across.dilation) {
          if (at >= 0 && at < x.shape[last]) sum += row[at * type.shape[1] + tap * planes + plane];
        }
        y.as<float>()[pixel * planes + plane] = sum;
      }
    }
  });
}

Array image(const KernelCall& call, size_t operand) {
  return inChannelsLast(call.arena, call.operands[operand]);
}

Array newImage(const KernelCall& call) {
  return allocate(call.arena, call.result, channelsLast(call.result.shape.size()));
}

}  // namespace

Array compute(const Convolution& settings, const KernelCall& call) {
  Array y = newImage(call);
  if (hasFewOutputs(settings, call.operands[1])) {
    convolveByColumns(call, settings.window, image(call, 0), y);
  } else {
    convolve(call, ConvolutionPass::Forward,
             {settings.window, settings.groups, image(call, 0), call.operands[1], y});
  }
  return y;
}

Array compute(const TransposedConvolution& settings, const KernelCall& call) {
  Array y = newImage(call);
  convolve(call, ConvolutionPass::InputGradient,
           {settings.window, settings.groups, y, call.operands[1], image(call, 0)});
  return y;
}

Array compute(const ConvolutionWeightGradient& settings, const KernelCall& call) {
  Array gradient = allocate(call.arena, call.result, rowMajor(call.result.shape.size()));
  convolve(call, ConvolutionPass::WeightGradient,
           {settings.window, settings.groups, image(call, 0), gradient, image(call, 1)});
  return gradient;
}

}  // namespace wick::compute::cpu

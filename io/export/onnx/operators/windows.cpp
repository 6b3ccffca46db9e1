// Convolution and pooling.

#include <algorithm>
#include <limits>

#include "io/export/onnx/operators.h"

namespace wick::onnx {

using namespace compute;

namespace {

/// Before a window's axes come the batch and the planes.
constexpr size_t leadingAxes = 2;
constexpr double lowest = -std::numeric_limits<double>::infinity();

Shape column(const Window& window, int64_t WindowAxis::* setting) {
  Shape values;
  for (const WindowAxis& along : window) values.push_back(along.*setting);
  return values;
}

/// As ONNX lists them: all that come before, then all that come after.
Shape padsOf(const Window& window, size_t leading = 0) {
  Shape pads;
  for (const auto side : {&WindowAxis::padBefore, &WindowAxis::padAfter}) {
    pads.resize(pads.size() + leading);
    for (const WindowAxis& along : window) pads.push_back(along.*side);
  }
  return pads;
}

bool isPadded(const Window& window) {
  return padsOf(window) != Shape(2 * window.size());
}

Attributes attributesOf(const Window& window) {
  Attributes attributes{{"kernel_shape", column(window, &WindowAxis::size)},
                        {"strides", column(window, &WindowAxis::stride)},
                        {"pads", padsOf(window)}};
  if (const Shape dilations = column(window, &WindowAxis::dilation);
      dilations != Shape(window.size(), 1)) {
    attributes["dilations"] = dilations;
  }
  return attributes;
}

std::string padded(Translator& t, const std::string& x, const Window& window, double value) {
  if (!isPadded(window)) return x;
  Builder& builder = t.builder();
  return builder.node("Pad",
                      {x, builder.integers(padsOf(window, leadingAxes)), builder.real(value)});
}

/// Ceil mode as padding at the end, because runtimes disagree on what `ceil_mode` means.
struct FlooredWindow {
  /// With it, rounding down gives every window that touches the image.
  Window window;
  /// Its `padAfter` counts the further windows, which lie wholly outside.
  Window outside;
};

FlooredWindow flooredWindow(Translator& t, const Window& window, Rounding rounding) {
  FlooredWindow result{window, Window(window.size())};
  if (rounding == Rounding::Floor) return result;
  const bool keepsOutside = rounding == Rounding::Ceil || !isPadded(window);
  const Sizes from = t.inputShape(0);
  const Sizes to = t.outputShape();
  for (size_t i = 0; i < window.size(); ++i) {
    WindowAxis& along = result.window[i];
    const Size& size = from[leadingAxes + i];
    const auto missing = [&] {
      const int64_t room = size.front() + along.padBefore + along.padAfter - along.span();
      return to[leadingAxes + i].front() - (room < 0 ? 0 : room / along.stride + 1);
    };
    if (isFixed(size) && missing() == 0) continue;
    const int64_t wanted = along.padAfter + along.stride - 1;
    along.padAfter = std::min(wanted, along.span() - 1);
    if (keepsOutside && along.padAfter < wanted) {
      if (!isFixed(size)) t.throwNotFree();
      result.outside[i].padAfter = missing();
    }
  }
  return result;
}

std::string maxPool(Translator& t, Window window) {
  std::string x = t.input(0);
  // ONNX Runtime wants less padding than the kernel has taps, however far a dilated one spans.
  if (std::any_of(window.begin(), window.end(), [](const WindowAxis& along) {
        return std::max(along.padBefore, along.padAfter) >= along.size;
      })) {
    x = padded(t, x, window, lowest);
    for (WindowAxis& along : window) along.padBefore = along.padAfter = 0;
  }
  return t.builder().node("MaxPool", {x}, attributesOf(window));
}

std::string averagePool(Translator& t, const Pool& settings, Window window) {
  std::string x = t.input(0);
  bool countsPadding = settings.function == PoolFunction::AverageCountingPadding;
  if (countsPadding && padsOf(window) != padsOf(settings.window)) {
    // The module's own padding counts, and what stands in for ceil mode does not.
    x = padded(t, x, settings.window, 0);
    for (size_t i = 0; i < window.size(); ++i) {
      window[i].padBefore = 0;
      window[i].padAfter -= settings.window[i].padAfter;
    }
    countsPadding = false;
  }
  Attributes attributes = attributesOf(window);
  attributes["count_include_pad"] = int64_t{countsPadding};
  return t.builder().node("AveragePool", {x}, attributes);
}

}  // namespace

std::string emit(Translator& t, const Convolution& settings) {
  Attributes attributes = attributesOf(settings.window);
  attributes["group"] = settings.groups;
  return t.builder().node("Conv", t.inputs(), attributes);
}

std::string emit(Translator& t, const TransposedConvolution& settings) {
  const Sizes from = t.inputShape(0);
  const Sizes to = t.outputShape();
  Shape adjust;
  for (const WindowAxis& along : settings.window) {
    const size_t axis = leadingAxes + adjust.size();
    Size extra = to[axis];
    for (size_t i = 0; i < extra.size(); ++i) {
      extra[i] -=
          (from[axis][i] - 1) * along.stride + along.span() - along.padBefore - along.padAfter;
    }
    if (!isFixed(extra)) t.throwNotFree();
    adjust.push_back(extra.front());
  }
  Attributes attributes = attributesOf(settings.window);
  attributes["group"] = settings.groups;
  attributes["output_padding"] = adjust;
  return t.builder().node("ConvTranspose", t.inputs(), attributes);
}

std::string emit(Translator& t, const Pool& settings) {
  const auto [window, outside] = flooredWindow(t, settings.window, settings.rounding);
  if (settings.function == PoolFunction::Max) return padded(t, maxPool(t, window), outside, lowest);
  return padded(t, averagePool(t, settings, window), outside, 0);
}

std::string emit(Translator& t, const MaxPoolIndices& settings) {
  const auto [window, outside] = flooredWindow(t, settings.window, settings.rounding);
  if (isPadded(outside)) t.throwUnsupported("the index of a window outside the image");
  Builder& builder = t.builder();
  const std::string maxima = builder.node("MaxPool", {t.input(0)}, attributesOf(window));
  // ONNX counts from the start of the batch, not of the plane.
  const Sizes shape = t.inputShape(0);
  std::string plane = t.integers({shape[leadingAxes]});
  for (size_t axis = leadingAxes + 1; axis < shape.size(); ++axis) {
    plane = builder.node("Mul", {plane, t.integers({shape[axis]})});
  }
  return builder.node("Mod", {builder.secondOutput(maxima), plane});
}

}  // namespace wick::onnx

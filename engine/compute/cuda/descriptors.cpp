#include "engine/compute/cuda/descriptors.h"

#include <algorithm>
#include <climits>

namespace wick::compute::cuda {
namespace {

constexpr int64_t mostImages = 65535;
/// Leaves room to add padding and a window to a coordinate.
constexpr int64_t longestAxis = INT_MAX / 2;

using Ints = std::vector<int>;

cudnnDataType_t dataType(Element element) {
  return element == Element::Float ? CUDNN_DATA_FLOAT : CUDNN_DATA_DOUBLE;
}

Shape withHeight(Shape shape) {
  if (shape.size() == 3) shape.insert(shape.begin() + 2, 1);
  return shape;
}

Ints narrow(const Shape& values) {
  return {values.begin(), values.end()};
}

/// One setting of each axis.
Ints column(const Window& window, int64_t WindowAxis::* setting) {
  Ints values;
  if (window.size() == 1) values.push_back(static_cast<int>(WindowAxis().*setting));
  for (const WindowAxis& axis : window) values.push_back(static_cast<int>(axis.*setting));
  return values;
}

/// How many windows cuDNN fits along an axis.
int64_t windowCount(const WindowAxis& axis, int64_t length) {
  const int64_t room = length + 2 * axis.padBefore - axis.span();
  return room < 0 ? 0 : room / axis.stride + 1;
}

bool suitsCudnn(PoolFunction function, const WindowAxis& axis, int64_t length, int64_t windows) {
  const int64_t lastStart = (windows - 1) * axis.stride - axis.padBefore;
  const int64_t fitting = windowCount(axis, length);
  // The reference does not say what a window with no element gives.
  if (axis.dilation != 1 || fitting == 0 || axis.padBefore >= axis.size || lastStart >= length) {
    return false;
  }
  // It allows an output of another size, but does not say what an average then divides by.
  if (function == PoolFunction::Max) return windows >= fitting;
  return windows == fitting &&
         (function == PoolFunction::Average || lastStart + axis.size <= length + axis.padAfter);
}

cudnnPoolingMode_t poolingMode(PoolFunction function) {
  if (function == PoolFunction::Max) return CUDNN_POOLING_MAX_DETERMINISTIC;
  return function == PoolFunction::Average ? CUDNN_POOLING_AVERAGE_COUNT_EXCLUDE_PADDING
                                           : CUDNN_POOLING_AVERAGE_COUNT_INCLUDE_PADDING;
}

}  // namespace

bool fitsCudnn(const Shape& shape) {
  return shape.front() <= mostImages && elementCount(shape) <= INT_MAX &&
         *std::max_element(shape.begin(), shape.end()) <= longestAxis;
}

bool suitsCudnn(const Window& window, const Shape& x, const Shape& y) {
  for (size_t i = 0; i < window.size(); ++i) {
    if (windowCount(window[i], x[i + 2]) != y[i + 2]) return false;
  }
  return fitsCudnn(x) && fitsCudnn(y);
}

bool suitsCudnn(const Pool& pool, const Shape& x, const Shape& y) {
  for (size_t i = 0; i < pool.window.size(); ++i) {
    if (!suitsCudnn(pool.function, pool.window[i], x[i + 2], y[i + 2])) return false;
  }
  return fitsCudnn(x) && fitsCudnn(y);
}

bool suitsCudnn(const CrossMapLrn& lrn, const Shape& x) {
  // The reference places an even window for the forward pass only.
  return lrn.size % 2 == 1 && lrn.size <= std::min<int64_t>(CUDNN_LRN_MAX_N, x[1]) &&
         lrn.k >= CUDNN_LRN_MIN_K && lrn.beta >= CUDNN_LRN_MIN_BETA && fitsCudnn(x);
}

TensorDescriptor describeTensor(const ValueType& type) {
  auto tensor =
      create<TensorDescriptor>("cudnnCreateTensorDescriptor", cudnnCreateTensorDescriptor);
  const Shape shape = withHeight(type.shape);
  check(cudnnSetTensorNdDescriptor(tensor.get(), dataType(type.element),
                                   static_cast<int>(shape.size()), narrow(shape).data(),
                                   narrow(denseStrides(shape)).data()),
        "cudnnSetTensorNdDescriptor");
  return tensor;
}

FilterDescriptor describeFilter(const ValueType& type) {
  auto filter =
      create<FilterDescriptor>("cudnnCreateFilterDescriptor", cudnnCreateFilterDescriptor);
  const Ints sizes = narrow(withHeight(type.shape));
  check(cudnnSetFilterNdDescriptor(filter.get(), dataType(type.element), CUDNN_TENSOR_NCHW,
                                   static_cast<int>(sizes.size()), sizes.data()),
        "cudnnSetFilterNdDescriptor");
  return filter;
}

TensorDescriptor describePlanes(const ValueType& x) {
  return describeTensor({x.element, {1, x.shape[1], 1, 1}});
}

ConvolutionDescriptor describeConvolution(const Window& window, int64_t groups, Element element) {
  auto convolution = create<ConvolutionDescriptor>("cudnnCreateConvolutionDescriptor",
                                                   cudnnCreateConvolutionDescriptor);
  const Ints padding = column(window, &WindowAxis::padBefore);
  check(cudnnSetConvolutionNdDescriptor(convolution.get(), static_cast<int>(padding.size()),
                                        padding.data(), column(window, &WindowAxis::stride).data(),
                                        column(window, &WindowAxis::dilation).data(),
                                        CUDNN_CROSS_CORRELATION, dataType(element)),
        "cudnnSetConvolutionNdDescriptor");
  check(cudnnSetConvolutionGroupCount(convolution.get(), static_cast<int>(groups)),
        "cudnnSetConvolutionGroupCount");
  // For float, the default allows TF32.
  check(cudnnSetConvolutionMathType(
            convolution.get(), element == Element::Float ? CUDNN_FMA_MATH : CUDNN_DEFAULT_MATH),
        "cudnnSetConvolutionMathType");
  return convolution;
}

PoolingDescriptor describePooling(const Pool& pool) {
  auto pooling =
      create<PoolingDescriptor>("cudnnCreatePoolingDescriptor", cudnnCreatePoolingDescriptor);
  const Ints sizes = column(pool.window, &WindowAxis::size);
  // Torch7's maximum passes over NaN, and its average does not.
  const cudnnNanPropagation_t nan =
      pool.function == PoolFunction::Max ? CUDNN_NOT_PROPAGATE_NAN : CUDNN_PROPAGATE_NAN;
  check(cudnnSetPoolingNdDescriptor(pooling.get(), poolingMode(pool.function), nan,
                                    static_cast<int>(sizes.size()), sizes.data(),
                                    column(pool.window, &WindowAxis::padBefore).data(),
                                    column(pool.window, &WindowAxis::stride).data()),
        "cudnnSetPoolingNdDescriptor");
  return pooling;
}

LrnDescriptor describeLrn(const CrossMapLrn& lrn) {
  auto descriptor = create<LrnDescriptor>("cudnnCreateLRNDescriptor", cudnnCreateLRNDescriptor);
  // cuDNN divides alpha by the size, as Torch7 does.
  check(cudnnSetLRNDescriptor(descriptor.get(), static_cast<unsigned>(lrn.size), lrn.alpha,
                              lrn.beta, lrn.k),
        "cudnnSetLRNDescriptor");
  return descriptor;
}

}  // namespace wick::compute::cuda

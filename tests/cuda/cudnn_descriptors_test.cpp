// Our descriptors, output sizes and limits against the real cuDNN, which needs no device for them.

#include <QTest>
#include <random>

#include "engine/compute/cuda/descriptors.h"
#include "engine/compute/ops.h"

using namespace wick;
using namespace wick::compute;
using namespace wick::compute::cuda;

namespace {

/// Asks cuDNN for an output's shape, and takes out the height that a sequence was given.
Shape askShape(const Shape& x, const std::function<cudnnStatus_t(int, int*)>& ask) {
  std::vector<int> sizes(std::max<size_t>(x.size(), 4));
  if (ask(static_cast<int>(sizes.size()), sizes.data()) != CUDNN_STATUS_SUCCESS) return {};
  if (x.size() == 3 && sizes[2] == 1) sizes.erase(sizes.begin() + 2);
  return {sizes.begin(), sizes.end()};
}

Shape convolvedShape(const ValueType& x, const ValueType& weight, const Window& window,
                     int64_t groups) {
  return askShape(x.shape, [&](int rank, int* sizes) {
    return cudnnGetConvolutionNdForwardOutputDim(
        describeConvolution(window, groups, x.element).get(), describeTensor(x).get(),
        describeFilter(weight).get(), rank, sizes);
  });
}

Shape pooledShape(const ValueType& x, const Pool& settings) {
  return askShape(x.shape, [&](int rank, int* sizes) {
    return cudnnGetPoolingNdForwardOutputDim(describePooling(settings).get(),
                                             describeTensor(x).get(), rank, sizes);
  });
}

/// A random window of 1 to 3 axes, and an image that it fits.
struct Geometry {
  Window window;
  Shape image;
  bool isSymmetric = true;

  Geometry(std::mt19937& random, int64_t planes, int64_t mostDilation) {
    const auto upTo = [&](int64_t most) { return 1 + static_cast<int64_t>(random() % most); };
    image = {upTo(3), planes};
    window.resize(upTo(3));
    for (WindowAxis& axis : window) {
      axis = {upTo(5), upTo(4), 0, 0, upTo(mostDilation)};
      axis.padBefore = axis.padAfter = upTo(axis.size) - 1;
      if (upTo(6) == 1) axis.padAfter = upTo(4) - 1;
      isSymmetric = isSymmetric && axis.padAfter == axis.padBefore;
      image.push_back(axis.span() + upTo(9) - 1);
    }
  }
};

bool succeeds(const std::function<void()>& action) {
  try {
    action();
    return true;
  } catch (const DeviceError&) {
    return false;
  }
}

constexpr int trials = 1000;

}  // namespace

class CudnnDescriptorsTest : public QObject {
  Q_OBJECT

private slots:
  void convolutionSizesAreCudnns() {
    std::mt19937 random(1);
    int unsuited = 0;
    for (int i = 0; i < trials; ++i) {
      const int64_t groups = 1 + i % 3;
      const Geometry geometry(random, 2 * groups, 3);
      Shape filter{3 * groups, 2};
      for (const WindowAxis& axis : geometry.window) filter.push_back(axis.size);
      Program program(i % 2 == 0 ? Element::Float : Element::Double);
      const Var x = program.leaf(geometry.image, {});
      const Var weight = program.leaf(filter, {});
      const Var y = convolution(x, weight, {}, {geometry.window, groups});
      const bool agrees =
          convolvedShape(x.type(), weight.type(), geometry.window, groups) == y.shape();
      QCOMPARE(suitsCudnn(geometry.window, x.shape(), y.shape()), agrees);
      unsuited += static_cast<int>(!agrees);
      if (!geometry.isSymmetric) continue;
      QVERIFY(agrees);

      // cuDNN takes a transposed convolution for the gradient of one that maps its result back.
      Shape adjust;
      for (const WindowAxis& axis : geometry.window) adjust.push_back(axis.stride - 1);
      const Var back = transposedConvolution(y, weight, {}, {geometry.window, groups}, adjust);
      QCOMPARE(convolvedShape(back.type(), weight.type(), geometry.window, groups), y.shape());
    }
    QVERIFY(unsuited > 0);
  }

  void poolingSizesAreCudnnsExceptInCeilMode() {
    std::mt19937 random(2);
    int longer = 0;
    for (int i = 0; i < trials; ++i) {
      const Geometry geometry(random, 2, 1);
      if (!geometry.isSymmetric) continue;
      const Pool settings{static_cast<PoolFunction>(i % 3), geometry.window};
      Program program(Element::Float);
      const Var x = program.leaf(geometry.image, {});
      const Shape advised = pooledShape(x.type(), settings);
      QCOMPARE(pool(x, settings).shape(), advised);
      QVERIFY(suitsCudnn(settings, x.shape(), advised));

      const Shape ceiled = pool(x, settings, Rounding::Ceil).shape();
      if (ceiled == advised || settings.function == PoolFunction::Max) continue;
      ++longer;
      QVERIFY(!suitsCudnn(settings, x.shape(), ceiled));
    }
    QVERIFY(longer > 0);
  }

  void floatNeverAllowsTf32() {
    cudnnMathType_t math{};
    const ConvolutionDescriptor convolution = describeConvolution({{}}, 1, Element::Float);
    QCOMPARE(cudnnGetConvolutionMathType(convolution.get(), &math), CUDNN_STATUS_SUCCESS);
    QCOMPARE(math, CUDNN_FMA_MATH);
  }

  void theElementLimitIsCudnns() {
    for (const Shape& shape : {Shape{1, 1, 46340, 46341}, {2, 32768, 32767, 1}}) {
      QVERIFY(fitsCudnn(shape));
      QVERIFY(succeeds([&] { describeTensor({Element::Double, shape}); }));
    }
    const Shape past{2, 32768, 32768, 1};
    QVERIFY(!fitsCudnn(past));
    QVERIFY(!succeeds([&] { describeTensor({Element::Float, past}); }));
    QVERIFY(!fitsCudnn({1, 1, (int64_t{1} << 32) + 1, 1}));  // As an int, that size is 1.
  }

  void lrnLimitsAreCudnns() {
    for (int64_t size : {1, 15, 17}) {
      for (double beta : {0.009, 0.01, 2.0}) {
        for (double k : {0.0, 0.9e-5, 1e-5, 2.0}) {
          const CrossMapLrn lrn{size, 1e-4, beta, k};
          QCOMPARE(suitsCudnn(lrn, {1, 32, 1, 1}), succeeds([&] { describeLrn(lrn); }));
        }
      }
    }
  }

  void planeParametersHaveTheShapeThatCudnnDerives() {
    const TensorDescriptor derived = describeTensor({Element::Float, {1, 1, 1, 1}});
    QCOMPARE(cudnnDeriveBNTensorDescriptor(derived.get(),
                                           describeTensor({Element::Double, {2, 7, 9, 1}}).get(),
                                           CUDNN_BATCHNORM_SPATIAL),
             CUDNN_STATUS_SUCCESS);
    const auto contents = [](const TensorDescriptor& tensor) {
      cudnnDataType_t type{};
      std::vector<int> numbers(9);
      check(cudnnGetTensorNdDescriptor(tensor.get(), 4, &type, &numbers[8], numbers.data(),
                                       &numbers[4]),
            "cudnnGetTensorNdDescriptor");
      numbers.push_back(type);
      return numbers;
    };
    QCOMPARE(contents(describePlanes({Element::Double, {2, 7, 3, 3}})), contents(derived));
  }
};

QTEST_APPLESS_MAIN(CudnnDescriptorsTest)
#include "cudnn_descriptors_test.moc"

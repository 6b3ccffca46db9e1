// oneDNN picks among many kernels by sizes, settings and processor. This draws windows and numbers
// of planes at random, and compares float, which it computes, with double, which it does not.

#include <fmt/format.h>

#include <QTest>
#include <random>

#include "engine/compute/executor.h"
#include "engine/compute/open_cpu.h"
#include "engine/compute/ops.h"
#include "engine/compute/tape.h"
#include "tests/support/cases.h"

using namespace wick;
using namespace wick::compute;

namespace {

enum class Kind : uint8_t { Convolution, Transposed, Pool, BatchNorm };

/// The same seed gives the same operation, on the same data.
class RandomOperation {
public:
  RandomOperation(Element real, unsigned seed) : program_(real), random_(seed) {}

  /// The result, and the gradient of each operand.
  std::vector<HostTensor> run(Backend& backend, Kind kind) {
    const Var y = trace(kind);
    std::vector<Var> wanted =
        gradients({{y, randomUniform(program_, y.shape(), -1, 1, random_())}}, operands_);
    wanted.push_back(y);
    return evaluate(backend, wanted);
  }

private:
  int64_t oneOf(const Shape& choices) { return choices[random_() % choices.size()]; }
  int64_t planes() { return oneOf({1, 2, 3, 8, 12, 16, 17, 24, 40}); }

  Var operand(const Shape& shape) {
    return operands_.emplace_back(randomUniform(program_, shape, -1, 1, random_()));
  }

  Var trace(Kind kind) {
    const int64_t groups = oneOf({1, 1, 1, 2, 8});
    const int64_t inputs = groups > 2 ? oneOf({1, 2}) : planes();
    const int64_t outputs = groups > 2 ? oneOf({1, 4}) : planes();
    Shape image{oneOf({1, 2, 3}), groups * inputs};
    Shape kernel = kind == Kind::Transposed ? Shape{groups * inputs, outputs}
                                            : Shape{groups * outputs, inputs};
    Window window(oneOf({1, 2, 2, 2, 3}));
    const bool pointwise = oneOf({0, 0, 1}) == 1;
    for (WindowAxis& axis : window) {
      axis.size = pointwise ? 1 : oneOf({1, 2, 3, 3, 4, 5});
      axis.stride = oneOf({1, 1, 2, 2, 3});
      axis.padBefore = axis.padAfter = oneOf({0, (axis.size - 1) / 2});
      axis.dilation = kind == Kind::Convolution ? oneOf({1, 1, 1, 2}) : 1;
      image.push_back(axis.span() + oneOf({1, 2, 5, window.size() < 3 ? 13 : 3}));
      kernel.push_back(axis.size);
    }
    const Var x = operand(image);
    if (kind == Kind::Pool) return pool(x, {static_cast<PoolFunction>(oneOf({0, 1, 2})), window});
    const Var weight = operand(kind == Kind::BatchNorm ? Shape{image[1]} : kernel);
    if (kind == Kind::BatchNorm) return batchNorm(x, {weight, operand({image[1]})}, 0.1);
    const Var bias = oneOf({0, 1}) == 1 ? operand({groups * outputs}) : Var();
    return kind == Kind::Convolution ? convolution(x, weight, bias, {window, groups})
                                     : transposedConvolution(x, weight, bias, {window, groups});
  }

  Program program_;
  std::mt19937 random_;
  std::vector<Var> operands_;
};

}  // namespace

class FloatKernelsTest : public QObject {
  Q_OBJECT

private slots:
  /// WICK_KERNEL_CASES asks for a longer run.
  void floatMatchesDouble() {
    const auto backend = openCpuBackend();
    const unsigned cases = std::max(240, qEnvironmentVariableIntValue("WICK_KERNEL_CASES"));
    for (unsigned seed = 0; seed < cases; ++seed) {
      const auto kind = static_cast<Kind>(seed % 4);
      const auto found = RandomOperation(Element::Float, seed).run(*backend, kind);
      const auto expected = RandomOperation(Element::Double, seed).run(*backend, kind);
      for (size_t i = 0; i < expected.size(); ++i) {
        const double error = test::relativeError(found[i], expected[i]);
        QVERIFY2(error <= 1e-4,
                 fmt::format("seed {}: result {} is off by {}", seed, i, error).c_str());
      }
    }
  }
};

QTEST_APPLESS_MAIN(FloatKernelsTest)
#include "float_kernels_test.moc"

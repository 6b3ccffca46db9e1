// What Wick computes in other ways where the processor stops at AVX2. oneDNN is
// held to AVX2 here, so that a newer processor takes those ways too.

#include <fmt/format.h>

#include <QTest>
#include <cmath>
#include <random>

#include "engine/compute/executor.h"
#include "engine/compute/open_cpu.h"
#include "engine/compute/ops.h"
#include "engine/compute/tape.h"
#include "tests/support/cases.h"

using namespace wick;
using namespace wick::compute;

class Avx2KernelsTest : public QObject {
  Q_OBJECT

  std::unique_ptr<Backend> cpu_;

  /// A convolution of random geometry: its result, and the gradient of each operand.
  std::vector<HostTensor> run(Element real, unsigned seed, int64_t size) {
    Program program(real);
    std::mt19937 random(seed);
    const auto oneOf = [&](const Shape& choices) { return choices[random() % choices.size()]; };
    const auto noise = [&](const Shape& shape) {
      return randomUniform(program, shape, -1, 1, random());
    };
    const bool isTransposed = seed % 4 == 3;
    const int64_t inputs = oneOf({16, 24, 32});
    const int64_t outputs = oneOf({16, 32, 48});
    Shape image{oneOf({1, 2}), inputs};
    Window window(2);
    for (WindowAxis& axis : window) {
      axis.size = size;
      axis.dilation = isTransposed ? 1 : oneOf({1, 1, 2, size == 3 ? 5 : 1});
      axis.padBefore = oneOf({0, axis.span() / 2, axis.span() - 1});
      axis.padAfter = oneOf({0, axis.span() / 2, axis.span() - 1});
      image.push_back(axis.span() + oneOf({20, 23, 25}));
    }
    std::vector<Var> in{noise(image), isTransposed ? noise({inputs, outputs, size, size})
                                                   : noise({outputs, inputs, size, size})};
    const Var bias = oneOf({0, 1}) == 1 ? in.emplace_back(noise({outputs})) : Var();
    const Var y = isTransposed ? transposedConvolution(in[0], in[1], bias, {window})
                               : convolution(in[0], in[1], bias, {window});
    std::vector<Var> wanted = gradients({{y, noise(y.shape())}}, in);
    wanted.push_back(y);
    return evaluate(*cpu_, wanted);
  }

  void expectFloatMatchesDouble(int64_t size, unsigned cases) {
    for (unsigned seed = 0; seed < cases; ++seed) {
      const std::vector<HostTensor> found = run(Element::Float, seed, size);
      const std::vector<HostTensor> expected = run(Element::Double, seed, size);
      for (size_t i = 0; i < expected.size(); ++i) {
        const double error = test::relativeError(found[i], expected[i]);
        QVERIFY2(error <= 1e-5,
                 fmt::format("seed {}: result {} is off by {}", seed, i, error).c_str());
      }
    }
  }

private slots:
  void initTestCase() {
    qputenv("ONEDNN_MAX_CPU_ISA", "AVX2");
    cpu_ = openCpuBackend();
  }

  void windowsOfThreeGoByWinograd() { expectFloatMatchesDouble(3, 60); }
  void widePaddingGoesByACopy() { expectFloatMatchesDouble(7, 12); }

  void aTransposedLeftMatrixGoesToBlas() {
    for (const auto& [rows, columns] : {std::pair(131, 77), {77, 131}}) {
      for (const bool transposeB : {false, true}) {
        const auto product = [&, m = rows, n = columns](Element real) {
          Program program(real);
          const Var a = randomUniform(program, {500, m}, -1, 1, 1);
          const Var b =
              randomUniform(program, transposeB ? Shape{n, 500} : Shape{500, n}, -1, 1, 2);
          return evaluate(*cpu_, {matmul(a, b, {true, transposeB})})[0];
        };
        QVERIFY(test::relativeError(product(Element::Float), product(Element::Double)) <= 1e-5);
      }
    }
  }

  /// Double unfolds in the same way, so the halves of the planes, which oneDNN takes, are the
  /// judge.
  void theGradientOfAWideWeightIsAProduct() {
    for (const WindowAxis axis : {WindowAxis{}, {1, 2}, {3, 1, 1, 1}, {3, 2, 2, 0, 2}}) {
      Program program(Element::Float);
      const Var x = randomUniform(program, {3, 72, 57, 50}, -1, 1, 1);
      const Var weight = randomUniform(program, {64, 72, axis.size, axis.size}, -1, 1, 2);
      const Convolution settings{{axis, axis}};
      const Var whole = convolution(x, weight, {}, settings);
      const Var halves = concatenate({convolution(x, slice(weight, 0, 0, 32), {}, settings),
                                      convolution(x, slice(weight, 0, 32, 32), {}, settings)},
                                     1);
      const Var seed = randomUniform(program, whole.shape(), -1, 1, 3);
      const std::vector<HostTensor> both = evaluate(
          *cpu_,
          {gradients({{whole, seed}}, {weight})[0], gradients({{halves, seed}}, {weight})[0]});
      QVERIFY(test::relativeError(both[0], both[1]) <= 1e-5);
    }
  }

  void anInfinityStaysOne() {
    Program program(Element::Float);
    const std::vector<double> values =
        evaluate(*cpu_, {convolution(full(program, {1, 16, 24, 24}, INFINITY),
                                     full(program, {16, 16, 3, 3}, 1), {}, {})})[0]
            .toDoubles();
    QCOMPARE(std::ranges::count(values, INFINITY), 16 * 22 * 22);
  }
};

QTEST_APPLESS_MAIN(Avx2KernelsTest)
#include "avx2_kernels_test.moc"

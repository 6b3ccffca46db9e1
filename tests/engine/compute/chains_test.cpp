// Chains of elementwise operations, and the other ways in which the CPU shortens a program.

#include <cmath>
#include <random>

#include "engine/compute/executor.h"
#include "engine/compute/open_cpu.h"
#include "engine/compute/ops.h"
#include "engine/compute/tape.h"

using namespace wick;
using namespace wick::compute;

class ChainsTest : public QObject {
  Q_OBJECT

  std::unique_ptr<Backend> cpu_ = openCpuBackend();

  /// Timing keeps the executor from making chains.
  std::vector<HostTensor> oneByOne(const std::vector<Var>& wanted) {
    return evaluate(*cpu_, wanted, {.onTimed = [](const Operation&, double) {}});
  }

  /// Float against double, which takes other kernels. Relative to the largest element.
  void expectNear(const std::function<std::vector<Var>(Program&)>& trace, double tolerance) {
    Program floats(Element::Float);
    Program doubles(Element::Double);
    const std::vector<HostTensor> found = evaluate(*cpu_, trace(floats));
    const std::vector<HostTensor> wanted = evaluate(*cpu_, trace(doubles));
    for (size_t i = 0; i < wanted.size(); ++i) {
      const std::vector<double> a = found[i].toDoubles();
      const std::vector<double> b = wanted[i].toDoubles();
      const double scale = std::max(std::ranges::max(b), -std::ranges::min(b));
      QVERIFY(scale > 0);
      for (size_t at = 0; at < b.size(); ++at)
        QVERIFY(std::abs(a[at] - b[at]) <= tolerance * scale);
    }
  }

private slots:
  void randomProgramsGiveTheSameBitsInChains() {
    const std::vector<Shape> shapes{{2, 3, 5, 7}, {1, 32, 9, 40}, {3, 600, 2, 2}, {2, 2, 70, 130}};
    for (uint32_t seed = 0; seed < 200; ++seed) {
      std::mt19937 random(seed);
      Program program(seed % 5 == 0 ? Element::Double : Element::Float);
      const Shape& shape = shapes[seed % shapes.size()];
      const auto noise = [&](const Shape& size) {
        return randomUniform(program, size, -1, 1, random());
      };
      std::vector<Var> pool{noise(shape),
                            permute(noise({shape[0], shape[2], shape[3], shape[1]}), {0, 3, 1, 2})};
      const auto any = [&] {
        return pool[pool.size() - 1 - random() % std::min<size_t>(pool.size(), 4)];
      };
      const auto broadcasting = [&] {
        Shape size = shape;
        for (int64_t& length : size) length = random() % 2 == 0 ? length : 1;
        return noise(size);
      };
      const std::vector<std::function<Var()>> steps{
          [&] { return tanh(any()); },
          [&] { return identity(any()); },
          [&] { return any() + any(); },
          [&] { return sigmoid(any()) * broadcasting(); },
          [&] { return select(less(any(), broadcasting()), any(), broadcasting()); },
          [&] { return slice(concatenate({any(), any()}, 1), 1, 1, shape[1]); },
          [&] { return slice(any(), 0, 0, 1) - any(); },
          [&] {
            const Shape planes{shape[1]};
            return batchNorm(
                any(), {noise(planes), noise(planes), noise(planes), abs(noise(planes))}, 0.1);
          }};
      std::vector<Var> wanted;
      for (int step = 0; step < 30; ++step) {
        pool.push_back(steps[random() % steps.size()]());
        if (step >= 27 || random() % 10 == 0) wanted.push_back(pool.back());
      }
      const std::vector<HostTensor> chained = evaluate(*cpu_, wanted);
      const std::vector<HostTensor> alone = oneByOne(wanted);
      for (size_t i = 0; i < wanted.size(); ++i)
        QVERIFY2(chained[i].hasSameBytes(alone[i]), qPrintable(QString("seed %1").arg(seed)));
    }
  }

  void exponentialsAreWithinThreeUnitsOfTheLastPlace() {
    std::vector<double> values{0, NAN, INFINITY, -INFINITY, 1e30, -1e30, 88.7, 88.8, -103, -105};
    for (int step = -6000; step < 500; ++step) {
      const auto value = static_cast<float>(std::exp(step * 0.01));
      values.insert(values.end(), {value, -value});
    }
    const HostTensor data({Element::Float, {std::ssize(values)}}, values);
    Program program(Element::Float);
    const Var x = input(program, data);
    const std::vector<HostTensor> found = evaluate(*cpu_, {exp(x), tanh(x), sigmoid(x)});
    for (int64_t i = 0; i < std::ssize(values); ++i) {
      const double v = data.view().at(i);
      const std::array exact{std::exp(v), std::tanh(v), 1 / (1 + std::exp(-v))};
      for (size_t f = 0; f < exact.size(); ++f) {
        const double got = found[f].view().at(i);
        const double wanted = static_cast<float>(exact[f]);
        QVERIFY2(got == wanted || (std::isnan(got) && std::isnan(wanted)) ||
                     std::abs(got - wanted) <= std::abs(got) * 3 * 0x1p-23 + 0x1p-126,
                 qPrintable(QString("function %1 of %2 is %3").arg(f).arg(v).arg(got)));
        QCOMPARE(std::isinf(got), std::isinf(wanted));
      }
    }
  }

  void stepsShareTheirPackedWeight() {
    expectNear(
        [](Program& program) {
          const Var weight = randomUniform(program, {192, 192}, -0.1, 0.1, 1);
          const Var bias = randomUniform(program, {192}, -1, 1, 2);
          const Var first = randomUniform(program, {50, 192}, -1, 1, 3);
          Var state = first;
          for (int step = 0; step < 30; ++step)
            state = tanh(step < 15 ? matmul(state, weight) : linear(state, weight, bias)) + first;
          std::vector<Var> wanted = gradients({{state, first}}, {weight, bias, first});
          wanted.push_back(state);
          return wanted;
        },
        1e-5);
  }

  void aWeightGetsTheGradientOfEveryStep() {
    Program program(Element::Double);
    const Var weight = randomUniform(program, {3, 3}, -1, 1, 1);
    Var together;
    Var apart;
    for (int step = 0; step < 9; ++step) {
      const Var rows = randomUniform(program, {150, 3}, -1, 1, step);
      const MatMul settings{.transposeB = step > 5};
      const Var first = matmul(rows, weight, settings);
      const Var second = matmul(rows, identity(weight), settings);
      together = together ? together * first : first;
      apart = apart ? apart * second : second;
    }
    const Var ones = full(program, {150, 3}, 1);
    const std::vector<HostTensor> found = evaluate(
        *cpu_,
        {gradients({{together, ones}}, {weight})[0], gradients({{apart, ones}}, {weight})[0]});
    for (int64_t i = 0; i < 9; ++i) QCOMPARE(found[0].view().at(i), found[1].view().at(i));
  }

  void subnormalsOutliveAConvolution() {
    Program program(Element::Float);
    const Var ones = convolution(full(program, {4, 16, 128, 128}, 0.25),
                                 full(program, {16, 16, 1, 1}, 0.25), {}, {Window(2)});
    const std::vector<double> tiny = evaluate(*cpu_, {ones * 0x1p-140})[0].toDoubles();
    QCOMPARE(std::ranges::count(tiny, 0x1p-140), std::ssize(tiny));
  }

  void aConvolutionToFewPlanesGoesByColumns() {
    for (const WindowAxis across : {WindowAxis{5, 1, 2, 2}, {3, 1, 0, 4, 2}, {4, 1, 6, 0}}) {
      expectNear(
          [&](Program& program) {
            return std::vector{
                convolution(randomUniform(program, {2, 20, 9, 11}, -1, 1, 1),
                            randomUniform(program, {3, 20, 2, across.size}, -1, 1, 2),
                            randomUniform(program, {3}, -1, 1, 3), {{{2, 2, 1, 0}, across}})};
          },
          1e-5);
    }
  }
};

QTEST_GUILESS_MAIN(ChainsTest)
#include "chains_test.moc"

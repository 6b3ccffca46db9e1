// Tracing, the tape and the executor, and exact values at kinks, ties and limits.

#include <QTest>
#include <cmath>
#include <numeric>

#include "engine/base/plugin.h"
#include "engine/compute/executor.h"
#include "engine/compute/open_cpu.h"
#include "engine/compute/ops.h"
#include "engine/compute/tape.h"

using namespace wick;
using namespace wick::compute;

namespace {

using Numbers = std::vector<double>;

/// A leaf that fails the run if its data is ever asked for.
Var unloadable(Program& program, const Shape& shape) {
  return program.leaf(shape,
                      {LeafKind::Input, [](const ValueType&, void*) { throw Error("loaded"); }});
}

Var vectorOf(Program& program, const Numbers& values) {
  return constant(program, {static_cast<int64_t>(values.size())}, values);
}

Var gradientOf(Var y, Var x) {
  return gradients({{y, full(y.program(), y.shape(), 1)}}, {x})[0];
}

template <class Exception>
bool throws(const std::function<void()>& body) {
  try {
    body();
  } catch (const Exception&) {
    return true;
  }
  return false;
}

}  // namespace

class ProgramTest : public QObject {
  Q_OBJECT

  std::unique_ptr<Backend> cpu_ = openCpuBackend();

  Numbers valueOf(Var x) { return evaluate(*cpu_, {x})[0].toDoubles(); }

private slots:
  void poolingRoundsAsTorch7Does() {
    Program program(Element::Float);
    const auto windows = [&](int64_t size, WindowAxis axis, Rounding rounding) {
      return pool(unloadable(program, {1, 1, size}), {PoolFunction::Max, {axis}}, rounding).size(2);
    };
    QCOMPARE(windows(6, {3, 2}, Rounding::Floor), 2);
    QCOMPARE(windows(6, {3, 2}, Rounding::CeilInside), 3);
    QCOMPARE(windows(5, {2, 2, 1, 1}, Rounding::Ceil), 4);
    QCOMPARE(windows(5, {2, 2, 1, 1}, Rounding::CeilInside), 3);
    QCOMPARE(windows(4, {1, 2}, Rounding::CeilInside), 3);
    QCOMPARE(windows(2, {3, 2}, Rounding::CeilInside), 1);
    QCOMPARE(windows(7, {3, 1, 0, 0, 2}, Rounding::Floor), 3);
  }

  void badShapesAndSettingsAreRefused() {
    Program program(Element::Float);
    const Var image = unloadable(program, {2, 4, 5, 5});
    const Var weight = unloadable(program, {6, 4, 3, 3});
    const Var matrix = unloadable(program, {2, 3});
    const std::vector<std::function<void()>> mistakes{
        [&] { convolution(matrix, weight, {}, {}); },
        [&] { convolution(image, weight, matrix, {}); },
        [&] { convolution(image, weight, {}, {{}, 0}); },
        [&] { convolution(image, weight, {}, {{}, 2}); },
        [&] { convolution(image, weight, {}, {{{.stride = 0}, {}}}); },
        [&] { convolution(image, weight, {}, {{{.padBefore = INT64_MAX}, {}}}); },
        [&] { convolution(image, weight, {}, {{{.dilation = 3}, {}}}); },
        [&] { transposedConvolution(image, transpose(weight, 0, 1), {}, {}, {1, 0}); },
        [&] { pool(image, {PoolFunction::Max, {{6}, {6}}}); },
        [&] { pool(image, {PoolFunction::Average, {{2, 1, 0, 0, 2}, {}}}); },
        [&] { batchNorm(image, {matrix}, 1e-5); },
        [&] { batchNorm(image, {}, NAN); },
        [&] { crossMapLrn(image, {0}); },
        [&] { softmax(matrix, INT_MIN); },
        [&] { matmul(matrix, matrix); },
        [&] { clamp(matrix, 1, 0); },
        [&] { image + matrix; },
        [&] { relu(Var()); },
        [&] { gather(image, 0, matrix); },
        [&] { scatter(matrix, matrix, 0, {}); },
        [&] { slice(matrix, 1, INT64_MAX, 2); },
        [&] { concatenate({image, weight}, 0); },
        [&] { pad(matrix, {{0, 3}, {0, 0}, PadMode::Reflect}); },
        [&] { pad(matrix, {{INT64_MIN, 0}, {0, 0}}); },
        [&] { permute(matrix, {0, 0}); },
        [&] { reshape(matrix, {4, -1}); },
        [&] { reshape(matrix, {-1, -1}); },
        [&] { broadcast(matrix, {4, 3}); },
        [&] { constant(program, {3}, {1, 2}); },
        [&] { gradients({{matrix, image}}, {matrix}); },
    };
    for (size_t i = 0; i < mistakes.size(); ++i) {
      QVERIFY2(throws<ShapeError>(mistakes[i]), qPrintable(QString::number(i)));
    }
  }

  void sizesHaveLimits() {
    Program program(Element::Float);
    const Var one = unloadable(program, {1, 1});
    QVERIFY(throws<LimitError>([&] { broadcast(one, {INT64_MAX, INT64_MAX}); }));
    QVERIFY(throws<LimitError>([&] { broadcast(one, {1 << 21, 1 << 20}); }));
    QVERIFY(throws<LimitError>([&] { reshape(one, Shape(maxRank + 1, 1)); }));
    QVERIFY(throws<LimitError>([&] { pad(one, {{INT64_MAX, 0}, {1, 0}}); }));
    const std::vector<Var> wide(Program::maxOperations, one);
    QVERIFY(throws<LimitError>([&] {
      for (int i = 0; i < 9; ++i) program.append(Concatenate{}, wide, {one.type()});
    }));
  }

  void kinksHaveTorch7sGradient() {
    Program program(Element::Float);
    const Var x = vectorOf(program, {0, 1});
    QCOMPARE(valueOf(gradientOf(abs(x), x)), Numbers({1, 1}));
    QCOMPARE(valueOf(gradientOf(sqrt(x), x)), Numbers({0, 0.5}));
    QCOMPARE(valueOf(gradientOf(relu(x), x)), Numbers({0, 1}));
    QCOMPARE(valueOf(gradientOf(leakyRelu(x, 0.25), x)), Numbers({0.25, 1}));
    QCOMPARE(valueOf(gradientOf(clamp(x, 0, 1), x)), Numbers({0, 0}));
    QCOMPARE(valueOf(gradientOf(maximum(x, zerosLike(x)), x)), Numbers({1, 1}));
    QCOMPARE(valueOf(gradientOf(maximum(zerosLike(x), x), x)), Numbers({0, 1}));
  }

  void tiesGoToTheFirstElement() {
    for (Element real : {Element::Float, Element::Double}) {
      Program program(real);
      const Var x = constant(program, {1, 1, 2, 4}, {0, 3, 1, 1, 3, 3, 1, 1});
      const Window window{{2, 2}, {2, 2}};
      QCOMPARE(valueOf(gradientOf(pool(x, {PoolFunction::Max, window}), x)),
               Numbers({0, 1, 1, 0, 0, 0, 0, 0}));
      QCOMPARE(valueOf(maxPoolIndices(x, window)), Numbers({1, 2}));
      QCOMPARE(valueOf(gradientOf(reduceMax(x, 3), x)), Numbers({0, 1, 0, 0, 1, 0, 0, 0}));
    }
  }

  void extremeValuesSurvive() {
    Program program(Element::Float);
    const Var x = vectorOf(program, {-1000, 1000});
    QCOMPARE(valueOf(softmax(x, 0)), Numbers({0, 1}));
    QCOMPARE(valueOf(logSoftmax(x, 0)), Numbers({-2000, 0}));
    QCOMPARE(valueOf(softplus(x)), Numbers({0, 1000}));
    QCOMPARE(valueOf(sigmoid(x)), Numbers({0, 1}));
    QCOMPARE(valueOf(batchNorm(full(program, {2, 1}, 3), {}, 0)), Numbers({0, 0}));
    const Var broken = vectorOf(program, {1, NAN, 2});
    for (Var y : {relu(broken), leakyRelu(broken, 0.1), clamp(broken, 0, 1), elu(broken, 1)}) {
      QVERIFY(std::isnan(valueOf(y)[1]));
    }
    const Var lost = constant(program, {1, 1, 4}, {NAN, -INFINITY, NAN, 2});
    QCOMPARE(valueOf(pool(lost, {PoolFunction::Max, {{2, 2}}})), Numbers({-INFINITY, 2}));
    QCOMPARE(valueOf(argMax(broken, 0)), Numbers({1}));
  }

  void anOverwritingScatterKeepsTheLast() {
    Program program(Element::Double);
    const Var x = vectorOf(program, {5, 6, 7});
    const Var y = scatter(x, indexConstant(program, {3}, {2, 0, 2}), 4, {0, false});
    QCOMPARE(valueOf(y), Numbers({6, 0, 7, 0}));
    QCOMPARE(valueOf(gradientOf(y, x)), Numbers({1, 1, 1}));
  }

  void indicesStayExactInFloat() {
    Program program(Element::Float);
    const Var index = indexConstant(program, {1}, {(1 << 24) + 1});
    QCOMPARE(valueOf(take(vectorOf(program, {10, 20}), 0, toIndex(index, -(1 << 24)))),
             Numbers({20}));
  }

  void aStrayIndexNamesItsScope() {
    for (double stray : Numbers{0, 3, -1e30, NAN}) {
      Program program(Element::Float);
      const Var index = toIndex(vectorOf(program, {1, stray}), -1);
      const Var table = vectorOf(program, {10, 20});
      QVERIFY(throws<IndexError>([&] { valueOf(scatter(table, index, 2, {})); }));
      const ScopeGuard scope(program, 7);
      try {
        valueOf(take(table, 0, index));
        QFAIL("the index was accepted");
      } catch (const IndexError& error) {
        QCOMPARE(error.scope(), 7U);
      }
    }
  }

  void gradientsCanBeReplaced() {
    Program program(Element::Double);
    const Var x = vectorOf(program, {-2, 3});
    QVERIFY(!gradientOf(stopGradient(square(x)), x));
    const Var redirected = redirectGradient(relu(x), x);
    QCOMPARE(valueOf(redirected), Numbers({0, 3}));
    QCOMPARE(valueOf(gradientOf(redirected, x)), Numbers({1, 1}));
    const Var reversed = withGradient(x, {x}, [](Var g) { return std::vector{g * -4}; });
    QCOMPARE(valueOf(gradientOf(square(reversed), x)), Numbers({16, -24}));
  }

  void backwardTracesOnlyWhatIsWanted() {
    Program program(Element::Float);
    const Var weight = unloadable(program, {1, 1, 1});
    const Var x = unloadable(program, {1, 1, 4});
    const Var seed = unloadable(program, {1, 1, 4});
    program.setScope(3);
    const Var y = convolution(x, weight, {}, {});
    program.setScope(noScope);
    const size_t forward = program.operations().size();
    gradients({{y, seed}}, {weight});
    QCOMPARE(program.operations().size(), forward + 1);
    QCOMPARE(primitiveName(program.operations().back().primitive), "ConvolutionWeightGradient");
    QCOMPARE(program.operations().back().scope, 3U);
  }

  void slicedSequencesHaveLinearGradients() {
    for (int64_t length : {1, 3}) {
      Program program(Element::Float);
      const Var sequence = unloadable(program, {500});
      std::vector<Seed> seeds;
      for (int64_t t = 0; t + length <= 500; ++t) {
        const Var step = slice(sequence, 0, t, length);
        seeds.push_back({step, step});
      }
      const auto forward = static_cast<ValueId>(program.valueCount());
      gradients(seeds, {sequence});
      int64_t elements = 0;
      for (ValueId v = forward; v < program.valueCount(); ++v) elements += program.type(v).count();
      QVERIFY(elements <= 2 * length * 500);
    }
  }

  void overwritingSparesWhatIsStillNeeded() {
    Program program(Element::Float);
    const Var x = vectorOf(program, {-1, 2, -3, 4});
    const Var view = relu(transpose(reshape(x, {2, 2}), 0, 1));
    const Var alias = -identity(x);
    const Var twice = x * x;
    const auto values = evaluate(*cpu_, {view, alias, twice, x + 1, Var(), x});
    QCOMPARE(values[0].toDoubles(), Numbers({0, 0, 2, 4}));
    QCOMPARE(values[1].toDoubles(), Numbers({1, -2, 3, -4}));
    QCOMPARE(values[2].toDoubles(), Numbers({1, 4, 9, 16}));
    QCOMPARE(values[3].toDoubles(), Numbers({0, 3, -2, 5}));
    QVERIFY(values[4].bytes.empty());
    QCOMPARE(values[5].toDoubles(), Numbers({-1, 2, -3, 4}));
  }

  void onlyNeededOperationsRun() {
    Program program(Element::Float);
    const Var first = vectorOf(program, {1});
    exp(unloadable(program, {1}));
    const Var second = first + 1;
    std::vector<size_t> order;
    run(*cpu_, {second, first, second},
        [&](size_t position, const TensorView&) { order.push_back(position); });
    QCOMPARE(order, std::vector<size_t>({1, 0, 2}));
  }

  void memoryIsCheckedBeforeRunning() {
    Program program(Element::Float);
    Var chain = unloadable(program, {1000});
    for (int i = 0; i < 100; ++i) chain = identity(tanh(chain));
    const uint64_t estimate = estimatePeakBytes({chain});
    QVERIFY(estimate >= 2 * 4000 && estimate <= 5 * 4000);
    QVERIFY(throws<MemoryError>([&] { run(*cpu_, {chain}, {}, {.memoryCap = estimate - 1}); }));
    QVERIFY(throws<MemoryError>([&] { valueOf(unloadable(program, {Program::maxElements})); }));
  }

  void largeBuffersAreRecycledIntact() {
    Program program(Element::Double);
    std::vector<Var> totals;
    std::vector<Var> held;
    for (int64_t i = 0; i < 60; ++i) {
      held.push_back(full(program, {5000 + i * 7919 % 20000}, 1) * static_cast<double>(i));
      if (i % 2 == 1) totals.push_back(mean(held[i / 2], {0}));
    }
    for (size_t i = totals.size(); i < held.size(); ++i) totals.push_back(mean(held[i], {0}));
    Numbers expected(held.size());
    std::iota(expected.begin(), expected.end(), 0);
    QCOMPARE(valueOf(concatenate(totals, 0)), expected);
  }

  void aRunCanBeCancelled() {
    Program program(Element::Float);
    const Var y = exp(vectorOf(program, {0})) + 1;
    uint64_t reached = 0;
    RunOptions options;
    options.progress.onReport = [&](std::string_view, uint64_t done, uint64_t) { reached = done; };
    options.progress.isCancelled = [&] { return reached == 1; };
    QVERIFY(throws<Cancelled>([&] { evaluate(*cpu_, {y}, options); }));
    QCOMPARE(reached, 1U);
    QCOMPARE(valueOf(y), Numbers({2}));
  }

  void randomMasksFollowTheirSeed() {
    Program single(Element::Float);
    Program twice(Element::Double);
    const Numbers mask = valueOf(randomMask(single, {10000}, 0.3, 1));
    QCOMPARE(valueOf(randomMask(twice, {10000}, 0.3, 1)), mask);
    QVERIFY(valueOf(randomMask(single, {10000}, 0.3, 2)) != mask);
    QVERIFY(std::abs(std::accumulate(mask.begin(), mask.end(), 0.0) - 3000) < 200);
  }

  void aMissingPluginIsAnError() {
    QVERIFY(throws<DeviceError>([] { pluginFunction("absent", "open"); }));
    QVERIFY(throws<DeviceError>([] { pluginFunction("cpu", "absent"); }));
  }
};

QTEST_GUILESS_MAIN(ProgramTest)
#include "program_test.moc"

#include "tests/cuda/backend_cases.h"

#include <fmt/format.h>

#include <QTest>
#include <cmath>

#include "engine/compute/executor.h"
#include "engine/compute/open_cpu.h"
#include "engine/compute/ops.h"
#include "engine/compute/selftest.h"
#include "engine/compute/tape.h"
#include "tests/engine/compute/primitive_cases.h"
#include "tests/support/cases.h"

namespace wick::test {

using namespace compute;
using compute::test::PrimitiveCase;
using compute::test::Vars;

namespace {

/// At and past the edges of what cuDNN does, and long enough for reductions to use several lanes.
std::vector<PrimitiveCase> edgeCases() {
  std::vector<PrimitiveCase> cases;
  const auto add = [&](const std::string& name, const Shape& shape,
                       const std::function<Var(Var)>& trace) {
    cases.push_back({name, {shape}, [=](const Vars& in) { return trace(in[0]); }});
  };
  add("softmax of many rows", {65536, 2}, [](Var x) { return logSoftmax(x, 1); });
  add("batch norm of many rows", {65536, 1}, [](Var x) { return batchNorm(x, {}, 1e-3); });
  add("batch norm of one row", {1, 3}, [](Var x) { return batchNorm(x, {}, 1); });
  add("batch norm with a tiny epsilon", {5, 3}, [](Var x) { return batchNorm(x, {}, 1e-60); });
  add("lrn of rank 2", {3, 7}, [](Var x) { return crossMapLrn(x, {3, 1, 0.75, 1}); });
  add("lrn of rank 6", {2, 5, 1, 2, 1, 2}, [](Var x) { return crossMapLrn(x, {5, 1, 0.75, 1}); });
  add("lrn with k of 0", {2, 5, 2}, [](Var x) { return crossMapLrn(x + 2, {3, 1, 0.75, 0}); });
  add("lrn with a small beta", {2, 5, 2}, [](Var x) { return crossMapLrn(x, {3, 1, 0.001, 1}); });
  add("first of many maxima", {3, 1000}, [](Var x) { return argMax(sign(x - 0.9), 1); });
  add("first of many NaN", {1000, 2}, [](Var x) { return argMin(log(x + 0.95), 0); });
  add("twelve dimensions", Shape(12, 2), [](Var x) {
    return sum(permute(x, {11, 9, 7, 5, 3, 1, 10, 8, 6, 4, 2, 0}) * x, {0, 2, 4, 6, 8, 10});
  });
  add("last scattered wins", {2, 5}, [](Var x) {
    return scatter(x, indexConstant(x.program(), {1, 5}, {2, 0, 2, 2, 0}), 4, {1, false});
  });
  for (int function = 0; function < 3; ++function) {
    const auto pooling = [&](const char* name, const Window& window, Rounding rounding) {
      add(fmt::format("pool {} {}", function, name), {1, 2, 5, 4}, [=](Var x) {
        return clamp(pool(x, {static_cast<PoolFunction>(function), window}, rounding), -2, 2);
      });
    };
    pooling("with windows in the padding", {{2, 2, 3, 3}, {2, 1, 2, 2}}, Rounding::Floor);
    pooling("with a window past the end", {{1, 3}, {2, 2, 1, 1}}, Rounding::Ceil);
    pooling("larger than the image", {{6, 2}, {5, 2}}, Rounding::Ceil);
  }
  for (int64_t stride : {2, 3, 4}) {
    for (int64_t dilation : {2, 3, 6}) {
      cases.push_back({fmt::format("convolution with stride {}, dilation {}", stride, dilation),
                       {{2, 2, 41}, {3, 2, 6}},
                       [=](const Vars& in) {
                         return convolution(in[0], in[1], {}, {{{0, stride, 3, 3, dilation}}});
                       }});
    }
  }
  return cases;
}

const std::vector<PrimitiveCase>& allPrimitiveCases() {
  static const std::vector<PrimitiveCase> all = [] {
    std::vector<PrimitiveCase> cases = edgeCases();
    const std::vector<PrimitiveCase>& common = compute::test::primitiveCases();
    cases.insert(cases.end(), common.begin(), common.end());
    return cases;
  }();
  return all;
}

/// The output, and the gradient of each input that has one.
Vars traceBothWays(Program& program, const PrimitiveCase& test) {
  Vars inputs;
  for (const Shape& shape : test.inputs) {
    inputs.push_back(randomUniform(program, shape, -1, 1, inputs.size()));
  }
  const Var output = test.trace(inputs);
  Vars results = gradients({{output, randomUniform(program, output.shape(), -1, 1, 9)}}, inputs);
  std::erase(results, Var());
  results.push_back(output);
  return results;
}

}  // namespace

BackendCases::BackendCases() : cpu_(openCpuBackend()) {}

void BackendCases::passesTheSelfTest() {
  QCOMPARE(selfTestProblem(selfTest(*device_, *cpu_)).c_str(), "");
}

std::string BackendCases::primitivesThatReachLibraries() {
  device_->takeRoutes();
  std::string names;
  for (const PrimitiveCheck& check : selfTest(*device_, *cpu_)) {
    if (check.routes.library > 0) names += check.primitive + " ";
  }
  return names;
}

void BackendCases::matchesTorch7_data() {
  QTest::addColumn<QString>("name");
  for (const std::string& name : caseNames()) {
    QTest::newRow(name.c_str()) << QString::fromStdString(name);
  }
}

void BackendCases::matchesTorch7() {
  QFETCH(QString, name);
  const Case reference = loadCase(name.toStdString());
  for (const Element precision : {Element::Double, Element::Float}) {
    QCOMPARE(checkCase(*device_, reference, precision).c_str(), "");
  }
}

void BackendCases::matchesTheCpu_data() {
  QTest::addColumn<int>("index");
  int index = 0;
  for (const PrimitiveCase& test : allPrimitiveCases()) QTest::newRow(test.name.c_str()) << index++;
}

void BackendCases::matchesTheCpu() {
  QFETCH(int, index);
  for (const Element real : {Element::Double, Element::Float}) {
    Program program(real);
    const Vars results = traceBothWays(program, allPrimitiveCases()[index]);
    const std::vector<HostTensor> expected = evaluate(*cpu_, results);
    const std::vector<HostTensor> actual = evaluate(*device_, results);
    const std::vector<HostTensor> again = evaluate(*device_, results);
    for (size_t i = 0; i < results.size(); ++i) {
      const double error = relativeError(actual[i], expected[i]);
      QVERIFY2(error < (real == Element::Float ? selfTestFloatTolerance : 1e-11),
               fmt::format("result {}, element {}: error {}", i, int(real), error).c_str());
      QVERIFY(again[i].hasSameBytes(actual[i]));
    }
  }
}

void BackendCases::refusesAStrayIndexAndCarriesOn() {
  Program program(Element::Float);
  const Var x = constant(program, {3}, {10, 20, 30});
  std::vector<int64_t> positions(500, 1);
  positions[499] = -1;
  positions[322] = 1'000'000'000;
  const Var stray = indexConstant(program, {500}, positions);
  for (const Var result : {gather(x, 0, stray), scatter(full(program, {500}, 1), stray, 3, {})}) {
    try {
      evaluate(*device_, {result});
      QFAIL("the index was followed");
    } catch (const IndexError& error) {
      QCOMPARE(error.what(), "index 1000000001 is not between 1 and 3");
    }
  }
  const Var fine = gather(x, 0, indexConstant(program, {2}, {2, 0}));
  QCOMPARE(evaluate(*device_, {fine})[0].toDoubles(), (std::vector<double>{30, 10}));
}

}  // namespace wick::test

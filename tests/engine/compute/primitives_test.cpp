// Each primitive of the CPU backend against plain loops, and its gradient against differences.

#include <QTest>
#include <cmath>
#include <numeric>
#include <random>
#include <set>

#include "engine/compute/executor.h"
#include "engine/compute/open_cpu.h"
#include "engine/compute/ops.h"
#include "engine/compute/tape.h"
#include "tests/engine/compute/primitive_cases.h"
#include "tests/engine/compute/reference_backend.h"

using namespace wick;
using namespace wick::compute;
using namespace wick::compute::test;

namespace {

using Numbers = std::vector<double>;

/// The order of an input's axes in memory. The CPU backend permutes without moving anything.
enum class Order : uint8_t { RowMajor, ChannelsLast, Reversed };

std::vector<Numbers> drawInputs(const PrimitiveCase& test) {
  std::mt19937 random(1);
  std::vector<Numbers> inputs;
  for (const Shape& shape : test.inputs) {
    for (double& value : inputs.emplace_back(elementCount(shape))) {
      value = static_cast<double>(random() >> 8) * 0x1p-23 - 1;
    }
  }
  return inputs;
}

/// The same value, laid out in another order.
Var relaid(Var x, Order order) {
  if (order == Order::RowMajor || x.rank() < 2) return x;
  std::vector<int> there(x.rank());
  std::iota(there.begin(), there.end(), 0);
  if (order == Order::Reversed) std::reverse(there.begin(), there.end());
  if (order == Order::ChannelsLast) std::rotate(there.begin() + 1, there.begin() + 2, there.end());
  std::vector<int> back(there.size());
  for (int i = 0; i < x.rank(); ++i) back[there[i]] = i;
  const Var permuted = permute(x, there);
  return permute(reshape(reshape(permuted, {-1}), permuted.shape()), back);
}

/// A case traced forward and backward. Its leaves read `values` anew in each run.
struct Traced {
  std::vector<Numbers> values;
  Program program;
  Var loss;
  Vars results;  ///< The output, then each input's gradient.

  Traced(const PrimitiveCase& test, Element real, Order order = Order::RowMajor)
      : values(drawInputs(test)), program(real) {
    Vars inputs;
    for (size_t i = 0; i < values.size(); ++i) {
      const auto load = [this, i](const ValueType& type, void* destination) {
        const HostTensor tensor(type, values[i]);
        std::copy(tensor.bytes.begin(), tensor.bytes.end(), static_cast<std::byte*>(destination));
      };
      inputs.push_back(relaid(program.leaf(test.inputs[i], {LeafKind::Input, load}), order));
    }
    const Var output = test.trace(inputs);
    const Var seed = randomUniform(program, output.shape(), -1, 1, 5);
    loss = sumTo(output * seed, {});
    results = gradients({{output, seed}}, inputs);
    for (size_t i = 0; i < inputs.size(); ++i) {
      if (!results[i]) results[i] = zerosLike(inputs[i]);
    }
    results.insert(results.begin(), output);
  }
};

/// The largest difference over 1 + the largest expected magnitude; NaN if any is.
double errorOf(const HostTensor& actual, const HostTensor& expected) {
  if (actual.type.shape != expected.type.shape) return INFINITY;
  const Numbers a = actual.toDoubles();
  const Numbers b = expected.toDoubles();
  double difference = 0;
  double largest = 0;
  for (size_t i = 0; i < a.size(); ++i) {
    if (std::isnan(a[i] - b[i])) return NAN;
    difference = std::max(difference, std::abs(a[i] - b[i]));
    largest = std::max(largest, std::abs(b[i]));
  }
  return difference / (1 + largest);
}

void addRows() {
  QTest::addColumn<int>("index");
  int index = 0;
  for (const PrimitiveCase& test : primitiveCases()) QTest::newRow(test.name.c_str()) << index++;
}

}  // namespace

class PrimitivesTest : public QObject {
  Q_OBJECT

  std::unique_ptr<Backend> cpu_ = openCpuBackend();

private slots:
  void casesCoverEveryPrimitive() {
    std::set<size_t> seen;
    for (const PrimitiveCase& test : primitiveCases()) {
      const Traced traced(test, Element::Double);
      for (const Operation& operation : traced.program.operations()) {
        seen.insert(operation.primitive.index());
      }
    }
    QCOMPARE(seen.size(), std::variant_size_v<Primitive>);
  }

  void matchesPlainLoops_data() { addRows(); }
  void matchesPlainLoops() {
    QFETCH(int, index);
    const PrimitiveCase& test = primitiveCases()[index];
    const auto expected = evaluate(*makeReferenceBackend(), Traced(test, Element::Double).results);
    for (Element real : {Element::Double, Element::Float}) {
      for (Order order : {Order::RowMajor, Order::ChannelsLast, Order::Reversed}) {
        const Traced traced(test, real, order);
        const auto actual = evaluate(*cpu_, traced.results);
        const auto again = evaluate(*cpu_, traced.results);
        for (size_t i = 0; i < expected.size(); ++i) {
          const double error = errorOf(actual[i], expected[i]);
          QVERIFY2(error < (real == Element::Float ? 1e-5 : 1e-12),
                   qPrintable(QString("result %1, element %2, order %3: error %4")
                                  .arg(i)
                                  .arg(int(real))
                                  .arg(int(order))
                                  .arg(error)));
          QVERIFY(again[i].hasSameBytes(actual[i]));
        }
      }
    }
  }

  void gradientMatchesDifferences_data() { addRows(); }
  void gradientMatchesDifferences() {
    QFETCH(int, index);
    Traced traced(primitiveCases()[index], Element::Double);
    const auto results = evaluate(*cpu_, traced.results);
    constexpr double step = 1e-6;
    for (size_t input = 0; input < traced.values.size(); ++input) {
      Numbers& values = traced.values[input];
      const size_t probes = std::min<size_t>(values.size(), values.size() > 5000 ? 4 : 16);
      for (size_t probe = 0; probe < probes; ++probe) {
        const size_t at = probe * 7919 % values.size();
        const auto lossAt = [&](double shift) {
          const double original = std::exchange(values[at], values[at] + shift);
          const double loss = evaluate(*cpu_, {traced.loss})[0].view().at(0);
          values[at] = original;
          return loss;
        };
        const double slope = (lossAt(step) - lossAt(-step)) / (2 * step);
        const double gradient = results[input + 1].view().at(static_cast<int64_t>(at));
        QVERIFY2(std::abs(slope - gradient) < 1e-6 * (1 + std::abs(slope)),
                 qPrintable(QString("input %1 at %2: slope %3, gradient %4")
                                .arg(input)
                                .arg(at)
                                .arg(slope)
                                .arg(gradient)));
      }
    }
  }
};

QTEST_GUILESS_MAIN(PrimitivesTest)
#include "primitives_test.moc"

// Views with gaps: reading them, and comparing many at once.

#include <numeric>
#include <random>

#include "engine/graph/elements.h"
#include "io/checkpoint/checkpoint.h"

using namespace wick;

class StridedTest : public QObject {
  Q_OBJECT

  /// The first ten of the columns of a 3 x 12 matrix that lies `margin` elements into its storage.
  static Checkpoint columns(int64_t margin, int64_t changed = -1, int64_t lastColumn = 9) {
    std::vector<double> values(36 + margin);
    std::iota(values.begin(), values.end(), -margin);
    if (changed >= 0) values[margin + changed] = -7;
    Graph graph;
    Tensor column = *graph.tensor(addTensorOf(graph, {Scalar::Float}, {36 + margin}, values));
    column.size = {3};
    column.stride = {12};
    std::vector<Value> items;
    for (int64_t i = 0; i < 10; ++i) {
      column.offset = margin + (i == 9 ? lastColumn : i);
      items.push_back(Value::node(graph.add(column)));
    }
    graph.roots = {Value::node(graph.addArray(items))};
    return Checkpoint::ofGraph(graph);
  }

private slots:
  void readsAnyPartOfAnyView() {
    constexpr int64_t stored = 1 << 22;
    std::vector<double> positions(stored);
    std::iota(positions.begin(), positions.end(), 0);
    Graph graph;
    const std::array tensors{addTensorOf(graph, {Scalar::Float}, {stored}, positions),
                             addTensorOf(graph, {Scalar::Double}, {stored}, positions)};
    std::mt19937 random(1);
    for (int round = 0; round < 500; ++round) {
      Tensor view = *graph.tensor(tensors[round % 2]);
      view.offset = round;
      Shape sizes(1 + random() % 4);
      Shape strides(sizes.size());
      for (int64_t& size : sizes) size = 1 + static_cast<int64_t>(random() % 9);
      for (int64_t& stride : strides) stride = std::array{0, 1, 3, 9, 2000, 100'000}[random() % 6];
      view.size = sizes;
      view.stride = strides;
      const auto first = static_cast<int64_t>(round % 3 == 0 ? 0 : random() % view.count());
      const auto spared = static_cast<int64_t>(random() % (view.count() - first)) * (round % 4 / 2);
      std::vector<double> found(view.count() - first - spared);
      readElements(graph, view, first, std::ssize(found), Scalar::Double, found.data());
      for (int64_t i = 0; i < std::ssize(found); ++i) {
        int64_t position = view.offset;
        int64_t rest = first + i;
        for (size_t d = view.size.size(); d-- > 0; rest /= view.size[d])
          position += rest % view.size[d] * view.stride[d];
        QCOMPARE(found[i], positions[position]);
      }
    }
  }

  void comparesColumnsByWhatTheyView() {
    const auto differences = [](const Checkpoint& after) {
      const Verification result = columns(2).compareWith(after, {});
      return result.tensors.total - result.tensors.identical;
    };
    QCOMPARE(differences(columns(0)), 0U);
    QCOMPARE(differences(columns(5, 11)), 0U);
    QCOMPARE(differences(columns(0, 0)), 1U);
    QCOMPARE(differences(columns(5, 33)), 1U);
    QCOMPARE(differences(columns(2, -1, 10)), 1U);
  }
};

QTEST_GUILESS_MAIN(StridedTest)
#include "strided_test.moc"

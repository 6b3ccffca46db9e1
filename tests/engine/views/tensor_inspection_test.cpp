#include <QTest>
#include <cmath>
#include <numeric>

#include "engine/views/planes.h"
#include "engine/views/statistics.h"
#include "engine/views/values.h"
#include "tests/support/editing.h"
#include "tests/support/sketch.h"

using namespace wick;
using namespace wick::test;

namespace {

Statistics statisticsOf(const std::vector<double>& values, Scalar scalar = Scalar::Double) {
  ModelMaker make;
  const Graph graph = make.file(make.tensorOf(values, TensorType{scalar}));
  return computeStatistics(graph, *graph.tensor(graph.roots[0].id()));
}

}  // namespace

class TensorInspectionTest : public QObject {
  Q_OBJECT

private Q_SLOTS:
  void computesStatisticsOfTheFiniteValues() {
    const Statistics figures = statisticsOf({0, 3, -4, NAN, 5, INFINITY, -INFINITY});
    QCOMPARE(std::tuple(figures.count, figures.zeros, figures.nans, figures.infinities),
             std::tuple(7, 1, 1, 2));
    QCOMPARE(figures.min, -4.0);
    QCOMPARE(figures.max, 5.0);
    QCOMPARE(figures.mean, 1.0);
    QCOMPARE(figures.deviation, std::sqrt(46.0 / 3));
    QCOMPARE(figures.norm, std::sqrt(50.0));
    QCOMPARE(figures.histogram.counts, (std::vector<uint64_t>{1, 0, 0, 1, 0, 0, 1, 1}));
  }

  void copesWithDegenerateValues() {
    QVERIFY(statisticsOf({NAN, NAN}).histogram.counts.empty());
    QCOMPARE(statisticsOf({2, 2, 2}).histogram.counts, std::vector<uint64_t>{3});
    const Statistics extreme = statisticsOf({-1e308, 1e308});
    QCOMPARE(extreme.mean, 0.0);
    QCOMPARE(extreme.histogram.counts.back(), 1U);
    QVERIFY(std::isfinite(extreme.norm));
  }

  void givesSmallIntegersABinEach() {
    QCOMPARE(statisticsOf({1, 3, 3, 4}, Scalar::Long).histogram.counts,
             (std::vector<uint64_t>{1, 0, 2, 1}));
  }

  void readsAPageOfATransposedTensor() {
    Sketch sketch;
    const NodeId view = sketch.view(sketch.tensor({60, 120}), 0, {120, 60}, {1, 120});
    const ValuePage page = readValuePage(sketch.graph, *sketch.graph.tensor(view), {119, 55});
    QCOMPARE(page.first, (Cell{100, 50}));
    QCOMPARE(page.size, (Cell{20, 10}));
    QCOMPARE(page.rowLabels.front(), "101");
    QCOMPARE(page.values.front(), "6100");
    QCOMPARE(page.values.back(), "7199");
  }

  void countsIndicesAsLuaDoes() {
    QCOMPARE(formatIndex({2, 3, 4}, 14), "2,1,3");
    QCOMPARE(parseIndex({2, 3, 4}, "[2][1][3]"), 14);
    QCOMPARE(parseIndex({2, 3, 4}, "2"), 12);
    for (const char* wrong : {"", "0", "3", "1,1,1,1", "one", "99999999999999999999"}) {
      QVERIFY_EXCEPTION_THROWN(parseIndex({2, 3, 4}, wrong), RequestError);
    }
  }

  void takesThreePlanesForColours() {
    Sketch sketch;
    const NodeId filters = sketch.tensor({4, 3, 2, 5});
    const Planes planes = readPlanes(sketch.graph, *sketch.graph.tensor(filters), 0);
    QCOMPARE(std::tuple(planes.total, planes.channels, planes.rows, planes.columns),
             std::tuple(4, 3, 2, 5));
  }

  void samplesAreTheElementsThatTheyName_data() {
    QTest::addColumn<Shape>("size");
    QTest::addColumn<int>("page");
    QTest::newRow("long vector") << Shape{5000} << 0;
    QTest::newRow("wide matrix") << Shape{3, 1100} << 0;
    QTest::newRow("second page of filters") << Shape{20, 16, 3, 3} << 1;
    QTest::newRow("page past the end") << Shape{20, 16, 3, 3} << 9;
    QTest::newRow("1x1 filters") << Shape{8, 6, 1, 1} << 0;
    QTest::newRow("large images") << Shape{2, 3, 100, 130} << 0;
  }
  void samplesAreTheElementsThatTheyName() {
    QFETCH(Shape, size);
    QFETCH(int, page);
    Sketch sketch;
    const NodeId tensor = sketch.tensor(size);
    const Planes planes = readPlanes(sketch.graph, *sketch.graph.tensor(tensor), page);
    QVERIFY(planes.values.size() > 1);
    QCOMPARE(planes.first, page > 0 ? 256 : 0);
    for (int64_t sample = 0; sample < std::ssize(planes.values); ++sample) {
      QCOMPARE(static_cast<int64_t>(planes.values[sample]), planes.elementOf(sample));
    }
  }

  void unfoldsTheFlatWeightOfAConvolution() {
    Sketch sketch;
    const NodeId layer =
        sketch.object("nn.SpatialConvolutionMM", {{"weight", sketch.tensor({4, 30})}});
    sketch.setNumbers(layer, {{"nInputPlane", 2}, {"kH", 3}, {"kW", 5}});
    const Inventory inventory(sketch.rootedAt(layer));
    QCOMPARE(pictureView(inventory, inventory.views()[0]).size, (Shape{4, 2, 3, 5}));
  }
};

QTEST_APPLESS_MAIN(TensorInspectionTest)
#include "tensor_inspection_test.moc"

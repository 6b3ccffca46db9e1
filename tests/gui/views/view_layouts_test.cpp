#include <QTest>

#include "engine/views/shapes.h"
#include "gui/core/job.h"
#include "gui/views/common/canvas.h"
#include "gui/views/graph/layered_layout.h"
#include "gui/views/sharing/lane_layout.h"
#include "gui/views/tensor/plane_painter.h"
#include "gui/views/treemap/treemap_layout.h"
#include "tests/gui/support/snapshots.h"
#include "tests/support/files.h"

using namespace wick;
using namespace wick::gui;
using namespace wick::test;

namespace {

/// Edges that touch are no overlap.
QRectF inside(const QRectF& rect) {
  const double inset = std::min({0.01, rect.width() / 4, rect.height() / 4});
  return rect.adjusted(inset, inset, -inset, -inset);
}

bool anyOverlap(const std::vector<QRectF>& rects) {
  for (size_t i = 0; i < rects.size(); ++i) {
    for (size_t j = 0; j < i; ++j) {
      if (inside(rects[i]).intersects(inside(rects[j]))) return true;
    }
  }
  return false;
}

void addModels() {
  QTest::addColumn<QString>("name");
  for (const char* name : {"siamese", "char-rnn", "gpu-inception", "sequencer-lstm",
                           "one-layer-of-flattened", "opennmt-checkpoint"}) {
    QTest::newRow(name) << name;
  }
}

}  // namespace

class ViewLayoutsTest : public QObject {
  Q_OBJECT

private Q_SLOTS:
  void cleanupTestCase() { Job::waitForWorkers(); }

  void squarifiesWeights() {
    const std::vector<double> weights{6, 6, 4, 3, 2, 2, 1};
    const std::vector<QRectF> rects = squarify(weights, {0, 0, 6, 4});
    QCOMPARE(rects[0], QRectF(0, 0, 3, 2));
    QCOMPARE(rects[1], QRectF(0, 2, 3, 2));
    for (size_t i = 0; i < rects.size(); ++i) {
      QCOMPARE(rects[i].width() * rects[i].height(), weights[i]);
      QVERIFY(std::max(rects[i].width(), rects[i].height()) <
              3 * std::min(rects[i].width(), rects[i].height()));
    }
    QVERIFY(!anyOverlap(rects));
  }

  void nestsTiles_data() { addModels(); }
  void nestsTiles() {
    QFETCH(QString, name);
    const SnapshotPtr snapshot = snapshotOf(name.toStdString());
    const Treemap map = layOutTreemap(snapshot, {.size = {600, 400}, .headerHeight = 16});
    std::vector<QRectF> leaves;
    RoleBytes bytes;
    for (const Tile& tile : map.tiles) {
      const QRectF around = tile.parent < 0 ? QRectF(0, 0, 600, 400) : map.tiles[tile.parent].rect;
      QVERIFY(around.contains(inside(tile.rect)));
      if (tile.isOpen) continue;
      leaves.push_back(tile.rect);
      bytes += tile.part.bytes;
    }
    QCOMPARE(bytes, snapshot->accounting.file());
    QVERIFY(!anyOverlap(leaves));
  }

  void placesBarsAtTheirRanges() {
    const LaneLayout layout = layOutLanes(snapshotOf("siamese"), {}, 14);
    // 588 elements over a track of as many pixels.
    constexpr double width = 608;
    const std::vector<LaneBar>& bars = layout.lanes.lanes[0].bars;
    const QRectF bias = layout.barRect(0, bars[2], width);
    QCOMPARE(bias.left(), 410.0);
    QCOMPARE(bias.width(), 20.0);
    QCOMPARE(layout.barRect(0, bars[3], width), bias.translated(0, layout.rowHeight));
    QCOMPARE(layout.placeAt(bias.center(), width), (LaneLayout::Place{0, 2}));
    QCOMPARE(layout.placeAt(layout.titleRect(1, width).center(), width), (LaneLayout::Place{1}));
  }

  void laysFlowsOutInLayers_data() { addModels(); }
  void laysFlowsOutInLayers() {
    QFETCH(QString, name);
    const SnapshotPtr snapshot = snapshotOf(name.toStdString());
    const Diagram flow = describeDiagram(snapshot->inventory, principalModel(snapshot->inventory),
                                         {.levels = Diagram::mostLevels});
    const LayeredLayout layout =
        layOutDiagram(flow, std::vector(flow.boxes.size(), QSizeF(80, 24)));
    std::vector<QRectF> leaves;
    for (BoxIndex box = 0; box < flow.boxes.size(); ++box) {
      const BoxIndex frame = flow.boxes[box].frame;
      QVERIFY((frame == noBox ? QRectF({}, layout.size) : layout.boxes[frame])
                  .contains(layout.boxes[box]));
      if (flow.boxes[box].kind != DiagramBox::Kind::Frame) leaves.push_back(layout.boxes[box]);
    }
    QVERIFY(!anyOverlap(leaves));
    for (size_t i = 0; i < flow.edges.size(); ++i) {
      const QRectF& to = layout.boxes[flow.edges[i].to];
      QVERIFY(to.adjusted(-3, -3, 3, 3).contains(layout.edges[i].tip));
      QCOMPARE(layout.boxes[flow.edges[i].from].bottom() < to.top(),
               flow.edges[i].kind != DiagramEdge::Kind::Feedback);
    }
  }

  void readsBranchesFromTheLeft() {
    const SnapshotPtr snapshot = snapshotOf("siamese");
    const Diagram flow = describeDiagram(snapshot->inventory, 0);
    const LayeredLayout layout =
        layOutDiagram(flow, std::vector(flow.boxes.size(), QSizeF(80, 24)));
    QVERIFY(layout.boxes[flow.ties[0].first].right() < layout.boxes[flow.ties[0].second].left());
  }

  void fitsPlanesInAGrid() {
    const Planes planes{.total = 13, .count = 13, .height = 3, .width = 3, .rows = 3, .columns = 3};
    const QRectF area(0, 0, 500, 300);
    const PlaneGrid grid = layOutPlanes(planes, area);
    QCOMPARE(grid.columns, 5);
    QCOMPARE(grid.cell, QSizeF(90, 90));
    QVERIFY(area.contains(grid.cellRect(0)) && area.contains(grid.cellRect(12)));
  }

  void givesEachFilterWholeRows() {
    const Planes planes{.total = 256,
                        .perGroup = 32,
                        .count = 256,
                        .height = 3,
                        .width = 3,
                        .rows = 3,
                        .columns = 3};
    QCOMPARE(layOutPlanes(planes, {0, 0, 900, 400}).columns, 32);
  }

  void findsTheNeighbourForAnArrowKey() {
    const std::vector<QRectF> rects{{0, 0, 10, 10}, {10, 0, 10, 10}, {0, 10, 20, 10}};
    QCOMPARE(nearestToward(rects, rects[0], Qt::Key_Right), 1U);
    QCOMPARE(nearestToward(rects, rects[1], Qt::Key_Down), 2U);
    QVERIFY(!nearestToward(rects, rects[0], Qt::Key_Up));
  }
};

QTEST_MAIN(ViewLayoutsTest)
#include "view_layouts_test.moc"

#include "gui/views/detail_views.h"

#include <QAbstractItemModelTester>
#include <QClipboard>
#include <QComboBox>
#include <QLabel>
#include <QLineEdit>
#include <QPlainTextEdit>
#include <QSignalSpy>
#include <QSvgRenderer>
#include <QTableView>
#include <QTest>
#include <QTreeView>

#include "gui/core/text.h"
#include "gui/core/theme.h"
#include "gui/views/common/breadcrumbs.h"
#include "gui/views/common/canvas.h"
#include "gui/views/graph/graph_scene.h"
#include "gui/views/graph/graph_view.h"
#include "gui/views/sharing/sharing_view.h"
#include "gui/views/tensor/tensor_view.h"
#include "gui/views/treemap/treemap_view.h"
#include "tests/gui/support/snapshots.h"
#include "tests/gui/support/views_driver.h"
#include "tests/support/editing.h"
#include "tests/support/files.h"
#include "tests/support/sketch.h"

using namespace wick;
using namespace wick::gui;
using namespace wick::test;
using Page = DetailViews::Page;

namespace {

constexpr std::array allPages{Page::Treemap, Page::Sharing, Page::Graph, Page::Tensor,
                              Page::Fields};
constexpr const char* firstWeight = "modules[1].modules[1].modules[1].weight";
constexpr const char* twinWeight = "modules[1].modules[2].modules[1].weight";

struct Rig {
  Rig(SnapshotPtr file, Page page) : current(std::move(file)) {
    views.showPage(page);
    views.setSnapshot(current);
    showAlone(views, {700, 700});
  }

  void turnTo(Page page) {
    views.showPage(page);
    waitForJobs();
  }
  void apply(const Edit& edit) {
    current = makeSnapshot(applyEdit(current->graph(), edit).graph);
    views.setSnapshot(current);
    waitForJobs();
  }
  void select(std::string_view path) {
    selection.select(itemAt(*current, path));
    waitForJobs();
  }
  QString selected() const { return selectedPath(*current, selection); }

  template <typename View>
  const View& view() const {
    return *views.findChild<View*>();
  }
  /// The last of the page, which in the tensor view is the picture.
  Canvas& canvas() const { return *views.currentWidget()->findChildren<Canvas*>().back(); }
  /// Positions are those of the canvas's content.
  void click(QPointF at) const { clickAt(canvas().viewport(), canvas().toViewport(at)); }
  QString tip(QPointF at) const { return tipAt(canvas().viewport(), canvas().toViewport(at)); }
  QString trail() const {
    return childCalled<Breadcrumbs>(views, "Breadcrumbs").trail().join(" > ");
  }

  QRectF tileOf(std::string_view path) const {
    const Treemap& map = *view<TreemapView>().map();
    const Item item = itemAt(*current, path);
    return map.tiles
        .at(map.tileOf(moduleOf(current->inventory, item), viewOf(current->inventory, item)))
        .rect;
  }
  const GraphScene& scene() const { return *view<GraphView>().scene(); }
  BoxIndex boxOf(const char* path) const {
    return scene().diagram.boxOf(current->inventory, current->inventory.chooseModule(path));
  }

  SnapshotPtr current;
  Selection selection;
  DetailViews views{&selection};
};

QString rowsOf(const QTreeView& tree) {
  QStringList rows;
  for (QModelIndex index = tree.model()->index(0, 0); index.isValid();
       index = tree.indexBelow(index)) {
    rows << QString(index.parent().isValid() ? "  " : "") + index.data().toString() + " = " +
                index.siblingAtColumn(1).data().toString();
  }
  return rows.join('\n');
}

}  // namespace

class DetailViewsTest : public QObject {
  Q_OBJECT

private Q_SLOTS:
  void cleanupTestCase() { Job::waitForWorkers(); }

  void treemapSelectsAndDescribesTiles() {
    const Rig rig(snapshotOf("siamese"), Page::Treemap);
    const QPointF weight = rig.tileOf(firstWeight).center();
    QCOMPARE(rig.canvas().viewport()->grab().toImage().pixelColor(weight.toPoint()),
             roleColor(Role::Parameter));
    QVERIFY(rig.tip(weight).contains("1,600 bytes"));
    rig.click(weight);
    QCOMPARE(rig.selected(), firstWeight);
    pressIn(rig.canvas(), Qt::Key_Right);
    QCOMPARE(rig.selected(), "modules[1].modules[1].modules[1].gradWeight");
  }

  void treemapZooms() {
    Rig rig(snapshotOf("siamese"), Page::Treemap);
    doubleClickAt(rig.canvas().viewport(), rig.tileOf(firstWeight).center());
    QCOMPARE(rig.trail(), "File > Sequential > 1 ParallelTable");
    pressIn(rig.canvas(), Qt::Key_Plus);
    QCOMPARE(rig.trail(), "File > Sequential > 1 ParallelTable > 1 Sequential");
    rig.apply({EditKind::StripGradients});
    QCOMPARE(rig.trail(), "File > Sequential > 1 ParallelTable > 1 Sequential");
    clickButton(rig.views, "1 ParallelTable");
    QCOMPARE(rig.trail(), "File > Sequential > 1 ParallelTable");
    // A selection outside the picture zooms out as far as it must.
    rig.select("modules[2]");
    QCOMPARE(rig.trail(), "File > Sequential");
  }

  void sharingSelectsBarsAndLanes() {
    Rig rig(snapshotOf("siamese"), Page::Sharing);
    const LaneLayout& layout = *rig.view<SharingView>().lanes();
    const double width = rig.canvas().viewport()->width();
    rig.click(layout.barRect(0, layout.lanes.lanes[0].bars[1], width).center());
    QCOMPARE(rig.selected(), twinWeight);
    pressIn(rig.canvas(), Qt::Key_Left);
    QCOMPARE(rig.selected(), firstWeight);
    QVERIFY(rig.tip(layout.titleRect(0, width).center()).contains("Tied"));
    pressIn(rig.canvas(), Qt::Key_Down);
    QCOMPARE(rig.selection.current().kind, Item::Kind::Storage);
    pressIn(rig.canvas(), Qt::Key_Return);
    QCOMPARE(rig.views.page(), Page::Tensor);
    QCOMPARE(rig.view<TensorView>().statistics()->count, 588U);
  }

  void sharingNarrowsToWhatIsShared() {
    const Rig rig(snapshotOf("siamese"), Page::Sharing);
    QCOMPARE(rig.view<SharingView>().lanes()->lanes.lanes.size(), 25U);
    pressIn(childCalled<QComboBox>(rig.views, "Storages to show"), Qt::Key_Down);
    QCOMPARE(rig.view<SharingView>().lanes()->lanes.lanes.size(), 7U);
  }

  void graphSelectsAndFolds() {
    const Rig rig(snapshotOf("siamese"), Page::Graph);
    const char* layer = "modules[1].modules[2].modules[3]";
    const QPointF middle = rig.scene().layout.boxes[rig.boxOf(layer)].center();
    QVERIFY(rig.tip(middle).contains("Output: 16×8"));
    QVERIFY(rig.tip(middle).contains("Tied to modules[1].modules[1].modules[3]: weight, bias"));
    rig.click(middle);
    QCOMPARE(rig.selected(), layer);
    pressIn(rig.canvas(), Qt::Key_Up);
    QCOMPARE(rig.selected(), "modules[1].modules[2].modules[2]");

    rig.click(rig.scene().foldRect(rig.boxOf("modules[1].modules[2]")).center());
    QCOMPARE(rig.scene().diagram.boxes[rig.boxOf(layer)].kind, DiagramBox::Kind::Folded);
    pressIn(rig.canvas(), Qt::Key_Return);
    QCOMPARE(rig.scene().diagram.boxes[rig.boxOf(layer)].kind, DiagramBox::Kind::Layer);
  }

  void graphTakesAnInputShapeAndZooms() {
    const Rig rig(snapshotOf("siamese"), Page::Graph);
    auto& input = childCalled<QLineEdit>(rig.views, "Input shape");
    QTest::keyClicks(&input, "3x20,3x20");
    pressIn(input, Qt::Key_Return);
    QCOMPARE(rig.scene().diagram.boxes[rig.boxOf("modules[2]")].shape, "3");
    pressIn(rig.canvas(), Qt::Key_1);
    clickButton(rig.views, "Zoom in");
    QCOMPARE(rig.canvas().zoom(), 1.25);
    pressIn(rig.canvas(), Qt::Key_0);
    QVERIFY(rig.canvas().visibleRect().contains(rig.scene().layout.boxes[0]));
  }

  void graphOverlaysThePlanWithItsReasons() {
    Rig rig(snapshotOf("siamese"), Page::Graph);
    clickButton(rig.views, "Buffer reuse");
    QVERIFY(rig.view<GraphView>().caption().startsWith("Clones may share"));
    rig.select("modules[1].modules[1].modules[2]");
    const QString caption = rig.view<GraphView>().caption();
    QVERIFY2(caption.contains("stays private: read by the backward pass"), qPrintable(caption));
  }

  void graphFollowsTheSelectionToAnotherModel() {
    Rig rig(snapshotOf("char-rnn"), Page::Graph);
    QCOMPARE(rig.scene().diagram.boxes[0].title, "gModule");
    rig.select("protos.criterion");
    QCOMPARE(rig.scene().diagram.boxes[rig.view<GraphView>().current()].title, "ClassNLLCriterion");
  }

  void tensorLeadsFromThePictureToTheValues() {
    Sketch sketch;
    const Rig rig(makeSnapshot(sketch.rootedAt(sketch.tensor({5, 5}))), Page::Tensor);
    QCOMPARE(rig.view<TensorView>().statistics()->mean, 12.0);
    auto& picture = childCalled<Canvas>(rig.views, "Picture of the values");
    QCOMPARE(tipAt(picture.viewport(), picture.viewport()->rect().center()), "[3,3] 12");
    doubleClickAt(picture.viewport(), picture.viewport()->rect().center());
    auto& table = childCalled<QTableView>(rig.views, "Values");
    pressIn(table, Qt::Key_Right, Qt::ShiftModifier);
    pressIn(table, Qt::Key_C, Qt::ControlModifier);
    QCOMPARE(QApplication::clipboard()->text(), "12\t13");
  }

  void tensorTurnsPages() {
    Sketch sketch;
    const Rig rig(makeSnapshot(sketch.rootedAt(sketch.tensor({300, 2, 2}))), Page::Tensor);
    clickButton(rig.views, "Next planes");
    QCOMPARE(rig.view<TensorView>().planes()->first, 256);
    auto& table = *rig.views.findChild<QTableView*>();
    const QAbstractItemModelTester tester(table.model());
    clickButton(rig.views, "Values");
    clickButton(rig.views, "Next rows");
    QCOMPARE(table.model()->headerData(0, Qt::Vertical).toString(), "51,1");
    auto& index = childCalled<QLineEdit>(rig.views, "Go to index");
    QTest::keyClicks(&index, "300,2,1");
    pressIn(index, Qt::Key_Return);
    QCOMPARE(table.currentIndex().data().toString(), "1198");
  }

  void tensorOffersThoseOfAModule() {
    Rig rig(snapshotOf("siamese"), Page::Tensor);
    rig.select("modules[1].modules[1].modules[3]");
    QCOMPARE(rig.view<TensorView>().statistics()->count, 160U);
    pressIn(childCalled<QComboBox>(rig.views, "Tensor"), Qt::Key_Down);
    QCOMPARE(rig.selected(), "modules[1].modules[1].modules[3].bias");
    QCOMPARE(rig.view<TensorView>().statistics()->count, 8U);
  }

  void fieldsListEverythingAndFollowLinks() {
    ModelMaker make;
    const Value options = make.table({{"rate", 0.5}, {"name", std::string("run")}});
    Rig rig(makeSnapshot(make.file(make.table({{"opt", options},
                                               {"same", make.table({{"again", options}})},
                                               {"model", make.layer("nn.Linear", {2, 3})}}))),
            Page::Fields);
    auto& tree = childCalled<QTreeView>(rig.views, "Fields");
    const QAbstractItemModelTester tester(tree.model());
    QCOMPARE(rowsOf(tree),
             "model = nn.Linear\nopt = table of 2\n  name = \"run\"\n  rate = 0.5\n"
             "same = table of 1\n  again = table of 2 → opt");
    pressIn(tree, Qt::Key_Home);
    pressIn(tree, Qt::Key_End);
    QCOMPARE(rig.selected(), "same.again");
    pressIn(tree, Qt::Key_Return);
    QCOMPARE(rig.selected(), "opt");
    pressIn(tree, Qt::Key_Minus);
    const QString folded = rowsOf(tree);
    QVERIFY(!folded.contains("rate"));
    rig.apply({EditKind::StripGradients});
    QCOMPARE(rowsOf(tree), folded);

    rig.select("model.weight");
    QCOMPARE(rig.trail(), "File > model Linear");
    QVERIFY(rig.views.findChild<QPlainTextEdit*>()->toPlainText().contains("strides 3, 1"));
    pressIn(tree, Qt::Key_Backspace);
    QCOMPARE(rig.trail(), "File");
  }

  void fieldsDivideALongTable() {
    Graph graph;
    graph.roots = {Value::node(graph.addArray(std::vector(50'000, Value::number(7))))};
    Rig rig(makeSnapshot(graph), Page::Fields);
    auto& tree = childCalled<QTreeView>(rig.views, "Fields");
    QCOMPARE(tree.model()->rowCount(), 2);
    rig.select("[43210]");
    QCOMPARE(tree.currentIndex().data().toString(), "[43210]");
  }

  void showsMarkupAsText() {
    Rig rig(snapshotWithMarkup(), Page::Treemap);
    QVERIFY(rig.tip({200, 200}).contains("<u>&data"));
    QVERIFY(rig.trail().contains("<b>Bold</b>"));
    rig.turnTo(Page::Sharing);
    QVERIFY(rig.tip({200, 8}).contains("<i>key</i>"));
    rig.turnTo(Page::Graph);
    QVERIFY(rig.tip(rig.scene().layout.boxes[rig.scene().diagram.firstBoxes.at(0)].center())
                .contains("<b>Bold</b>"));
    QVERIFY(rig.view<GraphView>().caption().contains("<b>Bold</b>"));
    rig.turnTo(Page::Tensor);
    QVERIFY(tipAt(&childCalled<QComboBox>(rig.views, "Tensor"), {5, 5}).contains("<u>&data"));
    rig.turnTo(Page::Fields);
    QVERIFY(tipAt(childCalled<QTreeView>(rig.views, "Fields").viewport(), {40, 8}).contains("<i>"));
    for (const QLabel* label : rig.views.findChildren<QLabel*>()) {
      const bool isTooltip = label->isWindow();
      QVERIFY(isTooltip || label->textFormat() == Qt::PlainText);
    }
  }

  void savesEveryViewAsPngAndSvg() {
    Rig rig(snapshotOf("siamese"), Page::Treemap);
    const QSignalSpy saved(&rig.views, &DetailViews::pictureSaved);
    for (const Page page : allPages) {
      rig.turnTo(page);
      const QString png = fromPath(scratchFile("view.png"));
      const QString svg = fromPath(scratchFile("view.svg"));
      rig.views.savePicture(png);
      rig.views.savePicture(svg);
      waitForJobs();
      const QSizeF size = rig.views.view(page).picture()->size;
      QCOMPARE(QSvgRenderer(svg).viewBoxF().size().toSize(), size.toSize());
      QCOMPARE(QImage(png).size(), (size * 2).toSize());
      const char* word = std::array{"gradWeight", "tied", "Tanh", "Mean", "modules"}[size_t(page)];
      QVERIFY(readBytes(toPath(svg)).find(word) != std::string::npos);
    }
    QCOMPARE(saved.size(), 10);
  }

  void refusesAPictureThatItCannotWrite() {
    Rig rig(snapshotOf("siamese"), Page::Treemap);
    const QSignalSpy failures(&rig.views, &DetailViews::pictureFailed);
    for (const auto& path : {scratchFile("view.gif"), scratchFile("absent") / "view.png"}) {
      rig.views.savePicture(fromPath(path));
      waitForJobs();
      QVERIFY(!std::filesystem::exists(path));
    }
    QCOMPARE(failures.size(), 2);
  }

  void explainsWhatAFileLacks() {
    Graph graph;
    graph.roots = {Value::number(3)};
    Rig rig(makeSnapshot(graph), Page::Treemap);
    for (const Page page : allPages) {
      rig.turnTo(page);
      QCOMPARE(rig.views.view(page).hint().contains(" no "), page != Page::Fields);
    }
  }

  void showsOneFileAfterAnother() {
    Rig rig(snapshotOf("siamese"), Page::Treemap);
    for (const std::string name :
         {"char-rnn", "convnet-ascii", "gpu-resnet-parallel", "opennmt-checkpoint",
          "sequencer-lstm", "siamese-with-functions", "tensors-only"}) {
      rig.selection.select(Item());
      rig.current = snapshotOf(name);
      rig.views.setSnapshot(rig.current);
      for (const Page page : allPages) {
        rig.turnTo(page);
        const bool lacksModel = page == Page::Graph && name == "tensors-only";
        QVERIFY2(rig.views.view(page).hint().isEmpty() != lacksModel,
                 qPrintable(toQt(name) + ": " + rig.views.view(page).hint()));
      }
    }
  }
};

QTEST_MAIN(DetailViewsTest)
#include "detail_views_test.moc"

// The Run and Cost views, by clicks.

#include <QDropEvent>
#include <QMimeData>
#include <QSlider>
#include <QTreeView>
#include <cmath>

#include "gui/core/text.h"
#include "gui/tree/tree_model.h"
#include "gui/views/common/canvas.h"
#include "gui/views/cost/cost_view.h"
#include "gui/views/graph/graph_view.h"
#include "gui/views/run/run_view.h"
#include "gui/views/treemap/treemap_view.h"
#include "io/t7/t7.h"
#include "tests/gui/support/driver.h"
#include "tests/support/files.h"
#include "tests/support/messages.h"
#include "tests/support/net_builder.h"

using namespace wick;
using namespace wick::gui;
using namespace wick::test;

class WindowRunningTest : public QObject {
  Q_OBJECT

  const QString tree = "Modules and tensors";

  static void open(Driver& user, const Graph& graph) {
    writeT7File(graph, {}, user.file("model.t7"));
    user.open(user.file("model.t7"));
  }

  /// Doubles each plane, and then takes the mean of each as the score of a colour.
  static void openColourNamer(Driver& user) {
    NetBuilder net;
    const NodeId model =
        net.chain({net.module("nn.MulConstant", {{"constant_scalar", 2}}),
                   net.module("nn.Mean", {{"dimension", 4}, {"sizeAverage", true}}),
                   net.module("nn.Mean", {{"dimension", 3}, {"sizeAverage", true}})});
    const NodeId names = net.graph.addArray(
        {net.graph.string("red"), net.graph.string("green"), net.graph.string("<b>blue")});
    open(user, net.file(net.set(net.graph.add(Table()), {{"model", model},
                                                         {"classes", names},
                                                         {"mean", net.tensor({3}, {0, 0, 0.5})}})));
  }

  static void dropBluePicture(Driver& user, const char* name) {
    QImage image(6, 4, QImage::Format_RGB32);
    image.fill(QColor(0, 51, 255));
    QVERIFY(image.save(fromPath(user.file(name))));
    QMimeData files;
    files.setUrls({QUrl::fromLocalFile(fromPath(user.file(name)))});
    QDragEnterEvent enter({400, 300}, Qt::CopyAction, &files, Qt::LeftButton, Qt::NoModifier);
    QApplication::sendEvent(&user.window(), &enter);
    QDropEvent drop({400, 300}, Qt::CopyAction, &files, Qt::LeftButton, Qt::NoModifier);
    QApplication::sendEvent(&user.window(), &drop);
    user.settle();
  }

  static QString results(Driver& user) {
    return user.find<Canvas>("Results of the run").accessibleDescription();
  }

  QModelIndex currentRow(Driver& user) const { return user.find<QTreeView>(tree).currentIndex(); }

  QString sizeOfModel(Driver& user) const {
    return user.find<QTreeView>(tree).model()->index(0, TreeModel::Size).data().toString();
  }

private Q_SLOTS:
  void runsOnADroppedPicture() {
    Driver user;
    openColourNamer(user);
    dropBluePicture(user, "sky.PNG");
    QCOMPARE(user.window().pages().size(), 1U);
    WICK_VERIFY_CONTAINS(results(user), "Input: 1×3×4×6");
    WICK_VERIFY_CONTAINS(results(user), "3 <b>blue: 2\n2 green: 0.4\n1 red: 0");
    WICK_VERIFY_CONTAINS(user.page().views().runView().caption(), "in training mode");
    user.pick("Mode", "Evaluation");
    WICK_VERIFY_CONTAINS(user.page().views().runView().caption(), "in evaluation mode");
    user.click("File's mean");
    WICK_VERIFY_CONTAINS(results(user), "3 <b>blue: 1\n");
    user.click("File's mean");
    user.pick("Preset", "bytes");
    user.click("BGR");
    WICK_VERIFY_CONTAINS(results(user), "1 red: 510\n");
    user.type("Size", "2x2");
    user.press("Return");
    WICK_VERIFY_CONTAINS(results(user), "Input: 1×3×2×2");
    user.type("Range", "bright");
    user.press("Return");
    WICK_VERIFY_CONTAINS(user.page().views().runView().hint(), "is not a range");
  }

  void showsTheSelectedModuleAndTheOriginal() {
    Driver user;
    openColourNamer(user);
    dropBluePicture(user, "sky.png");
    user.clickRow(tree, "1 MulConstant");
    WICK_VERIFY_CONTAINS(results(user), "1 MulConstant: 1×3×4×6\n0 to 2, mean 0.8");
    WICK_VERIFY_CONTAINS(results(user), "Its gradient: 1×3×4×6\n0.04167 to 0.04167");
    user.choose({"Edit", "Remove module"});
    WICK_VERIFY_CONTAINS(results(user), QRegularExpression("Output of the original.*\n0 to 2,"));
    WICK_VERIFY_CONTAINS(results(user), QRegularExpression("Output after edits.*\n0 to 1,"));
    user.press("Ctrl+Z");
    QVERIFY(!results(user).contains("original"));
  }

  void spellsOutValuesThatAreTooFewForAPicture() {
    Driver user;
    NetBuilder net;
    const NodeId first = net.set(net.linear(2, 1), {{"weight", net.tensor({1, 2}, {0, 0})},
                                                    {"bias", net.tensor({1}, {0.25})}});
    open(user, net.file(net.chain({first, net.linear(1, 3)})));
    user.choose({"View", "Run"});
    user.click("Run the model");
    user.clickRow(tree, "1 Linear");
    WICK_VERIFY_CONTAINS(results(user), "0.25 to 0.25, mean 0.25 ± 0\n0.25, 0.25");
  }

  void marksTheFirstNan() {
    Driver user;
    NetBuilder net;
    const NodeId spoilt = net.set(net.linear(2, 2), {{"bias", net.tensor({2}, {0, NAN})}});
    open(user, net.file(net.chain({net.linear(3, 2), spoilt, net.module("nn.Tanh")})));
    user.choose({"View", "Run"});
    WICK_VERIFY_CONTAINS(user.page().views().runView().hint(), "Drop a PNG");
    user.click("Run the model");
    WICK_VERIFY_CONTAINS(user.notices(), "The first NaN comes from modules[2]");
    user.click("Select it");
    QCOMPARE(user.selectedPath(), "modules[2]");
    QCOMPARE(currentRow(user).data(TreeModel::tagRole), "first NaN");
    QCOMPARE(currentRow(user).siblingAtRow(0).data(TreeModel::tagRole), "");
    user.choose({"View", "Graph"});
    const GraphView& graph = user.page().views().graphView();
    QVERIFY(graph.boxOfFirstNan() != noBox);
    QCOMPARE(graph.boxOfFirstNan(), graph.current());
    user.choose({"Edit", "Remove module"});
    QCOMPARE(graph.boxOfFirstNan(), noBox);
    user.choose({"View", "Run"});
    QVERIFY(!user.notices().contains("NaN"));
  }

  void redrawsTheTreeAndTheTreemapForABatch() {
    Driver user("convnet");
    const QString stored = sizeOfModel(user);
    user.choose({"View", "Cost"});
    const Inventory& inventory = user.document().inventory();
    for (const int64_t batch : {4, 8}) {
      QTest::keyClick(&user.find<QSlider>("Batch slider"), Qt::Key_Right);
      user.settle();
      const uint64_t bytes =
          forecastCost(inventory, 0, {layers::realType({batch, 3, 16, 16})}).total.trainingBytes;
      QCOMPARE(sizeOfModel(user), bytesText(bytes));
      QCOMPARE(
          user.find<TreemapView>("Treemap in training").map()->snapshot->accounting.file().total(),
          bytes);
      WICK_VERIFY_CONTAINS(user.page().views().costView().caption(),
                           "training takes " + bytesText(bytes));
    }
    QVERIFY(!user.document().hasEditsToLose());
    user.press("Ctrl+1");
    QCOMPARE(sizeOfModel(user), stored);
  }

  void findsTheBatchForABudgetAndTimesModules() {
    Driver user("convnet");
    user.choose({"View", "Cost"});
    const CostView& view = user.page().views().costView();
    user.type("Budget", "lots");
    user.press("Return");
    WICK_VERIFY_CONTAINS(view.caption(), "not an amount of memory");
    user.type("Budget", "10 MB");
    user.press("Return");
    const Inventory& inventory = user.document().inventory();
    const Cost cost = forecastCost(inventory, 0, {parseTypes("2x3x16x16")});
    WICK_VERIFY_CONTAINS(view.caption(),
                         QString("the largest batch is %1 for training")
                             .arg(findLargestBatches(inventory, cost, 10'000'000).training));
    user.click("Time");
    WICK_VERIFY_CONTAINS(user.rows("Costs")[1], QRegularExpression("Convolution.* ms \\| .* ms"));
    user.clickRow("Costs", "10 Dropout");
    QCOMPARE(user.selectedPath(), "modules[10]");
  }

  void saysThatAFileHasNoModel() {
    Driver user("tensors-only");
    user.choose({"View", "Cost"});
    WICK_VERIFY_CONTAINS(user.page().views().costView().hint(), "no Torch7 model");
    dropBluePicture(user, "sky.png");
    WICK_VERIFY_CONTAINS(user.page().views().runView().hint(), "no Torch7 model");
  }
};

QTEST_MAIN(WindowRunningTest)
#include "window_running_test.moc"

#include "gui/summary/summary_bar.h"

#include <QAbstractButton>
#include <QLabel>
#include <QTest>

#include "gui/core/text.h"
#include "io/t7/t7.h"
#include "tests/gui/support/snapshots.h"
#include "tests/gui/support/views_driver.h"
#include "tests/support/files.h"

using namespace wick;
using namespace wick::gui;
using namespace wick::test;

namespace {

/// A bar whose clicks are applied, as the window applies them.
struct Rig {
  explicit Rig(std::string_view name) : original(snapshotOf(name)), current(original) {
    QObject::connect(&bar, &SummaryBar::editsRequested, [this](const std::vector<Edit>& edits) {
      for (const Edit& edit : edits) applied << toQt(titleOf(edit));
      current = makeSnapshot(applyEdits(current->inventory, edits).graph);
      bar.setSnapshot(current, original);
    });
    bar.setSnapshot(current, original);
    showAlone(bar, {1280, 60});
  }

  QAbstractButton& step(const QString& name) const {
    return childCalled<QAbstractButton>(bar, name);
  }
  QString figures() const {
    const auto labels = bar.findChildren<QLabel*>();
    return labels[0]->text() + ", " + labels[1]->text();
  }

  SnapshotPtr original;
  SnapshotPtr current;
  QStringList applied;
  SummaryBar bar;
};

}  // namespace

class SummaryBarTest : public QObject {
  Q_OBJECT

private Q_SLOTS:
  void cleanupTestCase() { Job::waitForWorkers(); }

  void dividesTheFileByRole() {
    const Rig rig("siamese");
    QCOMPARE(rig.figures(), "27.2 KB, as opened");
    auto& roles = childCalled<QWidget>(rig.bar, "Size by role");
    QCOMPARE(roles.accessibleDescription(),
             "Parameters 2.35 KB, Gradients 2.35 KB, Buffers 16.3 KB, Structure 6.25 KB");
    QVERIFY(tipAt(&roles, {10, 6}).startsWith("Parameters: 2,352 bytes, 9% of the file"));
  }

  void appliesAStepWithThoseBeforeIt() {
    Rig rig("siamese");
    const QString promised =
        rig.step("Without gradients").accessibleDescription().section(' ', 0, 1);
    clickButton(rig.bar, "Without gradients");
    QCOMPARE(rig.applied.join(", "), "Clear state, Strip gradients");
    QCOMPARE(rig.figures(), promised + ", was 27.2 KB");
    QVERIFY(!rig.step("Cleared").isEnabled());
    QCOMPARE(rig.step("Without gradients").accessibleDescription(), "no smaller");

    rig.applied.clear();
    pressIn(rig.step("In half precision"), Qt::Key_Space);
    QCOMPARE(rig.applied.join(", "), "Convert to half");
  }

  void offersNothingThatIsOutOfDate() {
    Rig rig("siamese");
    rig.step("Cleared").click();
    QVERIFY(!rig.step("In half precision").isEnabled());
    waitForJobs();
    QVERIFY(rig.step("In half precision").isEnabled());
  }

  void keepsAGpuModelOnTheGpu() {
    Rig rig("gpu-inception");
    clickButton(rig.bar, "In half precision");
    QVERIFY(rig.applied.contains("Convert to cuda-half"));
  }

  void forecastsExactly_data() {
    QTest::addColumn<QString>("name");
    for (const char* name : {"convnet-ascii", "convnet-long32", "one-layer-of-flattened",
                             "char-rnn", "sequencer-lstm", "gpu-resnet-parallel", "tensors-only"}) {
      QTest::newRow(name) << name;
    }
  }
  void forecastsExactly() {
    QFETCH(QString, name);
    const T7File file = readT7(checkpointFile(name.toStdString()));
    uint64_t previous = file.bytes;
    for (const SavingStep& step : forecastSavings(Checkpoint::open(file.path), file.bytes)) {
      const uint64_t written =
          step.edits.empty()
              ? previous
              : writeT7ToMemory(applyEdits(file.graph, step.edits).graph, file.encoding).size();
      QCOMPARE(step.fileBytes, written);
      QVERIFY(step.edits.empty() || written < previous);
      previous = written;
    }
  }
};

QTEST_MAIN(SummaryBarTest)
#include "summary_bar_test.moc"

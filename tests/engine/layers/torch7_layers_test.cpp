// Layers over many settings, against cases that a real Torch7 computed.

#include <QTest>

#include "engine/compute/open_cpu.h"
#include "tests/support/layer_sweep.h"

using namespace wick;
using compute::Element;

class Torch7LayersTest : public QObject {
  Q_OBJECT

  std::unique_ptr<compute::Backend> backend_ = compute::openCpuBackend();

  std::string problemsWith(const test::Case& reference) const {
    const std::string problems = test::checkCase(*backend_, reference, Element::Double);
    return problems.empty() ? test::checkCase(*backend_, reference, Element::Float) : problems;
  }

private slots:
  void matchesTheRecord_data() { test::addLayerGroups(); }
  void matchesTheRecord() {
    test::sweepLayerGroup([&](const test::Case& reference) { return problemsWith(reference); });
  }

  void matchesTorch7_data() { test::addLayerGroups(); }
  void matchesTorch7() {
    test::sweepFreshLayerGroup(
        [&](const test::Case& reference) { return problemsWith(reference); });
  }
};

QTEST_APPLESS_MAIN(Torch7LayersTest)
#include "torch7_layers_test.moc"

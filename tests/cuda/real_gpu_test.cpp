// The backend's cases through the plugin, on the first GPU. Skipped if there is none, but not if
// there is one that cannot be used.

#include <QTest>

#include "engine/compute/device.h"
#include "tests/cuda/backend_cases.h"

using namespace wick::compute;

class RealGpuTest : public wick::test::BackendCases {
  Q_OBJECT

private slots:
  void initTestCase() {
    const DeviceInfo gpu = listDevices().at(1);
    if (gpu.isAbsent) QSKIP(("there is no GPU: " + gpu.problem).c_str());
    QCOMPARE(gpu.problem.c_str(), "");
    qInfo("%s", gpu.description.c_str());
    device_ = cudaDriver().open(0);
  }

  void theLibrariesDoTheirShare() {
    QCOMPARE(primitivesThatReachLibraries().c_str(), libraryPrimitives);
  }
};

QTEST_APPLESS_MAIN(RealGpuTest)
#include "real_gpu_test.moc"

// The plugin as nvcc built it, against the real libraries.

#include <QTest>

#include "engine/base/plugin.h"
#include "engine/compute/device.h"

using namespace wick;
using namespace wick::compute;

class CudaPluginTest : public QObject {
  Q_OBJECT

private slots:
  void loadsAndSaysWhyThereIsNoGpu() {
    qputenv("CUDA_VISIBLE_DEVICES", "-1");
    using Entry = const GpuDriver* (*)();
    const GpuDriver& driver = *reinterpret_cast<Entry>(pluginFunction("cuda", "wickCudaDriver"))();
    const std::vector<DeviceInfo> devices = listDevices(driver);
    QCOMPARE(devices.size(), 2);
    QVERIFY2(devices[1].problem.find("driver") != std::string::npos, devices[1].problem.c_str());
    try {
      driver.open(0);
      QFAIL("a GPU was opened");
    } catch (const DeviceError& error) {
      QVERIFY2(std::string(error.what()).starts_with("cudaSetDevice: "), error.what());
    }
  }
};

QTEST_APPLESS_MAIN(CudaPluginTest)
#include "cuda_plugin_test.moc"

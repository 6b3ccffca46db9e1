// The plugin as nvcc built it, against the real libraries.

#include <QRegularExpression>
#include <QTest>

#include "engine/base/plugin.h"
#include "engine/compute/device.h"
#include "tests/support/files.h"
#include "tests/support/wick_process.h"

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

  /// A body that is indexed at run time is copied to the stack of every thread, in hundreds of
  /// bytes. ptxas may still spill a few registers in the kernels with sliding windows.
  void noKernelCopiesItsBodyToTheStack() {
    const std::string source = test::sourceFolder();
    const test::WickResult result =
        test::runProgram(qEnvironmentVariable("WICK_NVCC", "nvcc").toStdString(),
                         {"-std=c++20", "-I" + source, "-arch=sm_90", "--extended-lambda",
                          "--expt-relaxed-constexpr", "-Xptxas=-v", "-cubin",
                          source + "/engine/compute/cuda/kernels/kernels.cu", "-o",
                          test::scratchFile("kernels.cubin")});
    QCOMPARE(result.status, 0);
    const QRegularExpression report(
        R"(Function properties for (\S+)\s+(\d+) bytes stack frame, (\d+) bytes spill stores)");
    const QRegularExpression slides("convolutionOf|GradientOf|maximaOf|positionsOf|averagesOf");
    int kernels = 0;
    int withFrame = 0;
    for (const QRegularExpressionMatch& kernel : report.globalMatch(result.err)) {
      ++kernels;
      const int frame = kernel.captured(2).toInt();
      if (frame == 0) continue;
      ++withFrame;
      QVERIFY2(kernel.captured(1).contains(slides) && frame < kernel.captured(3).toInt() + 8,
               qPrintable(kernel.captured()));
    }
    qInfo("%d of %d kernels have a stack frame", withFrame, kernels);
    QVERIFY(kernels > 70);
  }
};

QTEST_APPLESS_MAIN(CudaPluginTest)
#include "cuda_plugin_test.moc"

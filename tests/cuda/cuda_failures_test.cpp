// The backend and its driver on a stand-in that fails, is short of memory, or is another machine.

#include <QRegularExpression>
#include <QTest>
#include <future>

#include "engine/compute/cuda/driver.h"
#include "engine/compute/cuda/stream.h"
#include "engine/compute/executor.h"
#include "engine/compute/ops.h"
#include "engine/compute/tape.h"
#include "tests/cuda/stand_in/stand_in.h"
#include "tests/support/cases.h"

using namespace wick;
using namespace wick::compute;

namespace {

const GpuDriver& driver = *wickCudaDriver();

/// Forward and backward through every library call, and several kernels.
struct Network {
  Program program{Element::Float};
  std::vector<Var> wanted;

  Network() {
    const Var x = randomUniform(program, {2, 3, 6, 6}, -1, 1, 1);
    const Var weight = randomUniform(program, {3, 3, 2, 2}, -1, 1, 2);
    Var y = crossMapLrn(batchNorm(convolution(x, weight, {}, {}), {}, 1e-3), {.size = 3});
    y = pool(pool(y, {PoolFunction::Max, {{2}, {2}}}), {PoolFunction::Average, {{2}, {2}}});
    y = reshape(y, {2, -1});
    y = reduceMax(softmax(linear(y, y, {}), 1), 1);
    wanted = gradients({{y, y}}, {x, weight});
  }

  std::vector<double> run(Backend& backend) const {
    return evaluate(backend, wanted)[0].toDoubles();
  }
};

int callCount(const std::string& name) {
  return stand_in::calls().contains(name) ? stand_in::calls().at(name) : 0;
}

std::string whyNoGpu(const stand_in::Machine& machine) {
  stand_in::reset(machine);
  return listDevices(driver).at(1).problem;
}

/// "memory: ..." or "device: ..."; empty if nothing was thrown.
std::string failureOf(const std::function<void()>& action) {
  try {
    action();
    return {};
  } catch (const MemoryError& error) {
    return std::string("memory: ") + error.what();
  } catch (const DeviceError& error) {
    return std::string("device: ") + error.what();
  }
}

}  // namespace

class CudaFailuresTest : public QObject {
  Q_OBJECT

  Network network_;

private slots:
  void init() { stand_in::reset(); }
  void cleanup() {
    QCOMPARE(stand_in::violations().c_str(), "");
    QCOMPARE(stand_in::leaks().c_str(), "");
  }

  void everyFailedCallIsReportedAndLeaksNothing_data() {
    QTest::addColumn<bool>("outOfMemory");
    QTest::addColumn<bool>("hasPools");
    QTest::newRow("failure") << false << true;
    QTest::newRow("out of memory, no pools") << true << false;
  }
  void everyFailedCallIsReportedAndLeaksNothing() {
    QFETCH(bool, outOfMemory);
    QFETCH(bool, hasPools);
    const std::vector<double> expected = network_.run(*driver.open(0));
    int call = 0;
    for (;; ++call) {
      stand_in::reset({.hasMemoryPools = hasPools});
      stand_in::failCall(call,
                         outOfMemory ? stand_in::Fault::OutOfMemory : stand_in::Fault::Failure);
      std::unique_ptr<Backend> backend;
      const std::string failure = failureOf([&] {
        backend = driver.open(0);
        network_.run(*backend);
        backend->availableBytes();  // A failure to release shows at the next use.
      });
      if (stand_in::failedCall().empty()) break;
      const bool releasing = failure.starts_with("device: releasing");
      QVERIFY2(releasing || failure.starts_with(outOfMemory ? "memory: " : "device: "),
               (stand_in::failedCall() + " gave '" + failure + "'").c_str());
      if (backend) QVERIFY2(network_.run(*backend) == expected, stand_in::failedCall().c_str());
      backend.reset();
      cleanup();
    }
    qInfo("%d calls failed in turn", call);
    QCOMPARE(stand_in::cudnnKernels().size(), 10);
  }

  void outOfMemoryIsAClearMessage() {
    const std::unique_ptr<Backend> backend = driver.open(0);
    stand_in::machine().memoryBytes = 1000;
    QVERIFY(failureOf([&] { network_.run(*backend); }).ends_with("is free on cuda:0"));
    QCOMPARE(failureOf([&] { backend->upload({Element::Float, {1000}}, [](void*) {}); }).c_str(),
             "memory: the GPU ran out of memory: there is no room for another 4.00 KB");
  }

  void autoFinishesOnTheCpuWhenMemoryRunsOutMidway() {
    const test::Case reference = test::loadCase("checkpoints/convnet");
    DeviceRunner runner("auto", {}, driver);
    runner.run([](Backend&) {});
    QCOMPARE(runner.name(), "cuda:0");
    stand_in::machine().memoryBytes = 100'000'000;
    stand_in::machine().extraWorkspaceBytes = 200'000'000;
    layers::RunResult result;
    runner.run([&](Backend& backend) {
      result = layers::runModel(backend, reference.graph, reference.model,
                                {.input = reference.input, .gradOutput = reference.gradOutput});
    });
    QCOMPARE(test::compareResults(result, reference.expected, 1e-4).c_str(), "");
    QCOMPARE(runner.name(), "cpu");
    QCOMPARE(runner.notes().at(0).c_str(),
             "cuda:0 has too little memory (the GPU ran out of memory: there is no room for "
             "another 200 MB); running on the CPU instead");
    QCOMPARE(stand_in::leaks().c_str(), "");  // The GPU was let go at once.
  }

  void anAlgorithmThatWantsAHugeWorkspaceIsPassedOver() {
    stand_in::machine().extraWorkspaceBytes = size_t{1} << 40;
    const test::Case reference = test::loadCase("layers/SpatialConvolution");
    QCOMPARE(test::checkCase(*driver.open(0), reference, Element::Double).c_str(), "");
    QCOMPARE(callCount("cudnnConvolutionForward"), 1);
    QCOMPARE(callCount("cudnnConvolutionBackwardData"), 0);
  }

  void valuesStayOnTheDeviceAndTheWorkspaceIsReused() {
    Program program(Element::Float);
    const Var weight = randomUniform(program, {2, 2, 1, 1}, -1, 1, 1);
    Var y = randomUniform(program, {1, 2, 4, 4}, -1, 1, 2);
    for (int layer = 0; layer < 10; ++layer) y = relu(convolution(y, weight, {}, {}));
    const std::unique_ptr<Backend> backend = driver.open(0);
    evaluate(*backend, {y});
    QCOMPARE(callCount("cudaMemcpyAsync"), 3);
    QCOMPARE(callCount("cudaStreamSynchronize"), 1);
    QCOMPARE(callCount("cudaStreamCreateWithFlags"), 1);
    QCOMPARE(callCount("cudaMallocFromPoolAsync"), 2 + 20 + 1);
  }

  void uploadsWaitOnlyWhenThePinnedMemoryIsUsedUp() {
    const std::unique_ptr<Backend> backend = driver.open(0);
    const auto upload = [&](size_t bytes, float value) {
      const auto count = static_cast<int64_t>(bytes / sizeof(float));
      return backend->upload({Element::Float, {count}},
                             [&](void* to) { std::fill_n(static_cast<float*>(to), count, value); });
    };
    constexpr size_t third = cuda::Stream::stagingBytes / 3 - 256;
    Buffers buffers{upload(third, 0), upload(third, 1), upload(third, 2)};
    QCOMPARE(callCount("cudaStreamSynchronize"), 0);
    buffers.insert(buffers.end(), {upload(third, 3), upload(4 * third, 4), upload(4, 5)});
    QCOMPARE(callCount("cudaStreamSynchronize"), 2);
    for (size_t i = 0; i < buffers.size(); ++i) {
      const int64_t count = buffers[i]->type().count();
      backend->download(*buffers[i], [&](const void* data) {
        const auto* values = static_cast<const float*>(data);
        QCOMPARE(std::count(values, values + count, static_cast<float>(i)), count);
      });
    }
  }

  void whatCudnnDeclinesIsCountedAndReported() {
    stand_in::machine().cudnnDeclines = true;
    DeviceRunner runner("cuda", {}, driver);
    runner.run([&](Backend& backend) { network_.run(backend); });
    QCOMPARE(runner.routes().at("Convolution").declined, 1U);
    QCOMPARE(runner.routes().at("Convolution").total(), 1U);
    QCOMPARE(runner.routes().at("PoolGradient").own, 1U);
    QCOMPARE(runner.routes().at("MatMul").library, 3U);
    QVERIFY2(QString(runner.notes().at(0).c_str())
                 .contains("had declined 1 BatchNorm, 1 BatchNormGradient, 1 Convolution, "),
             runner.notes()[0].c_str());
  }

  void aMissingPartOfCudnnIsNoMereRefusal() {
    QVERIFY(!cuda::accepted(CUDNN_STATUS_NOT_SUPPORTED_SHAPE, "f"));
    const QString failure =
        failureOf([] {
          cuda::accepted(CUDNN_STATUS_NOT_SUPPORTED_RUNTIME_PREREQUISITE_MISSING, "f");
        }).c_str();
    QVERIFY2(failure.startsWith("device: f: ") && failure.contains("installation of cuDNN"),
             qPrintable(failure));
  }

  void aFailureOfCudnnComesWithItsOwnAccount() {
    const QString failure =
        failureOf([] { cuda::check(cudnnGetTensorSizeInBytes(nullptr, nullptr), "f"); }).c_str();
    QVERIFY2(
        failure.contains(QRegularExpression(R"(^device: f: CUDNN_STATUS_BAD_PARAM\w* \(.+\)$)")),
        qPrintable(failure));
  }

  void theSelfTestRefusesADeviceThatRoundsToTf32() {
    stand_in::machine().alwaysRoundsToTf32 = true;
    const DeviceInfo gpu = selfTestDevices({}, driver).at(1);
    QVERIFY(selfTestProblem(gpu.selfTest, Element::Float).starts_with("Convolution in float of "));
    std::string failed;
    for (const PrimitiveCheck& check : gpu.selfTest) {
      if (!check.floatProblem.empty()) failed += check.primitive + " ";
    }
    QCOMPARE(failed.c_str(), "Convolution TransposedConvolution ConvolutionWeightGradient MatMul ");
  }

  void aSecondGpuWorksFromAnyThread() {
    stand_in::machine().gpus = 2;
    std::unique_ptr<Backend> backend = driver.open(1);
    QCOMPARE(backend->name(), "cuda:1");
    const auto elsewhere = [](auto work) { return std::async(std::launch::async, work).get(); };
    QVERIFY(elsewhere([&] { return network_.run(*backend); }) == network_.run(*backend));
    elsewhere([&] { backend.reset(); });
  }

  void describesEachGpu() {
    stand_in::reset({.gpus = 2, .capability = 86, .memoryBytes = 12345});
    const std::vector<DeviceInfo> gpus = driver.list();
    QCOMPARE(gpus.size(), 2);
    QCOMPARE(gpus[1].name, "cuda:1");
    QCOMPARE(gpus[1].memoryBytes, 12345);
    QVERIFY(
        gpus[1].description.starts_with("Stand-in (not a GPU), compute capability 8.6, CUDA 1"));
    QVERIFY(gpus[1].description.find(", cuDNN 9.") != std::string::npos);
    QCOMPARE(gpus[1].problem, "");
  }

  void saysWhyThereIsNoGpu() {
    QCOMPARE(whyNoGpu({.startStatus = cudaErrorNoDevice}), "the NVIDIA driver finds no GPU");
    QVERIFY(listDevices(driver).at(1).isAbsent);
    QCOMPARE(whyNoGpu({.startStatus = cudaErrorInsufficientDriver, .driverVersion = 0}),
             "no NVIDIA driver is installed");
    QVERIFY(whyNoGpu({.startStatus = cudaErrorInsufficientDriver, .driverVersion = 11040})
                .starts_with("the NVIDIA driver supports CUDA 11.4, and this build needs 1"));
    QCOMPARE(whyNoGpu({.startStatus = cudaErrorUnknown}), "CUDA does not start: unknown error");
    QVERIFY(!listDevices(driver).at(1).isAbsent);
    QCOMPARE(whyNoGpu({.capability = 61}), "this build needs compute capability 7.5 or later");
  }
};

QTEST_APPLESS_MAIN(CudaFailuresTest)
#include "cuda_failures_test.moc"

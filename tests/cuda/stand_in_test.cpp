// The stand-in proves something only if it rejects misuse.

#include "tests/cuda/stand_in/stand_in.h"

#include <unistd.h>

#include <QTest>

#include "engine/base/error.h"
#include "engine/compute/cuda/descriptors.h"
#include "engine/compute/cuda/gpu.h"

using namespace wick;
using namespace wick::compute;
using namespace wick::compute::cuda;

namespace {

/// A 3x3 filter over a 4x4 image. As it stands, cuDNN's reference accepts it.
struct ConvolutionCall {
  Gpu gpu{0};
  Array x = gpu.stream().allocate({Element::Float, {1, 1, 4, 4}});
  Array w = gpu.stream().allocate({Element::Float, {1, 1, 3, 3}});
  Array y = gpu.stream().allocate({Element::Float, {1, 1, 2, 2}});
  size_t workspaceBytes = 32;
  cudnnConvolutionBwdDataAlgo_t algorithm = CUDNN_CONVOLUTION_BWD_DATA_ALGO_1;
  Blend blend{Element::Float};

  cudnnStatus_t run() {
    return cudnnConvolutionBackwardData(gpu.cudnn(), blend.one, describeFilter(w).get(), w.data(),
                                        describeTensor(y).get(), y.data(),
                                        describeConvolution({{}, {}}, 1, Element::Float).get(),
                                        algorithm, gpu.workspace(workspaceBytes), workspaceBytes,
                                        blend.zero, describeTensor(x).get(), x.data());
  }
};

/// The violation in a convolution that `change` has spoilt.
QString complaint(const std::function<void(ConvolutionCall&)>& change) {
  stand_in::reset();
  ConvolutionCall call;
  change(call);
  if (call.run() != CUDNN_STATUS_BAD_PARAM) return "it was accepted";
  return QString::fromStdString(stand_in::violations()).section(": ", 1).trimmed();
}

/// The kernel reports a bad address instead of crashing.
bool hostCanRead(const void* address) {
  std::array<int, 2> ends{};
  if (pipe(ends.data()) != 0) throw Error("no pipe");
  const bool readable = write(ends[1], address, 1) == 1;
  for (int end : ends) close(end);
  return readable;
}

}  // namespace

class StandInTest : public QObject {
  Q_OBJECT

private slots:
  void init() { stand_in::reset(); }

  void rejectsWhatTheReferenceRejects() {
    using Call = ConvolutionCall;
    QCOMPARE(Call().run(), CUDNN_STATUS_SUCCESS);
    QCOMPARE(complaint([](Call& c) { c.w.memory = std::make_shared<std::array<float, 9>>(); }),
             "a host pointer where device memory is needed");
    QCOMPARE(complaint([](Call& c) { c.blend.one = c.w.data(); }), "host memory is needed");
    QCOMPARE(complaint([](Call& c) { c.workspaceBytes = 31; }), "the workspace is too small");
    QCOMPARE(complaint([](Call& c) { c.x.memory = c.y.memory; }), "memory that is not allocated");
    QCOMPARE(complaint([](Call& c) { c.y.shape[3] = 1; }),
             "y has not the size that cuDNN computes");
    QCOMPARE(complaint([](Call& c) { c.y.element = Element::Double; }), "the types differ");
    QCOMPARE(complaint([](Call& c) { c.w.shape[1] = 2; }), "the planes do not fit the groups");
    QCOMPARE(complaint([](Call& c) { c.algorithm = CUDNN_CONVOLUTION_BWD_DATA_ALGO_0; }),
             "it is not deterministic");
  }

  void rejectsTheDefaultStream() {
    Stream stream(0);
    QCOMPARE(cudaMemsetAsync(stream.allocate(4).get(), 0, 4, nullptr), cudaErrorInvalidValue);
    QCOMPARE(stand_in::violations().c_str(), "cudaMemsetAsync: not one of the live streams\n");
  }

  void workWaitsForTheStreamAndNewMemoryIsNan() {
    Stream stream(0);
    const auto memory = stream.allocate(sizeof(float));
    float value = 1;
    QCOMPARE(cudaMemcpyAsync(&value, memory.get(), 4, cudaMemcpyDeviceToHost, stream.handle()),
             cudaSuccess);
    QCOMPARE(value, 1.0F);
    QCOMPARE(cudaStreamSynchronize(stream.handle()), cudaSuccess);
    QVERIFY(qIsNaN(value));
    QVERIFY(hostCanRead(&value));
    QVERIFY(!hostCanRead(memory.get()));
  }

  void noticesAWritePastTheEnd() {
    {
      Stream stream(0);
      const auto overrun = [](void* memory) { static_cast<char*>(memory)[10] = 0; };
      QCOMPARE(cudaLaunchHostFunc(stream.handle(), overrun, stream.allocate(10).get()),
               cudaSuccess);
    }
    QCOMPARE(stand_in::violations().c_str(), "a kernel: wrote past the end of an allocation\n");
  }

  void countsLeaks() {
    const ConvolutionCall call;
    const TensorDescriptor descriptor = describeTensor(call.x);
    QCOMPARE(stand_in::leaks().c_str(),
             "3 allocations, 1 cuBLAS handles, 1 cuDNN handles, 1 descriptors, 1 pinned blocks, 1 "
             "pools, "
             "1 streams, ");
  }
};

QTEST_APPLESS_MAIN(StandInTest)
#include "stand_in_test.moc"

// The backend's cases through its own code, with the stand-in for a device: once as cuDNN's
// reference describes it, and once with a cuDNN that declines everything and no memory pools.

#include <QTest>

#include "engine/compute/cuda/cuda_backend.h"
#include "tests/cuda/backend_cases.h"
#include "tests/cuda/stand_in/stand_in.h"

using namespace wick::compute;

class StandInCasesTest : public wick::test::BackendCases {
  Q_OBJECT

private slots:
  void initTestCase_data() {
    QTest::addColumn<bool>("bare");
    QTest::newRow("with cuDNN") << false;
    QTest::newRow("own kernels") << true;
  }

  void init() {
    QFETCH_GLOBAL(bool, bare);
    stand_in::reset({.hasMemoryPools = !bare, .cudnnDeclines = bare});
    device_ = cuda::openBackend(0);
  }

  void cleanup() {
    device_.reset();
    QCOMPARE(stand_in::violations().c_str(), "");
    QCOMPARE(stand_in::leaks().c_str(), "");
  }

  void theSelfTestReachesEveryKernelOfCudnn() {
    QFETCH_GLOBAL(bool, bare);
    QCOMPARE(primitivesThatReachLibraries().c_str(), bare ? "MatMul " : libraryPrimitives);
    std::string names;
    for (const auto& [name, count] : stand_in::cudnnKernels()) names += name + ", ";
    QCOMPARE(names.c_str(),
             bare ? ""
                  : "batch norm, batch norm gradient, convolution, input gradient, lrn, lrn "
                    "gradient, pooling, pooling gradient, softmax, weight gradient, ");
  }
};

QTEST_APPLESS_MAIN(StandInCasesTest)
#include "stand_in_cases_test.moc"

#pragma once

#include <QObject>
#include <memory>

#include "engine/compute/backend.h"

namespace wick::test {

/// What the GPU backend must compute, on a real GPU and on the stand-in alike. A subclass puts the
/// backend in `device_` before each test.
class BackendCases : public QObject {
  Q_OBJECT

protected:
  static constexpr const char* libraryPrimitives =
      "Convolution TransposedConvolution ConvolutionWeightGradient Pool PoolGradient BatchNorm "
      "BatchNormGradient CrossMapLrn CrossMapLrnGradient Softmax MatMul ";
  /// Those of which cuDNN or cuBLAS ran a case of the self-test.
  std::string primitivesThatReachLibraries();

  BackendCases();

  std::unique_ptr<compute::Backend> cpu_;
  std::unique_ptr<compute::Backend> device_;

private slots:
  void passesTheSelfTest();
  void matchesTorch7_data();
  void matchesTorch7();
  void matchesTheCpu_data();
  void matchesTheCpu();
  void refusesAStrayIndexAndCarriesOn();
};

}  // namespace wick::test

// The entry point of the plugin wick-cpu.so.

#include <omp.h>

#include <cmath>

#include "engine/compute/backend.h"
#include "engine/compute/cpu/gemm.h"
#include "engine/compute/cpu/kernels.h"
#include "engine/compute/cpu/onednn.h"

namespace wick::compute::cpu {
namespace {

class CpuBuffer final : public Buffer {
public:
  explicit CpuBuffer(Array elements)
      : Buffer({elements.element, elements.shape}), array(std::move(elements)) {}

  const Array array;
};

const Array& arrayOf(const Buffer& buffer) {
  return static_cast<const CpuBuffer&>(buffer).array;
}

Arrays dispatch(const Primitive& primitive, const KernelCall& call) {
  return std::visit(
      [&](const auto& settings) -> Arrays {
        if constexpr (requires { compute(settings, call); }) {
          return Arrays{compute(settings, call)};
        } else {
          throw DeviceError("the executor's own operations cannot run on a device");
        }
      },
      primitive);
}

/// The multiply-adds of a convolution or a matrix product, and 0 for other primitives.
double productsOf(const Primitive& primitive, const Arrays& operands, const ValueType& result) {
  const auto count = [](const auto& tensor) { return static_cast<double>(tensor.count()); };
  const auto perRow = [&](const auto& weight) {
    return count(weight) / static_cast<double>(weight.shape[0]);
  };
  if (std::holds_alternative<Convolution>(primitive)) return count(result) * perRow(operands[1]);
  if (std::holds_alternative<TransposedConvolution>(primitive)) {
    return count(operands[0]) * perRow(operands[1]);
  }
  if (std::holds_alternative<ConvolutionWeightGradient>(primitive)) {
    return count(operands[1]) * perRow(result);
  }
  if (!std::holds_alternative<MatMul>(primitive)) return 0;
  return std::sqrt(count(operands[0]) * count(operands[1]) * count(result));
}

/// In the time that touching one float takes.
double workOf(const Primitive& primitive, const Arrays& operands, const ValueType& result) {
  constexpr double productsPerElement = 32;
  int64_t elements = result.count();
  for (const Array& operand : operands) elements += operand.count();
  const double work =
      static_cast<double>(elements) + productsOf(primitive, operands, result) / productsPerElement;
  return result.element == Element::Float ? work : 4 * work;
}

/// Keeps what follows, oneDNN's kernels too, on this thread if it takes under about 0.2 ms. On a
/// busy machine, each wait for the other threads can take several milliseconds.
void chooseThreads(double work) {
  static const int all = omp_get_max_threads();
  omp_set_num_threads(work < 0x1p20 ? 1 : all);
}

class CpuBackend final : public Backend {
public:
  CpuBackend() { keepBlasOnCallingThread(); }

  std::string name() const override { return "cpu"; }

  uint64_t availableBytes() override { return freeSystemBytes() + arena_.idleBytes(); }

  std::shared_ptr<Buffer> upload(const ValueType& type,
                                 const std::function<void(void*)>& fill) override {
    Array array = allocate(arena_, type, rowMajor(type.shape.size()));
    fill(array.data);
    return std::make_shared<CpuBuffer>(std::move(array));
  }

  void download(const Buffer& buffer, const std::function<void(const void*)>& read) override {
    chooseThreads(2 * static_cast<double>(buffer.type().count()));
    read(inRowMajor(arena_, arrayOf(buffer)).data);
  }

  Buffers run(const Primitive& primitive, const Buffers& operands,
              const std::vector<ValueType>& results) override {
    Arrays arrays;
    arrays.reserve(operands.size());
    for (const std::shared_ptr<Buffer>& operand : operands) {
      // A reshaped or permuted buffer shares its memory with the original.
      const bool spare = operand.use_count() == 1 && arrayOf(*operand).memory.use_count() == 1;
      arrays.emplace_back(arrayOf(*operand)).spare = spare;
    }
    chooseThreads(workOf(primitive, arrays, results.front()));
    Buffers buffers;
    for (Array& array : dispatch(primitive, {arena_, oneDnn_, arrays, results.front()})) {
      buffers.push_back(std::make_shared<CpuBuffer>(std::move(array)));
    }
    return buffers;
  }

private:
  Arena arena_;
  OneDnn oneDnn_{arena_};
};

}  // namespace
}  // namespace wick::compute::cpu

/// The caller owns the result.
extern "C" wick::compute::Backend* wickNewCpuBackend() {
  return new wick::compute::cpu::CpuBackend();
}

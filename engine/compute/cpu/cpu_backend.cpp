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
  PackedMatrices packed;
};

const Array& arrayOf(const Buffer& buffer) {
  return static_cast<const CpuBuffer&>(buffer).array;
}

Arrays arraysOf(const Buffers& operands) {
  Arrays arrays;
  arrays.reserve(operands.size());
  for (const std::shared_ptr<Buffer>& operand : operands) {
    // A reshaped or permuted buffer shares its memory with the original.
    const bool spare = operand.use_count() == 1 && arrayOf(*operand).memory.use_count() == 1;
    arrays.emplace_back(arrayOf(*operand)).spare = spare;
  }
  return arrays;
}

Buffers buffersOf(Arrays results) {
  Buffers buffers;
  for (Array& array : results) buffers.push_back(std::make_shared<CpuBuffer>(std::move(array)));
  return buffers;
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
  constexpr double productsPerElement = 12;
  int64_t elements = result.count();
  for (const Array& operand : operands) elements += operand.count();
  const double work =
      static_cast<double>(elements) + productsOf(primitive, operands, result) / productsPerElement;
  return result.element == Element::Float ? work : 4 * work;
}

/// Keeps what follows, oneDNN's kernels too, on this thread if it takes under about 0.2 ms. On a
/// busy machine, each wait for the other threads can take several milliseconds. Between the
/// products of a recurrent layer they are still awake, and worth using for less. Returns whether it
/// uses them.
bool chooseThreads(double work, bool areAwake = false) {
  const double least = areAwake ? 0x1p16 : 0x1p20;
  static const int all = omp_get_max_threads();
  omp_set_num_threads(work < least ? 1 : all);
  return work >= least;
}

class CpuBackend final : public Backend, public ChainRunner {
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
    const Arrays arrays = arraysOf(operands);
    const double work = workOf(primitive, arrays, results.front());
    if (std::holds_alternative<MatMul>(primitive)) followsSharedProduct_ = chooseThreads(work);
    chooseThreads(work, std::holds_alternative<Concatenate>(primitive) && followsSharedProduct_);
    PackedMatrices* packed =
        operands.size() > 1 ? &static_cast<CpuBuffer&>(*operands[1]).packed : nullptr;
    return buffersOf(dispatch(primitive, {arena_, oneDnn_, arrays, results.front(), packed}));
  }

  Buffers run(const Chain& chain) override {
    const double work = static_cast<double>(chain.type.count()) *
                        static_cast<double>(chain.links.size() + chain.inputs.size());
    chooseThreads(chain.type.element == Element::Float ? work : 4 * work, followsSharedProduct_);
    return buffersOf(computeChain(arena_, chain.type, chain.links, arraysOf(chain.inputs)));
  }

private:
  Arena arena_;
  OneDnn oneDnn_{arena_};
  bool followsSharedProduct_ = false;
};

}  // namespace
}  // namespace wick::compute::cpu

/// The caller owns the result.
extern "C" wick::compute::Backend* wickNewCpuBackend() {
  return new wick::compute::cpu::CpuBackend();
}

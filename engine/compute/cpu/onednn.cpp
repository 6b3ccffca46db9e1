#include "engine/compute/cpu/onednn.h"

#include <omp.h>

#include <bit>
#include <climits>
#include <functional>
#include <map>

#include "engine/compute/cpu/onednn_versions.h"
#include "engine/compute/cpu/subnormals.h"
#include "engine/compute/errors.h"

namespace wick::compute::cpu {
namespace {

using Desc = dnnl::memory::desc;
using Dims = dnnl::memory::dims;
constexpr auto f32 = dnnl::memory::data_type::f32;

/// A model has some hundreds of distinct kernels; a long session must not collect them for ever.
constexpr size_t maxKernels = 4096;

enum class KernelKind : uint8_t {
  Product,
  Convolution,
  Pool,
  PoolGradient,
  BatchNorm,
  BatchNormGradient
};

/// All that a kernel was compiled for, which includes the number of threads.
class Key {
public:
  Key(KernelKind kind, const Shape& settings)
      : numbers_{static_cast<int64_t>(kind), omp_get_max_threads()} {
    add(settings);
  }

  Key& add(const Shape& numbers) {
    numbers_.push_back(static_cast<int64_t>(numbers.size()));
    numbers_.insert(numbers_.end(), numbers.begin(), numbers.end());
    return *this;
  }
  Key& add(const Window& window) {
    for (const WindowAxis& axis : window) {
      add(Shape{axis.size, axis.stride, axis.padBefore, axis.padAfter, axis.dilation});
    }
    return *this;
  }
  bool operator<(const Key& other) const { return numbers_ < other.numbers_; }

private:
  Shape numbers_;
};

struct Kernel {
  Kernel() = default;
  explicit Kernel(const dnnl::primitive_desc_base& chosen)
      : description(chosen), primitive(chosen.get()) {}

  Desc layoutOf(int argument) const {
    return description.query_md(dnnl::query::exec_arg_md, argument);
  }

  dnnl::primitive_desc_base description;
  dnnl::primitive primitive;
};

/// A window as oneDNN wants it.
struct WindowDims {
  Dims sizes, strides, gaps, before, after;

  WindowDims(const Window& window, const Array& x, const Array& y) {
    for (size_t i = 0; i < window.size(); ++i) {
      const WindowAxis& axis = window[i];
      sizes.push_back(axis.size);
      strides.push_back(axis.stride);
      gaps.push_back(axis.dilation - 1);
      before.push_back(axis.padBefore);
      // As far as the last window reaches, which in ceil mode is past the padding.
      const int64_t end = (y.shape[i + 2] - 1) * axis.stride + axis.span() - axis.padBefore;
      after.push_back(std::max<int64_t>(end - x.shape[i + 2], 0));
    }
  }
};

Desc describe(const Array& array) {
  return {array.shape, f32, array.strides};
}

/// With groups, oneDNN splits the output planes into an axis of groups and one within the group.
Desc describeWeight(const Array& weight, int64_t groups) {
  Dims dims = weight.shape;
  Dims strides = weight.strides;
  if (groups > 1) {
    dims[0] /= groups;
    strides.insert(strides.begin(), strides[0] * dims[0]);
    dims.insert(dims.begin(), groups);
  }
  return {dims, f32, strides};
}

Desc anyWeightLayout(const Array& weight, int64_t groups) {
  Dims dims = weight.shape;
  dims[0] /= groups;
  if (groups > 1) dims.insert(dims.begin(), groups);
  return {dims, f32, dnnl::memory::format_tag::any};
}

Kernel compileConvolution(const Describer& describer, ConvolutionPass pass,
                          const ConvolutionTensors& tensors, const Array* bias) {
  const WindowDims window(tensors.window, tensors.x, tensors.y);
  const Desc x = describe(tensors.x);
  const Desc y = describe(tensors.y);
  const Desc weight = anyWeightLayout(tensors.weight, tensors.groups);
  const auto direct = dnnl::algorithm::convolution_direct;
  const auto forward = describer.forward<dnnl::convolution_forward>(
      dnnl::prop_kind::forward_training, direct, x, weight, bias ? describe(*bias) : Desc(), y,
      window.strides, window.gaps, window.before, window.after);
  if (pass == ConvolutionPass::Forward) return Kernel(forward);
  if (pass == ConvolutionPass::InputGradient) {
    return Kernel(describer.backward<dnnl::convolution_backward_data>(
        forward, direct, x, weight, y, window.strides, window.gaps, window.before, window.after));
  }
  return Kernel(describer.backward<dnnl::convolution_backward_weights>(
      forward, direct, x, weight, y, window.strides, window.gaps, window.before, window.after));
}

dnnl::algorithm algorithmOf(PoolFunction function) {
  if (function == PoolFunction::Max) return dnnl::algorithm::pooling_max;
  return function == PoolFunction::Average ? dnnl::algorithm::pooling_avg_exclude_padding
                                           : dnnl::algorithm::pooling_avg_include_padding;
}

auto describePool(const Describer& describer, dnnl::prop_kind kind, const Pool& settings,
                  const Array& x, const Array& y) {
  const WindowDims window(settings.window, x, y);
  return describer.forward<Describer::PoolingForward>(
      kind, algorithmOf(settings.function), describe(x), describe(y), window.strides, window.sizes,
      window.gaps, window.before, window.after);
}

Key poolKey(KernelKind kind, bool training, const Pool& settings, const Array& x, const Array& y) {
  return Key(kind, {training, static_cast<int64_t>(settings.function)})
      .add(settings.window)
      .add(x.shape)
      .add(y.shape);
}

Key batchNormKey(KernelKind kind, const BatchNorm& settings, const Array& x) {
  return Key(kind, {std::bit_cast<int64_t>(settings.epsilon), settings.batchStatistics})
      .add(x.shape);
}

dnnl::normalization_flags flagsOf(const BatchNorm& settings) {
  using Flags = dnnl::normalization_flags;
  return Flags::use_scale | Flags::use_shift |
         (settings.batchStatistics ? Flags::none : Flags::use_global_stats);
}

/// Turns oneDNN's exceptions into ours.
void guarded(const std::function<void()>& body) {
  try {
    body();
  } catch (const dnnl::error& error) {
    if (error.status == dnnl_out_of_memory) throw MemoryError("oneDNN ran out of memory");
    throw DeviceError(std::string("oneDNN failed: ") + error.what());
  }
}

}  // namespace

class OneDnn::Session {
public:
  using Arguments = std::vector<std::pair<int, void*>>;

  explicit Session(Arena& arena) : arena_(arena) {
    // Scratch memory then comes from the arena, and kernels may run on any thread.
    attributes_.set_scratchpad_mode(dnnl::scratchpad_mode::user);
  }

  Kernel kernel(const Key& key, const std::function<Kernel(const Describer&)>& compile) {
    if (const auto found = kernels_.find(key); found != kernels_.end()) return found->second;
    if (kernels_.size() >= maxKernels) kernels_.clear();
    return kernels_.emplace(key, compile({engine_, attributes_})).first->second;
  }

  Kernel convolution(ConvolutionPass pass, const ConvolutionTensors& tensors, const Array* bias) {
    Key key(KernelKind::Convolution, {static_cast<int64_t>(pass), tensors.groups, bias != nullptr});
    key.add(tensors.window).add(tensors.x.shape).add(tensors.y.shape);
    return kernel(key, [&](const Describer& describer) {
      return compileConvolution(describer, pass, tensors, bias);
    });
  }

  std::shared_ptr<void> allocate(const Desc& layout) { return arena_.allocate(layout.get_size()); }

  /// Each argument must already have the layout that the kernel chose for it.
  void execute(const Kernel& kernel, Arguments arguments) {
    const std::shared_ptr<void> scratch = allocate(kernel.layoutOf(DNNL_ARG_SCRATCHPAD));
    arguments.emplace_back(DNNL_ARG_SCRATCHPAD, scratch.get());
    std::unordered_map<int, dnnl::memory> memories;
    for (const auto& [argument, data] : arguments) {
      memories.emplace(argument, dnnl::memory(kernel.layoutOf(argument), engine_, data));
    }
    kernel.primitive.execute(stream_, memories);
    stream_.wait();
  }

  /// oneDNN caches reorders by itself.
  void reorder(const Desc& fromLayout, void* from, const Desc& toLayout, void* to) {
    const dnnl::reorder::primitive_desc chosen(engine_, fromLayout, engine_, toLayout, attributes_);
    execute(Kernel(chosen), {{DNNL_ARG_FROM, from}, {DNNL_ARG_TO, to}});
  }

private:
  Arena& arena_;
  dnnl::engine engine_{dnnl::engine::kind::cpu, 0};
  dnnl::stream stream_{engine_};
  dnnl::primitive_attr attributes_;
  std::map<Key, Kernel> kernels_;
};

OneDnn::OneDnn(Arena& arena) {
  guarded([&] { session_ = std::make_unique<Session>(arena); });
}

OneDnn::~OneDnn() = default;

bool OneDnn::supports(const Array& array) {
  return array.isFloat() && array.count() <= INT_MAX / static_cast<int64_t>(sizeof(float));
}

bool OneDnn::supports(const Window& window, const Array& x, const Array& y) {
  if (!supports(x) || !supports(y)) return false;
  for (size_t i = 0; i < window.size(); ++i) {
    const WindowAxis& axis = window[i];
    const int64_t size = x.shape[i + 2];
    const int64_t lastStart = (y.shape[i + 2] - 1) * axis.stride - axis.padBefore;
    if (axis.padBefore >= axis.span() || lastStart >= size) return false;
    if (axis.dilation > size || axis.stride > size) return false;
  }
  return true;
}

bool OneDnn::stopsAtAvx2() {
  const dnnl::cpu_isa widest = dnnl::get_effective_cpu_isa();
  return widest == dnnl::cpu_isa::avx2 || widest == dnnl::cpu_isa::avx2_vnni;
}

bool OneDnn::unfolds(ConvolutionPass pass, const ConvolutionTensors& tensors, const Array* bias) {
  std::string name;
  guarded([&] { name = session_->convolution(pass, tensors, bias).description.impl_info_str(); });
  return name.starts_with("gemm:") || name.starts_with("x64:gemm:");
}

void OneDnn::convolve(ConvolutionPass pass, const ConvolutionTensors& tensors, const Array* bias) {
  guarded([&] {
    const auto& [window, groups, x, weight, y] = tensors;
    const Kernel kernel = session_->convolution(pass, tensors, bias);
    const bool writesWeight = pass == ConvolutionPass::WeightGradient;
    const int weightArgument = writesWeight ? DNNL_ARG_DIFF_WEIGHTS : DNNL_ARG_WEIGHTS;
    const Desc plain = describeWeight(weight, groups);
    const Desc packed = kernel.layoutOf(weightArgument);
    const std::shared_ptr<void> packedWeight = session_->allocate(packed);
    Session::Arguments arguments{
        {pass == ConvolutionPass::InputGradient ? DNNL_ARG_DIFF_SRC : DNNL_ARG_SRC, x.data},
        {pass == ConvolutionPass::Forward ? DNNL_ARG_DST : DNNL_ARG_DIFF_DST, y.data},
        {weightArgument, packedWeight.get()}};
    if (bias) arguments.emplace_back(DNNL_ARG_BIAS, bias->data);

    const WithoutSubnormals quickly;
    if (!writesWeight) session_->reorder(plain, weight.data, packed, packedWeight.get());
    session_->execute(kernel, std::move(arguments));
    if (writesWeight) session_->reorder(packed, packedWeight.get(), plain, weight.data);
  });
}

void OneDnn::multiply(const Array& a, const Array& b, bool transposeB, const Array* bias,
                      const Array& y, PackedMatrices& packed) {
  guarded([&] {
    // As the weight of a linear layer: a row for each column of y.
    const Dims dims{y.shape[1], a.shape[1]};
    const Kernel kernel =
        session_->kernel(Key(KernelKind::Product, {bias != nullptr}).add(a.shape).add(y.shape),
                         [&](const Describer& describer) {
                           return Kernel(describer.forward<dnnl::inner_product_forward>(
                               dnnl::prop_kind::forward_inference, describe(a),
                               Desc(dims, f32, dnnl::memory::format_tag::any),
                               bias ? describe(*bias) : Desc(), describe(y)));
                         });
    const Desc layout = kernel.layoutOf(DNNL_ARG_WEIGHTS);
    auto& [keptLayout, kept] = packed.byTransposition[transposeB ? 1 : 0];
    if (!kept || *static_cast<const Desc*>(keptLayout.get()) != layout) {
      kept.reset();
      std::shared_ptr<void> memory = session_->allocate(layout);
      const Dims strides = transposeB ? b.strides : Dims{b.strides[1], b.strides[0]};
      session_->reorder({dims, f32, strides}, b.data, layout, memory.get());
      keptLayout = std::make_shared<Desc>(layout);
      kept = std::move(memory);
    }
    Session::Arguments arguments{
        {DNNL_ARG_SRC, a.data}, {DNNL_ARG_WEIGHTS, kept.get()}, {DNNL_ARG_DST, y.data}};
    if (bias) arguments.emplace_back(DNNL_ARG_BIAS, bias->data);
    session_->execute(kernel, std::move(arguments));
  });
}

void OneDnn::pool(const Pool& settings, const Array& x, const Array& y) {
  guarded([&] {
    const Kernel kernel = session_->kernel(
        poolKey(KernelKind::Pool, false, settings, x, y), [&](const Describer& describer) {
          return Kernel(
              describePool(describer, dnnl::prop_kind::forward_inference, settings, x, y));
        });
    session_->execute(kernel, {{DNNL_ARG_SRC, x.data}, {DNNL_ARG_DST, y.data}});
  });
}

void OneDnn::poolGradient(const Pool& settings, const Array& x, const Array& yGradient,
                          const Array& xGradient) {
  guarded([&] {
    const Array& y = yGradient;
    const auto training = [&](const Describer& describer) {
      return describePool(describer, dnnl::prop_kind::forward_training, settings, x, y);
    };
    Session::Arguments arguments{{DNNL_ARG_DIFF_DST, y.data}, {DNNL_ARG_DIFF_SRC, xGradient.data}};
    std::shared_ptr<void> positions;
    if (settings.function == PoolFunction::Max) {
      // Finding the maxima again is cheap, and spares every forward pass from recording them.
      const Kernel forward =
          session_->kernel(poolKey(KernelKind::Pool, true, settings, x, y),
                           [&](const Describer& describer) { return Kernel(training(describer)); });
      positions = session_->allocate(forward.layoutOf(DNNL_ARG_WORKSPACE));
      const std::shared_ptr<void> maxima = session_->allocate(describe(y));
      arguments.emplace_back(DNNL_ARG_WORKSPACE, positions.get());
      session_->execute(forward,
                        {{DNNL_ARG_SRC, x.data}, {DNNL_ARG_DST, maxima.get()}, arguments.back()});
    }
    const Kernel backward = session_->kernel(
        poolKey(KernelKind::PoolGradient, true, settings, x, y), [&](const Describer& describer) {
          const WindowDims window(settings.window, x, y);
          return Kernel(describer.backward<Describer::PoolingBackward>(
              training(describer), algorithmOf(settings.function), describe(x), describe(y),
              window.strides, window.sizes, window.gaps, window.before, window.after));
        });
    session_->execute(backward, std::move(arguments));
  });
}

void OneDnn::batchNorm(const BatchNorm& settings, const BatchNormTensors& tensors) {
  guarded([&] {
    const Kernel kernel = session_->kernel(
        batchNormKey(KernelKind::BatchNorm, settings, tensors.x), [&](const Describer& describer) {
          return Kernel(
              describer.batchNormForward(dnnl::prop_kind::forward_training, describe(tensors.x),
                                         static_cast<float>(settings.epsilon), flagsOf(settings)));
        });
    session_->execute(kernel, {{DNNL_ARG_SRC, tensors.x.data},
                               {DNNL_ARG_DST, tensors.y.data},
                               {DNNL_ARG_SCALE, tensors.weight.data},
                               {DNNL_ARG_SHIFT, tensors.bias.data},
                               {DNNL_ARG_MEAN, tensors.mean.data},
                               {DNNL_ARG_VARIANCE, tensors.variance.data}});
  });
}

void OneDnn::batchNormGradient(const BatchNorm& settings, const BatchNormTensors& tensors) {
  guarded([&] {
    const Kernel kernel = session_->kernel(
        batchNormKey(KernelKind::BatchNormGradient, settings, tensors.x),
        [&](const Describer& describer) {
          return Kernel(describer.batchNormBackward(
              describe(tensors.x), static_cast<float>(settings.epsilon), flagsOf(settings)));
        });
    Session::Arguments arguments{{DNNL_ARG_SRC, tensors.x.data},
                                 {DNNL_ARG_DIFF_DST, tensors.y.data},
                                 {DNNL_ARG_SCALE, tensors.weight.data},
                                 {DNNL_ARG_MEAN, tensors.mean.data},
                                 {DNNL_ARG_VARIANCE, tensors.variance.data},
                                 {DNNL_ARG_DIFF_SRC, tensors.xGradient.data},
                                 {DNNL_ARG_DIFF_SCALE, tensors.weightGradient.data},
                                 {DNNL_ARG_DIFF_SHIFT, tensors.biasGradient.data}};
    if (batchNormBackwardTakesShift(kernel.description)) {
      arguments.emplace_back(DNNL_ARG_SHIFT, tensors.weight.data);
    }
    session_->execute(kernel, std::move(arguments));
  });
}

}  // namespace wick::compute::cpu

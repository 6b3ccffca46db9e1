#include "engine/compute/cuda/cuda_backend.h"

#include <utility>

#include "engine/compute/cuda/kernels/kernels.h"
#include "engine/compute/cuda/libraries.h"

namespace wick::compute::cuda {
namespace {

class CudaBuffer final : public Buffer {
public:
  explicit CudaBuffer(Array elements) : Buffer(elements), array(std::move(elements)) {}

  const Array array;
};

const Array& arrayOf(const Buffer& buffer) {
  return static_cast<const CudaBuffer&>(buffer).array;
}

/// Sends each primitive to a library, or straight to a kernel.
struct Dispatch {
  const LibraryCall& call;
  Route& route;
  Stream& stream = call.gpu.stream();
  const Arrays& in = call.operands;
  const Array& y = call.results[0];

  void operator()(const MaxPoolIndices& settings) const {
    kernels::maxPoolIndices(stream, settings.window, in[0], y);
  }
  void operator()(const Unary& settings) const { kernels::unary(stream, settings, in[0], y); }
  void operator()(const Binary& settings) const {
    kernels::binary(stream, settings.function, in[0], in[1], y);
  }
  void operator()(const Select&) const { kernels::select(stream, in, y); }
  void operator()(const Convert& settings) const { kernels::convert(stream, settings, in[0], y); }
  void operator()(const Reduce& settings) const { kernels::reduce(stream, settings, in[0], y); }
  void operator()(const Gather& settings) const {
    kernels::gather(stream, settings, in[0], in[1], y);
  }
  void operator()(const Scatter& settings) const {
    kernels::scatter(stream, settings, in[0], in[1], y);
  }
  void operator()(const Slice& settings) const { kernels::slice(stream, settings, in[0], y); }
  void operator()(const Concatenate& settings) const {
    kernels::concatenate(stream, settings, in, y);
  }
  void operator()(const Pad& settings) const { kernels::pad(stream, settings, in[0], y); }
  void operator()(const Permute& settings) const { kernels::permute(stream, settings, in[0], y); }
  void operator()(const Broadcast&) const { kernels::broadcast(stream, in[0], y); }

  template <class Settings>
  void operator()(const Settings& settings) const {
    if constexpr (requires { compute(settings, call); }) {
      route = compute(settings, call);
    } else {
      throw DeviceError("the executor's own operations cannot run on a device");
    }
  }
};

class CudaBackend final : public Backend {
public:
  explicit CudaBackend(int device) : gpu_(device) {}

  std::string name() const override { return deviceName(gpu_.stream().device()); }

  uint64_t availableBytes() override { return enter().freeBytes(); }

  std::shared_ptr<Buffer> upload(const ValueType& type,
                                 const std::function<void(void*)>& fill) override {
    Stream& stream = enter();
    Array array = stream.allocate(type);
    stream.upload(fill, array);
    return std::make_shared<CudaBuffer>(std::move(array));
  }

  void download(const Buffer& buffer, const std::function<void(const void*)>& read) override {
    const auto host = std::make_unique_for_overwrite<std::byte[]>(buffer.type().bytes());
    enter().download(arrayOf(buffer), host.get());
    read(host.get());
  }

  void finish() override { enter().wait(); }

  Buffers run(const Primitive& primitive, const Buffers& operands,
              const std::vector<ValueType>& results) override {
    if (std::holds_alternative<Reshape>(primitive)) {
      return {std::make_shared<CudaBuffer>(arrayOf(*operands[0]).reshaped(results[0].shape))};
    }
    Stream& stream = enter();
    Arrays in;
    Arrays out;
    in.reserve(operands.size());
    out.reserve(results.size());
    for (const std::shared_ptr<Buffer>& operand : operands) in.push_back(arrayOf(*operand));
    for (const ValueType& type : results) out.push_back(stream.allocate(type));
    const LibraryCall call{gpu_, in, out};
    Route route = Route::Own;
    std::visit(Dispatch{call, route}, primitive);
    routes_[primitiveName(primitive)].add(route);
    Buffers buffers;
    for (Array& array : out) buffers.push_back(std::make_shared<CudaBuffer>(std::move(array)));
    return buffers;
  }

  RouteCounts takeRoutes() override { return std::exchange(routes_, {}); }

private:
  /// Starts each use of the GPU, which may come from another thread than the last.
  Stream& enter() {
    checkReleases();
    gpu_.stream().makeCurrent();
    return gpu_.stream();
  }

  Gpu gpu_;
  RouteCounts routes_;
};

}  // namespace

std::string deviceName(int device) {
  return "cuda:" + std::to_string(device);
}

std::unique_ptr<Backend> openBackend(int device) {
  forgetReleases();  // They were another backend's.
  return std::make_unique<CudaBackend>(device);
}

}  // namespace wick::compute::cuda

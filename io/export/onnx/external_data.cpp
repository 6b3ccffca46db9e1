#include "io/export/onnx/external_data.h"

#include <cstring>

#include "io/export/weights.h"
#include "io/file/file_source.h"

namespace wick::onnx {
namespace {

/// A page, so that a runtime can map each tensor.
constexpr uint64_t alignment = 4096;
/// Shape inference reads small initializers, so they stay in the model.
constexpr uint64_t leastBytes = 1024;
constexpr uint64_t bytesPerNode = 512;

}  // namespace

bool fitsInOneFile(const Model& model) {
  uint64_t bytes = bytesPerNode * (model.nodes.size() + model.initializers.size());
  for (const Initializer& initializer : model.initializers) bytes += initializer.bytes();
  return bytes <= INT32_MAX;
}

void moveDataOut(Model& model, AtomicFile& file, const std::string& name,
                 const Progress& progress) {
  model.dataFile = name;
  uint64_t size = 0;
  size_t done = 0;
  std::vector<std::byte> data;
  for (Initializer& initializer : model.initializers) {
    progress.report("Writing", done++, model.initializers.size());
    if (initializer.bytes() < leastBytes) continue;
    data.assign((initializer.bytes() + alignment - 1) / alignment * alignment, {});
    initializer.fill(data.data());
    file.write(data);
    const std::byte* expected = data.data();
    const Bytes written{std::make_shared<const FileSource>(file.temporaryPath()), size};
    Piece{written, data.size()}.stream([&](std::span<const std::byte> block) {
      if (std::memcmp(block.data(), expected, block.size()) != 0) throwReadBack(initializer.name);
      expected += block.size();
    });
    initializer.offset = size;
    size += data.size();
  }
}

}  // namespace wick::onnx

// The format: the length of the header in 8 bytes, a JSON header, then the tensors end to end.

#include "io/export/safetensors/safetensors.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <nlohmann/json.hpp>

#include "engine/graph/elements.h"
#include "io/export/weights.h"
#include "io/file/file_source.h"

namespace wick {
namespace {

/// In the order of Scalar.
constexpr std::array typeNames{"U8", "I8", "I16", "I32", "I64", "F16", "F32", "F64"};
/// The safetensors library refuses more.
constexpr size_t longestHeader = 100'000'000;

/// Widest elements first, so that every tensor is aligned when the file is mapped.
std::vector<const Weight*> inFileOrder(const Weights& weights) {
  std::vector<const Weight*> order;
  order.reserve(weights.tensors.size());
  for (const Weight& weight : weights.tensors) order.push_back(&weight);
  std::stable_sort(order.begin(), order.end(), [](const Weight* a, const Weight* b) {
    return widthOf(a->scalar) > widthOf(b->scalar);
  });
  return order;
}

std::string preambleOf(const Weights& weights, const std::vector<const Weight*>& order) {
  nlohmann::json header{{"__metadata__", {{"format", "pt"}, {"ties", tiesAsJson(weights)}}}};
  uint64_t offset = 0;
  for (const Weight* weight : order) {
    header[weight->name] = {{"dtype", typeNames.at(static_cast<size_t>(weight->scalar))},
                            {"shape", weight->shape},
                            {"data_offsets", {offset, offset + weight->bytes()}}};
    offset += weight->bytes();
  }
  std::string text = header.dump();
  text.append(-text.size() % sizeof(uint64_t), ' ');
  if (text.size() > longestHeader) {
    throw LimitError("there are too many tensors for a safetensors header: export to HDF5");
  }
  const auto length = std::bit_cast<std::array<char, sizeof(uint64_t)>>(uint64_t{text.size()});
  return text.insert(0, length.data(), length.size());
}

void writeSafetensors(const Weights& weights, AtomicFile& file, const Progress& progress) {
  using Block = std::span<const std::byte>;
  const std::vector<const Weight*> order = inFileOrder(weights);
  const std::string preamble = preambleOf(weights, order);
  const uint64_t total = preamble.size() + weights.bytes();
  const auto forEachBlock = [&](std::string_view stage, const auto& handle) {
    handle("the header", 0, std::as_bytes(std::span(preamble)));
    uint64_t offset = preamble.size();
    for (const Weight* weight : order) {
      streamElements(weights.graph, weight->view, weight->scalar, [&](Block block) {
        handle(weight->name, offset, block);
        offset += block.size();
        progress.report(stage, offset, total);
      });
    }
  };
  forEachBlock("Writing", [&](std::string_view, uint64_t, Block block) { file.write(block); });

  const FileSource written(file.temporaryPath());
  if (written.size() != total) throwReadBack("the file");
  std::vector<std::byte> found;
  forEachBlock("Checking", [&](std::string_view part, uint64_t offset, Block block) {
    found.resize(block.size());
    written.read(offset, found);
    if (std::memcmp(found.data(), block.data(), block.size()) != 0) throwReadBack(part);
  });
}

}  // namespace

ExportReport exportSafetensors(const Inventory& inventory, const ExportRequest& request,
                               AtomicFile& file, const Progress& progress) {
  const auto write = [&](const Weights& weights) { writeSafetensors(weights, file, progress); };
  return exportWeights(inventory, request, write, progress);
}

}  // namespace wick

#include "io/export/safetensors/safetensors.h"

#include <cstring>

#include "engine/graph/elements.h"
#include "io/file/file_source.h"
#include "io/safetensors/safetensors.h"

namespace wick {
namespace {

/// That of the source, where it is safetensors too, so that the ties which it records stay
/// recorded.
std::map<std::string, std::string> metadataFor(const Weights& weights) {
  std::map<std::string, std::string> metadata = safetensors::metadataOf(weights.graph);
  metadata.emplace("format", "pt");
  if (!weights.ties.empty() || !metadata.contains("ties")) metadata["ties"] = tiesAsJson(weights);
  return metadata;
}

}  // namespace

void writeSafetensors(const Weights& weights, AtomicFile& file, const Progress& progress) {
  using Block = std::span<const std::byte>;
  std::vector<safetensors::Record> records;
  records.reserve(weights.tensors.size());
  for (const Weight& weight : weights.tensors)
    records.push_back({weight.name, weight.scalar, weight.shape, records.size()});
  const std::string preamble = safetensors::preambleOf(records, metadataFor(weights));
  const uint64_t total = preamble.size() + weights.bytes();
  const auto forEachBlock = [&](std::string_view stage, const auto& handle) {
    handle("the header", 0, std::as_bytes(std::span(preamble)));
    uint64_t offset = preamble.size();
    for (const safetensors::Record& record : records) {
      const Weight& weight = weights.tensors[record.origin];
      streamElements(weights.graph, weight.view, weight.scalar, [&](Block block) {
        handle(weight.name, offset, block);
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

ExportReport exportSafetensors(const Inventory& inventory, const ExportRequest& request,
                               ExportFiles& files, const Progress& progress) {
  const auto write = [&](const Weights& weights) {
    writeSafetensors(weights, files.target(), progress);
  };
  return exportWeights(inventory, request, write, progress);
}

}  // namespace wick

#include "io/export/hdf5/hdf5.h"

#include <algorithm>
#include <cstring>

#include "engine/graph/elements.h"
#include "io/export/hdf5/attributes.h"
#include "io/export/weights.h"
#include "io/hdf5/hdf5.h"

namespace wick {
namespace {

std::string pathOf(std::string name) {
  std::replace(name.begin(), name.end(), '.', '/');
  return "/" + name;
}

void readBlock(const Graph& graph, const Weight& weight, int64_t first,
               std::span<std::byte> block) {
  const auto count = static_cast<int64_t>(block.size() / widthOf(weight.scalar));
  readElements(graph, weight.view, first, count, weight.scalar, block.data());
}

void write(const Weights& weights, hdf5::File& file, int compression, const Progress& progress) {
  file.addAttribute("/", "wick_ties", tiesAsJson(weights));
  for (const NamedModule& module : weights.modules) {
    progress.throwIfCancelled();
    const std::string path = pathOf(module.name);
    if (!module.name.empty()) file.addGroup(path);
    for (const auto& [name, value] : hdf5::attributesOf(weights.graph, module.node)) {
      file.addAttribute(path, name, value);
    }
  }
  const uint64_t total = weights.bytes();
  uint64_t done = 0;
  for (const Weight& weight : weights.tensors) {
    if (const Weight& original = weights.tensors[weight.original]; &original != &weight) {
      file.addHardLink(pathOf(weight.name), pathOf(original.name));
      done += weight.bytes();
      continue;
    }
    file.addDataset(pathOf(weight.name), {weight.scalar, weight.shape}, compression,
                    [&](int64_t first, std::span<std::byte> block) {
                      readBlock(weights.graph, weight, first, block);
                      done += block.size();
                      progress.report("Writing", done, total);
                    });
  }
  file.close();
}

void check(const Weights& weights, hdf5::File& file, const Progress& progress) {
  const uint64_t total = weights.bytes();
  uint64_t done = 0;
  std::vector<std::byte> expected;
  for (const Weight& weight : weights.tensors) {
    const std::string path = pathOf(weight.name);
    if (file.describe(path) != hdf5::Dataset{weight.scalar, weight.shape}) throwReadBack(path);
    file.read(path, [&](int64_t first, std::span<std::byte> block) {
      expected.resize(block.size());
      readBlock(weights.graph, weight, first, expected);
      if (std::memcmp(expected.data(), block.data(), block.size()) != 0) throwReadBack(path);
      done += block.size();
      progress.report("Checking", done, total);
    });
  }
}

}  // namespace

ExportReport exportHdf5(const Inventory& inventory, const ExportRequest& request, AtomicFile& file,
                        const Progress& progress) {
  const auto writeAndCheck = [&](const Weights& weights) {
    write(weights, *openHdf5(file.temporaryPath(), hdf5::Access::Create), request.compression,
          progress);
    check(weights, *openHdf5(file.temporaryPath(), hdf5::Access::Read), progress);
  };
  return exportWeights(inventory, request, writeAndCheck, progress);
}

}  // namespace wick

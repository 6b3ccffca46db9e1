#include "io/export/hdf5/hdf5.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#include "engine/base/text.h"
#include "engine/graph/elements.h"
#include "io/export/hdf5/attributes.h"
#include "io/export/weights.h"
#include "io/hdf5/hdf5.h"

namespace wick {
namespace {

/// A PyTorch file has no modules to make groups of, and its keys stay as they are.
std::string pathOf(const Weights& weights, std::string name) {
  if (!weights.graph.isPython()) std::replace(name.begin(), name.end(), '.', '/');
  if (weights.graph.isPython() && (name.empty() || name.find('\0') != name.npos))
    throw RequestError("HDF5 cannot hold a key that is empty or has a zero byte");
  return "/" + name;
}

/// Gives the types that HDF5 lacks one that holds their values exactly.
void widen(Weights& weights) {
  size_t count = 0;
  for (Weight& weight : weights.tensors) {
    if (hdf5::holds(weight.scalar)) continue;
    if (!isFloating(weight.scalar)) {
      throw RequestError(fmt::format("HDF5 cannot hold {}, a tensor of {}", printable(weight.name),
                                     dtypeOf(weight.scalar)));
    }
    weight.scalar = Scalar::Float;
    ++count;
  }
  if (count == 0) return;
  weights.notes.push_back(
      fmt::format("HDF5 has no bfloat16 and no float8, so {} became float32, with the same values.",
                  plural(count, "tensor")));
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
    const std::string path = pathOf(weights, module.name);
    if (!module.name.empty()) file.addGroup(path);
    for (const auto& [name, value] : hdf5::attributesOf(weights.graph, module.node)) {
      file.addAttribute(path, name, value);
    }
  }
  const uint64_t total = weights.bytes();
  uint64_t done = 0;
  for (const Weight& weight : weights.tensors) {
    if (const Weight& original = weights.tensors[weight.original]; &original != &weight) {
      file.addHardLink(pathOf(weights, weight.name), pathOf(weights, original.name));
      done += weight.bytes();
      continue;
    }
    file.addDataset(pathOf(weights, weight.name), {weight.scalar, weight.shape}, compression,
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
    const std::string path = pathOf(weights, weight.name);
    const hdf5::Dataset dataset{weight.scalar, weight.shape};
    if (!file.isStoredAs(path, dataset)) throwReadBack(path);
    file.read(path, dataset, [&](int64_t first, std::span<std::byte> block) {
      expected.resize(block.size());
      readBlock(weights.graph, weight, first, expected);
      if (std::memcmp(expected.data(), block.data(), block.size()) != 0) throwReadBack(path);
      done += block.size();
      progress.report("Checking", done, total);
    });
  }
}

}  // namespace

ExportReport exportHdf5(const Inventory& inventory, const ExportRequest& request,
                        ExportFiles& files, const Progress& progress) {
  const auto writeAndCheck = [&](Weights& weights) {
    widen(weights);
    write(weights, *openHdf5(files.target().temporaryPath(), hdf5::Access::Create),
          request.compression, progress);
    check(weights, *openHdf5(files.target().temporaryPath(), hdf5::Access::Read), progress);
  };
  return exportWeights(inventory, request, writeAndCheck, progress);
}

}  // namespace wick

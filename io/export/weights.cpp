#include "io/export/weights.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <map>
#include <nlohmann/json.hpp>
#include <unordered_map>

#include "engine/base/text.h"
#include "engine/graph/elements.h"
#include "engine/model/ties.h"
#include "io/file/library_error.h"

namespace wick {
namespace {

/// Equal for weights that are written alike from the same memory.
auto identityOf(const Weight& weight) {
  const Tensor& view = weight.view;
  const bool isDense = view.isContiguous();
  return std::tuple(view.storage, view.offset, weight.shape, isDense ? SharedShape() : view.size,
                    isDense ? SharedShape() : view.stride);
}

/// For each tied tensor, the first tensor of its tie.
std::unordered_map<NodeId, NodeId> overlapLeaders(const Inventory& inventory) {
  std::unordered_map<NodeId, NodeId> leaders;
  for (const Role role : {Role::Parameter, Role::State, Role::Gradient, Role::Other}) {
    for (const Tie& tie : findTies(inventory, {.role = role})) {
      for (const ViewIndex view : tie.views) {
        leaders.emplace(inventory.views()[view].node, inventory.views()[tie.views.front()].node);
      }
    }
  }
  return leaders;
}

}  // namespace

uint64_t Weights::bytes() const {
  int64_t total = 0;
  for (const Weight& weight : tensors) {
    total = checkedAdd(total, static_cast<int64_t>(weight.bytes()));
  }
  return total;
}

void findWeightTies(const Inventory& inventory, Weights& weights) {
  const std::unordered_map<NodeId, NodeId> leaders = overlapLeaders(inventory);
  std::map<decltype(identityOf({})), size_t> originals;
  std::map<std::pair<NodeId, size_t>, size_t> groupOfLeader;
  for (size_t i = 0; i < weights.tensors.size(); ++i) {
    Weight& weight = weights.tensors[i];
    weight.original = i;
    if (weight.view.isEmpty()) continue;
    weight.original = originals.emplace(identityOf(weight), i).first->second;
    const NodeId source = weights.tensors[weight.original].source;
    const auto leader = leaders.find(source);
    const auto [group, isNew] =
        groupOfLeader.emplace(std::pair(leader != leaders.end() ? leader->second : source,
                                        weight.isPart ? weight.original + 1 : 0),
                              weights.ties.size());
    if (isNew) weights.ties.emplace_back();
    weights.ties[group->second].push_back(i);
  }
  std::erase_if(weights.ties, [](const std::vector<size_t>& tie) { return tie.size() < 2; });
}

ExportReport exportWeights(const Inventory& inventory, const ExportRequest& request,
                           const std::function<void(Weights&)>& write, const Progress& progress) {
  Weights weights = inventory.graph().isPython()
                        ? collectPythonWeights(inventory, request, progress)
                        : collectWeights(inventory, request, progress);
  if (weights.tensors.empty() && weights.modules.empty() && weights.others.empty()) {
    throw RequestError("there is nothing to export: the file has no modules and no tensors");
  }
  if (weights.tensors.empty() && weights.others.empty())
    weights.notes.emplace_back("There are no parameters and no state.");
  if (request.input || request.shape) {
    weights.notes.emplace_back("Only ONNX and Python need an example input, so it was not used.");
  }
  for (const Weight& weight : weights.tensors) checkRange(weights.graph, weight, progress);
  write(weights);
  return {.tensors = weights.tensors.size() + weights.others.size(),
          .ties = weights.ties.size(),
          .notes = std::move(weights.notes)};
}

std::string tiesAsJson(const Weights& weights) {
  nlohmann::json ties = nlohmann::json::array();
  for (const std::vector<size_t>& tie : weights.ties) {
    std::vector<std::string> names;
    bool identical = true;
    for (const size_t member : tie) {
      names.push_back(weights.tensors[member].name);
      identical = identical && weights.tensors[member].original == tie.front();
    }
    ties.push_back({{"names", names}, {"identical", identical}});
  }
  return ties.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

void checkRange(const Graph& graph, const Weight& weight, const Progress& progress) {
  const Scalar stored = weight.view.type.scalar;
  if (!isCastable(stored) || weight.scalar == stored || widthOf(weight.scalar) > widthOf(stored))
    return;
  // The least magnitudes that round to infinity.
  const double limit = weight.scalar == Scalar::Half       ? 65520
                       : weight.scalar == Scalar::BFloat16 ? 0x1.ffp127
                                                           : 0x1.ffffffp127;
  streamElements(graph, weight.view, Scalar::Double, [&](std::span<const std::byte> block) {
    progress.throwIfCancelled();
    for (size_t at = 0; at < block.size(); at += sizeof(double)) {
      double value = 0;
      std::memcpy(&value, &block[at], sizeof value);
      if (std::abs(value) < limit || !std::isfinite(value)) continue;
      throw RequestError(
          fmt::format("{} holds {:g}, which is too large for {}: choose a wider --type",
                      printable(weight.name), value, nameOf(weight.scalar)));
    }
  });
}

void throwReadBack(std::string_view part) {
  throw LibraryError(fmt::format("{} did not read back as it was written", part));
}

}  // namespace wick

#include "engine/cost/budget.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>

#include "engine/base/text.h"

namespace wick {
namespace {

/// Whether some layer keeps its time steps along the first dimension of the model's input.
bool isTimeFirst(const Inventory& inventory, ModuleIndex model, const layers::Types& input) {
  const std::vector<Module>& modules = inventory.modules();
  return !input.isTable() && input.tensor().shape.size() > 1 &&
         std::any_of(modules.begin() + model, modules.begin() + modules[model].end,
                     [&](const Module& module) {
                       const Graph& graph = inventory.graph();
                       return module.info->is(Trait::TimeFirst) &&
                              !graph.field(module.node, "batchfirst").isTrue() &&
                              !graph.field(module.node, "batchFirst").isTrue();
                     }) &&
         std::none_of(modules.begin() + model, modules.begin() + modules[model].end,
                      [&](const Module& module) {
                        // SplitTable(1, 2) takes the steps from behind the batch.
                        return module.info->is(Trait::StridedOutput) &&
                               (inventory.graph().field(module.node, "dimension").toNumber() > 1 ||
                                inventory.graph()
                                        .field(module.node, "nInputDims")
                                        .toNumber()
                                        .value_or(INFINITY) <
                                    static_cast<double>(input.tensor().shape.size()));
                      });
}

}  // namespace

std::optional<Batching> Batching::find(const Inventory& inventory, ModuleIndex model,
                                       const layers::Types& input) {
  const std::vector<compute::ValueType> tensors = input.flatten();
  if (tensors.empty()) return std::nullopt;
  std::vector<Batching> candidates;
  for (size_t axis = isTimeFirst(inventory, model, input) ? 2 : 1; axis-- > 0;) {
    if (std::ranges::all_of(tensors, [&](const auto& type) { return axis < type.shape.size(); }))
      candidates.push_back({input, axis});
  }
  // The input may be one sample, as older models were run.
  candidates.push_back({input.map([](compute::ValueType type) {
                          type.shape.insert(type.shape.begin(), 1);
                          return type;
                        }),
                        0});
  const auto found = std::ranges::find_if(candidates, [&](const Batching& batching) {
    return !layers::tryTrace(inventory.graph(), inventory.modules()[model].node,
                             batching.withBatch(batching.batch() + 1),
                             {.mode = layers::Mode::Training})
                .error;
  });
  return found == candidates.end() ? std::nullopt : std::optional(*found);
}

int64_t Batching::batch() const {
  return input_.flatten().front().shape[axis_];
}

layers::Types Batching::withBatch(int64_t batch) const {
  return input_.map([&](compute::ValueType type) {
    type.shape[axis_] = batch;
    return type;
  });
}

LargestBatches findLargestBatches(const Inventory& inventory, const Cost& cost, uint64_t budget,
                                  const Progress& progress) {
  constexpr int64_t mostSamples = INT32_MAX;
  const std::optional<Batching> batching = Batching::find(inventory, cost.model, cost.input.types);
  if (!batching) {
    throw RequestError(
        fmt::format("the model takes no other batch than that of the input {}; pass --shape with a "
                    "batch dimension",
                    formatTypes(cost.input.types)));
  }
  using Bytes = std::array<uint64_t, 4>;
  std::map<int64_t, Bytes> known;
  const auto bytesAt = [&](int64_t batch) -> const Bytes& {
    const auto [place, isNew] =
        known.try_emplace(batch, Bytes{UINT64_MAX, UINT64_MAX, UINT64_MAX, UINT64_MAX});
    if (!isNew) return place->second;
    try {
      const Cost found =
          forecastCost(inventory, cost.model, {batching->withBatch(batch)}, progress);
      place->second = {found.total.trainingBytes, found.total.inferenceBytes,
                       found.sharedTrainingBytes, found.sharedInferenceBytes};
    } catch (const LimitError&) {
      return place->second;  // Too large to trace is too large to fit.
    } catch (const RequestError&) {
      return place->second;  // Some models take a batch of one for a single sample.
    }
    return place->second;
  };
  const auto largest = [&](size_t kind) {
    int64_t fits = 0;
    int64_t fails = 2;
    while (fails <= mostSamples && bytesAt(fails)[kind] <= budget) fails = 2 * (fits = fails);
    while (fails - fits > 1) {
      const int64_t middle = (fits + fails) / 2;
      (bytesAt(middle)[kind] <= budget ? fits : fails) = middle;
    }
    return fits;
  };
  return {largest(0), largest(1), largest(2), largest(3)};
}

uint64_t parseBytes(std::string_view text) {
  std::string compact;
  for (const char c : text) {
    if (c != ' ') compact += static_cast<char>(c >= 'a' && c <= 'z' ? c - 'a' + 'A' : c);
  }
  double number = 0;
  const auto [end, error] =
      std::from_chars(compact.data(), compact.data() + compact.size(), number);
  std::string_view unit(end);
  if (unit.ends_with('B')) unit.remove_suffix(1);
  const bool isBinary = unit.size() == 2 && unit[1] == 'I';
  const size_t power = unit.empty() ? 0 : std::string_view("KMGT").find(unit[0]) + 1;
  const double bytes = number * std::pow(isBinary ? 1024 : 1000, power);
  if (error != std::errc() || unit.size() > (isBinary ? 2 : 1) || (!unit.empty() && power == 0) ||
      !(bytes >= 1 && bytes < 0x1p62))
    throw RequestError(fmt::format("'{}' is not an amount of memory, such as 8GB, 1.5GiB or 500MB",
                                   printable(text)));
  return static_cast<uint64_t>(std::llround(bytes));
}

}  // namespace wick

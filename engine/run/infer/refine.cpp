#include "engine/run/infer/refine.h"

#include <fmt/format.h>

#include <algorithm>
#include <span>
#include <unordered_set>

#include "engine/catalog/catalog.h"
#include "engine/catalog/conventions.h"
#include "engine/run/infer/repairs.h"

namespace wick {
namespace {

using layers::ModuleCall;
using layers::Trace;
using layers::Types;

/// Images are left alone while the layers' outputs hold no more elements than this.
constexpr int64_t smallWork = int64_t{1} << 23;

Types resized(const Types& input, const std::function<void(Shape&)>& change) {
  return input.map([&](compute::ValueType type) {
    change(type.shape);
    return type;
  });
}

Types withImageSide(const Types& input, int64_t side, bool isImage = false) {
  return resized(input, [=](Shape& shape) {
    if (shape.size() == 4 || (shape.size() == 3 && isImage))
      shape.end()[-1] = shape.end()[-2] = side;
  });
}

Types withShortSequences(const Types& types) {
  constexpr size_t steps = 3;
  if (!types.isTable()) return types;
  std::vector<Types> items;
  for (const Types& item : types.items()) items.push_back(withShortSequences(item));
  const bool alike = std::ranges::all_of(
      items, [&](const Types& item) { return shapeKey(item) == shapeKey(items[0]); });
  if (alike && items.size() > steps) items.resize(steps);
  return Types::table(std::move(items));
}

/// What an accepted input does to a model.
struct Effect {
  size_t modules = 0;
  /// The elements in the outputs of all layers.
  int64_t work = 0;
  bool hasImages = false;
  /// A padded layer takes strides, so a size is rounded up on its way through.
  bool roundsUp = false;
  /// A layer flattens images.
  bool flattens = false;
  /// It found too many features or too few, and made more or fewer samples of them.
  bool splitsSamples = false;
  /// The first layer spreads each pixel over its kernel, as a generator does with its noise.
  bool expectsOnePixel = false;
  /// A batch normalisation gets one value for each plane.
  bool lacksStatistics = false;
};

/// How many samples a call that flattens images is given, and how many it makes. None for other
/// calls.
std::optional<std::pair<int64_t, int64_t>> samplesAround(const Graph& graph,
                                                         const ModuleCall& call) {
  if (!classOf(graph, call.module)->is(Trait::InfersBatch) || call.input.isTable())
    return std::nullopt;
  const compute::Var x = call.input.tensor();
  const compute::Var y = call.output.tensor();
  if (x.rank() < 3 || x.rank() > 4 || y.rank() > 2) return std::nullopt;
  return std::pair(x.rank() == 4 ? x.size(0) : 1, y.rank() == 2 ? y.size(0) : 1);
}

bool isSpatial(const Graph& graph, NodeId layer) {
  return usualInputOf(graph.className(layer)).rank == 4;
}

bool lacksStatistics(const Graph& graph, const ModuleCall& call) {
  const compute::Var y = call.output.tensor();
  return classOf(graph, call.module)->is(Trait::BatchNorm) && y.count() == y.size(1);
}

bool expectsOnePixel(const Graph& graph, NodeId layer) {
  return classOf(graph, layer)->is(Trait::FullConvolution) &&
         graph.field(layer, "dW").toInteger() == 1 && graph.field(layer, "padW").toInteger() == 0;
}

std::optional<Effect> effectOf(const Types& input, const TryInput& tryInput) {
  const std::optional<Trace> trace = tryInput(input);
  if (!trace) return std::nullopt;
  Effect effect;
  std::unordered_set<NodeId> modules;
  for (size_t index = 0; index < trace->calls.size(); ++index) {
    const ModuleCall& call = trace->calls[index];
    modules.insert(call.module);
    if (call.end != index + 1 || call.output.isTable()) continue;
    if (effect.work == 0) effect.expectsOnePixel = expectsOnePixel(*trace->graph, call.module);
    effect.work += call.output.tensor().count();
    effect.hasImages = effect.hasImages || isSpatial(*trace->graph, call.module);
    const auto setting = [&](std::string_view name) {
      return trace->graph->field(call.module, name).toNumber().value_or(0);
    };
    effect.roundsUp = effect.roundsUp || (setting("padW") > 0 && setting("dW") > 1) ||
                      trace->graph->field(call.module, "ceil_mode").isTrue();
    if (const auto samples = effect.hasImages ? samplesAround(*trace->graph, call) : std::nullopt) {
      effect.flattens = true;
      effect.splitsSamples = effect.splitsSamples || samples->first != samples->second;
    }
    effect.lacksStatistics = effect.lacksStatistics || lacksStatistics(*trace->graph, call);
  }
  effect.modules = modules.size();
  return effect;
}

/// The last side, going from one that fits toward `bound`, before one that does not.
int64_t lastFitting(int64_t fitting, int64_t bound, const std::function<bool(int64_t)>& fits) {
  while (std::abs(bound - fitting) > 1) {
    const int64_t middle = (fitting + bound) / 2;
    (fits(middle) ? fitting : bound) = middle;
  }
  return fitting;
}

}  // namespace

NaturalSize preferNaturalSize(const Types& input, const TryInput& tryInput) {
  constexpr int64_t largestSide = 520;
  const std::optional<Effect> effect = effectOf(input, tryInput);
  if (effect && effect->expectsOnePixel && tryInput(withImageSide(input, 1)))
    return {withImageSide(input, 1)};
  if (!effect || !effect->flattens || input.flatten().front().shape.size() < 3) return {input};

  const Types single = resized(input, [](Shape& shape) {
    if (shape.size() == 4) shape[0] = 1;
  });
  for (const Types& batch : {input, single}) {
    const auto fits = [&](int64_t side) {
      const std::optional<Effect> other = effectOf(withImageSide(batch, side, true), tryInput);
      return other && !other->splitsSamples;
    };
    int64_t side = input.flatten().front().shape.back();
    if (!fits(side)) {
      const auto* const usual = std::ranges::find_if(usualSizes, fits);
      for (side = usual == usualSizes.end() ? 1 : *usual; side <= largestSide && !fits(side);)
        ++side;
      if (side > largestSide && usual == usualSizes.end()) continue;
    }
    // After a pooling to a fixed size, the side is free.
    if (fits(4 * side) && fits(8 * side)) return {withImageSide(batch, side, true)};
    const int64_t least = lastFitting(side, 0, fits);
    const int64_t most = lastFitting(side, 8 * side, fits);
    const bool endsAtUsual =
        effect->roundsUp && most % 2 == 0 && std::ranges::count(usualSizes, most) > 0;
    return {withImageSide(batch, endsAtUsual ? most : least, true),
            least == most ? "" : fmt::format("sides from {} to {} fit", least, most)};
  }
  return {input};
}

std::vector<Types> otherBatches(const Types& input) {
  std::vector<Types> others;
  for (const size_t axis : {0, 1}) {
    const Types other = resized(input, [&](Shape& shape) {
      if (shape.size() > axis) ++shape[axis];
    });
    if (shapeKey(other) != shapeKey(input)) others.push_back(other);
  }
  return others;
}

bool isSlowToRun(const Trace& trace) {
  int64_t work = 0;
  for (size_t index = 0; index < trace.calls.size(); ++index) {
    const ModuleCall& call = trace.calls[index];
    if (call.end == index + 1 && !call.output.isTable()) work += call.output.tensor().count();
  }
  return work > smallWork;
}

std::optional<Types> cutLongSequence(const Types& input) {
  constexpr int64_t longest = 32;
  if (input.weight() > longest) return withShortSequences(input);
  if (input.isTable() || input.tensor().shape[0] <= longest) return std::nullopt;
  return resized(input, [](Shape& shape) { shape[0] = 2; });
}

Types shrinkInput(Types input, const TryInput& tryInput) {
  Effect effect = effectOf(input, tryInput).value_or(Effect());
  const auto keep = [&](const Types& other, bool mustSaveWork = false) {
    if (shapeKey(other) == shapeKey(input)) return false;
    const std::optional<Effect> found = effectOf(other, tryInput);
    if (!found || found->modules != effect.modules ||
        (mustSaveWork && found->work >= effect.work) ||
        (found->splitsSamples && !effect.splitsSamples)) {
      return false;
    }
    input = other;
    effect = *found;
    return true;
  };
  keep(withShortSequences(input));
  keep(resized(input, [](Shape& shape) {
    if (shape.size() > 1 || shape[0] > 2) shape[0] = 2;
  }));
  keep(resized(input, [](Shape& shape) {
    if ((shape.size() == 2 || shape.size() == 3) && shape[1] > 16) shape[1] = 6;
  }));
  const auto halve = [](Shape& shape) {
    if (shape.size() < 3) return;
    for (int64_t& size : std::span(shape).last(2)) size = (size + 1) / 2;
  };
  while (effect.work > smallWork && keep(resized(input, halve), true)) {
  }
  for (const int64_t side : {256, 128, 64, 32}) {
    if (effect.work > smallWork) keep(withImageSide(input, side), true);
  }
  return input;
}

Types singleImageIfSlow(const Types& input, const TryInput& tryInput) {
  const std::optional<Effect> effect = effectOf(input, tryInput);
  if (!effect || effect->work <= 4 * smallWork) return input;
  const Types single = resized(input, [](Shape& shape) {
    if (shape.size() >= 4) shape[0] = 1;
  });
  const std::optional<Effect> found = effectOf(single, tryInput);
  return found && found->modules == effect->modules && !found->lacksStatistics ? single : input;
}

}  // namespace wick

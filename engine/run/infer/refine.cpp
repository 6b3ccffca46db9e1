#include "engine/run/infer/refine.h"

#include <algorithm>
#include <span>
#include <unordered_set>

#include "engine/catalog/catalog.h"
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

Types withImageSide(const Types& input, int64_t side) {
  return resized(input, [side](Shape& shape) {
    if (shape.size() == 4) shape[2] = shape[3] = side;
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
  /// A View that flattens images found too many features, and made more samples of them.
  bool splitsSamples = false;
  /// The first layer spreads each pixel over its kernel, as a generator does with its noise.
  bool expectsOnePixel = false;
  /// A batch normalisation gets one value for each plane.
  bool lacksStatistics = false;
};

bool splitsSamples(const Graph& graph, const ModuleCall& call) {
  if (!classOf(graph, call.module)->is(Trait::InfersBatch)) return false;
  const compute::Var x = call.input.tensor();
  const compute::Var y = call.output.tensor();
  return x.rank() == 4 && y.rank() == 2 && y.size(0) > x.size(0);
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
    effect.splitsSamples = effect.splitsSamples || splitsSamples(*trace->graph, call);
    effect.lacksStatistics = effect.lacksStatistics || lacksStatistics(*trace->graph, call);
  }
  effect.modules = modules.size();
  return effect;
}

}  // namespace

Types preferNaturalSize(const Types& input, const TryInput& tryInput) {
  const std::optional<Effect> effect = effectOf(input, tryInput);
  if (effect && effect->expectsOnePixel && tryInput(withImageSide(input, 1))) {
    return withImageSide(input, 1);
  }
  if (!effect || !effect->splitsSamples) return input;
  for (const int64_t side : usualSizes) {
    const std::optional<Effect> other = effectOf(withImageSide(input, side), tryInput);
    if (other && !other->splitsSamples) return withImageSide(input, side);
  }
  return input;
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

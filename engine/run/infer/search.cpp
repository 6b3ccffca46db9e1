#include <fmt/format.h>

#include <algorithm>
#include <queue>
#include <set>

#include "engine/model/unfolding.h"
#include "engine/run/infer/cached_shapes.h"
#include "engine/run/infer/refine.h"
#include "engine/run/infer/repairs.h"
#include "engine/run/input.h"
#include "engine/run/run_model.h"

namespace wick {
namespace {

using layers::Types;

/// Looks for an input that the whole module accepts. A failed trace says how far its input got,
/// and the search repairs the input that got furthest.
class ShapeSearch {
public:
  ShapeSearch(const Inventory& inventory, ModuleIndex module, const Progress& progress)
      : inventory_(inventory), module_(module), progress_(progress) {}

  InputShape find(InputSize size, const Inventory* original) {
    std::vector<Types> guesses = cachedInputShapes(inventory_, module_);
    const ModuleIndex same =
        original ? original->moduleAt(inventory_.modules()[module_].node) : noModule;
    if (same != noModule)
      std::ranges::copy(cachedInputShapes(*original, same), std::back_inserter(guesses));
    for (const Types& cached : guesses) {
      const std::optional<Types> brief =
          size != InputSize::AsCached ? cutLongSequence(cached) : std::nullopt;
      if (brief && accepted(*brief)) return {*brief, InputShape::Origin::CachedBuffers};
      if (attempt({{cached, 0, true}})) return {cached, InputShape::Origin::CachedBuffers};
    }
    // A lone layer that takes any rank gets images, on which nn and cudnn differ most.
    const ModuleIndex end = inventory_.modules()[module_].end;
    const bool alone = end == module_ + 1;
    for (const size_t rank : {alone ? 4 : 2, 2}) {
      const Types start = layers::realType(usualShape(rank));
      if (attempt({{start, 0, true}})) return {start, InputShape::Origin::Search};
    }
    if (const std::optional<Types> found = repair()) return {*found, InputShape::Origin::Search};

    // Some models take only one sample: as a batch of one, or with no batch dimension at all.
    const std::string closest = closest_;
    work_ = mostWork / 2;
    queue_ = {};
    for (const Shape& single : {Shape{1, 3, 32, 32}, Shape{3, 32, 32}}) {
      const Types start = layers::realType(single);
      if (attempt({{start, 0, true}})) return {start, InputShape::Origin::Search};
    }
    if (const std::optional<Types> found = repair()) return {*found, InputShape::Origin::Search};
    closest_ = closest;
    throw RequestError(
        fmt::format("no input shape fits, so pass one with --shape or --input{}",
                    closest_.empty() ? "" : fmt::format(" (the closest, {})", closest_)));
  }

  std::optional<layers::Trace> accepted(const Types& input) {
    std::optional<layers::Trace> trace = traceOf(input);
    if (trace && trace->error) trace.reset();
    return trace;
  }

private:
  /// In module calls and suggested repairs: about a second's work.
  static constexpr size_t mostWork = 600'000;
  static constexpr int mostStepsInPlace = 3;

  struct Candidate {
    Repair repair;
    /// How far the input got that this one repairs.
    size_t reached = 0;
    /// Repairs since the last one that got further.
    int stepsInPlace = 0;
    size_t order = 0;

    bool operator<(const Candidate& other) const {
      return std::tie(reached, other.repair.cost, other.order) <
             std::tie(other.reached, repair.cost, order);
    }
  };

  std::optional<Types> repair() {
    while (!queue_.empty() && work_ < mostWork) {
      const Candidate next = queue_.top();
      queue_.pop();
      if (attempt(next)) return next.repair.input;
    }
    return std::nullopt;
  }

  /// Empty if the input passes a limit of the engine. What fits training mode fits evaluation too.
  std::optional<layers::Trace> traceOf(const Types& input) {
    progress_.report("Finding an input", 0, 0);
    try {
      layers::Trace trace =
          layers::tryTrace(inventory_.graph(), inventory_.modules()[module_].node, input,
                           {.mode = layers::Mode::Training, .progress = progress_});
      work_ += 20 + trace.calls.size() + trace.program->operations().size() / 4;
      return trace;
    } catch (const LimitError& error) {
      // Reaching a limit may have taken a million calls.
      work_ += mostWork / 8;
      if (closest_.empty())
        closest_ = fmt::format("{}, passes a limit: {}", formatTypes(input), error.what());
      return std::nullopt;
    }
  }

  bool attempt(const Candidate& candidate) {
    const Types& input = candidate.repair.input;
    if (work_ >= mostWork || !tried_.insert(shapeKey(input)).second) return false;
    const std::optional<layers::Trace> trace = traceOf(input);
    if (!trace) return false;
    if (!trace->error) return true;
    if (trace->error->fault() != layers::Fault::BadInput) throw layers::LayerError(*trace->error);

    // Entering a container is progress too.
    const size_t reached = 1 + trace->calls.size() + trace->error->callsDone();
    if (reached > furthest_) {
      furthest_ = reached;
      closest_ = fmt::format("{}, fails at {}", formatTypes(input),
                             describeError(inventory_, *trace->error));
    }
    const bool further = reached > candidate.reached;
    if (!further && (!candidate.repair.isStep || reached < candidate.reached ||
                     candidate.stepsInPlace >= mostStepsInPlace)) {
      return false;
    }
    const int steps = further ? 0 : candidate.stepsInPlace + 1;
    try {
      for (Repair& repair : suggestRepairs(input, *trace, steps == 0)) {
        if (!further) repair.cost += candidate.repair.cost + 0.1;
        work_ += 1 + repair.input.weight() / 8;
        queue_.push({std::move(repair), reached, steps, ++order_});
      }
    } catch (const LimitError&) {
      return false;  // Its tables can grow no more.
    }
    return false;
  }

  const Inventory& inventory_;
  ModuleIndex module_;
  const Progress& progress_;
  std::priority_queue<Candidate> queue_;
  std::set<std::string> tried_;
  size_t work_ = 0;
  size_t order_ = 0;
  size_t furthest_ = 0;
  std::string closest_;
};

}  // namespace

InputShape inferInput(const Inventory& inventory, ModuleIndex module, InputSize size,
                      const Progress& progress, const Inventory* original) {
  checkUnfolding(inventory, module, layers::maxCalls);
  ShapeSearch search(inventory, module, progress);
  InputShape found = search.find(size, original);
  const TryInput tryInput = [&](const Types& input) { return search.accepted(input); };
  if (found.origin == InputShape::Origin::Search) {
    NaturalSize natural = preferNaturalSize(found.types, tryInput);
    found.types = std::move(natural.input);
    found.others = std::move(natural.others);
  }
  if (size != InputSize::AsCached) found.types = shrinkInput(found.types, tryInput);
  if (size == InputSize::Least) found.types = singleImageIfSlow(found.types, tryInput);
  return found;
}

}  // namespace wick

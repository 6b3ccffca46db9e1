#include "engine/verify/runs/pair_run.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "engine/base/text.h"
#include "engine/compute/effort.h"
#include "engine/graph/path.h"
#include "engine/run/infer/refine.h"
#include "engine/verify/runs/gap.h"
#include "engine/verify/runs/shapes.h"
#include "engine/verify/runs/trial.h"
#include "engine/verify/tolerances.h"

namespace wick {
namespace {

using compute::Element;
using layers::Mode;

constexpr std::array modes{Mode::Evaluation, Mode::Training};

/// Tried in turn until a run shows something: the usual data, then images in [0, 1] and in
/// [0, 255], then values too small to overflow.
constexpr std::array<ValueRange, 4> ranges{{{-1, 1}, {0, 1}, {0, 255}, {-0.01, 0.01}}};

/// Reaches past the bounds at which, say, a ReLU and a clipped one part.
constexpr ValueRange wideRange{-1000, 1000};

std::string_view nameOf(Mode mode) {
  return mode == Mode::Training ? "training" : "evaluation";
}

class PairRun {
public:
  PairRun(Comparison& comparison, const Counterparts& counterparts, const ModulePair& pair,
          const RunSettings& settings)
      : c_(comparison),
        counterparts_(counterparts),
        pair_(pair),
        settings_(settings),
        node_(c_.before.modules()[pair.before].node),
        precision_(std::min(
            layers::naturalPrecision(c_.before.graph(), node_),
            layers::naturalPrecision(c_.after.graph(), c_.after.modules()[pair.after].node))),
        tolerance_(runTolerance(precision_)) {}

  void run(InputShape input, compute::DeviceRunner& device) {
    // An input that nobody asked for must not take the machine's memory.
    if (input.origin != InputShape::Origin::Given) {
      memoryCap_ = (uint64_t{2} << 30) + 16 * counterparts_.parameterBytes();
      checkInputFits(input.types);
    }
    suspect_ = c_.builtDifferently;
    if (suspect_ && input.origin != InputShape::Origin::Given) {
      input.types = findTellingSize(c_, counterparts_, pair_, input.types).value_or(input.types);
    }
    for (const Mode mode : modes) {
      if (!compareShapes(c_, counterparts_, pair_, input.types, traceOptions(mode))) return;
    }
    const std::optional<layers::Types> other =
        settings_.input || settings_.gradOutput ? std::nullopt : otherBatch(input.types);
    if (other && !compareShapes(c_, counterparts_, pair_, *other, traceOptions(Mode::Training)))
      return;
    const auto job = [&](compute::Backend& backend) {
      for (size_t i = 0; i < modes.size(); ++i) trials_[i] = runMode(backend, modes[i], input);
      if (other) otherTrial_ = runOtherBatch(backend, *other);
    };
    // Two models run in two modes, and a backward pass is twice the work of a forward one.
    constexpr double passes = 2 * 2 * 3;
    const layers::Trace trace =
        layers::trace(c_.reference, node_, input.types, traceOptions(Mode::Training));
    device.run(job, {precision_, passes * compute::estimateCpuSeconds(*trace.program)});
    device_ = device.name();
    if (c_.result.device.empty() || device_ != "cpu") c_.result.device = device_;
    record(input, other);
  }

private:
  layers::TraceOptions traceOptions(Mode mode) const {
    return {.precision = precision_, .mode = mode, .seed = settings_.seed, .progress = c_.progress};
  }

  /// The input is drawn before the executor weighs the run, and the host keeps about four copies:
  /// as drawn, as bound, and its gradient in either model.
  void checkInputFits(const layers::Types& input) const {
    uint64_t room = memoryCap_ / (4 * sizeof(double));
    for (const compute::ValueType& type : input.flatten()) {
      const auto count = static_cast<uint64_t>(type.count());
      if (count > room) {
        throw LimitError(fmt::format("the inferred input, {}, is too large; pass one with --shape",
                                     formatTypes(input)));
      }
      room -= count;
    }
  }

  /// The input with one sample more, if the first model takes that.
  std::optional<layers::Types> otherBatch(const layers::Types& input) const {
    for (const layers::Types& other : otherBatches(input)) {
      if (!layers::tryTrace(c_.before.graph(), node_, other, traceOptions(Mode::Training)).error)
        return other;
    }
    return std::nullopt;
  }

  /// None for a model that is slow to run. Its shapes have still been compared.
  std::optional<Trial> runOtherBatch(compute::Backend& backend, const layers::Types& input) const {
    PassSettings pass{.trace = traceOptions(Mode::Training),
                      .run = {{{}, c_.progress.isCancelled}, memoryCap_}};
    const layers::Trace domains = layers::trace(c_.reference, node_, input, pass.trace);
    if (isSlowToRun(domains) || counterparts_.parameterBytes() > (32U << 20U)) return std::nullopt;
    pass.input = randomInput(domains, settings_.seed + 1);
    return examine(backend, pass, attemptExpectingIdentity(backend, pass));
  }

  Trial runMode(compute::Backend& backend, Mode mode, const InputShape& input) {
    const std::string stage = fmt::format("Running in {} mode", nameOf(mode));
    const Progress progress{[&](std::string_view, uint64_t done, uint64_t total) {
                              c_.progress.report(stage, done, total);
                            },
                            c_.progress.isCancelled};
    PassSettings pass{.gradOutput = settings_.gradOutput,
                      .trace = traceOptions(mode),
                      .run = {progress, memoryCap_}};
    const layers::Trace domains = layers::trace(c_.reference, node_, input.types, pass.trace);
    Trial trial;
    for (const ValueRange& range : ranges) {
      pass.input = settings_.input ? *settings_.input : randomInput(domains, settings_.seed, range);
      trial = attemptExpectingIdentity(backend, pass);
      if (trial.vacuity.empty() || trial.error() > tolerance_ || settings_.input) break;
    }
    trial = examine(backend, pass, std::move(trial));
    if (mode == Mode::Training || trial.error() > tolerance_) return trial;

    if (c_.narrowestCast) castEffect_ = measureCastEffect(backend, pass, trial);
    if (!suspect_ || settings_.input) return trial;
    pass.input = randomInput(domains, settings_.seed, wideRange);
    pass.backward = false;
    Trial wide = examine(backend, pass, attempt(backend, pass));
    return wide.error() > tolerance_ ? wide : trial;
  }

  Trial attempt(compute::Backend& backend, const PassSettings& pass) const {
    return runTrial(backend, c_, counterparts_, pair_, pass, tolerance_);
  }

  /// Models that are built alike of equal values give identical results, which digests can show.
  Trial attemptExpectingIdentity(compute::Backend& backend, const PassSettings& pass) const {
    if (suspect_ || !c_.result.differences.empty()) return attempt(backend, pass);
    PassSettings brief = pass;
    brief.digests = true;
    Trial trial = attempt(backend, brief);
    return trial.error() == 0 ? trial : attempt(backend, pass);
  }

  /// Unless the results were identical, runs again and looks at every module.
  Trial examine(compute::Backend& backend, PassSettings pass, Trial trial) const {
    if (trial.error() == 0) return trial;
    // Two ways to sum the same floats can put a value on either side of a ReLU's kink, and change
    // a gradient by far more than the rounding. In double only real differences remain.
    const bool explained = !c_.result.differences.empty() && trial.outputError() > tolerance_;
    if (trial.error() > tolerance_ && !explained) pass.trace.precision = Element::Double;
    constexpr int64_t allSketches = 1 << 22;
    pass.sketchSize =
        std::clamp<int64_t>(allSketches / static_cast<int64_t>(trial.calls), 16, 1 << 16);
    return attempt(backend, pass);
  }

  double measureCastEffect(compute::Backend& backend, PassSettings pass, const Trial& trial) const {
    pass.backward = false;
    pass.trace.precision = layers::naturalPrecision(c_.before.graph(), node_);
    return rootMeanSquareError(runPass(backend, c_.before.graph(), node_, pass).outputs,
                               trial.outputs);
  }

  void record(const InputShape& input, const std::optional<layers::Types>& other) {
    const auto& [evaluation, training] = trials_;
    recordLayers();
    bool agrees = true;
    for (size_t i = 0; i < modes.size() && agrees; ++i) {
      agrees = trials_[i].error() <= tolerance_;
      if (!agrees) recordDifference(trials_[i], modes[i]);
    }
    if (agrees && otherTrial_ && otherTrial_->error() > tolerance_) {
      recordDifference(*otherTrial_, Mode::Training);
      c_.result.differences.back().message += ", for an input of " + formatTypes(*other);
    }
    if (agrees && (!evaluation.vacuity.empty() || !training.vacuity.empty())) {
      c_.result.onlyParts = true;
      const size_t vacuous = evaluation.vacuity.empty() ? 1 : 0;
      c_.skip(pair_.before,
              fmt::format(
                  "in {} mode {} in both files, which proves nothing; pass real data with --input",
                  nameOf(modes[vacuous]), trials_[vacuous].vacuity));
      return;
    }
    if (castEffect_) recordCastEffect();
    if (!input.others.empty())
      c_.result.notes.push_back(fmt::format("For the input of {}, {}",
                                            displayPath(c_.before.pathOf(node_)), input.others));
    count(evaluation.outputErrors, training.outputErrors, c_.result.outputs);
    count(evaluation.gradientErrors, training.gradientErrors, c_.result.gradients);
    c_.result.runs.push_back({node_, c_.before.pathOf(node_), formatTypes(input.types),
                              std::string(nameOf(input.origin)),
                              std::max(evaluation.outputError(), training.outputError()),
                              std::max(evaluation.gradientError(), training.gradientError()),
                              tolerance_, otherTrial_ ? formatTypes(*other) : "",
                              noteTrainingOnly(), device_});
  }

  /// Wick's engine runs such a module backward in evaluation too, and Torch7 does not.
  bool noteTrainingOnly() {
    const std::vector<Module>& modules = c_.after.modules();
    const auto found = std::find_if(
        modules.begin() + pair_.after, modules.begin() + modules[pair_.after].end,
        [](const Module& module) { return module.info->is(Trait::BackwardOnlyInTraining); });
    if (found == modules.begin() + modules[pair_.after].end) return false;
    c_.result.notes.push_back(
        fmt::format("cudnn.torch refuses a backward pass in evaluation mode through {} ({}), so it "
                    "cannot be kept frozen while the rest trains",
                    displayPath(c_.after.pathOf(found->node)), found->info->name));
    return true;
  }

  void count(const std::vector<double>& first, const std::vector<double>& second,
             Tally& tally) const {
    for (size_t i = 0; i < std::max(first.size(), second.size()); ++i) {
      const double error =
          std::max(i < first.size() ? first[i] : 0, i < second.size() ? second[i] : 0);
      ++tally.total;
      if (error <= tolerance_) ++(error == 0 && !c_.narrowestCast ? tally.identical : tally.close);
    }
  }

  void recordLayers() {
    std::unordered_map<NodeId, size_t> rows;
    for (const Trial& trial : trials_) {
      for (const Trial::Layer& layer : trial.layers) {
        const auto [row, isNew] = rows.try_emplace(layer.module, c_.result.modules.size());
        if (isNew) {
          c_.result.modules.push_back({layer.module, c_.before.pathOf(layer.module),
                                       printable(c_.before.graph().className(layer.module)), 0, 0,
                                       tolerance_});
        }
        ModuleErrors& errors = c_.result.modules[row->second];
        errors.outputError = std::max(errors.outputError, layer.outputError);
        errors.gradientError = std::max(errors.gradientError, layer.gradientError);
      }
    }
  }

  void recordDifference(const Trial& trial, Mode mode) {
    const bool located = trial.parting != noNode;
    const bool forward = located ? trial.partsForward : trial.outputError() > tolerance_;
    const NodeId module = located ? trial.parting : node_;
    const double error = located ? trial.partingError : trial.error();
    c_.differ(
        forward ? Difference::Kind::Output : Difference::Kind::Gradient, c_.before.moduleAt(module),
        fmt::format("the {} part first at this {}, by {:.3g} of the largest value in {} mode; in "
                    "the end the outputs differ by {:.3g} and the gradients by {:.3g}, where {:g} "
                    "is allowed",
                    forward ? "outputs" : "gradients", c_.before.graph().className(module), error,
                    nameOf(mode), trial.outputError(), trial.gradientError(), tolerance_),
        error);
  }

  void recordCastEffect() {
    const double allowed = castTolerance(*c_.narrowestCast);
    const std::string effect = fmt::format(
        "{} moves the outputs by {:.2g} of their root mean square, where {:g} is allowed",
        *c_.narrowestCast == Scalar::Half ? "half" : "float", *castEffect_, allowed);
    if (*castEffect_ <= allowed) {
      c_.result.notes.push_back(
          fmt::format("Rounding {} to {}", displayPath(c_.before.pathOf(node_)), effect));
    } else {
      c_.differ(Difference::Kind::Output, pair_.before, "rounding to " + effect, *castEffect_);
    }
  }

  Comparison& c_;
  const Counterparts& counterparts_;
  const ModulePair& pair_;
  const RunSettings& settings_;
  NodeId node_;
  Element precision_;
  double tolerance_;
  /// The two are not built alike, so one size and range of input may not show a difference.
  bool suspect_ = false;
  uint64_t memoryCap_ = UINT64_MAX;
  std::array<Trial, modes.size()> trials_;
  std::optional<Trial> otherTrial_;
  std::optional<double> castEffect_;
  std::string device_;
};

}  // namespace

void runPair(Comparison& comparison, const Counterparts& counterparts, const ModulePair& pair,
             const InputShape& input, const RunSettings& settings, compute::DeviceRunner& device) {
  PairRun(comparison, counterparts, pair, settings).run(input, device);
}

}  // namespace wick

#include "engine/verify/promises/outcomes.h"

#include <fmt/format.h>

#include <algorithm>

#include "engine/catalog/stock.h"
#include "engine/compute/device.h"
#include "engine/compute/effort.h"
#include "engine/compute/executor.h"
#include "engine/run/probe.h"
#include "engine/run/run_model.h"
#include "engine/verify/runs/gap.h"
#include "engine/verify/tolerances.h"

namespace wick {
namespace {

using compute::HostTensor;
using compute::Var;
using layers::Trace;

/// Two traces of one input, and the values that should be equal.
struct Contest {
  Trace ours;
  Trace theirs;
  std::vector<Var> wanted;
  /// The module of the first state that a message is about.
  ModuleIndex place = noModule;
  double tolerance = 0;
  /// The error is a root mean square, since rounded weights may tip a pooling's choice.
  bool isRounded = false;
};

bool calls(const Trace& trace, NodeId module) {
  return std::ranges::count(trace.calls, module, &layers::ModuleCall::module) > 0;
}

/// All that a seat gives, over the time steps if there are several.
std::vector<Var> tapOf(const Promise& p, const Trace& trace, Seat seat) {
  const NodeId container = p.moduleBefore(seat.container).node;
  const NodeId module = p.moduleBefore(p.seating.moduleIn(seat)).node;
  const std::vector<ModuleIndex>& children = p.seating.partsOf(seat.container).children;
  const auto times = std::ranges::count(children, p.seating.moduleIn(seat));
  const auto earlier =
      std::count(children.begin(), children.begin() + static_cast<ptrdiff_t>(seat.position),
                 p.seating.moduleIn(seat));
  std::vector<Var> values;
  ptrdiff_t seen = 0;
  for (const layers::ModuleCall& call : trace.calls) {
    if (call.module == module && call.parent != layers::noCall &&
        trace.calls[call.parent].module == container && seen++ % times == earlier)
      std::ranges::copy(call.output.flatten(), std::back_inserter(values));
  }
  return values;
}

std::vector<const HostTensor*> addressesOf(const std::vector<HostTensor>& tensors) {
  std::vector<const HostTensor*> addresses;
  addresses.reserve(tensors.size());
  for (const HostTensor& tensor : tensors) addresses.push_back(&tensor);
  return addresses;
}

/// None if the results are NaN or zeros, which would agree whatever the edit did.
std::optional<double> errorOf(const std::vector<HostTensor>& wanted,
                              const std::vector<HostTensor>& found, bool isRounded) {
  const Gap whole = measureGap(addressesOf(wanted), addressesOf(found));
  if (whole.largest == 0 && (whole.hasNan || whole.scale == 0)) return std::nullopt;
  if (wanted.size() != found.size() || std::isinf(whole.largest)) return whole.error();
  if (isRounded) return rootMeanSquareError(wanted, found);
  double error = 0;
  for (size_t i = 0; i < wanted.size(); ++i)
    error = std::max(error, measureGap(wanted[i], found[i]).error(noiseFloor * whole.scale));
  return error;
}

void hold(Promise& p, Contest& contest, const RunSettings& settings, std::string_view what) {
  constexpr ValueRange ranges[]{{-1, 1}, {0, 1}, {0, 255}, {-0.01, 0.01}};
  std::optional<double> error;
  const auto job = [&](compute::Backend& backend) {
    error.reset();
    for (const ValueRange& range : ranges) {
      const layers::Tensors input =
          settings.input ? *settings.input : randomInput(contest.ours, settings.seed, range);
      contest.ours.bind(input);
      contest.theirs.bind(input);
      const compute::RunOptions options{p.c.progress};
      error = errorOf(compute::evaluate(backend, contest.wanted, options),
                      compute::evaluate(backend, contest.theirs.output.flatten(), options),
                      contest.isRounded);
      if (error || settings.input) return;
    }
  };
  compute::DeviceRunner device(settings.device, p.c.progress);
  device.run(job, {contest.ours.input.flatten().front().type().element,
                   2 * compute::estimateCpuSeconds(*contest.ours.program)});
  if (!error) {
    return p.c.skip(contest.place,
                    "its results are NaN or all zeros, which proves nothing of the edit; pass real "
                    "data with --input");
  }
  p.error = std::max(p.error.value_or(0), *error);
  if (*error <= contest.tolerance) return;
  p.c.differ(
      Difference::Kind::Output, contest.place,
      fmt::format(
          "after the edit, {} differs from what was promised by {:.3g}, where {:g} is allowed",
          what, *error, contest.tolerance),
      *error);
}

/// The user's settings for the model that they are meant for, and else only the device and seed.
RunSettings settingsFor(const Promise& p, ModuleIndex model) {
  const RunSettings& given = p.c.options.run;
  const bool isFed = (given.input || given.shape) && p.c.before.chooseModule(given.module) == model;
  return isFed ? given : RunSettings{.device = given.device, .seed = given.seed};
}

void runModel(Promise& p, const Expectation& expectation, ModuleIndex model,
              const std::vector<ModuleIndex>& places) {
  const RunSettings settings = settingsFor(p, model);
  const std::optional<Probe> probe =
      settings.input || settings.shape
          ? Probe{p.moduleBefore(model).node, chooseInput(p.c.before, model, settings), true}
          : probeAround(p.c.before, places[0], p.c.progress, p.c.options.original);
  if (!probe || !probe->isModel)
    p.c.skip(model, "Wick cannot run it whole, so no run shows that the edit keeps its promise");
  if (!probe) return;
  for (const layers::Mode mode : expectation.modes) {
    const layers::TraceOptions options{layers::naturalPrecision(p.was, probe->module), mode,
                                       settings.seed, p.c.progress};
    Contest contest{
        layers::tryTrace(expectation.reference, probe->module, probe->input.types, options),
        layers::tryTrace(p.is, probe->module, probe->input.types, options),
        {},
        p.c.before.moduleAt(probe->module),
        runTolerance(options.precision)};
    if (contest.ours.error)
      return p.c.skip(model, "what the edit promises cannot be run: " +
                                 describeError(p.c.before, *contest.ours.error));
    if (contest.theirs.error)
      return p.fail(contest.place, "after the edit, it fails at " +
                                       describeError(p.c.after, *contest.theirs.error));
    for (const ModuleIndex place : places) {
      if (probe->isModel && !calls(contest.ours, p.moduleBefore(place).node))
        return p.c.skip(
            place, "its model does not call it, so no run shows that the edit keeps its promise");
    }
    contest.wanted =
        expectation.tap ? tapOf(p, contest.ours, *expectation.tap) : contest.ours.output.flatten();
    if (expectation.rounding && *expectation.rounding != Scalar::Double) {
      contest.tolerance = castTolerance(*expectation.rounding);
      contest.isRounded = true;
    }
    hold(p, contest, settings, "the output");
  }
}

/// Runs `work`, unless models are not to run, or they are too large.
void tryRunning(Promise& p, ModuleIndex place, const std::function<void()>& work) {
  if (!p.c.options.runModels)
    return p.c.skip(p.c.before.modelAround(place), "only stored values were compared, as asked");
  try {
    work();
  } catch (const layers::LayerError& error) {
    p.c.skip(place, describeError(p.c.before, error));
  } catch (const LimitError& error) {
    p.c.skip(place, error.what());
  } catch (const DeviceError& error) {
    p.c.skip(place, error.what());
  }
}

}  // namespace

void expectOutputs(Promise& p, const Expectation& expectation) {
  const std::vector<bool> inClone = markClones(p.c.before, findCloneSets(p.c.before));
  std::map<ModuleIndex, std::vector<ModuleIndex>> byModel;
  for (const ModuleIndex place : expectation.places) {
    // What a clone runs has been held to the same changes as its original.
    if (!inClone[place] || expectation.places.size() == 1)
      byModel[p.c.before.modelAround(place)].push_back(place);
  }
  for (const auto& entry : byModel)
    tryRunning(p, entry.first, [&] { runModel(p, expectation, entry.first, entry.second); });
}

void expectSameChains(Promise& p, const std::vector<ModuleIndex>& ours, Graph after,
                      const std::vector<NodeId>& theirs, Scalar rounding) {
  tryRunning(p, ours.back(), [&] {
    Graph before = p.was;
    std::vector<NodeId> nodes;
    nodes.reserve(ours.size());
    for (const ModuleIndex module : ours) nodes.push_back(p.moduleBefore(module).node);
    const NodeId ourChain = Stock(before, noNode, {}).addSequential(nodes);
    const NodeId theirChain = Stock(after, noNode, {}).addSequential(theirs);
    before.roots = {Value::node(ourChain)};
    const std::optional<Probe> probe = probeAround(Inventory(before), 0, p.c.progress);
    if (!probe)
      return p.c.skip(ours.back(),
                      "no input fits it, so no run shows that the edit keeps its promise");
    const layers::TraceOptions options{compute::Element::Double, layers::Mode::Evaluation, 0,
                                       p.c.progress};
    Contest contest{layers::trace(before, ourChain, probe->input.types, options),
                    layers::tryTrace(after, theirChain, probe->input.types, options),
                    {},
                    ours.back(),
                    derivedTolerance(rounding)};
    if (contest.theirs.error)
      return p.fail(ours.back(), fmt::format("what stands for it after the edit fails: {}",
                                             contest.theirs.error->what()));
    contest.wanted = contest.ours.output.flatten();
    hold(p, contest, {.device = "cpu", .seed = p.c.options.run.seed},
         "what it gives in evaluation");
  });
}

}  // namespace wick

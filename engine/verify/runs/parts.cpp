#include "engine/verify/runs/parts.h"

#include <fmt/format.h>

#include <algorithm>
#include <span>
#include <unordered_set>

#include "engine/compute/device.h"
#include "engine/run/run_model.h"
#include "engine/verify/runs/pair_run.h"

namespace wick {
namespace {

/// For each module, whether Wick can run it and all its children.
std::vector<bool> findRunnable(const Inventory& inventory) {
  std::vector<bool> runnable(inventory.modules().size(), true);
  for (size_t index = runnable.size(); index-- > 0;) {
    const Module& module = inventory.modules()[index];
    if (module.inClone) continue;
    // A criterion inside a model is for the layer that holds it to judge.
    if (!module.info->isCriterion && !layers::canRun(module.info->id)) runnable[index] = false;
    for (const Mention& mention : inventory.mentionsIn(index)) {
      if (mention.kind == Mention::Kind::Child && !runnable[mention.module])
        runnable[index] = false;
    }
  }
  return runnable;
}

/// Whether children that the class's layer does not call are mere replicas or helpers.
bool keepsSpareChildren(const ClassInfo& info) {
  return info.is(Trait::ParallelWrapper) || info.is(Trait::MapsOneChild) ||
         info.is(Trait::SpareChildren);
}

class PartRunner {
public:
  PartRunner(Comparison& comparison, const RunSettings& settings, ModuleIndex fed)
      : c_(comparison),
        settings_(settings),
        fed_(fed),
        counterparts_(comparison),
        device_(settings.device, comparison.progress),
        runnable_(findRunnable(comparison.before)),
        seen_(comparison.pairs.size()) {}

  void run() {
    for (const size_t root : c_.roots) runFrom(root);
    const auto fed = std::find_if(c_.pairs.begin(), c_.pairs.end(),
                                  [&](const ModulePair& pair) { return pair.before == fed_; });
    if (fed != c_.pairs.end()) runFrom(fed - c_.pairs.begin());
    std::ranges::copy(device_.notes(), std::back_inserter(c_.result.notes));
  }

private:
  /// Each may have cost a whole search for an input.
  static constexpr int mostFailures = 6;

  void runFrom(size_t root) {
    std::vector<size_t> pending{root};
    while (!pending.empty()) {
      const size_t position = pending.back();
      pending.pop_back();
      if (seen_[position]) continue;
      seen_[position] = true;
      const ModulePair& pair = c_.pairs[position];
      const size_t firstRow = c_.result.modules.size();
      const std::vector<size_t> rest =
          runWhole(pair) ? uncalledUnder(pair, firstRow) : pair.children;
      pending.insert(pending.end(), rest.rbegin(), rest.rend());
    }
  }

  /// The children that a run never called, such as the generator of OpenNMT's Decoder.
  /// `firstRow` is where the run's rows begin in the result's `modules`.
  std::vector<size_t> uncalledUnder(const ModulePair& top, size_t firstRow) {
    std::unordered_set<NodeId> called;
    for (const ModuleErrors& row : std::span(c_.result.modules).subspan(firstRow)) {
      called.insert(row.module);
    }
    std::vector<size_t> uncalled;
    std::vector<const ModulePair*> pending(called.empty() ? 0 : 1, &top);
    while (!pending.empty()) {
      const ModulePair& pair = *pending.back();
      pending.pop_back();
      for (const size_t child : pair.children) {
        if (seen_[child]) continue;
        if (called.contains(c_.before.modules()[c_.pairs[child].before].node)) {
          seen_[child] = true;
          pending.push_back(&c_.pairs[child]);
        } else if (!keepsSpareChildren(*c_.before.modules()[pair.before].info)) {
          uncalled.push_back(child);
        }
      }
    }
    return uncalled;
  }

  /// False if the pair's children should be tried in its place.
  bool runWhole(const ModulePair& pair) {
    const Module& module = c_.before.modules()[pair.before];
    if (module.info->isCriterion) return false;
    if (!runnable_[pair.before]) {
      c_.result.onlyParts = true;
      const std::string_view name = c_.before.graph().className(module.node);
      c_.skip(pair.before, layers::canRun(module.info->id)
                               ? fmt::format("this {} holds a class that Wick cannot run", name)
                               : fmt::format("Wick cannot run the class {}", name));
      return false;
    }
    const RunSettings settings =
        pair.before == fed_ ? settings_ : RunSettings{.seed = settings_.seed};
    std::string reason;
    try {
      // A conversion might mix samples, which only a batch can show.
      const InputSize size = c_.builtDifferently ? InputSize::Small : InputSize::Least;
      const InputShape input =
          chooseInput(c_.before, pair.before, settings, size, c_.progress, c_.options.original);
      runPair(c_, counterparts_, pair, input, settings, device_);
      return true;
    } catch (const layers::LayerError& error) {
      reason = error.module() == module.node ? error.what() : describeError(c_.before, error);
      if (pair.before == fed_ && error.fault() == layers::Fault::BadInput) {
        throw RequestError("the input does not fit " + describeError(c_.before, error));
      }
    } catch (const RequestError& error) {
      if (pair.before == fed_) throw;
      reason = error.what();
    } catch (const LimitError& error) {
      reason = error.what();
    } catch (const DeviceError& error) {
      reason = error.what();
    }
    c_.result.onlyParts = true;
    c_.skip(pair.before, reason);
    return ++failures_ > mostFailures;
  }

  Comparison& c_;
  const RunSettings& settings_;
  ModuleIndex fed_;
  Counterparts counterparts_;
  compute::DeviceRunner device_;
  std::vector<bool> runnable_;
  std::vector<bool> seen_;
  int failures_ = 0;
};

}  // namespace

void runModels(Comparison& comparison, const RunSettings& settings, ModuleIndex fed) {
  PartRunner(comparison, settings, fed).run();
}

}  // namespace wick

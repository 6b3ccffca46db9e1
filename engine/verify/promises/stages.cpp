#include "engine/verify/promises/stages.h"

#include <algorithm>
#include <memory>

#include "engine/verify/promises/promise.h"

namespace wick {
namespace {

template <typename Item, typename Key>
void addNew(std::vector<Item>& all, std::vector<Item>& more, Key key) {
  const auto known = std::ssize(all);
  for (Item& item : more) {
    if (std::none_of(all.begin(), all.begin() + known,
                     [&](const Item& old) { return key(old) == key(item); }))
      all.push_back(std::move(item));
  }
}

/// A tally of one stage after that of the stages before it.
Tally chained(const Tally& earlier, const Tally& later) {
  const size_t unlike = std::min(earlier.total - earlier.matching(), later.identical);
  const size_t close = std::min(earlier.close, later.identical - unlike);
  return {later.total, later.identical - unlike - close, later.close + close};
}

void append(Verification& whole, Verification stage) {
  std::ranges::move(stage.differences, std::back_inserter(whole.differences));
  std::ranges::move(stage.intended, std::back_inserter(whole.intended));
  std::ranges::move(stage.dropped, std::back_inserter(whole.dropped));
  addNew(whole.notRun, stage.notRun,
         [](const NotRun& part) { return std::tie(part.module, part.reason); });
  addNew(whole.notes, stage.notes, std::identity());
  for (const Explanation& explanation : stage.explanations) {
    const auto place =
        std::ranges::lower_bound(whole.explanations, explanation.rule, {}, &Explanation::rule);
    if (place == whole.explanations.end() || place->rule != explanation.rule) {
      whole.explanations.insert(place, explanation);
    } else {
      place->count += explanation.count;
    }
  }
  whole.onlyParts = whole.onlyParts || stage.onlyParts;
  if (whole.device.empty() || (!stage.device.empty() && stage.device != "cpu"))
    whole.device = stage.device;
}

/// The counts and runs that a report gives are those of the last such stage.
void appendHarmless(Verification& whole, Verification stage) {
  whole.tensors = chained(whole.tensors, stage.tensors);
  whole.outputs = chained(whole.outputs, stage.outputs);
  whole.gradients = chained(whole.gradients, stage.gradients);
  const size_t lost = whole.tiesBefore - whole.tiesKept;
  whole.tiesBefore = stage.tiesBefore + lost;
  whole.tiesKept = stage.tiesKept;
  whole.tiesAfter = stage.tiesAfter;
  whole.runs = std::move(stage.runs);
  whole.modules = std::move(stage.modules);
  append(whole, std::move(stage));
}

class Stages {
public:
  Stages(const Inventory& before, const VerifyOptions& options, const Progress& progress)
      : options_(options), progress_(progress), first_(before), state_(&before) {
    const RunSettings& run = options.run;
    if (run.module) chosen_ = before.modules()[before.chooseModule(run.module)].node;
  }

  Verification run(const Inventory& after, const std::vector<NodeId>& origins) {
    size_t rewritten = 0;
    for (const Intent& intent : options_.intents) {
      if (!state_->graph().isSameSnapshot(intent.before)) {
        auto next = std::make_unique<const Inventory>(intent.before, progress_);
        appendHarmless(result_,
                       verifyEdited(*state_, *next, optionsUpTo(intent.position), progress_));
        moveTo(std::move(next));
      }
      auto next = std::make_unique<const Inventory>(intent.after, progress_);
      Verification stage = checkPromise(*state_, *next, intent, optionsUpTo(done_), progress_);
      rewritten += stage.tensors.total;
      append(result_, std::move(stage));
      moveTo(std::move(next));
      done_ = intent.position + intent.aims.size();
    }
    appendHarmless(result_, verifyEdited(*state_, after, optionsUpTo(options_.edits.size()),
                                         progress_, origins));
    // What an edit has rewritten is not identical to anything in the original.
    rewritten = std::min(rewritten, result_.tensors.matching());
    const size_t ofIdentical = std::min(rewritten, result_.tensors.identical);
    result_.tensors.total -= rewritten;
    result_.tensors.identical -= ofIdentical;
    result_.tensors.close -= rewritten - ofIdentical;
    result_.conclude();
    return std::move(result_);
  }

private:
  void moveTo(std::unique_ptr<const Inventory> next) {
    owned_ = std::move(next);
    state_ = owned_.get();
  }

  /// For the stage that starts at the present state, and ends before edit `end`.
  VerifyOptions optionsUpTo(size_t end) const {
    VerifyOptions stage{options_.run, options_.runModels, options_.strict};
    const std::span<const Edit> edits =
        std::span(options_.edits).first(std::min(end, options_.edits.size()));
    std::ranges::copy(edits.subspan(std::min(done_, edits.size())),
                      std::back_inserter(stage.edits));
    stage.original = &first_;
    // One gradient cannot suit a model before and after its output has changed.
    const auto mayReshape = [](const Intent& intent) {
      return intent.kind() >= EditKind::Set && intent.kind() <= EditKind::Remove;
    };
    if (std::ranges::any_of(options_.intents, mayReshape)) stage.run.gradOutput.reset();
    if (chosen_ == noNode) return stage;
    if (state_->moduleAt(chosen_) == noModule) {
      stage.run = {.device = stage.run.device, .seed = stage.run.seed};
    } else {
      stage.run.module = state_->pathOf(chosen_);
    }
    return stage;
  }

  const VerifyOptions& options_;
  const Progress& progress_;
  const Inventory& first_;
  const Inventory* state_;
  std::unique_ptr<const Inventory> owned_;
  /// The module that the user's input is for.
  NodeId chosen_ = noNode;
  size_t done_ = 0;
  Verification result_;
};

}  // namespace

Verification verifyInStages(const Inventory& before, const Inventory& after,
                            const VerifyOptions& options, const Progress& progress,
                            const std::vector<NodeId>& origins) {
  return Stages(before, options, progress).run(after, origins);
}

}  // namespace wick

// Which gradients two files hold. Their values never count.

#include "engine/edits/gradients.h"

#include <map>
#include <set>

#include "engine/verify/compare/comparison.h"

namespace wick {
namespace {

using State = ParameterUse::Gradient;

class GradientStates {
public:
  /// Of the modules that hold one side of the matches.
  GradientStates(const Inventory& inventory, const std::vector<TensorMatch>& matches,
                 std::vector<ViewIndex> TensorMatch::* side)
      : inventory_(inventory) {
    std::vector<bool> isMatched(inventory.modules().size());
    for (const TensorMatch& match : matches) {
      for (const ViewIndex view : match.*side) {
        const ModuleIndex module = inventory.views()[view].module;
        if (module != noModule) isMatched[module] = true;
      }
    }
    for (const ParameterUse& use : parameterUses(inventory, isMatched)) {
      if (use.gradient == noNode) nil_.emplace(use.module, use.parameter);
      if (use.gradientField != inventory.modules()[use.module].info->workingGradient)
        states_[{use.module, use.parameter}] = use.state;
    }
  }

  /// None for a parameter whose gradient is not one to strip or restore.
  std::optional<State> of(ViewIndex parameter) const {
    const View& view = inventory_.views()[parameter];
    const auto found = states_.find({view.module, view.node});
    return found == states_.end() ? std::nullopt : std::optional(found->second);
  }

  bool isNil(ViewIndex parameter) const {
    const View& view = inventory_.views()[parameter];
    return nil_.contains({view.module, view.node});
  }

  bool anyIsPresentIn(ModuleIndex module) const {
    for (auto use = states_.lower_bound({module, 0});
         use != states_.end() && use->first.first == module; ++use) {
      if (use->second == State::Present) return true;
    }
    return false;
  }

private:
  const Inventory& inventory_;
  std::map<std::pair<ModuleIndex, NodeId>, State> states_;
  std::set<std::pair<ModuleIndex, NodeId>> nil_;
};

}  // namespace

void compareGradients(Comparison& c) {
  const GradientStates ours(c.before, c.matches, &TensorMatch::before);
  const GradientStates theirs(c.after, c.matches, &TensorMatch::after);
  for (const TensorMatch& match : c.matches) {
    const View& parameter = c.before.views()[match.before[0]];
    if (parameter.role != Role::Parameter) continue;
    const auto differ = [&](const char* message) {
      c.differ(Difference::Kind::Structure, parameter, message);
    };
    const View* was = c.before.gradientOf(parameter);
    const View* is = c.after.gradientOf(c.after.views()[match.after[0]]);
    if (was && is) {
      c.gradients.push_back({{c.before.indexOf(*was)}, {c.after.indexOf(*is)}});
      const Tensor& from = *c.before.graph().tensor(was->node);
      const Tensor& to = *c.after.graph().tensor(is->node);
      const Tensor& value = *c.after.graph().tensor(c.after.views()[match.after[0]].node);
      if (to.size != from.size && to.size != value.size && to.count() == value.count())
        differ("its gradient has another shape");
      if (!to.isContiguous() && to.stride != from.stride && to.stride != value.stride)
        differ("its gradient has other strides");
    }
    const std::optional<State> from = ours.of(match.before[0]);
    for (const ViewIndex index : match.after) {
      const std::optional<State> to = theirs.of(index);
      if (!from || !to) {
        if (was && !is) differ("only the first file has its gradient");
      } else if (to == State::Frozen && from != State::Frozen && !ours.isNil(match.before[0])) {
        differ("its gradient is nil in the second file, which freezes it");
      } else if (from == State::Frozen && to == State::Present) {
        differ("it is frozen in the first file, and has a gradient in the second");
      } else if (from != State::Missing && to == State::Missing) {
        if (theirs.anyIsPresentIn(c.after.views()[index].module)) {
          differ("its gradient is empty in the second file, though its module has others");
        } else {
          c.explain(Rule::GradientsStripped, parameter.slot);
        }
      } else if (from == State::Missing && to == State::Present) {
        c.explain(Rule::GradientsRestored, parameter.slot);
      }
    }
  }
}

}  // namespace wick

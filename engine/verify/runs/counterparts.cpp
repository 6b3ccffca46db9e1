#include "engine/verify/runs/counterparts.h"

#include <algorithm>
#include <unordered_set>

namespace wick {

Counterparts::Counterparts(const Comparison& comparison) {
  const auto join = [&](ModuleIndex before, ModuleIndex after) {
    const NodeId ours = comparison.before.modules()[before].node;
    const NodeId theirs = comparison.after.modules()[after].node;
    forward_.emplace(ours, theirs);
    backward_.emplace(theirs, ours);
  };
  for (const ModulePair& pair : comparison.pairs) join(pair.before, pair.after);
  std::unordered_set<NodeId> storages;
  for (const TensorMatch& match : comparison.matches) {
    const View& view = comparison.before.views()[match.before[0]];
    if (view.role != Role::Parameter || comparison.before.modules()[view.module].inClone) continue;
    if (storages.insert(view.storage).second)
      parameterBytes_ += comparison.before.graph().storage(view.storage)->bytes();
    parameters_[comparison.before.modules()[view.module].node].push_back(&match);
    // Inside modules that are built differently, layers are known by their weights.
    if (match.before.size() + match.after.size() == 2)
      join(view.module, comparison.after.views()[match.after[0]].module);
  }
}

std::vector<std::pair<layers::CallIndex, layers::CallIndex>> Counterparts::calls(
    const layers::Trace& before, const layers::Trace& after) const {
  std::unordered_map<NodeId, std::vector<layers::CallIndex>> theirs;
  for (layers::CallIndex call = 0; call < after.calls.size(); ++call)
    theirs[after.calls[call].module].push_back(call);
  std::unordered_map<NodeId, size_t> made;
  std::vector<std::pair<layers::CallIndex, layers::CallIndex>> pairs;
  for (layers::CallIndex call = 0; call < before.calls.size(); ++call) {
    const auto other = forward_.find(before.calls[call].module);
    if (other == forward_.end()) continue;
    const std::vector<layers::CallIndex>& candidates = theirs[other->second];
    const size_t ordinal = made[other->first]++;
    if (ordinal < candidates.size() && before.calls[call].returned &&
        after.calls[candidates[ordinal]].returned) {
      pairs.emplace_back(call, candidates[ordinal]);
    }
  }
  std::sort(pairs.begin(), pairs.end(), [&](const auto& a, const auto& b) {
    return std::pair(before.calls[a.first].end, b.first) <
           std::pair(before.calls[b.first].end, a.first);
  });
  return pairs;
}

const std::vector<const TensorMatch*>& Counterparts::parametersOf(NodeId module) const {
  static const std::vector<const TensorMatch*> none;
  const auto found = parameters_.find(module);
  return found == parameters_.end() ? none : found->second;
}

NodeId Counterparts::inFirstFile(NodeId module) const {
  const auto found = backward_.find(module);
  return found == backward_.end() ? noNode : found->second;
}

}  // namespace wick

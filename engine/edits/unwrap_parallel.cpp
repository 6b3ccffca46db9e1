#include <fmt/format.h>

#include <unordered_set>

#include "engine/base/text.h"
#include "engine/edits/steps.h"

namespace wick {
namespace {

using Successors = std::unordered_map<NodeId, NodeId>;

/// Makes each wrapper lead to the model at the end of its chain of wrappers, or to noNode if the
/// chain is a cycle.
void followChains(Successors& inside) {
  std::unordered_set<NodeId> visited;
  for (const auto& start : inside) {
    std::vector<NodeId> chain;
    NodeId end = start.first;
    while (inside.contains(end) && visited.insert(end).second) {
      chain.push_back(end);
      end = inside.at(end);
    }
    // A wrapper of an earlier chain already has its end. One of this chain leads to a wrapper.
    if (inside.contains(end)) end = inside.at(end);
    for (const NodeId wrapper : chain) inside.at(wrapper) = inside.contains(end) ? noNode : end;
  }
}

void replaceReferences(Editor& editor, const Successors& inside) {
  const Graph& graph = editor.before();
  std::vector<NodeId> holders = reachable(graph);
  holders.push_back(noNode);
  for (const NodeId holder : holders) {
    for (uint32_t index = 0, count = slotCount(graph, holder); index < count; ++index) {
      const auto model = inside.find(valueAt(graph, {holder, index}).id());
      // The fields of an object are no reference to replace, even if they pass for a module.
      const bool isFields = index == 0 && graph.object(holder);
      if (model != inside.end() && !isFields) {
        editor.setSlot({holder, index}, Value::node(model->second));
      }
    }
  }
}

}  // namespace

void unwrapParallel(Editor& editor, const Edit&) {
  const Graph& graph = editor.before();
  std::vector<Module> wrappers = editor.modules();
  std::erase_if(wrappers,
                [](const Module& module) { return !module.info->is(Trait::ParallelWrapper); });

  Successors inside;
  for (const Module& wrapper : wrappers) {
    // Further modules are replicas of the first, for the other devices.
    const std::vector<Value> modules = graph.array(graph.field(wrapper.node, "modules").id());
    const NodeId first = modules.empty() ? noNode : modules.front().id();
    if (first != noNode && editor.inventory().moduleAt(first) != noModule) {
      inside[wrapper.node] = first;
    }
  }
  followChains(inside);
  std::erase_if(inside, [](const auto& entry) { return entry.second == noNode; });

  size_t count = 0;
  for (const Module& wrapper : wrappers) {
    if (inside.contains(wrapper.node)) {
      editor.recordSuccessor(wrapper.node, inside.at(wrapper.node));
      count += wrapper.inClone ? 0 : 1;
    } else {
      editor.leave(wrapper, "it holds no model");
    }
  }
  if (inside.empty()) return;
  replaceReferences(editor, inside);
  editor.note(fmt::format("Unwrapped {}.", plural(count, "parallel container")));
}

}  // namespace wick

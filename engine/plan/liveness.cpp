#include "engine/plan/liveness.h"

#include <algorithm>
#include <unordered_map>

namespace wick {
namespace {

constexpr uint32_t forever = UINT32_MAX;

bool hasDenseOutput(const ClassInfo& info) {
  return info.is(Trait::DenseOutput) || info.is(Trait::MayOverwriteInput);
}

class LifetimeFinder {
public:
  LifetimeFinder(const Inventory& inventory, const Dataflow& flow, const CallShapes& shapes)
      : inventory_(inventory), graph_(inventory.graph()), flow_(flow), shapes_(shapes) {
    const bool traced = shapes.contains(moduleOf(flow.calls.front()).node);
    useCache_ = !traced && std::any_of(flow.calls.begin(), flow.calls.end(), [&](const auto& call) {
      return cachedBytes(graph_, moduleOf(call).node, "output") > 0;
    });
    findLastUses();
  }

  std::vector<Lifetime> find(const std::vector<bool>& pinned) && {
    std::vector<bool> isPinned(flow_.calls.size());
    for (CallId id = 0; id < flow_.calls.size(); ++id) {
      const FlowCall& call = flow_.calls[id];
      isPinned[id] = id != 0 && (pinned[call.module] || isPinned[call.parent]);
      if (isPinned[id] || call.repeated || call.routing == Routing::Opaque) continue;
      const Tensor* output = graph_.tensor(graph_.field(moduleOf(call).node, "output").id());
      if (output == nullptr || call.output.own == noFlow) continue;
      if (call.routing != Routing::CopiesChild) addOutput(call, output->type);
      addScratch(call, output->type);
    }
    return std::move(lifetimes_);
  }

private:
  const Module& moduleOf(const FlowCall& call) const { return inventory_.modules()[call.module]; }

  void findLastUses() {
    lastUses_.resize(flow_.values.size());
    const auto use = [&](FlowId value, uint32_t time) {
      lastUses_[value] = std::max(lastUses_[value], time);
    };
    for (const FlowCall& call : flow_.calls) {
      use(call.output.value, call.end);
      if (call.children.empty()) use(call.input, call.end);
      if (call.output.own == noFlow) continue;
      for (const CallId child : call.children) use(flow_.calls[child].output.value, call.end);
    }
    use(flow_.calls.front().output.value, forever);
    for (size_t value = flow_.values.size(); value-- > 0;) {
      for (const FlowId part : flow_.values[value].parts) use(part, lastUses_[value]);
    }
  }

  uint64_t outputBytes(NodeId module) const {
    if (useCache_) return cachedBytes(graph_, module, "output");
    const auto found = shapes_.find(module);
    return found == shapes_.end() ? 0 : tracedBytes(graph_, module, found->second.outputs);
  }

  /// The lifetime of the input that `call` may write over, or null.
  Lifetime* spentInput(const FlowCall& call, TensorType type) {
    if (!moduleOf(call).info->is(Trait::MayOverwriteInput)) return nullptr;
    const FlowId first = flow_.item(call.input, 0);
    if (first != call.input) {
      // The other terms of a sum are read later, so none may be the first or a view.
      const std::vector<FlowId>& terms = flow_.values[call.input].parts;
      if (std::any_of(terms.begin() + 1, terms.end(), [&](FlowId term) {
            return term == first || !flow_.values[term].parts.empty();
          })) {
        return nullptr;
      }
    }
    const auto found = dense_.find(first);
    if (found == dense_.end()) return nullptr;
    Lifetime& lifetime = lifetimes_[found->second];
    return lifetime.end == call.end && lifetime.type == type ? &lifetime : nullptr;
  }

  void addOutput(const FlowCall& call, TensorType type) {
    const Module& module = moduleOf(call);
    const uint32_t end = lastUses_[call.output.own];
    if (end == forever) return;
    Lifetime* lifetime = spentInput(call, type);
    if (lifetime == nullptr) {
      // Concat runs all its branches before it touches its output. Early Parallel does not.
      const bool writesLast = call.routing == Routing::Concat;
      lifetime = &lifetimes_.emplace_back();
      lifetime->type = type;
      lifetime->begin = writesLast ? call.end : call.begin;
      lifetime->bytes = outputBytes(module.node);
    }
    lifetime->places.push_back({module.node, "output"});
    lifetime->end = end;
    if (hasDenseOutput(*module.info)) dense_[call.output.own] = lifetime - lifetimes_.data();
  }

  void addScratch(const FlowCall& call, TensorType type) {
    const Module& module = moduleOf(call);
    const std::string_view field = module.info->scratch;
    if (field.empty()) return;
    Lifetime lifetime{{{module.node, field}}, type, call.begin, call.end, 0, true};
    const uint64_t elements = outputBytes(module.node) / widthOf(type.scalar);
    if (field == "indices") lifetime.type.scalar = Scalar::Long;
    const auto width = static_cast<int64_t>(widthOf(lifetime.type.scalar));
    lifetime.bytes = checkedMultiply(
        field == "finput" ? columnElements(module, elements) : static_cast<int64_t>(elements),
        width);
    lifetimes_.push_back(std::move(lifetime));
  }

  /// The unfolded input of a convolution has a kernel's worth of values per output position. The
  /// plain CPU classes unfold the whole batch at once; for the others this is an upper bound.
  int64_t columnElements(const Module& module, uint64_t outputElements) const {
    const Tensor* weight = graph_.tensor(graph_.field(module.node, "weight").id());
    if (weight == nullptr || weight->isEmpty()) return 0;
    const int64_t planes = weight->size[0];
    return checkedMultiply(static_cast<int64_t>(outputElements) / planes, weight->count() / planes);
  }

  const Inventory& inventory_;
  const Graph& graph_;
  const Dataflow& flow_;
  const CallShapes& shapes_;
  bool useCache_ = false;
  /// By value: when it, or anything that refers to it, is last read.
  std::vector<uint32_t> lastUses_;
  std::vector<Lifetime> lifetimes_;
  /// The position in `lifetimes_` of each dense output.
  std::unordered_map<FlowId, size_t> dense_;
};

}  // namespace

std::vector<Lifetime> findLifetimes(const Inventory& inventory, const Dataflow& flow,
                                    const CallShapes& shapes, const std::vector<bool>& pinned) {
  return LifetimeFinder(inventory, flow, shapes).find(pinned);
}

}  // namespace wick

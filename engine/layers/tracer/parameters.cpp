#include "engine/layers/tracer/parameters.h"

namespace wick::layers {

namespace {

constexpr size_t maxSteps = 50'000'000;

/// Does what the classes' own `parameters()` methods do.
class ParameterLister {
public:
  ParameterLister(const Graph& graph, const CloneCounts& clones) : graph_(graph), clones_(clones) {}

  std::vector<ParameterUse> list(NodeId module) && {
    visit(module, 1);
    return std::move(uses_);
  }

private:
  void visit(NodeId module, size_t depth) {
    if (depth > maxModuleDepth) {
      throw LimitError("modules are nested too deep to list, or one contains itself");
    }
    const ClassInfo* info = classOf(graph_, module);
    if (info == nullptr) return;
    const std::vector<Value> children = childrenOf(module, *info);
    steps_ += children.size() + graph_.table(graph_.fieldsOf(module))->entries.size();
    if (++visits_ > maxCalls || steps_ > maxSteps) {
      throw LimitError("the model has too many modules to list, counting each use of one");
    }
    for (const Value child : children) visit(child.id(), depth + 1);
    addOwnParameters(graph_, module, *info, uses_);
  }

  std::vector<Value> childrenOf(NodeId module, const ClassInfo& info) const {
    std::vector<Value> children;
    if (info.parameterChildren) {
      for (const std::string_view field : *info.parameterChildren) {
        children.push_back(graph_.field(module, field));
      }
      return children;
    }
    children = listedChildren(graph_, module, info);
    if (children.empty()) return children;
    if (info.is(Trait::ParallelWrapper)) children.resize(1);
    if (const auto count = clones_.find(module); count != clones_.end()) {
      children.resize(std::max(children.size(), count->second), Value(children.front()));
    }
    return children;
  }

  const Graph& graph_;
  const CloneCounts& clones_;
  std::vector<ParameterUse> uses_;
  size_t visits_ = 0;
  size_t steps_ = 0;
};

}  // namespace

void addOwnParameters(const Graph& graph, NodeId module, const ClassInfo& info,
                      std::vector<ParameterUse>& uses) {
  for (const ParameterFields& fields : info.parameters) {
    const NodeId tensor = graph.field(module, fields.value).id();
    const Tensor* view = graph.tensor(tensor);
    if (view == nullptr || view->isEmpty()) continue;
    const NodeId gradient = graph.field(module, fields.gradient).id();
    const Tensor* gradientView = graph.tensor(gradient);
    const bool fits = gradientView != nullptr && gradientView->count() == view->count();
    uses.push_back({module, fields.value, tensor, fits ? gradient : noNode});
  }
}

std::vector<ParameterUse> listParameters(const Graph& graph, NodeId module,
                                         const CloneCounts& clones) {
  return ParameterLister(graph, clones).list(module);
}

}  // namespace wick::layers

#include "engine/cost/views.h"

#include <algorithm>
#include <set>
#include <unordered_map>

#include "engine/model/dataflow/routing.h"

namespace wick {
namespace {

using compute::Var;
using layers::CallIndex;
using layers::ModuleCall;

/// Whether a rule of the module gives the field memory, whatever the layout of the input.
bool owns(const std::vector<BufferRule>& rules, std::string_view field) {
  const auto rule = std::ranges::find(rules, field, &BufferRule::field);
  return rule != rules.end() && !rule->formula.starts_with('s');
}

class ViewFollower {
public:
  ViewFollower(const Inventory& inventory, const layers::Trace& trace)
      : inventory_(inventory),
        trace_(trace),
        program_(*trace.program),
        views_{std::vector<CallLayout>(trace.calls.size())} {}

  Views run() && {
    const std::vector<Var> inputs = trace_.input.flatten();
    for (size_t i = 0; i < inputs.size(); ++i) origins_[inputs[i].id()] = {static_cast<int>(i)};
    markVariables(inputs);
    forward(0);
    for (const int input : held_) views_.input += inputs[input].count();
    heldInTraining_.merge(held_);
    for (const int input : heldInTraining_) views_.inputInTraining += inputs[input].count();
    backward(0, {.elements = countOf(trace_.output)});
    views_.gradOutput = std::min(views_.gradOutput, countOf(trace_.output));
    return std::move(views_);
  }

private:
  struct Origin {
    /// The tensor of the model's input in whose memory a value lies, or -1.
    int input = -1;
    bool isStrided = false;
  };

  struct Gradient {
    /// Of the model's gradOutput, if this is a view of that.
    int64_t elements = 0;
    bool isStrided = false;
  };

  const Module& moduleOf(CallIndex call) const {
    return inventory_.modules()[inventory_.moduleAt(trace_.calls[call].module)];
  }

  std::vector<CallIndex> childrenOf(CallIndex call) const {
    std::vector<CallIndex> children;
    for (CallIndex child = call + 1; child < trace_.calls[call].end;
         child = trace_.calls[child].end)
      children.push_back(child);
    return children;
  }

  void markVariables(const std::vector<Var>& inputs) {
    isVariable_.resize(program_.valueCount());
    for (const Var input : inputs) isVariable_[input.id()] = true;
    for (const compute::Operation& operation : program_.operations()) {
      if (std::ranges::any_of(operation.operands,
                              [&](compute::ValueId value) { return isVariable_[value]; }))
        isVariable_[operation.firstResult] = true;
    }
  }

  /// Goes back to the last module that wrote memory of its own. What lies between only views it, or
  /// works on it in place.
  Origin originOf(Var value) {
    bool isStrided = false;
    compute::ValueId at = value.id();
    while (!origins_.contains(at)) {
      const compute::Operation& operation = program_.operations()[program_.producer(at)];
      if (operation.operands.empty() ||
          std::holds_alternative<compute::Concatenate>(operation.primitive))
        return {};
      const auto* slice = std::get_if<compute::Slice>(&operation.primitive);
      isStrided = isStrided || (slice && slice->axis > 0 && program_.type(at).shape[0] > 1) ||
                  std::holds_alternative<compute::Permute>(operation.primitive) ||
                  std::holds_alternative<compute::Broadcast>(operation.primitive);
      at = operation.operands[0];
    }
    const Origin origin{origins_[at].input, origins_[at].isStrided || isStrided};
    return origins_[value.id()] = origin;
  }

  void hold(const layers::Values& values) {
    values.forEach([&](Var value) {
      if (const int input = originOf(value).input; input >= 0) held_.insert(input);
    });
  }

  void forward(CallIndex index) {
    const ModuleCall& call = trace_.calls[index];
    const ClassInfo& info = *moduleOf(index).info;
    CallLayout& layout = views_.calls[index];
    const std::vector<Var> inputs = call.input.flatten();
    layout.isInputStrided = !inputs.empty() && originOf(inputs[0]).isStrided;
    for (const CallIndex child : childrenOf(index)) {
      const std::vector<Var> given = trace_.calls[child].input.flatten();
      views_.calls[child].goesBackward =
          layout.goesBackward &&
          (info.routing != Routing::Computes || given.empty() || isVariable_[given[0].id()]);
      forward(child);
    }
    if (info.routing == Routing::Graph) hold(call.input);
    const std::vector<BufferRule> rules = rulesOf(inventory_.graph(), call.module, info);
    const auto view = std::ranges::find(rules, "viewx", &BufferRule::formula);
    if (view != rules.end() && !inputs.empty() && originOf(inputs[0]).input >= 0)
      (view->isBackward ? heldInTraining_ : held_).insert(originOf(inputs[0]).input);
    const bool copies =
        layout.isInputStrided && std::ranges::count(rules, "sx*x", &BufferRule::formula) > 0;
    if (!owns(rules, "output") && !copies) return hold(call.output);
    call.output.forEach([&](Var value) { origins_[value.id()] = {}; });
  }

  /// Returns the gradInput.
  Gradient backward(CallIndex index, Gradient gradient) {
    const Module& module = moduleOf(index);
    const Graph& graph = inventory_.graph();
    views_.calls[index].isGradientStrided = gradient.isStrided;
    const std::vector<CallIndex> children = childrenOf(index);
    const Routing routing = module.info->routing;
    const std::vector<BufferRule> rules = rulesOf(graph, module.node, *module.info);
    if (std::ranges::count(rules, "viewg", &BufferRule::formula) > 0)
      views_.gradOutput += gradient.elements;
    if (children.empty()) {
      const bool copies =
          gradient.isStrided && (module.info->is(Trait::CopiesStridedGradient) ||
                                 std::ranges::any_of(rules, [](const BufferRule& rule) {
                                   return rule.formula.starts_with("sg");
                                 }));
      if (copies || (owns(rules, "gradInput") && routing != Routing::NarrowTable)) return {};
      views_.gradOutput += gradient.elements;
      return gradient;
    }
    if (routing == Routing::Sequential || (children.size() == 1 && routing != Routing::Graph)) {
      for (size_t child = children.size(); child-- > 0;)
        gradient = backward(children[child], gradient);
      return owns(rules, "gradInput") ? Gradient() : gradient;
    }
    if (routing == Routing::Graph || module.info->is(Trait::ClonesItsStep))
      views_.gradOutput += gradient.elements;
    const bool slices = routing == Routing::Concat || routing == Routing::Parallel;
    for (const CallIndex child : children) {
      Gradient share;
      if (slices) {
        const std::vector<Var> joined = trace_.calls[index].output.flatten();
        share = {gradient.elements,
                 joined[0].size(0) > 1 &&
                     cutsAcross(graph, module.node,
                                routing == Routing::Concat ? "dimension" : "outputDimension")
                         .value_or(false)};
      } else if (routing != Routing::Graph && routing != Routing::Computes) {
        share.elements = std::min(gradient.elements, countOf(trace_.calls[child].output));
      }
      backward(child, share);
    }
    return {};
  }

  const Inventory& inventory_;
  const layers::Trace& trace_;
  const compute::Program& program_;
  Views views_;
  std::unordered_map<compute::ValueId, Origin> origins_;
  /// By value: it depends on the model's input.
  std::vector<bool> isVariable_;
  std::set<int> held_;
  std::set<int> heldInTraining_;
};

}  // namespace

Views followViews(const Inventory& inventory, const layers::Trace& trace) {
  return ViewFollower(inventory, trace).run();
}

std::vector<BufferRule> rulesOf(const Graph& graph, NodeId module, const ClassInfo& info) {
  const Routing routing = routingOf(graph, module, info);
  const bool joins = routing == Routing::Concat || routing == Routing::Parallel;
  const bool isLayer =
      routing == Routing::Computes || routing == Routing::Views || routing == Routing::SelectTable;
  std::vector<BufferRule> rules = info.memory;
  const auto add = [&](BufferRule rule) {
    if (std::ranges::count(rules, rule.field, &BufferRule::field) == 0) rules.push_back(rule);
  };
  if (joins || routing == Routing::Computes || routing == Routing::CopiesChild)
    add({"output", "o"});
  if (joins || routing == Routing::ConcatTable || (isLayer && !info.gradInputViewsGradOutput))
    add({"gradInput", "xs", true});
  if (routing == Routing::InPlace && info.is(Trait::CopiesStridedGradient))
    add({"gradInput", "sg*xs", true});
  // A first layer is often spared its gradInput by setting that to nil.
  if (info.is(Trait::WeightedSum) && graph.field(module, "gradInput").isNil())
    std::erase_if(rules, [](const BufferRule& rule) { return rule.field.ends_with("gradInput"); });
  return rules;
}

}  // namespace wick

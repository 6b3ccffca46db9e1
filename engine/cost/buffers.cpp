#include "engine/cost/buffers.h"

#include <algorithm>
#include <cmath>

#include "engine/cost/views.h"
#include "engine/model/dataflow/composition.h"
#include "engine/model/dataflow/routing.h"
#include "engine/model/seating.h"

namespace wick {
namespace {

using compute::Var;
using layers::CallIndex;
using layers::ModuleCall;

/// The type of the first floating tensor that a module, or else one around it, holds.
TensorType realTypeOf(const Inventory& inventory, ModuleIndex module) {
  constexpr size_t mostViews = 32;
  const NodeId node = inventory.modules()[module].node;
  for (; module != noModule; module = inventory.modules()[module].parent) {
    const std::span<const View> views = inventory.viewsUnder(module);
    for (const View& view : views.first(std::min(views.size(), mostViews))) {
      const Tensor* tensor = inventory.graph().tensor(view.node);
      if (tensor && isFloating(tensor->type.scalar)) return tensor->type;
    }
  }
  return {layers::naturalPrecision(inventory.graph(), node) == compute::Element::Double
              ? Scalar::Double
              : Scalar::Float};
}

/// The names of a BufferRule's formula, for one call.
struct Terms {
  const Graph& graph;
  const ModuleCall& call;
  CallLayout layout;
  bool onGpu = false;
  bool trains = false;

  double operator()(std::string_view name) const {
    const std::vector<Var> inputs = call.input.flatten();
    const auto real = [](auto value) { return static_cast<double>(value); };
    if (name == "train" || name == "gpu") return real(name == "gpu" ? onGpu : trains);
    if (name == "sx" || name == "sg")
      return real(name == "sx" ? layout.isInputStrided : layout.isGradientStrided);
    if (name == "viewx" || name == "viewg") return 0;
    if (name == "table") return real(call.input.isTable());
    if (name == "xs" || name == "o") return real(countOf(name == "o" ? call.output : call.input));
    if (name == "y") return inputs.size() > 1 ? real(inputs[1].count()) : 0;
    if (inputs.empty()) return 0;
    if (name == "x") return real(inputs[0].count());
    if (name == "rank") return inputs[0].rank();
    if (name == "n") return inputs[0].rank() > 1 ? real(inputs[0].size(0)) : 1;
    if (name.size() == 2 && (name[0] == 'x' || name[0] == 'o') && name[1] >= '1' &&
        name[1] <= '3') {
      const std::vector<Var> tensors = name[0] == 'x' ? inputs : call.output.flatten();
      const int back = name[1] - '0';
      return !tensors.empty() && back <= tensors[0].rank() ? real(tensors[0].size(-back)) : 1;
    }
    const Value field = graph.field(call.module, name);
    const Tensor* tensor = graph.tensor(field.id());
    return tensor ? real(tensor->count()) : field.toNumber().value_or(0);
  }
};

class Forecaster {
public:
  Forecaster(const Inventory& inventory, const layers::Trace& trace)
      : inventory_(inventory),
        graph_(inventory.graph()),
        trace_(trace),
        views_(followViews(inventory, trace)) {}

  std::map<ModuleIndex, std::vector<BufferCost>> run() && {
    std::vector<Copies> copies(trace_.calls.size());
    for (CallIndex index = 0; index < trace_.calls.size(); ++index) {
      const ModuleCall& call = trace_.calls[index];
      const ModuleIndex module = inventory_.moduleAt(call.module);
      if (call.parent != layers::noCall)
        copies[index] = copiesUnder(trace_.calls[call.parent], copies[call.parent]);
      // A recurrent module serves every time step itself.
      if (inventory_.modules()[module].info->is(Trait::ClonesItsStep)) copies[index] = {};
      addCall(index, module, copies[index]);
    }
    const ModuleIndex model = inventory_.moduleAt(trace_.calls[0].module);
    const TensorType type = realTypeOf(inventory_, model);
    costs_[model].push_back(
        {"_input", type, views_.input, views_.inputInTraining, views_.inputInTraining});
    costs_[model].push_back({"_gradOutput", type, 0, views_.gradOutput, views_.gradOutput});
    for (auto& [module, buffers] : costs_)
      std::erase_if(buffers, [](const BufferCost& buffer) {
        return buffer.inference + buffer.training == 0;
      });
    return std::move(costs_);
  }

private:
  /// Whether each call of a module is that of another clone.
  struct Copies {
    bool inInference = false;
    bool inTraining = false;
  };

  Copies copiesUnder(const ModuleCall& parent, Copies own) const {
    const ClassInfo& info = *inventory_.modules()[inventory_.moduleAt(parent.module)].info;
    if (info.is(Trait::MapsOneChild)) return {true, true};
    return {own.inInference, own.inTraining || keepsClones(info)};
  }

  void addCall(CallIndex index, ModuleIndex module, Copies copies) {
    const ModuleCall& call = trace_.calls[index];
    const ClassInfo& info = *inventory_.modules()[module].info;
    const CallLayout layout = views_.calls[index];
    const auto [known, isNew] = types_.try_emplace(module);
    if (isNew) known->second = realTypeOf(inventory_, module);
    const TensorType type = known->second;
    for (const BufferRule& rule : rulesOf(graph_, call.module, info)) {
      Terms terms{graph_, call, layout, type.residence != Residence::Host};
      const double inference = rule.isBackward ? 0 : rule.count(std::cref(terms));
      terms.trains = true;
      const double training =
          rule.isBackward && !layout.goesBackward ? 0 : rule.count(std::cref(terms));
      const bool isPerStep = info.kindOf(rule.field) == FieldKind::Steps;
      add(module, rule, type, inference, training, isPerStep ? Copies{true, true} : copies);
    }
    if (info.routing == Routing::Graph) addSums(index, module, type, copies);
  }

  /// nngraph adds up the gradients of a node with several readers in a buffer of its own.
  void addSums(CallIndex index, ModuleIndex module, TensorType type, Copies copies) {
    const std::vector<WiredNode> nodes = wiringOf(graph_, trace_.calls[index].module);
    const std::vector<size_t> readers = countReaders(nodes);
    double elements = 0;
    CallIndex child = index + 1;
    for (size_t node = 0; node < nodes.size() && child < trace_.calls[index].end; ++node) {
      if (nodes[node].module == noNode) continue;
      if (readers[node] > 1) elements += static_cast<double>(countOf(trace_.calls[child].output));
      child = trace_.calls[child].end;
    }
    add(module, {.field = "gradInput"}, type, 0, elements, copies);
  }

  void add(ModuleIndex module, const BufferRule& rule, TensorType type, double inference,
           double training, Copies copies) {
    if (!(inference < 0x1p56 && training < 0x1p56))
      throw LimitError("a buffer would be too large to count");
    std::vector<BufferCost>& buffers = costs_[module];
    auto buffer = std::ranges::find(buffers, rule.field, &BufferCost::field);
    if (buffer == buffers.end()) {
      const Tensor* stored =
          graph_.tensor(graph_.field(inventory_.modules()[module].node, rule.field).id());
      if (stored && isFloating(stored->type.scalar)) type = stored->type;
      buffer =
          buffers.insert(buffer, {rule.field, {rule.scalar.value_or(type.scalar), type.residence}});
    }
    const auto join = [](int64_t& total, double elements, bool adds) {
      total = adds ? checkedAdd(total, std::llround(elements))
                   : std::max<int64_t>(total, std::llround(elements));
    };
    join(buffer->inference, inference, copies.inInference);
    join(buffer->training, training, copies.inTraining);
    join(buffer->trainingInOne, training, false);
  }

  const Inventory& inventory_;
  const Graph& graph_;
  const layers::Trace& trace_;
  Views views_;
  std::map<ModuleIndex, TensorType> types_;
  std::map<ModuleIndex, std::vector<BufferCost>> costs_;
};

}  // namespace

std::map<ModuleIndex, std::vector<BufferCost>> forecastBuffers(const Inventory& inventory,
                                                               const layers::Trace& trace) {
  return Forecaster(inventory, trace).run();
}

}  // namespace wick

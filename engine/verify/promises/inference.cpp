// The promises of the edits that keep a model's output in evaluation: removing dropout, and folding
// batch normalisation. Each replaced layer is tried alone, and then the whole model.

#include <fmt/format.h>

#include <algorithm>

#include "engine/model/ties.h"
#include "engine/verify/promises/outcomes.h"
#include "engine/verify/promises/skeleton.h"

namespace wick {
namespace {

/// Equal for modules that have the same class, plain settings and views, as clones do.
std::string signatureOf(const Graph& graph, NodeId module) {
  const ClassInfo* info = classOf(graph, module);
  if (!info) return "";
  std::string signature = info->id;
  for (const Entry& entry : graph.table(graph.fieldsOf(module))->entries) {
    const FieldKind kind = info->kindOf(entry.key.text());
    const Tensor* tensor = graph.tensor(entry.value.id());
    if (tensor && (kind == FieldKind::Parameter || kind == FieldKind::State)) {
      signature += fmt::format(" {}={}+{}", entry.key.text(), tensor->storage, tensor->offset);
    } else if (!entry.value.isNode()) {
      signature += fmt::format(" {}={}", entry.key.text(), entry.value.hash());
    }
  }
  return signature;
}

/// Tries a chain against what its own modules have become, once for all its clones.
class Chains {
public:
  explicit Chains(Promise& promise) : p_(promise) {}

  void expectSame(const std::vector<ModuleIndex>& chain, Scalar rounding) {
    std::vector<NodeId> nodes;
    std::string signature;
    for (const ModuleIndex module : chain) {
      nodes.push_back(p_.moduleBefore(module).node);
      signature += signatureOf(p_.was, nodes.back()) + signatureOf(p_.is, nodes.back());
    }
    if (tried_.insert(signature).second) expectSameChains(p_, chain, p_.is, nodes, rounding);
  }

private:
  Promise& p_;
  std::set<std::string> tried_;
};

/// A gradient is there, empty or nil as it was, and a new bias has one if the weight does.
void checkGradients(Promise& p, ModuleIndex layer) {
  const NodeId node = p.moduleBefore(layer).node;
  const auto stateOf = [&](const Graph& graph, std::string_view field) {
    const Tensor* tensor = graph.tensor(graph.field(node, field).id());
    return tensor ? std::optional(tensor->isEmpty()) : std::nullopt;
  };
  const bool hadBias = p.was.field(node, "bias").isNode();
  if (stateOf(p.is, "gradWeight") != stateOf(p.was, "gradWeight") ||
      stateOf(p.is, "gradBias") != stateOf(p.was, hadBias ? "gradBias" : "gradWeight"))
    p.fail(layer, "after the edit, it has lost or gained a gradient");
}

void checkTiesHold(Promise& p, const std::set<ModuleIndex>& layers) {
  for (const Tie& tie : findTies(p.c.before, {.includeClones = true})) {
    std::set<std::pair<NodeId, int64_t>> places;
    ModuleIndex rewritten = noModule;
    for (const ViewIndex index : tie.views) {
      const View& view = p.c.before.views()[index];
      if (layers.contains(view.module)) rewritten = view.module;
      const Tensor* now =
          p.is.tensor(p.is.field(view.slot.holder, keyOf(p.was, view.slot).text()).id());
      places.emplace(now ? now->storage : noNode, now ? now->offset : 0);
    }
    if (rewritten != noModule && places.size() > 1)
      p.c.differ(Difference::Kind::Tie, rewritten, "the edit has cut a tie of its parameters");
  }
}

}  // namespace

void checkRemoveDropout(Promise& p) {
  const std::vector<bool> isCovered = p.markScope();
  Expectation expectation{.reference = p.was, .modes = {layers::Mode::Evaluation}};
  std::set<Seat> seats;
  Chains chains(p);
  for (ModuleIndex index = 0; index < isCovered.size(); ++index) {
    const Module& module = p.moduleBefore(index);
    if (!isCovered[index] || !module.info->is(Trait::DropsValues) ||
        p.was.field(module.node, "stochastic_inference").isTrue())
      continue;
    const ClassInfo* now = classOf(p.is, module.node);
    if (!now || now->is(Trait::DropsValues)) {
      p.fail(index, "the edit has not removed this dropout");
      continue;
    }
    p.allowNewClass(index);
    p.allow(module.node, {"constant_scalar", "inplace"});
    if (p.isNeutralized(index))
      seats.insert(p.seating.seatsOf(index).begin(), p.seating.seatsOf(index).end());
    chains.expectSame({index}, Scalar::Double);
    expectation.places.push_back(index);
  }
  checkSeatsGone(p, seats);
  expectOutputs(p, expectation);
}

void checkFold(Promise& p) {
  const std::vector<bool> isCovered = p.markScope();
  const std::vector<bool> inClone = markClones(p.c.before, findCloneSets(p.c.before));
  Expectation expectation{.reference = p.was, .modes = {layers::Mode::Evaluation}};
  std::set<Seat> seats;
  std::set<ModuleIndex> layers;
  Chains chains(p);
  for (ModuleIndex index = 0; index < isCovered.size(); ++index) {
    if (!isCovered[index] || !p.moduleBefore(index).info->is(Trait::BatchNorm) ||
        !p.isNeutralized(index))
      continue;
    const Feeder feeder = p.seating.feederOf(index);
    const NodeId layer = feeder.module == noModule ? noNode : p.moduleBefore(feeder.module).node;
    const Tensor* weight = p.was.tensor(p.was.field(layer, "weight").id());
    if (!weight || !feeder.isSole) {
      p.fail(index, "it is gone, though no layer before it could take its place");
      continue;
    }
    p.allowNewClass(index);
    p.allow(layer, {"weight", "bias", "gradWeight", "gradBias"});
    checkGradients(p, feeder.module);
    layers.insert(feeder.module);
    seats.insert(p.seating.seatsOf(index).front());
    chains.expectSame({feeder.module, index}, weight->type.scalar);
    expectation.places.push_back(index);
    expectation.rounding =
        std::min(expectation.rounding.value_or(Scalar::Double), weight->type.scalar);
    p.c.result.tensors.total += inClone[index] ? 0 : 2;
  }
  checkTiesHold(p, layers);
  checkSeatsGone(p, seats);
  expectOutputs(p, expectation);
}

}  // namespace wick

// Modules with a backward pass of their own, and criteria inside a model.

#include "engine/base/text.h"
#include "io/export/python/emitters/emitter.h"

namespace wick::python {
namespace {

Symbol reversalFormula(Site& site, const Symbol& x) {
  return code("with_gradient_of({0}, {1} * {0})", x,
              Literal(site.version() < 2 ? -1 : -site.number("lambda", 1)));
}

Symbol zeroGradFormula(Site& site, const Symbol& input) {
  if (site.takesTable() == false) return code("{}.detach()", input);
  return code("for_each(torch.detach, {})", input);
}

Symbol l1PenaltyFormula(Site& site, const Symbol& x) {
  return code("l1_penalty({}, {}{}{})", x, Literal(site.number("l1weight")),
              site.has("sizeAverage") ? fmt::format(" / {}.numel()", x) : "",
              site.flag("provideOutput", true) ? "" : ", passes=False");
}

Symbol criterionFormula(Site& site, const Symbol& input) {
  const layers::Settings criterion(site.graph(), site.child("criterion"));
  const std::string_view name = site.graph().className(criterion.module());
  if (criterion.has("weights")) unsupported("Wick cannot run a criterion with weights");
  const std::map<std::string_view, std::string_view> losses{
      {"nn.MSECriterion", "torch.square({} - {})"},
      {"nn.AbsCriterion", "absolute({} - {})"},
      {"nn.SmoothL1Criterion", R"(F.smooth_l1_loss({}, {}, reduction="none"))"},
      {"nn.BCECriterion", "binary_cross_entropy({}, {})"},
      {"nn.ClassNLLCriterion", R"(F.nll_loss(torch.atleast_2d({}), {}, reduction="none"))"}};
  if (!losses.contains(name)) unsupported(fmt::format("Wick cannot run its {}", printable(name)));
  const Symbols pair = site.items(input, 2);
  const Symbol target = site.let(name == "nn.ClassNLLCriterion"
                                     ? code("{}.long() - 1", pair[1])
                                     : code("{}.detach().reshape_as({})", pair[1], pair[0]),
                                 "target");
  const Symbol each =
      site.let(fmt::format(fmt::runtime(losses.at(name)), pair[0], target), "losses");
  return code("{}.{}().reshape(1)", each, criterion.flag("sizeAverage", true) ? "mean" : "sum");
}

}  // namespace

Emitters gradientEmitters() {
  return {
      {"nn.Clip", {}, pattern("with_gradient_of({x}.clamp({minval}, {maxval}), {x})")},
      {"nn.GradientReversal", {}, reversalFormula},
      {"nn.L1Penalty", {}, l1PenaltyFormula},
      {"nn.ModuleFromCriterion", {}, criterionFormula},
      {"nn.NormStabilizer",
       [](Site& site) {
         return Part("NormStabilizer")
             .given("beta", site.number("beta", 1))
             .keeping(Part::Memory::Steps, site.module());
       }},
      {"nn.TotalVariation", {}, pattern("total_variation({x}, {strength})")},
      {"nn.ZeroGrad", {}, zeroGradFormula},
      {"w2nn.GradWeight", {}, pattern("with_gradient_of({x}, {constant_scalar} * {x})")},
      {"w2nn.InplaceClip01", {}, pattern("with_gradient_of({x}.clamp(0, 1), {x})")},
  };
}

}  // namespace wick::python

// Matrix products, distances and lookups.

#include "io/export/python/emitters/emitter.h"

namespace wick::python {
namespace {

Binding tensorOfRank(const Site& site, std::string_view field, size_t rank) {
  Binding tensor = site.tensor(field);
  if (tensor.shape.size() != rank) invalid(fmt::format("{} must be {}-D", field, rank));
  return tensor;
}

Part linearLayer(Site& site) {
  const Binding weight = tensorOfRank(site, "weight", 2);
  return Part("nn.Linear")
      .sized("features", weight.shape[1])
      .sized("features", weight.shape[0])
      .named("bias", site.has("bias"), true)
      .with(weight)
      .with(site.optionalTensor("bias", {weight.shape[0]}));
}

Symbol linearWeightNormFormula(Site& site, const Symbol& x) {
  const Binding rows = tensorOfRank(site, "v", 2);
  const std::string v = site.own(rows);
  const std::string g = site.own(site.tensor("g", {rows.shape[0], 1}));
  const std::string bias =
      site.has("bias") ? ", " + site.own(site.tensor("bias", {rows.shape[0]})) : "";
  const Symbol weight = site.let(
      code("{} * F.normalize({}, eps={})", g, v, Literal(site.number("eps", 1e-16))), "weight");
  return code("F.linear({}, {}{})", x, weight, bias);
}

Symbol partialLinearFormula(Site& site, const Symbol& x) {
  const Symbol partition = site.let(site.own(tensorOfRank(site, "partition", 1)), "partition");
  Symbol y = site.run(site.child("network"), Symbol::table({x, partition}));
  if (!site.has("bias")) return y;
  return code("{} + {}[:, {}.long() - 1]", y, site.own(tensorOfRank(site, "bias", 2)), partition);
}

Symbol bilinearFormula(Site& site, const Symbol& input) {
  const Binding weight = tensorOfRank(site, "weight", 3);
  const Shape& size = weight.shape;
  return site.call(Part("nn.Bilinear")
                       .sized("features", size[1])
                       .sized("features", size[2])
                       .sized("features", size[0])
                       .named("bias", site.has("bias"), true)
                       .with(weight)
                       .with(site.optionalTensor("bias", {size[0]})),
                   site.items(input, 2));
}

const char* transposedIf(const Site& site, std::string_view field) {
  return site.has(field) ? ".mT" : "";
}

Symbol mmFormula(Site& site, const Symbol& input) {
  const Symbols pair = site.items(input, 2);
  return code("{}{} @ {}{}", pair[0], transposedIf(site, "transA"), pair[1],
              transposedIf(site, "transB"));
}

Symbol mvFormula(Site& site, const Symbol& input) {
  const Symbols pair = site.items(input, 2);
  return code("({}{} @ {}[..., None])[..., 0]", pair[0], transposedIf(site, "trans"), pair[1]);
}

Symbol euclideanFormula(Site& site, const Symbol& x) {
  const Binding weight = tensorOfRank(site, "weight", 2);
  const std::string offsets = fmt::format("{}[..., None] - {}", x, site.own(weight));
  if (site.info().id == "nn.Euclidean") return code("euclidean({})", offsets);
  return code("euclidean(({}) * {})", offsets,
              site.own(site.tensor("diagCov", weight.shape).as("scales")));
}

Symbol normalizeFormula(Site& site, const Symbol& x) {
  const bool byMaximum = std::isinf(site.number("p"));
  return pattern(byMaximum ? "normalize_by_maximum({x}, {eps=1e-10})"
                           : "normalize({x}, {p}, {eps=1e-10})")(site, x);
}

Symbol pairwiseFormula(Site& site, const Symbol& input) {
  if (std::isinf(site.number("norm", 2))) unsupported("the infinity norm is not supported");
  return pattern("pairwise_distance({a}, {b}, {norm=2})")(site, input);
}

Part embedding(Site& site, const char* type) {
  const Tensor& stored = site.storedTensor("weight");
  if (stored.size.size() != 2) unsupported("its weight is not a matrix");
  const int64_t padding = site.integer("paddingValue", 0) - 1;
  const Literal none = Literal::code("None");
  return Part(type)
      .given("count", stored.size[0])
      .sized("features", stored.size[1])
      .named("padding_idx", padding < 0 || padding >= stored.size[0] ? none : padding, none)
      .named("max_norm", site.has("maxNorm") ? site.number("maxNorm") : none, none)
      .named("norm_type", site.number("normType", 2), 2)
      .named("scale_grad_by_freq", site.has("shouldScaleGradByFreq"), false)
      .with(site.tensor("weight"));
}

Symbol indexFormula(Site& site, const Symbol& input) {
  const Symbols pair = site.items(input, 2);
  return code("{}.index_select({}, {}.long() - 1)", pair[0], site.positive("dimension") - 1,
              pair[1]);
}

}  // namespace

Emitters linearEmitters() {
  return {
      {"nn.Bilinear", {}, bilinearFormula},
      {"nn.GramMatrix",
       {},
       [](Site& site, const Symbol& x) {
         return code("gram_matrix({}, {})", x, Literal(site.has("normalize")));
       }},
      {"nn.Linear nn.LinearNoBias", linearLayer},
      {"nn.LinearWeightNorm", {}, linearWeightNormFormula},
      {"nn.MM", {}, mmFormula},
      {"nn.MV", {}, mvFormula},
      {"nn.PartialLinear", {}, partialLinearFormula},
      {"nn.SpatialLinear",
       {},
       [](Site& site, const Symbol& x) {
         return code("{}.movedim(-1, 0)",
                     site.call(linearLayer(site), {code("{}.movedim(0, -1)", x)}));
       }},

      {"nn.Cosine",
       {},
       [](Site& site, const Symbol& x) {
         return code("cosine({}, {})", x, site.own(tensorOfRank(site, "weight", 2)));
       }},
      {"nn.CosineDistance", {}, pattern("cosine_distance({a}, {b})")},
      {"nn.DotProduct", {}, pattern("({a} * {b}).sum(-1).reshape(-1)")},
      {"nn.Euclidean nn.WeightedEuclidean", {}, euclideanFormula},
      {"nn.L2Normalize", {}, pattern("{x} / length({x})")},
      {"nn.Normalize", {}, normalizeFormula},
      {"nn.PairwiseDistance", {}, pairwiseFormula},

      {"nn.Index", {}, indexFormula},
      {"nn.LookupTable", [](Site& site) { return embedding(site, "Embedding"); }},
      {"nn.LookupTableMaskZero", [](Site& site) { return embedding(site, "MaskedEmbedding"); }},
      {"nn.OneHot OneHot",
       [](Site& site) { return Part("OneHot").sized("features", site.positive("outputSize")); }},
      {"onmt.PositionEmbedding",
       {},
       [](Site& site, const Symbol& input) {
         return site.call(embedding(site, "PositionEmbedding"), site.items(input, 2));
       }},
  };
}

}  // namespace wick::python

// Modules that rearrange one tensor.

#include "io/export/python/emitters/emitter.h"
#include "io/export/python/translator.h"

namespace wick::python {
namespace {

/// Whether the first dimension always stays, and each sample takes the shape `size`.
bool keepsBatch(const Site& site, const Shape& size) {
  return site.always([&](const Use& use) {
    const Shape& from = use.input.tensor().shape;
    const Shape& to = use.output.tensor().shape;
    return from.size() > 1 && to.size() == size.size() + 1 && to[0] == from[0];
  });
}

/// Where Torch7 drops the first dimension of a batch of one, these keep it.
std::optional<Part> flattenLayer(Site& site) {
  const Shape size = site.has("size") ? site.sizes("size") : Shape{-1};
  if (size.size() != 1) return std::nullopt;
  if (keepsBatch(site, size)) return Part("nn.Flatten");
  const bool flattensImages = site.always([](const Use& use) {
    const Shape& from = use.input.tensor().shape;
    const Shape& to = use.output.tensor().shape;
    return (from.size() == 3 || from.size() == 4) && to.size() == from.size() - 2 &&
           (to.size() == 1 || to[0] == from[0]);
  });
  return flattensImages ? std::optional(Part("nn.Flatten").given("start_dim", -3)) : std::nullopt;
}

Symbol perSample(const Symbol& x, const Shape& size) {
  if (size.size() == 1) return code("{}.flatten(1)", x);
  if (std::ranges::count(size, -1) == 0)
    return code("{}.reshape(-1, {})", x, fmt::join(size, ", "));
  return code("{0}.reshape(len({0}), {1})", x, fmt::join(size, ", "));
}

Symbol viewFormula(Site& site, const Symbol& x) {
  const Shape size = site.sizes("size");
  if (keepsBatch(site, size)) return perSample(x, size);
  if (site.has("numInputDims"))
    return code("view({}, {}, {})", x, Literal(size), site.positive("numInputDims"));
  if (std::ranges::count(size, -1) > 0) return code("{}.reshape({})", x, fmt::join(size, ", "));
  return code("view({}, {})", x, Literal(size));
}

Symbol reshapeFormula(Site& site, const Symbol& x) {
  const Shape size = site.sizes("size");
  if (!site.flag("batchMode", true)) return code("{}.reshape({})", x, fmt::join(size, ", "));
  if (keepsBatch(site, size)) return perSample(x, size);
  if (site.has("batchMode") || std::ranges::count(size, -1) > 0)
    return code("{0}.reshape(len({0}), {1})", x, fmt::join(size, ", "));
  return code("reshape({}, {})", x, Literal(size));
}

Symbol squeezeFormula(Site& site, const Symbol& x) {
  if (!site.has("dim") && site.has("numInputDims"))
    return pattern("squeeze_sample({x}, {numInputDims})")(site, x);
  if (!site.has("dim")) return code("torch.atleast_1d({}.squeeze())", x);
  Symbol y = code("{}.squeeze({})", x, site.axis(x, site.positive("dim"), "numInputDims"));
  return site.alwaysHasRank([](int rank) { return rank > 1; }) ? y
                                                               : code("torch.atleast_1d({})", y);
}

Symbol unsqueezeFormula(Site& site, const Symbol& x) {
  const int64_t axis = site.integer("pos") - 1;
  return code("{}.unsqueeze({})", x,
              site.has("numInputDims") ? axis - site.nonNegative("numInputDims") - 1 : axis);
}

Symbol replicateFormula(Site& site, const Symbol& x) {
  const int64_t first = site.positive("dim", 1) - 1;
  std::string axis = std::to_string(first);
  if (site.has("ndim")) {
    const int64_t sampleRank = site.integer("ndim");
    const auto fixed =
        site.fixedAxis([&](int rank) { return first + (rank > sampleRank ? 1 : 0); }, 1);
    axis = fixed ? std::to_string(*fixed)
                 : textOf(site.let(code("{} + ({}.dim() > {})", first, x, sampleRank), "dim"));
  }
  return code("{0}.unsqueeze({1}).repeat_interleave({2}, {1})", x, axis,
              site.positive("nfeatures"));
}

Symbol transposeFormula(Site& site, const Symbol& x) {
  const int64_t offset = site.has("numInputDims") ? -site.nonNegative("numInputDims") - 1 : -1;
  std::string text = textOf(x);
  for (const Value item : site.graph().array(site.field("permutations").id())) {
    const Shape pair = site.sizesIn(item, "a permutation");
    if (pair.size() < 2) invalid("a permutation needs two dimensions");
    text += fmt::format(".transpose({}, {})", pair[0] + offset, pair[1] + offset);
  }
  return text;
}

Symbol narrowFormula(Site& site, const Symbol& x) {
  const std::string axis = site.axis(x, site.integer("dimension"));
  const int64_t offset = site.integer("index");
  const int64_t length = site.integer("length", 1);
  if (offset > 0 && length > 0) return code("{}.narrow({}, {}, {})", x, axis, offset - 1, length);
  if (offset < 0 && length < 0) return code("{}.narrow({}, 0, {})", x, axis, offset - length - 2);
  const int64_t dropped = offset < 0 ? length : offset - length - 2;
  return code("{0}.narrow({1}, {2}, {0}.size({1}) - {3})", x, axis,
              std::max<int64_t>(offset - 1, 0), dropped);
}

Symbol selectFormula(Site& site, const Symbol& x) {
  const int64_t index = site.integer("index");
  return code("{}.select({}, {})", x, site.axis(x, site.integer("dimension")),
              index < 0 ? index : index - 1);
}

Symbol reverseSequenceFormula(Site& site, const Symbol& input) {
  if (input.isTable()) return Symbol::table({input.items().rbegin(), input.items().rend()});
  if (site.takesTable())
    return pattern(*site.takesTable() ? "{x}[::-1]" : "{x}.flip(0)")(site, input);
  return pattern("{x}.flip(0) if torch.is_tensor({x}) else {x}[::-1]")(site, input);
}

/// The model has one floating-point type, so a copy to a narrower one only rounds.
Symbol copyFormula(Site& site, const Symbol& x) {
  const Tensor* output = site.graph().tensor(site.field("output").id());
  if (site.has("updateOutput") || output == nullptr) return x;
  if (!isFloating(output->type.scalar)) return code("{}.long()", x);
  const Tensor* gradInput = site.graph().tensor(site.field("gradInput").id());
  if (gradInput != nullptr && !isFloating(gradInput->type.scalar))
    return site.call(Part("ToReal"), {x});
  if (site.translator().options().real != Scalar::Double) return x;
  const auto rounded = [&](const Tensor* buffer) {
    return buffer && buffer->type.scalar != Scalar::Double ? code("{0}.float().to({0}.dtype)", x)
                                                           : x;
  };
  if (textOf(rounded(output)) == textOf(rounded(gradInput))) return rounded(output);
  return code("with_gradient_of({}, {})", rounded(output), rounded(gradInput));
}

}  // namespace

Emitters shapeEmitters() {
  return {
      {"nn.Collapse", flattenLayer, pattern("{x}.flatten(int({x}.dim() > {nInputDim}))")},
      {"nn.Contiguous nn.CopyGrad nn.Identity nn.PrintSize",
       {},
       [](Site&, const Symbol& input) { return input; }},
      {"nn.Copy", {}, copyFormula},
      {"nn.FeatExpander", {}, pattern("{x}.repeat_interleave({n}, 0)")},
      {"nn.Narrow", {}, narrowFormula},
      {"nn.Replicate", {}, replicateFormula},
      {"nn.Reshape", flattenLayer, reshapeFormula},
      {"nn.ReverseSequence", {}, reverseSequenceFormula},
      {"nn.Select", {}, selectFormula},
      {"nn.SeqReverseSequence",
       {},
       [](Site& site, const Symbol& x) {
         return code("{}.flip({})", x, site.positive("dim") - 1);
       }},
      {"nn.Squeeze", {}, squeezeFormula},
      {"nn.Transpose", {}, transposeFormula},
      {"nn.Unsqueeze", {}, unsqueezeFormula},
      {"nn.View", flattenLayer, viewFormula},
  };
}

}  // namespace wick::python

// Element-wise arithmetic, and reductions.

#include "io/export/python/emitters/emitter.h"

namespace wick::python {
namespace {

Symbol plus(const Symbol& x, double constant) {
  return code("{} {} {}", x, constant < 0 ? '-' : '+', Literal(std::abs(constant)));
}

Symbol addConstantFormula(Site& site, const Symbol& x) {
  if (site.field("constant_scalar").isNumber()) return plus(x, site.number("constant_scalar"));
  return code("{} + {}", x, site.own(site.tensor("constant_scalar").as("constant")));
}

Symbol saddFormula(Site& site, const Symbol& x) {
  const double addend = site.number("addend");
  return site.has("negate") ? code("{} - {}", Literal(0 - addend), x) : plus(x, addend);
}

/// A learned tensor, fitted to `x` unless broadcasting does the same.
std::string operandFor(Site& site, std::string_view field, const Symbol& x) {
  const Shape& size = site.storedTensor(field).size;
  const std::string learned = site.own(site.tensor(field));
  const bool broadcasts = site.always([&](const Use& use) {
    const Shape& shape = use.input.tensor().shape;
    return size.size() <= shape.size() && shape.size() - size.size() < 2 &&
           std::equal(
               size.rbegin(), size.rend(), shape.rbegin(),
               [&](int64_t own, int64_t given) {
                 return own == given || (own == 1 && size.size() == shape.size() &&
                                         elementCount(size) != elementCount(shape));
               });
  });
  return broadcasts || size == Shape{1} ? learned : fmt::format("fitted({}, {})", learned, x);
}

Symbol addFormula(Site& site, const Symbol& x) {
  return code(
      "{} + {}", x,
      site.has("scalar") ? site.own(site.tensor("bias", {1})) : operandFor(site, "bias", x));
}

/// The items of the input, each in the shape of the first. None where they need not be taken apart.
std::optional<Symbols> operandsOf(Site& site, const Symbol& input,
                                  std::optional<size_t> count = {}) {
  std::set<size_t> misshapen;
  for (const Use& use : site.uses()) {
    const std::vector<layers::Types>& items = use.input.items();
    for (size_t i = 0; i < items.size(); ++i) {
      if (items[i].tensor().shape != items[0].tensor().shape) misshapen.insert(i);
    }
  }
  if (!count && input.isTable()) count = input.items().size();
  if (!count && !misshapen.empty()) count = site.uses()[0].input.items().size();
  if (!count) return std::nullopt;
  if (count == 0) layers::badInput("its input is empty");
  Symbols operands = site.items(input, *count);
  for (const size_t i : misshapen) {
    if (i < operands.size()) operands[i] = code("{}.reshape_as({})", operands[i], operands[0]);
  }
  return operands;
}

Symbol caddTableFormula(Site& site, const Symbol& input) {
  std::optional<Symbols> terms = operandsOf(site, input);
  if (!terms) return code("sum({})", input);
  // A residual reads x + f(x).
  const bool areAlike =
      std::ranges::all_of(*terms, [](const Symbol& term) { return !term.tensor().ends_with(')'); });
  if (terms->size() == 2 && areAlike && site.function().isArgument(terms->back()))
    std::swap(terms->front(), terms->back());
  return code("{}", fmt::join(*terms, " + "));
}

Symbol cmulTableFormula(Site& site, const Symbol& input) {
  const std::optional<Symbols> factors = operandsOf(site, input);
  return factors ? code("{}", fmt::join(*factors, " * ")) : code("product({})", input);
}

Emitter::Formula ofPair(const char* operation) {
  return [=](Site& site, const Symbol& input) {
    return code("{}", fmt::join(*operandsOf(site, input, 2), operation));
  };
}

/// The first of several extremes gets the gradient.
Emitter::Formula extremeOfItems(const char* method) {
  return [=](Site& site, const Symbol& input) {
    const std::optional<Symbols> items = operandsOf(site, input);
    return code("torch.stack({}).{}(0).values", items ? Symbol::table(*items) : input, method);
  };
}

Symbol mixtureFormula(Site& site, const Symbol& input) {
  const Symbols pair = site.items(input, 2);
  const std::string axis = site.has("dim") ? std::to_string(site.positive("dim") - 1)
                                           : fmt::format("{}.dim() - 1", pair[0]);
  return code("mixture({}, {}, {})", pair[0], pair[1], axis);
}

Symbol constantFormula(Site& site, const Symbol& x) {
  const std::string value = site.own(site.tensor("value"));
  if (!site.has("nInputDim")) return code("{}.clone()", value);
  return code("{0}.expand(*{1}.shape[: int({1}.dim() > {2})], *{0}.shape)", value, x,
              site.integer("nInputDim"));
}

/// Torch7 drops the dimension, unless it is the only one.
std::string reduced(Site& site, const Symbol& x, std::string_view method, const std::string& axis,
                    bool drops = true) {
  std::string keeps = drops ? "" : ", keepdim=True";
  if (drops && !site.alwaysHasRank([](int rank) { return rank > 1; }))
    keeps = fmt::format(", keepdim={}.dim() == 1", x);
  return fmt::format("{}.{}({}{})", x, method, axis, keeps);
}

std::string reducedAxis(const Site& site, const Symbol& x) {
  return site.axis(x, site.integer("dimension", 1), "nInputDims");
}

Symbol sumFormula(Site& site, const Symbol& x) {
  const bool averages = site.flag("sizeAverage", site.info().id == "nn.Mean");
  return reduced(site, x, averages ? "mean" : "sum", reducedAxis(site, x),
                 site.flag("squeeze", true));
}

Emitter::Formula extreme(const char* method) {
  return [=](Site& site, const Symbol& x) {
    return reduced(site, x, method, reducedAxis(site, x)) + ".values";
  };
}

Symbol argMaxFormula(Site& site, const Symbol& x) {
  std::string axis = std::to_string(site.positive("dim", 1) - 1);
  if (site.has("nInputDim"))
    axis += fmt::format(" + ({}.dim() > {})", x, site.integer("nInputDim"));
  return reduced(site, x, "argmax", axis) + " + 1";
}

}  // namespace

Emitters arithmeticEmitters() {
  return {
      {"nn.Add", {}, addFormula},
      {"nn.AddConstant", {}, addConstantFormula},
      {"nn.CAdd",
       {},
       [](Site& site, const Symbol& x) { return code("{} + {}", x, operandFor(site, "bias", x)); }},
      {"nn.CAddTable", {}, caddTableFormula},
      {"nn.CAddTensorTable", {}, pattern("[{a} + item.reshape_as({a}) for item in {b}]")},
      {"nn.CDivTable", {}, ofPair(" / ")},
      {"nn.CMaxTable", {}, extremeOfItems("max")},
      {"nn.CMinTable", {}, extremeOfItems("min")},
      {"nn.CMul",
       {},
       [](Site& site, const Symbol& x) {
         return code("{} * {}", x, operandFor(site, "weight", x));
       }},
      {"nn.CMulTable", {}, cmulTableFormula},
      {"nn.CSubTable", {}, ofPair(" - ")},
      {"nn.Constant", {}, constantFormula},
      {"nn.MixtureTable", {}, mixtureFormula},
      {"nn.Mul",
       {},
       [](Site& site, const Symbol& x) {
         return code("{} * {}", x, site.own(site.tensor("weight", {1})));
       }},
      {"nn.MulConstant", {}, pattern("{x} * {constant_scalar}")},
      {"nn.SAdd", {}, saddFormula},
      {"w2nn.ScaleTable", {}, pattern("{a} * {b}")},

      {"nn.ArgMax", {}, argMaxFormula},
      {"nn.Max", {}, extreme("max")},
      {"nn.Mean nn.Sum", {}, sumFormula},
      {"nn.Min", {}, extreme("min")},
  };
}

}  // namespace wick::python

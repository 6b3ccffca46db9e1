// Modules that take tables apart and put them together. On a table whose items are known, they
// leave no trace in the source.

#include "io/export/python/emitters/emitter.h"

namespace wick::python {
namespace {

Symbol selectTableFormula(Site& site, const Symbol& input) {
  if (site.field("index").isString()) unsupported("tables with named items are not supported");
  const int64_t index = site.integer("index");
  if (index == 0) invalid("there is no item 0");
  return site.item(input, index < 0 ? index : index - 1);
}

Symbol narrowTableFormula(Site& site, const Symbol& input) {
  const int64_t start = site.positive("offset") - 1;
  const int64_t end = start + site.nonNegative("length", 1);
  if (!input.isTable()) return code("{}[{}:{}]", input, start, end);
  const Symbols& items = input.items();
  const int64_t count = std::ssize(items);
  return Symbol::table(
      {items.begin() + std::min(start, count), items.begin() + std::min(end, count)});
}

/// Adds the tensors of a value. False if it holds a list whose length is not known.
bool addTensors(const Symbol& value, const layers::Types* types, Symbols& tensors) {
  if (!value.isTable()) {
    tensors.push_back(value);
    return types != nullptr && !types->isTable();
  }
  if (types == nullptr || types->items().size() != value.items().size()) return false;
  for (size_t i = 0; i < value.items().size(); ++i) {
    if (!addTensors(value.items()[i], &types->items()[i], tensors)) return false;
  }
  return true;
}

Symbol flattenTableFormula(Site& site, const Symbol& input) {
  Symbols tensors;
  const bool isKnown = site.always([&](const Use& use) {
    tensors.clear();
    return addTensors(input, &use.input, tensors);
  });
  return isKnown ? Symbol::table(std::move(tensors)) : code("flatten({})", input);
}

Symbol reverseTableFormula(Site&, const Symbol& input) {
  if (!input.isTable()) return code("{}[::-1]", input);
  return Symbol::table({input.items().rbegin(), input.items().rend()});
}

Symbol zipTableFormula(Site&, const Symbol& input) {
  if (!input.isTable()) return code("list(zip(*{}, strict=True))", input);
  return code("list(zip({}, strict=True))", fmt::join(input.items(), ", "));
}

Symbol splitTableFormula(Site& site, const Symbol& x) {
  return code("{}.unbind({})", x, site.axis(x, site.integer("dimension"), "nInputDims"));
}

std::string axisOfItems(const Site& site, const Symbol& input, std::string_view field) {
  const Symbol first = input.isTable() ? site.item(input, 0) : code("{}[0]", input);
  return site.axis(first, site.integer(field), "nInputDims");
}

Symbol joinTableFormula(Site& site, const Symbol& input) {
  return code("torch.cat({}, {})", input, axisOfItems(site, input, "dimension"));
}

Symbol joinReplicateFormula(Site& site, const Symbol& input) {
  return code("join_replicated({}, {}, {})", input, axisOfItems(site, input, "dimensionJoin"),
              axisOfItems(site, input, "dimensionReplicate"));
}

Symbol expandAsFormula(Site& site, const Symbol& input) {
  const Symbols pair = site.items(input, 2);
  return Symbol::table({pair[0], code("{}.expand_as({})", pair[1], pair[0])});
}

}  // namespace

Emitters tableEmitters() {
  return {
      {"nn.ExpandAs", {}, expandAsFormula},
      {"nn.FlattenTable", {}, flattenTableFormula},
      {"nn.JoinTable", {}, joinTableFormula},
      {"nn.NarrowTable", {}, narrowTableFormula},
      {"nn.ReverseTable", {}, reverseTableFormula},
      {"nn.SelectTable", {}, selectTableFormula},
      {"nn.SplitTable", {}, splitTableFormula},
      {"nn.ZipTable", {}, zipTableFormula},
      {"nn.ZipTableOneToMany", {}, pattern("[[{a}, item] for item in {b}]")},
      {"nngraph.JustElement",
       {},
       [](Site& site, const Symbol& input) { return site.item(input, 0); }},
      {"nngraph.JustTable", {}, [](Site&, const Symbol& input) { return Symbol::table({input}); }},
      {"onmt.JoinReplicateTable", {}, joinReplicateFormula},
  };
}

}  // namespace wick::python

// Modules that take tables apart and put them together.

#include <algorithm>

#include "engine/layers/families/layer.h"

namespace wick::layers {

using namespace compute;

namespace {

Values selectTableLayer(Call& call, const Values& input) {
  if (call.field("index").isString()) unsupported("tables with named items are not supported");
  const int64_t index = call.integer("index");
  if (index == 0) invalid("there is no item 0");
  const std::vector<Values>& items = itemsOf(input, std::abs(index));
  return items[index < 0 ? std::ssize(items) + index : index - 1];
}

/// A range that passes the end stops there, as Lua's nils end a table.
Values narrowTableLayer(Call& call, const Values& input) {
  const int64_t start = call.positive("offset") - 1;
  const std::vector<Values>& items = itemsOf(input, start + 1);
  const int64_t end = std::min(start + call.nonNegative("length", 1), std::ssize(items));
  return call.table({items.begin() + start, items.begin() + end});
}

Values flattenTableLayer(Call& call, const Values& input) {
  itemsOf(input, 0);
  call.spend(input.weight());
  const std::vector<Var> tensors = input.flatten();
  return call.table({tensors.begin(), tensors.end()});
}

Values reverseTableLayer(Call& call, const Values& input) {
  const std::vector<Values>& items = itemsOf(input, 0);
  return call.table({items.rbegin(), items.rend()});
}

/// {{a1, a2}, {b1, b2}} -> {{a1, b1}, {a2, b2}}
Values zipTableLayer(Call& call, const Values& input) {
  const std::vector<Values>& rows = itemsOf(input, 1);
  size_t width = 0;
  for (const Values& row : rows) width = std::max(width, row.items().size());
  std::vector<Values> columns;
  for (size_t i = 0; i < width; ++i) {
    std::vector<Values> column;
    column.reserve(rows.size());
    for (const Values& row : rows) column.push_back(itemsOf(row, width)[i]);
    columns.push_back(call.table(std::move(column)));
  }
  if (width == 0) badInput("expected a table of tables");
  return call.table(std::move(columns));
}

/// {x, {a, b}} -> {{x, a}, {x, b}}
Values zipOneToManyLayer(Call& call, const Values& input) {
  const std::vector<Values>& pair = itemsOf(input, 2);
  std::vector<Values> pairs;
  for (const Values& item : itemsOf(pair[1], 0)) pairs.push_back(call.table({pair[0], item}));
  return call.table(std::move(pairs));
}

Values splitTableLayer(Call& call, const Values& input) {
  const Var x = tensorOf(input);
  expectRank(x, 2, maxRank);
  return sliceViews(call, x, sampleAxisOf(call, x, call.integer("dimension"), "nInputDims"));
}

Var joinTableLayer(Call& call, const Values& input) {
  const std::vector<Var> parts = tensorsOf(input, 1);
  return concatenate(parts, sampleAxisOf(call, parts[0], call.integer("dimension"), "nInputDims"));
}

/// {a, b} -> {a, b expanded to the shape of a}
Values expandAsLayer(Call& call, const Values& input) {
  const std::vector<Var> pair = tensorsOf(input, 2);
  expectRank(pair[1], pair[0].rank());
  return call.table({pair[0], call.viewOf(pair[1], broadcast(pair[1], pair[0].shape()))});
}

/// waifu2x: copies of all its inputs in training, and of input `i` otherwise.
Values auxiliaryLossLayer(Call& call, const Values& input) {
  const int64_t chosen = call.positive("i", 1);
  const std::vector<Var> tensors = tensorsOf(input, chosen);
  return call.training(false) ? input.map(identity) : identity(tensors[chosen - 1]);
}

}  // namespace

Values identityLayer(Call&, const Values& input) {
  return input;
}

Layers tableLayers() {
  return {
      {"nn.ExpandAs", expandAsLayer},
      {"nn.FlattenTable", flattenTableLayer},
      {"nn.Identity", identityLayer},
      {"nn.JoinTable", joinTableLayer},
      {"nn.NarrowTable", narrowTableLayer},
      {"nn.ReverseTable", reverseTableLayer},
      {"nn.SelectTable", selectTableLayer},
      {"nn.SplitTable", splitTableLayer},
      {"nn.ZipTable", zipTableLayer},
      {"nn.ZipTableOneToMany", zipOneToManyLayer},
      {"nn.CopyGrad", identityLayer},
      {"nn.PrintSize", identityLayer},
      {"w2nn.AuxiliaryLossTable", auxiliaryLossLayer},
  };
}

}  // namespace wick::layers

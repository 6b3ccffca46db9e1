// Writes one of the files that the benchmarks use.
//
//   make_model OUT resnet50 BATCH      after a training step on BATCH images; 8 gives 3.17 GB
//   make_model OUT sequencer STEPS     Sequencer(LSTM, Linear, LSTM) after that many time steps
//   make_model OUT sequencer1 STEPS    the same at batch 1 instead of 2
//   make_model OUT linear WIDTH        one square nn.Linear without gradients
//   make_model OUT ascii WIDTH         the same as text
//   make_model OUT transposed WIDTH    the same with a transposed weight
//   make_model OUT columns COUNT       a list of that many views, each a column of one matrix
//   make_model OUT tiny COUNT          a list of that many tensors of four elements
//   make_model OUT lstms|lstm-case 0   and thin|style BLOCKS: see small_nets.h

#include <fmt/format.h>

#include "io/t7/t7.h"
#include "tests/bench/noise.h"
#include "tests/bench/resnet50.h"
#include "tests/bench/sequencer.h"
#include "tests/bench/small_nets.h"

namespace wick::bench {
namespace {

Graph makeLinear(int64_t width) {
  constexpr TensorType floats{Scalar::Float};
  Graph graph;
  const NodeId linear = graph.addObject("nn.Linear");
  const auto set = [&](const char* field, const Shape& size) {
    const NodeId tensor = graph.addTensor(floats, size, noiseBytes(graph.size(), 0, 0.01F));
    graph.setField(linear, field, Value::node(tensor));
  };
  set("weight", {width, width});
  set("bias", {width});
  set("output", {8, width});
  for (const char* field : {"gradWeight", "gradBias", "gradInput"}) set(field, {});
  graph.roots = {Value::node(linear)};
  return graph;
}

Graph makeTransposed(int64_t width) {
  Graph graph = makeLinear(width);
  graph.edit<Tensor>(graph.field(graph.roots[0].id(), "weight").id()).stride = {1, width};
  return graph;
}

/// Every other column of the matrix is left out, so that there is something to compact.
Graph makeList(int64_t count, bool asColumns) {
  constexpr int64_t rows = 4;
  Graph graph;
  const NodeId matrix = graph.addTensor({Scalar::Float}, {rows, 2 * count}, noiseBytes(0, 0, 1));
  std::vector<Value> items;
  for (int64_t i = 0; i < count; ++i) {
    Tensor column = *graph.tensor(matrix);
    column.size = {rows};
    column.stride = {2 * count};
    column.offset = 2 * i;
    items.push_back(
        Value::node(asColumns ? graph.add(column)
                              : graph.addTensor({Scalar::Float}, {rows}, noiseBytes(i, 0, 1))));
  }
  graph.roots = {Value::node(graph.addArray(items))};
  return graph;
}

Graph makeModel(const std::string& kind, int64_t size) {
  if (kind == "resnet50") return makeResNet50(size);
  if (kind == "sequencer") return makeSequencer(size);
  if (kind == "sequencer1") return makeSequencer(size, 100, 1);
  if (kind == "linear" || kind == "ascii") return makeLinear(size);
  if (kind == "transposed") return makeTransposed(size);
  if (kind == "columns" || kind == "tiny") return makeList(size, kind == "columns");
  if (kind == "lstms") return makeLstms();
  if (kind == "lstm-case") return makeLstmCase();
  if (kind == "thin") return makeThinNet(static_cast<int>(size));
  if (kind == "style") return makeStyleNet(static_cast<int>(size));
  throw RequestError("there is no model called " + kind);
}

}  // namespace
}  // namespace wick::bench

int main(int count, char** words) {
  using namespace wick;
  try {
    if (count != 4) throw RequestError("pass OUT KIND SIZE");
    const std::string kind = words[2];
    writeT7File(bench::makeModel(kind, std::stoll(words[3])),
                {kind == "ascii" ? T7Format::Ascii : T7Format::Binary}, words[1]);
  } catch (const std::exception& error) {
    fmt::print(stderr, "make_model: {}\n", error.what());
    return 1;
  }
  return 0;
}

#pragma once

#include <set>

#include "engine/layers/tracer/settings.h"
#include "engine/model/inventory.h"
#include "io/export/python/part.h"

namespace wick::python {

/// Makes the tensors of the Python model out of those of the file.
class TensorSource {
public:
  TensorSource(const Inventory& inventory, NodeId model);

  /// The inventory's, with the tensors that had to be computed.
  const Graph& graph() const { return graph_; }
  /// The modules that have a saved function in place of `accGradParameters` or `parameters`.
  const std::set<NodeId>& frozenByFunction() const { return frozenByFunction_; }

  /// The tensor in a field, in a shape of as many elements. It is a parameter if the class says so,
  /// and frozen if Torch7 would not train it.
  Binding field(const layers::Settings& module, std::string_view name, const Shape& shape);
  /// One that is never trained.
  Binding constant(std::string name, const Shape& shape, const std::vector<double>& values);
  Binding filled(std::string name, const Shape& shape, double value);

  /// Its axis i is the axis `order[i]` of `tensor`. It still views the same memory.
  Binding permuted(Binding tensor, const std::vector<int>& order);
  /// The blocks of `rows` rows that start at `starts`, one after another.
  Binding rowsOf(Binding tensor, const Shape& starts, int64_t rows);

private:
  /// One view with the sizes of its shape.
  Tensor shaped(const Binding& tensor);

  Graph graph_;
  /// The storages and offsets of what `parameters()` lists.
  std::set<std::pair<NodeId, int64_t>> listed_;
  /// Modules and their parameters.
  std::set<std::pair<NodeId, NodeId>> withoutGradient_;
  std::set<NodeId> frozenByFunction_;
};

}  // namespace wick::python

#pragma once

// What every format exports: tensors and modules under their stable names.

#include <functional>
#include <string>
#include <vector>

#include "io/export/request.h"

namespace wick {

struct Weight {
  std::string name;
  /// Its elements, in `Weights::graph`.
  Tensor view;
  /// As it is written, which may differ from the view's.
  Shape shape;
  Scalar scalar = Scalar::Float;
  /// The tensor or storage that it comes from, and its module or noNode.
  NodeId source = noNode;
  NodeId module = noNode;
  /// The position of the first weight with the same memory and shape, which may be its own.
  size_t original = 0;
  /// It is one of several that its source was cut into, which is no tie.
  bool isPart = false;

  uint64_t bytes() const { return view.count() * widthOf(scalar); }
};

struct NamedModule {
  /// Empty for a sole model.
  std::string name;
  NodeId node = noNode;
};

struct Weights {
  /// The inventory's, with the tensors that had to be computed.
  Graph graph;
  /// Parents come before their children. A module that is used twice has two names.
  std::vector<NamedModule> modules;
  std::vector<Weight> tensors;
  /// PyTorch's values that are more than a tensor, such as sparse ones, which only a state_dict
  /// holds.
  std::vector<std::pair<std::string, Value>> others;
  /// The `_metadata` of the state_dict that is exported whole, or nil.
  Value metadata;
  /// Positions in `tensors` of those that shared memory: at least two each, ascending.
  std::vector<std::vector<size_t>> ties;
  /// As in ExportReport.
  std::vector<std::string> notes;

  uint64_t bytes() const;
};

/// Follows the request's `module`, `type`, `gradients` and `extras`.
Weights collectWeights(const Inventory& inventory, const ExportRequest& request,
                       const Progress& progress = {});

/// The same for a PyTorch file, whose keys stay as they are.
Weights collectPythonWeights(const Inventory& inventory, const ExportRequest& request,
                             const Progress& progress = {});

/// Collects and checks the weights, and reports on them once `write` has written them.
ExportReport exportWeights(const Inventory& inventory, const ExportRequest& request,
                           const std::function<void(Weights&)>& write, const Progress& progress);

/// Fills in `original` and `ties`.
void findWeightTies(const Inventory& inventory, Weights& weights);

/// `[{"identical": true, "names": ["0.weight", "2.weight"]}]`.
std::string tiesAsJson(const Weights& weights);

/// Throws RequestError if a finite element would become infinite in the type that it is written in.
void checkRange(const Graph& graph, const Weight& weight, const Progress& progress);

/// Throws the LibraryError for a part of an exported file that did not read back as it was written.
[[noreturn]] void throwReadBack(std::string_view part);

}  // namespace wick

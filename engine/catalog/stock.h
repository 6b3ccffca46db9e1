#pragma once

#include <optional>
#include <vector>

#include "engine/catalog/catalog.h"

// The few plain modules of nn that edits put in the place of others.

namespace wick {

/// Makes modules whose buffers have the type, and whose mode is that, of the module `like`.
class Stock {
public:
  Stock(Graph& graph, NodeId like, TensorType type) : graph_(graph), like_(like), type_(type) {}

  NodeId addIdentity();
  /// Positions and dimensions count from 1.
  NodeId addSelectTable(int64_t position);
  NodeId addSelect(int64_t dimension, int64_t position);
  NodeId addSequential(const std::vector<NodeId>& modules);

  // These change `like` itself, and so every place that holds it. What its old class put there
  // goes, and what a program has attached stays.
  void becomeIdentity();
  void becomeScale(double factor);
  void becomeSequential(const std::vector<NodeId>& modules);

  /// Gives `like` an `output` and a `gradInput` that nothing else views.
  void renewBuffers() { renewBuffers(like_); }

private:
  NodeId add(std::string_view className);
  void become(std::string_view className);
  void renewBuffers(NodeId module);

  Graph& graph_;
  NodeId like_;
  TensorType type_;
};

/// Gives a container a new list of modules.
void setModules(Graph& graph, NodeId container, const std::vector<NodeId>& modules);

/// Whether a class has the field by itself, as a setting or otherwise.
bool isOwnField(const ClassInfo& info, std::string_view field);

/// Whether a class reads a setting of this name, which a module may leave out.
bool takesSetting(const ClassInfo& info, std::string_view field);

}  // namespace wick

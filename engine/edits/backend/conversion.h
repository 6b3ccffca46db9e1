#pragma once

#include <initializer_list>
#include <map>
#include <set>
#include <tuple>
#include <unordered_set>

#include "engine/edits/editor.h"

namespace wick {

/// What the conversions of one edit share.
struct BackendPass {
  Editor& editor;
  LayerBackend target;
  /// Pooling modules whose `indices` an unpooling module reads.
  std::unordered_set<NodeId> unpooled;
  /// By module: the module whose output it gets, or that it is the first of; noNode if unknown.
  std::unordered_map<NodeId, NodeId> feeders;
  /// By module: whether its output is known to be a vector or a batch of vectors.
  std::unordered_map<NodeId, bool> givesVectors;
  /// Tensors made so far, so that what was tied is tied again. By the tensor that was reshaped, and
  /// by the storage, offset, stride, size and eps of a running deviation.
  std::map<std::pair<NodeId, Shape>, NodeId> reshaped;
  std::map<std::tuple<NodeId, int64_t, Shape, Shape, double>, NodeId> variances;
  int64_t partsMade = 0;
  std::set<std::string> notes;
};

/// Why a module has no faithful twin. A converter that gives one has changed nothing.
using Refusal = std::optional<std::string>;

/// One module on its way to the other backend. Reading gives the fields as they were before.
class Conversion {
public:
  Conversion(BackendPass& pass, const Module& module, std::string_view twin)
      : pass_(pass), module_(module), twin_(twin) {}

  BackendPass& pass() const { return pass_; }
  const Graph& graph() const { return pass_.editor.before(); }
  NodeId node() const { return module_.node; }
  const ClassInfo& info() const { return *module_.info; }
  std::string_view twin() const { return twin_; }
  bool toNn() const { return pass_.target == LayerBackend::Nn; }

  Value field(std::string_view name) const { return graph().field(node(), name); }
  const Tensor* tensor(std::string_view name) const { return graph().tensor(field(name).id()); }
  /// `fallback` unless the field is a number.
  double number(std::string_view name, double fallback = 0) const;
  /// `fallback` unless the field is a whole number.
  int64_t integer(std::string_view name, int64_t fallback = 0) const;

  Graph& change() { return pass_.editor.change(); }
  void set(std::string_view name, Value value) { change().setField(node(), name, value); }
  void setNumber(std::string_view name, double value) { set(name, Value::number(value)); }
  void setFlag(std::string_view name, bool value) { set(name, Value::boolean(value)); }
  void setText(std::string_view name, std::string_view text) { set(name, graph().string(text)); }
  void remove(std::initializer_list<std::string_view> names);

  /// Changes the class in place, and removes the buffers and bookkeeping of the old one. This comes
  /// before all other changes.
  void become(std::string_view className, int version = 1);
  /// Throws LimitError once the modules of a file would be cut into too many groups or steps.
  void spendParts(int64_t count);
  /// Adds the `iSize` with which cudnn's constructors start.
  void addCachedSize(size_t rank);
  /// An empty tensor of the type that the module computes in.
  Value addEmptyTensor();

  using Numbers = std::initializer_list<std::pair<std::string_view, double>>;
  /// A new module to go inside this one, with its type and mode.
  NodeId addModule(std::string_view className, Numbers settings = {});
  NodeId addSequential(const std::vector<NodeId>& modules);
  void setModules(NodeId container, const std::vector<NodeId>& modules);

private:
  BackendPass& pass_;
  const Module& module_;
  std::string_view twin_;
};

/// Puts each converted module that cudnn would refuse for its strides into a Sequential, with an
/// nn.Contiguous before it for its input, or after it for its gradOutput.
void insertContiguous(Editor& editor, const std::unordered_set<NodeId>& converted);

// One converter for each family, for both directions.

Refusal convertConvolution(Conversion& module);
Refusal convertTemporalConvolution(Conversion& module);
Refusal convertPooling(Conversion& module);
Refusal convertActivation(Conversion& module);
Refusal convertBatchNormalization(Conversion& module);
Refusal convertResponseNormalization(Conversion& module);
Refusal convertSoftMax(Conversion& module);
Refusal convertCrossEntropy(Conversion& module);
/// Only to nn.
Refusal convertRecurrent(Conversion& module);

}  // namespace wick

#pragma once

#include "io/export/python/site.h"

namespace wick::python {

struct Emitter;

struct TranslationOptions {
  /// Float or Double.
  Scalar real = Scalar::Float;
  /// Batch normalisation in training uses the statistics of a batch of one too.
  bool batchStatistics = false;
};

/// Turns a tree of Torch7's modules into a tree of parts. Modules that pass one tensor along become
/// layers in an nn.Sequential. Where tables flow, the containers and table modules are carried out
/// on symbols, and only the arithmetic is left, as the `forward` of a class.
class Translator {
public:
  Translator(const Inventory& inventory, NodeId model, const Observations& observations,
             TranslationOptions options, const Progress& progress);

  const Inventory& inventory() const { return inventory_; }
  const Graph& graph() const { return inventory_.graph(); }
  const Observations& observations() const { return observations_; }
  const TranslationOptions& options() const { return options_; }
  TensorSource& tensors() { return tensors_; }

  /// See Site. These throw a RequestError that names the module whose settings are wrong.
  Part partOf(NodeId module, const std::vector<std::string>& arguments = {"x"});
  Part chainOf(const std::vector<NodeId>& modules);
  Symbol run(Function& function, NodeId module, const Symbol& input, const std::string& wish);
  /// The same, and never as a call of another generated class.
  Symbol runInline(Function& function, NodeId module, const Symbol& input, const std::string& wish);
  Symbol runChain(Function& function, const std::vector<NodeId>& modules, const Symbol& input,
                  const std::string& wish);
  Symbol current(Function& function, const Symbol& value);

  /// Whether the module gives a tensor, as far as can be told.
  bool givesTensor(NodeId module) const;
  /// The parameter tensors in and under a module.
  size_t countWeights(NodeId module) const;
  /// Whether an unpooling reads the indices of this pooling.
  bool isUnpooled(NodeId pooling) const { return unpooled_.contains(pooling); }
  /// Throws RequestError if the source does not show all that in-place modules do.
  void checkWrites() const;

  void note(std::string sentence);
  const std::vector<std::string>& notes() const { return notes_; }
  /// The modules that became stubs, each with the reason.
  const std::map<NodeId, std::string>& stubs() const { return stubs_; }

private:
  class Visit;
  using Body = std::function<Symbol(Function&, const Symbol&)>;

  /// Throws the LayerError that makes a stub of it.
  const Emitter& emitterOf(NodeId module) const;
  /// The module that does the work of a decorator.
  NodeId innermost(NodeId module);
  bool isChain(NodeId module) const;
  bool holdsWeights(NodeId module) const { return countWeights(module) > 0; }
  /// Cut wherever a tensor passes.
  std::vector<std::vector<NodeId>> segmentsOf(const std::vector<NodeId>& modules) const;
  Part classOfSegment(const std::vector<NodeId>& modules);
  Part generate(std::string type, NodeId first, NodeId last,
                const std::vector<std::string>& arguments, const Body& body);
  Part stubFor(NodeId module, const layers::LayerError& error);
  void learnNames(NodeId module);
  void measure(Part& part, NodeId first, NodeId last) const;

  const Inventory& inventory_;
  const Observations& observations_;
  TranslationOptions options_;
  const Progress& progress_;
  TensorSource tensors_;
  std::set<NodeId> unpooled_;
  /// What the fields of enclosing modules call a module.
  std::map<NodeId, std::string> names_;
  std::set<NodeId> shownWriters_;
  std::map<NodeId, std::string> stubs_;
  std::vector<std::string> notes_;
  size_t depth_ = 0;
  size_t visits_ = 0;
};

/// A name for the attribute that holds it: "conv" for nn.Conv2d.
std::string attributeFor(const Part& part);

/// "Tensor", "Table" or either, for what all the uses have in `side`.
std::string annotationOf(std::span<const Use> uses, layers::Types Use::* side);

/// A class that holds the tensors, settings and children of a module, and raises when called.
Part stubOf(Site& site, const std::string& reason);

}  // namespace wick::python

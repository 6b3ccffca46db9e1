#pragma once

#include <deque>
#include <map>
#include <unordered_map>

#include "engine/graph/node_map.h"
#include "engine/verify/compare/comparison.h"
#include "engine/verify/compare/entries.h"
#include "engine/verify/compare/forms.h"
#include "engine/verify/compare/view_finder.h"

namespace wick {

/// Goes through two files side by side. Whatever is not the same is explained by a rule or recorded
/// as a difference: nothing is passed over. Tensors are only matched here, for the later steps.
///
/// walk.cpp has values and tables, walk_beside.cpp what lies outside all modules, walk_modules.cpp
/// the pairing of modules, and walk_fields.cpp the rules for their fields.
class Walk {
public:
  explicit Walk(Comparison& comparison);

  /// Pairs two top-level modules, wherever they are in their files.
  void addModels(ModuleIndex ours, ModuleIndex theirs);
  /// Compares all that the roots reach. Call it after addModels.
  void addRoots();
  void run();

private:
  static constexpr size_t noPair = SIZE_MAX;

  /// Where in the first file a value lies.
  struct Place {
    /// The position in Comparison::pairs of the modules that hold it, or noPair beside them all.
    size_t pair = noPair;
    /// A module that is found here is run by the one that holds it.
    bool holdsChildren = false;
    /// It is a root, or an entry of the only root.
    bool isTop = false;
    /// Only the tensors that have one size in both files count: the rest is scratch.
    bool isCarried = false;
  };

  struct Step {
    std::optional<Slot> ours;
    std::optional<Slot> theirs;
    Place place;
  };

  /// Entries whose keys are nodes, which wait until the walk has met those nodes elsewhere.
  struct NodeKeys {
    std::vector<Slot> ours;
    std::vector<Slot> theirs;
    Place place;
  };

  // walk.cpp
  void compare(const Step& step);
  void compareNodes(const Step& step, NodeId a, NodeId b);
  void compareTables(NodeId a, NodeId b, const Place& place);
  void compareTensors(const Step& step);
  void compareFunctions(const Step& step, NodeId a, NodeId b);
  void compareHeaders(NodeId a, NodeId b, const Place& place);
  /// Records that two nodes stand for each other. False if one already stands for another.
  bool identify(NodeId a, NodeId b, ModuleIndex module);
  void pairKnownKeys(NodeKeys& keys);
  void pairOtherKeys(NodeKeys& keys);
  void pairEntryOf(Slot ourKey, Slot theirKey, const Place& place);
  void reportChange(const Step& step);
  void differ(Difference::Kind kind, const Step& step, const std::string& message);
  void contrast(const Step& step);
  ModuleIndex moduleOf(const Place& place) const;

  // walk_beside.cpp
  void compareBeside(PairedEntries& entries, const Place& place);
  void markAround(NodeId node);
  void reportBeside(const Step& step);
  bool wasDropped(const Step& step) const;

  // walk_modules.cpp
  size_t pairModules(ModuleIndex a, ModuleIndex b);
  void addChild(size_t pair, ModuleIndex a, ModuleIndex b);
  void comparePair(size_t pair);
  bool unwrap(size_t pair);
  bool renest(size_t pair);
  void compareLayers(size_t pair, const std::vector<ModuleIndex>& ours,
                     const std::vector<ModuleIndex>& theirs, bool isChain);
  bool compareUnevenChildren(size_t pair);
  int likenessOf(ModuleIndex ours, ModuleIndex theirs) const;
  void compareClones(size_t pair, const EntryPair& field, size_t firstClone);
  void matchInOrder(ModuleIndex a, ModuleIndex b, bool mustFit);

  // walk_fields.cpp
  void compareFields(size_t pair, bool areTwins);
  void compareField(size_t pair, const EntryPair& field, bool areTwins);
  void compareScratch(size_t pair, const EntryPair& field, FieldKind kind);
  void compareBuffers(const Step& whole, bool mustKeepItems);
  bool isRecomputed(const ModulePair& pair, std::string_view name, Value was, Value is) const;
  std::optional<Rule> ruleForPlain(const ModulePair& pair, std::string_view name, Value was,
                                   Value is);
  std::optional<Rule> ruleForLostFunction(const ModulePair& pair, std::string_view name) const;
  bool keepsItsType(const ModulePair& pair, TensorType was, TensorType is) const;

  Comparison& c_;
  const Graph& ours_;
  const Graph& theirs_;
  ViewFinder ourViews_;
  ViewFinder theirViews_;
  Forms forms_;

  /// By node: what it stands for in the other file, or noNode.
  NodeMap forward_;
  NodeMap backward_;
  /// By node of the first file: 1 once it has been compared beside the modules, 2 inside one.
  std::vector<uint8_t> compared_;
  /// By node of the first file: it is the `data` of an nngraph node.
  std::vector<bool> isNodeData_;
  std::unordered_map<uint64_t, size_t> pairs_;

  /// What an edit has made the root, and the tables of the first file that hold it or a paired
  /// model. Each is true until its other entries have been reported.
  NodeId extracted_ = noNode;
  std::unordered_map<NodeId, bool> isAroundWhatRemains_;

  std::deque<Step> steps_;
  std::vector<size_t> pendingPairs_;
  std::vector<NodeKeys> waiting_;
  /// Made when the first `inplace` differs.
  std::vector<bool> safeInPlace_[2];
  /// The changes beside the models that are only noted, and the first of them.
  size_t noted_ = 0;
  std::string firstNoted_;
};

}  // namespace wick

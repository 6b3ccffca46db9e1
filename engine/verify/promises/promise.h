#pragma once

#include <map>
#include <set>

#include "engine/edits/deliberate/aims.h"
#include "engine/verify/compare/comparison.h"

namespace wick {

/// Holds one deliberate change to what its edit promises. The result's `tensors.total` counts the
/// tensors that it has rewritten.
Verification checkPromise(const Inventory& before, const Inventory& after, const Intent& intent,
                          const VerifyOptions& options, const Progress& progress);

/// What the steps of that share. Edits keep node ids, so each node is compared with what it was:
/// a check of the edit allows the changes that it has judged, and every other change is a
/// difference.
class Promise {
public:
  Promise(Comparison& comparison, const Intent& checked);

  Comparison& c;
  const Intent& intent;
  const Graph& was;
  const Graph& is;
  const Seating seating;
  const CloneMap clones;
  /// The largest of the runs so far.
  std::optional<double> error;

  const Module& moduleBefore(ModuleIndex module) const { return c.before.modules()[module]; }
  /// Whether a module of the first state has become an Identity.
  bool isNeutralized(ModuleIndex module) const;
  /// By module of the first state: the edit's path, or its lack of one, covers it or its original.
  std::vector<bool> markScope() const;

  void allow(NodeId node, std::initializer_list<std::string_view> fields);
  void allow(NodeId node, Value key);
  /// The module may have another class, without the fields of its old one.
  void allowNewClass(ModuleIndex module);
  void fail(ModuleIndex module, const std::string& message);

  /// Finds every change that was not allowed.
  void checkRest();

private:
  void checkTable(NodeId id);

  std::map<NodeId, std::vector<Value>> allowed_;
  std::set<NodeId> reclassed_;
};

// The check of each edit.
void checkMode(Promise& promise);
void checkSet(Promise& promise);
void checkCut(Promise& promise);
void checkRemove(Promise& promise);
void checkRemoveDropout(Promise& promise);
void checkFold(Promise& promise);

}  // namespace wick

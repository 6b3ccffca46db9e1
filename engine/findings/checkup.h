#pragma once

#include <string>
#include <vector>

#include "engine/findings/findings.h"
#include "engine/model/accounting.h"
#include "engine/model/clones.h"
#include "engine/model/ties.h"

namespace wick {

/// What the checks of one file share, and where they leave their findings.
class Checkup {
public:
  Checkup(const Inventory& checked, const Progress& reporter);

  const Inventory& inventory;
  const Graph& graph;
  const Progress& progress;
  const Accounting accounting;
  const std::vector<CloneSet> cloneSets;

  const View& view(ViewIndex index) const { return inventory.views()[index]; }
  /// Whether a view is in a clone of either sort, and not in its original.
  bool inClone(const View& view) const { return view.module != noModule && inClone_[view.module]; }
  bool inClone(ModuleIndex module) const { return inClone_[module]; }

  /// The views of one role among those of a storage.
  std::vector<ViewIndex> viewsOf(NodeId storage, Role role) const;

  /// The reference holds until the next call. Paths are filled in later, for the findings kept.
  Finding& add(FindingKind kind, Severity severity, uint64_t bytes);
  std::vector<Finding> takeFindings() { return std::move(findings_); }

  /// For messages.
  std::string pathOf(const View& view) const;
  std::string pathOf(NodeId node) const;

private:
  std::vector<bool> inClone_;
  std::vector<Finding> findings_;
};

void addPlace(Finding& finding, Slot slot);

// The checks, a file for each group.
void checkBreaches(Checkup& checkup);
void checkTies(Checkup& checkup);
void checkDuplicates(Checkup& checkup);
void checkStorages(Checkup& checkup);
void checkClones(Checkup& checkup);
void checkSharedBuffers(Checkup& checkup);
void checkLoading(Checkup& checkup);
void checkTypes(Checkup& checkup);
void checkValues(Checkup& checkup);
void checkPythonLoading(Checkup& checkup);
void checkChecksums(Checkup& checkup);
void checkPythonContent(Checkup& checkup);

}  // namespace wick

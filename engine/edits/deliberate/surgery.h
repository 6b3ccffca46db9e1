#pragma once

#include <memory>
#include <set>

#include "engine/catalog/stock.h"
#include "engine/edits/deliberate/aims.h"
#include "engine/edits/editor.h"

namespace wick {

/// What the edits that change a model's structure have in common. Indices are those of the file as
/// it was when the edit began.
class Surgery {
public:
  explicit Surgery(Editor& editor);

  const Inventory& inventory() const { return *inventory_; }
  const Seating& seating() const { return seating_; }
  const CloneMap& clones() const { return clones_; }
  NodeId nodeOf(ModuleIndex module) const { return inventory_->modules()[module].node; }
  Stock stockLike(ModuleIndex module);

  /// Joins the neighbours of each seat. Where a container needs something there, it gets an
  /// Identity.
  void takeOut(const std::set<Seat>& seats);
  /// Makes Identities of modules, in every place that holds them, and takes them out where it can.
  void neutralize(const std::vector<ModuleIndex>& modules);

  /// Gives an nngraph these of its nodes, as `rewire` does.
  void setWiring(ModuleIndex container, const std::vector<WiredNode>& nodes,
                 const std::vector<bool>& isKept);
  /// Says that a container has changed in another way.
  void touch(ModuleIndex container) { touched_.insert(container); }

  /// Brings the editor up to date. Stops modules from working in place on what is now needed, and
  /// throws RequestError for any other new reason why Torch7 would fail.
  void checkBreaches(std::string_view action);
  /// Declares the change, and lets go of the buffers and bytes that only the old structure needed.
  void finish();

private:
  void takeOutOfList(ModuleIndex container, const std::vector<bool>& goes);
  void takeOutOfGraph(ModuleIndex container, const std::vector<bool>& goes);
  void leavePlace(NodeId node);
  void shieldInputs();
  void releaseParameters();

  Editor& editor_;
  std::shared_ptr<const Inventory> inventory_;
  Seating seating_;
  CloneMap clones_;
  std::set<ModuleIndex> touched_;
};

}  // namespace wick

#pragma once

#include <vector>

#include "engine/model/dataflow/composition.h"

// Where each module is run, and by what. Edits that change a model's structure go by this.

namespace wick {

/// One place at which a container runs a module.
struct Seat {
  ModuleIndex container = noModule;
  /// In Composition::children.
  size_t position = 0;

  auto operator<=>(const Seat&) const = default;
};

/// The layer whose output a module gets.
struct Feeder {
  /// noModule if the input is no one layer's output, or if that cannot be told.
  ModuleIndex module = noModule;
  /// No other module reads that output, and nothing runs either module without the other.
  bool isSole = true;
};

/// For a Torch7 file. Built in linear time. The inventory must outlive it.
class Seating {
public:
  explicit Seating(const Inventory& inventory);

  const Inventory& inventory() const { return inventory_; }
  const Composition& partsOf(ModuleIndex module) const { return parts_[module]; }
  const std::vector<Seat>& seatsOf(ModuleIndex module) const { return seats_[module]; }
  ModuleIndex moduleIn(Seat seat) const { return parts_[seat.container].children[seat.position]; }

  /// The seat in the module's parent, or else any. None for a module that nothing runs.
  std::optional<Seat> homeOf(ModuleIndex module) const;

  /// Whether the container runs exactly what its list or its nodes say, so that those can be
  /// changed.
  bool goesByList(ModuleIndex container) const;

  /// The nearest module around one that feeds a time step with the results of the last, or
  /// noModule.
  ModuleIndex feedbackAround(ModuleIndex module) const;

  /// Of a seat in an nngraph: its position in Composition::nodes.
  size_t nodeOf(Seat seat) const;

  Feeder feederOf(ModuleIndex module) const;

private:
  /// The last layer of the chains that `module` ends with.
  Feeder lastLayerOf(ModuleIndex module, bool isSole) const;

  const Inventory& inventory_;
  std::vector<Composition> parts_;
  std::vector<std::vector<Seat>> seats_;
  /// By module: how many modules mention it other than as a clone, the top of the file included.
  std::vector<uint32_t> holders_;
};

/// How many nodes take each node's output.
std::vector<size_t> countReaders(const std::vector<WiredNode>& nodes);

/// By node: whether `last` is it, or needs its output.
std::vector<bool> markNeededBy(const std::vector<WiredNode>& nodes, size_t last);

/// The parts of splits that are not needed themselves, though the split is.
std::vector<size_t> findIdleParts(const std::vector<WiredNode>& nodes,
                                  const std::vector<bool>& isNeeded);

}  // namespace wick

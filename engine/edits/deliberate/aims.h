#pragma once

#include "engine/edits/edit.h"
#include "engine/model/clone_map.h"
#include "engine/model/seating.h"

// Which places in a model the path of an edit names. Verification asks the same of its own.

namespace wick {

/// The module that an aim leads to. Throws RequestError if there is none.
ModuleIndex moduleOf(const Inventory& inventory, const Aim& aim);

/// The seat that its path names. None for a model.
std::optional<Seat> seatOf(const Seating& seating, const Aim& aim);

/// A seat, and then the same seat in each copy of its container.
std::vector<Seat> withCopies(const Seating& seating, const CloneMap& clones, Seat seat);

/// The seats from that of the aim's module out to its model.
std::vector<Seat> seatsAround(const Seating& seating, const Aim& aim);

/// "modules[3] (nn.Linear)"
std::string describeModule(const Inventory& inventory, ModuleIndex module);

}  // namespace wick

#pragma once

#include "engine/verify/promises/promise.h"

// Whether a container runs what it should after an edit. Each check allows the changes that it has
// judged.

namespace wick {

/// The containers of these seats must run all their other modules as before. Where a seat was, they
/// may run a new Identity, or the module if that has become one.
void checkSeatsGone(Promise& promise, const std::set<Seat>& seats);

/// The container must run what the seat needs, and end there.
void checkEndsAt(Promise& promise, Seat seat);

}  // namespace wick

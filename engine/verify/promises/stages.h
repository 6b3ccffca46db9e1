#pragma once

#include "engine/verify/verify.h"

namespace wick {

/// verifyEdited for a history with deliberate changes. It is a chain: each deliberate change is
/// held to its promise, and what lies between two of them must be harmless.
Verification verifyInStages(const Inventory& before, const Inventory& after,
                            const VerifyOptions& options, const Progress& progress,
                            const std::vector<NodeId>& origins);

}  // namespace wick

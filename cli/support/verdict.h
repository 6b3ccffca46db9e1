#pragma once

#include "cli/support/json.h"
#include "engine/verify/verification.h"

namespace wick::cli {

/// The verdict and its summary on one line, then the reasons, indented.
void printVerification(const Verification& verification);

/// The keys are listed in docs/json.md.
Json toJson(const Verification& verification);

}  // namespace wick::cli

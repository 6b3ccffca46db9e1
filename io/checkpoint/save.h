#pragma once

#include <filesystem>

#include "engine/verify/verify.h"
#include "io/format/format.h"

namespace wick {

struct SaveOptions {
  std::filesystem::path target;
  /// Null stands for the default format.
  FormatPtr format;
  /// Otherwise an existing target is a RequestError.
  bool replace = false;
  /// Writes the file even if the verdict is Differs. Only for a user who has seen that verdict.
  bool insist = false;
  VerifyOptions verify;
};

struct SaveResult {
  /// False if the verdict is Differs and nobody insisted. The target is then untouched.
  bool written = false;
  uint64_t bytes = 0;
  Verification verification;
};

/// Saves `edited`, which comes from `original` by any number of edits, and proves the result: it
/// writes a temporary file beside the target, reads it back, checks that it holds exactly `edited`,
/// verifies it against `original`, syncs and renames. On any error the target is untouched.
/// The target may be the open file: its graph stays readable.
SaveResult saveVerified(const Inventory& original, const Graph& edited, const SaveOptions& options,
                        const Progress& progress = {});

}  // namespace wick

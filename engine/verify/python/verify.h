#pragma once

#include "engine/verify/verify.h"

// verifyFiles and verifyEdited for PyTorch's files. Nothing can be run, so the proof is the
// complete comparison of what is stored.

namespace wick {

Verification verifyPythonFiles(const Inventory& before, const Inventory& after,
                               const VerifyOptions& options, const Progress& progress);

/// `edited` comes from `before` by `options.edits`. `written` is that graph, or a file made of it.
Verification verifyPythonEdit(const Inventory& before, const Graph& edited,
                              const Inventory& written, const VerifyOptions& options,
                              const Progress& progress);

}  // namespace wick

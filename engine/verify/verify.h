#pragma once

#include <vector>

#include "engine/edits/edit.h"
#include "engine/run/input.h"
#include "engine/verify/verification.h"

// Compares two files: stored values, ties, and what the models compute. docs/verification.md says
// what a verdict proves. Neither graph is changed.

namespace wick {

struct VerifyOptions {
  RunSettings run;
  /// False compares only what is stored, so a file with a model is at best partly verified.
  bool runModels = true;
  /// Beside the models, a plain value that changed and whatever only one file holds are
  /// differences.
  bool strict = false;
  /// For verifyEdited: those that led from the first file to the second.
  std::vector<Edit> edits;
  /// Likewise the deliberate changes among them.
  std::vector<Intent> intents;
  /// An earlier state of the first file, whose buffers may still tell the shape of an input.
  const Inventory* original = nullptr;
};

/// Two separate files. Models are paired by their paths, or as the only one of each file; without
/// `run.module` all are compared. Throws RequestError if the settings do not fit the first file.
Verification verifyFiles(const Inventory& before, const Inventory& after,
                         const VerifyOptions& options = {}, const Progress& progress = {});

/// `after` comes from `before` by edits. Each of `options.edits` explains the changes that it was
/// asked for, such as a new tie, and no others. Each of `options.intents` is held to its promise,
/// and the states between them are compared with each other.
///
/// `origins` gives, for each node of `after`, its id in the edited graph, where `after` is a copy
/// of that graph that was read back. It is empty where `after` is the edited graph itself.
Verification verifyEdited(const Inventory& before, const Inventory& after,
                          const VerifyOptions& options = {}, const Progress& progress = {},
                          const std::vector<NodeId>& origins = {});

}  // namespace wick

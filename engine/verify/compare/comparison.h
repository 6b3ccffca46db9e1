#pragma once

#include <span>
#include <string>
#include <vector>

#include "engine/model/inventory.h"
#include "engine/verify/verify.h"

namespace wick {

/// Two modules that should compute the same.
struct ModulePair {
  ModuleIndex before = noModule;
  ModuleIndex after = noModule;
  /// Positions in Comparison::pairs. None where the two are built differently.
  std::vector<size_t> children;
};

/// Tensors that should hold the same values, end to end. Each side has one, except where a grouped
/// convolution was cut into several.
struct TensorMatch {
  std::vector<ViewIndex> before;
  std::vector<ViewIndex> after;
};

/// What the steps of one verification share. Each change that a step finds goes to `explain` with
/// its rule, or else to `differ`.
struct Comparison {
  const Inventory& before;
  const Inventory& after;
  const Progress& progress;
  const VerifyOptions& options;
  /// `after` comes from `before` by edits.
  bool isEdit = false;
  /// See verifyEdited.
  std::span<const NodeId> origins;

  /// The caller reads the elements of the matches itself.
  bool skipsElements = false;

  std::vector<ModulePair> pairs;
  /// The pairs that are not inside others.
  std::vector<size_t> roots;
  /// Every tensor and storage that both files hold, but for buffers and gradients.
  std::vector<TensorMatch> matches;
  /// The gradients that have elements in both files.
  std::vector<TensorMatch> gradients;
  /// Likewise the buffers.
  std::vector<TensorMatch> buffers;
  /// Some pair differs in its class, its children or a setting.
  bool builtDifferently = false;
  /// The second file has clones, or marks for sharing buffers between them that the first lacks.
  bool mayShareBetweenClones = false;

  /// `before`, with each value that matched only within a cast rounded in the same way.
  Graph reference;
  /// The narrowest type that such a value passed through.
  std::optional<Scalar> narrowestCast;

  Verification result;

  /// The id that a node of the second file had while it was edited.
  NodeId originOf(NodeId node) const {
    return origins.empty() || node == noNode ? node : origins[node];
  }
  bool wasAskedFor(EditKind kind) const;

  /// These record a change at a place in `before`.
  void explain(Rule rule, Slot slot);
  void explain(Rule rule, ModuleIndex module);
  void differ(Difference::Kind kind, ModuleIndex module, const std::string& message,
              double error = 0);
  void differ(Difference::Kind kind, const View& view, const std::string& message,
              double error = 0);
  void differ(Difference::Kind kind, ModuleIndex module, std::string path,
              const std::string& message);
  /// Adds both sides to the last difference.
  void contrast(std::string_view was, std::string_view is, std::string field = {});
  void skip(ModuleIndex module, const std::string& reason);
};

/// Of a change to the elements of a view.
inline Difference::Kind kindOfChangeIn(const View& view) {
  using enum Difference::Kind;
  return view.role == Role::Parameter ? Parameter : view.role == Role::State ? State : Data;
}

/// For values of different graphs that are not nodes. Every NaN equals every other.
bool isSameScalar(Value a, Value b);

/// Pairs the models of two separate Torch7 files, and walks through all that the files hold.
void walkFiles(Comparison& comparison);

// The steps after the walk, in their order.

/// Judges which gradients are there, and fills in `gradients`.
void compareGradients(Comparison& comparison);

/// Compares the values of every match, and makes `reference`.
void compareStoredValues(Comparison& comparison);

/// Checks that matched tensors overlap in the same way in both files.
void compareOverlaps(Comparison& comparison);

/// Finds what Torch7 would refuse, or compute wrongly, in the second file alone.
void compareBreaches(Comparison& comparison);

}  // namespace wick

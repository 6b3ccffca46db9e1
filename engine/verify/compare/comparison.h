#pragma once

#include <map>
#include <string>
#include <vector>

#include "engine/model/inventory.h"
#include "engine/verify/verification.h"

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

/// A number, flag or text in a module of the first file, and what the second has. Either may be
/// nil.
struct ChangedSetting {
  Value was;
  Value is;
};

/// What the steps of one verification share.
struct Comparison {
  const Inventory& before;
  const Inventory& after;
  const Progress& progress;
  /// `after` comes from `before` by edits.
  bool isEdit = false;

  std::vector<ModulePair> pairs;
  /// The pairs that are not inside others.
  std::vector<size_t> roots;
  std::vector<TensorMatch> matches;
  /// Some pair differs in its class or its children.
  bool builtDifferently = false;
  /// By module of the first file and field, where both modules are of one known class. Many fields
  /// are mere bookkeeping: a trace shows which are read.
  std::map<std::pair<NodeId, std::string_view>, ChangedSetting> changedSettings;

  /// `before`, with each value that matched only within a cast rounded in the same way.
  Graph reference;
  /// The narrowest type that such a value passed through.
  std::optional<Scalar> narrowestCast;

  bool modeNoted = false;
  Verification result;

  /// Both record a difference at a place in `before`.
  void differ(Difference::Kind kind, ModuleIndex module, const std::string& message,
              double error = 0);
  void differ(Difference::Kind kind, const View& view, const std::string& message,
              double error = 0);
  void skip(ModuleIndex module, const std::string& reason);
  /// "kW was 2 and is 3".
  std::string describe(std::string_view field, const ChangedSetting& change) const;
};

/// For values of different graphs that are not nodes. Every NaN equals every other.
bool isSameScalar(Value a, Value b);

/// Pairs the given modules, their descendants and their tensors.
void alignModules(Comparison& comparison,
                  const std::vector<std::pair<ModuleIndex, ModuleIndex>>& roots);

/// Compares the classes of two paired modules, and their fields other than tensors and tables.
void compareSettings(Comparison& comparison, ModuleIndex before, ModuleIndex after);

/// Pairs what two separate files hold outside all modules, key by key.
void alignFields(Comparison& comparison);

/// Compares the values of every match, and makes `reference`.
void compareStoredValues(Comparison& comparison);

/// Checks that matched parameters, their gradients and running statistics are tied alike.
void compareTies(Comparison& comparison);

}  // namespace wick

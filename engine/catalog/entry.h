#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "engine/catalog/catalog.h"

namespace wick {

/// How a class is declared in classes/. Lists are field names with spaces between, and add to
/// those of `base`; a name that the base also lists takes its kind from here. The other members
/// are inherited where they are left out, but for `marker`, `twin` and `scratch`, and for the
/// routings and traits that `addTraits` in catalog.cpp names. See FieldKind and ClassInfo.
///
/// Scratch that a class sizes only in its constructor is listed as `state`: emptied, it would fail.
struct ClassEntry {
  /// The class, with "@package" where two packages define the name.
  std::string_view id;
  std::string_view base = "nn.Module";
  /// Defaults to the package of the list that holds the entry.
  std::string_view package;
  /// For a colliding name, fields that only this layout has. One layout may go without.
  std::string_view marker;
  std::string_view children;
  std::string_view clones;
  /// The gradient of `weight` is `gradWeight`; another name follows a colon: "scale:dScale".
  std::string_view parameters;
  std::string_view state;
  std::string_view buffers;
  std::string_view transients;
  std::string_view steps;
  std::string_view cachedSizes;
  std::string_view twin;
  std::optional<Reads> reads;
  std::optional<bool> outputViewsInput;
  std::optional<bool> gradInputViewsGradOutput;
  std::optional<bool> clonesAreTransient;
  /// A template for describeSettings:
  ///   {kW}  {padW|padding}  a field, or the first of several that is present
  ///   {weight#2}            the size of a tensor's second dimension
  ///   {inplace?text}        text if the field is true; {bias!text} if it is absent or false
  ///   [, {dW=1}]            shown only if a field inside is present and not at its default
  std::string_view settings;

  std::optional<Routing> routing;
  Traits traits;
  int recurrentStates = 0;
  std::optional<std::string_view> parameterChildren;
  /// `fgradInput` is never one: several convolutions keep a vector of ones in it.
  std::string_view scratch;
  std::string_view workingGradient;
  std::string_view flatGradients;
  std::span<const DeviceField> deviceFields;
  std::string_view placement;

  // See Contract, and for the notation of `needs` its changeNeed.
  std::string_view needs;
  std::string_view ones;
  std::string_view zeros;
  std::string_view carried;
  std::string_view derived;

  /// What a pass leaves in its buffers: see memory.h. cudnn's classes do not inherit that of nn's.
  std::optional<std::string_view> memory;
};

struct PackageEntries {
  std::string_view package;
  std::span<const ClassEntry> entries;
};

PackageEntries nnContainerClasses();
PackageEntries nnCriterionClasses();
PackageEntries nnSimpleClasses();
PackageEntries nnSpatialClasses();
PackageEntries nnTableClasses();
PackageEntries nnTransferClasses();
PackageEntries cudnnClasses();
PackageEntries dpnnClasses();
PackageEntries rnnClasses();
PackageEntries openNmtClasses();
PackageEntries projectClasses();

}  // namespace wick

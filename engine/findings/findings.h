#pragma once

#include <optional>
#include <string>
#include <vector>

#include "engine/model/inventory.h"

namespace wick {

enum class FindingKind : uint8_t {
  WrongCrc,
  MissingShard,
  CallsOnLoad,
  UnsafeSharedBuffer,
  OverwrittenBuffer,
  BrokenField,
  CudnnRefuses,
  NonFinite,
  SavedBuffers,
  GradientsNotTied,
  DuplicateParameters,
  MixedTypes,
  NeedsGpu,
  NotWeightsOnly,
  KeyPrefix,
  StaleShard,
  UnusualFormat,
  BufferAliasesParameter,
  OversizedStorage,
  OptimizerState,
  EmaCopy,
  StepClones,
  SavedFunction,
  UnknownClass,
  TiedParameters,
  FlattenedParameters,
};

/// "unsafe-shared-buffer", "non-finite", ...
std::string_view nameOf(FindingKind kind);

enum class Severity : uint8_t {
  Error,    ///< the model computes or learns wrongly
  Warning,  ///< probably not what its author meant, or a bar to loading it
  Info,     ///< worth knowing
};

/// "error", "warning" or "info".
std::string_view nameOf(Severity severity);

/// The edit that mends a finding, by its name and choice in engine/edits/table.h.
struct Remedy {
  std::string_view edit;
  std::string_view choice;
  /// For a button, where the edit's own title would say too little. Usually empty.
  std::string_view label;
  /// For tie-duplicates, the parameter tensors to tie. Empty stands for the whole file.
  std::vector<NodeId> tensors;
  /// In place of an edit: the format in which to save the file.
  std::string_view format;
  /// For an edit that acts on a path.
  std::optional<std::string> path;
};

/// One place that a finding is about.
struct Place {
  Slot slot;
  std::string path;
};

struct Finding {
  static constexpr size_t maxPlaces = 100;

  FindingKind kind = FindingKind::TiedParameters;
  Severity severity = Severity::Info;
  /// The first `maxPlaces` of `placeCount`.
  std::vector<Place> places;
  uint64_t placeCount = 0;
  /// The bytes at stake. docs/sharing.md says which they are for each kind.
  uint64_t bytes = 0;
  /// Whole sentences. Printable.
  std::string message;
  std::optional<Remedy> remedy;
  /// More than 1 if it sums up the smaller findings of its kind.
  uint64_t count = 1;
};

struct CheckOptions {
  /// False leaves out duplicate-parameters, non-finite and wrong-crc, which read every parameter.
  bool readData = true;
  /// Why the usual reader cannot load the file as it is spelt, and the format that it can. Usually
  /// empty.
  std::string_view formatProblem;
  std::string_view betterFormat;
};

/// What there is to say about a file: the gravest first, then by kind, then the largest.
std::vector<Finding> collectFindings(const Inventory& inventory, const CheckOptions& options = {},
                                     const Progress& progress = {});

/// Keeps the first `most` of each kind and severity, and sums up the rest in one more.
std::vector<Finding> abridged(const std::vector<Finding>& findings, size_t most);

}  // namespace wick

#pragma once

#include <optional>

#include "cli/convert/targets.h"
#include "cli/support/json.h"
#include "engine/edits/edit.h"
#include "engine/edits/report.h"
#include "io/checkpoint/save.h"

namespace wick::cli {

/// What the edits do to one file, known before anything is written.
struct Forecast {
  std::string format;
  uint64_t bytesBefore = 0;
  /// Absent for ASCII outside a dry run, since it takes as long to predict as to write.
  std::optional<uint64_t> bytesAfter;
  bool changed = false;
  std::vector<std::string> notes;
  std::vector<LeftModule> left;
  EditReport report;
};

/// How far one file got.
struct Outcome {
  Transfer transfer;
  std::optional<Forecast> forecast;
  /// Absent in a dry run and after an error.
  std::optional<SaveResult> saved;
  std::string error;
  /// Of a part of the source that could not be read.
  std::string warning;

  Status status() const;
};

/// Of the files that were written, or in a dry run would be.
struct Total {
  uint64_t files = 0;
  uint64_t bytesBefore = 0;
  uint64_t bytesAfter = 0;

  void add(const Outcome& outcome);
  std::string describe() const;
};

void printWarning(const Outcome& outcome);

/// What was done, what was left and the report, a sentence to a line.
void printForecast(const Forecast& forecast);

/// The verdict and the sizes, after printForecast.
void printEnding(const Outcome& outcome);

/// On standard error: why the file was not written, if it should have been.
void printFailure(const Outcome& outcome);

/// One line, for a file among many.
void printBriefly(const Outcome& outcome);

/// The keys are listed in docs/json.md.
Json toJson(const Outcome& outcome);

}  // namespace wick::cli

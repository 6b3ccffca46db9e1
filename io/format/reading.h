#pragma once

#include <functional>
#include <unordered_set>

#include "engine/base/progress.h"
#include "engine/graph/python.h"

namespace wick {

/// A graph in Python's dialect while it is being read, from one file or from several shards.
class Reading {
public:
  explicit Reading(const Progress& reporter) : progress(reporter), file(editPythonFile(graph)) {}
  Reading(const Reading&) = delete;
  Reading& operator=(const Reading&) = delete;
  ~Reading() = default;

  const Progress& progress;
  Graph graph;
  PythonFile& file;
  /// Every class and function that a pickle has named.
  std::unordered_set<Value> globals;

  /// Records something that `weights_only=True` refuses, once.
  void noteSpelling(const std::string& phrase);

  /// Finds what the file runs without keeping it, and frees the nodes that `root` does not reach.
  Graph finish(Value root);

  /// Throws the FormatError for a file that ends too soon. `missing` is an amount, such as "at
  /// least 3 MB".
  [[noreturn]] void failCut(Value root, const std::string& missing,
                            const std::function<bool(const Tensor&)>& isWhole);
};

}  // namespace wick

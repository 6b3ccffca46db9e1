#pragma once

#include <string>
#include <vector>

#include "engine/graph/python.h"
#include "engine/model/inventory.h"

// What torch.load would do with a file.

namespace wick {

/// Every use of one class or function that `weights_only=True` refuses.
struct ForeignGlobal {
  /// "argparse.Namespace".
  std::string name;
  /// It is called, or an object is made of it. Otherwise it is only imported.
  bool isCalled = false;
  /// It is one of Python's, numpy's or PyTorch's own, and only builds a value.
  bool isData = false;
  /// The values that need it, but not those inside another such value.
  std::vector<Slot> places;
};

/// In the order of the tree.
std::vector<ForeignGlobal> findForeignGlobals(const Inventory& inventory);

/// What `weights_only=True` refuses in how the file is spelt, or would be if it were saved, as
/// phrases: "pickle protocol 4".
std::vector<std::string> findRefusedSpellings(const Inventory& inventory);

/// Whether `torch.load(weights_only=True)` takes the file.
bool loadsWithWeightsOnly(const Inventory& inventory);

/// Whether `weights_only=True` knows a class or a function.
bool isAllowedGlobal(std::string_view name);

/// The records whose bytes fail their CRC-32, among the pickle and the storages that the inventory
/// lists. Reads them whole.
std::vector<const PythonFile::Checksum*> findDamage(const Inventory& inventory,
                                                    const Progress& progress = {});

/// Throws RequestError for a PyTorch file, saying that Wick cannot do `what` with one.
void refusePython(const Graph& graph, std::string_view what);

/// Throws RequestError if a shard is missing, as whatever were written would look whole.
void refuseIncomplete(const Graph& graph);

}  // namespace wick

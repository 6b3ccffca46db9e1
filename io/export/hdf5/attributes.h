#pragma once

#include <map>
#include <string>

#include "engine/graph/graph.h"
#include "io/hdf5/file.h"

namespace wick::hdf5 {

/// A module's `class`, and its settings as they were saved: the fields that hold a boolean, a
/// number, a string, or a short list or matrix of numbers.
std::map<std::string, Attribute> attributesOf(const Graph& graph, NodeId module);

}  // namespace wick::hdf5

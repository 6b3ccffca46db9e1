#pragma once

#include <string>

#include "engine/compute/program.h"
#include "engine/graph/graph.h"
#include "engine/layers/nested.h"

namespace wick::layers {

/// Shapes. An Index stays one; Float and Double both stand for the real type of the trace.
using Types = Nested<compute::ValueType>;
/// Data in host memory.
using Tensors = Nested<compute::HostTensor>;
/// Handles into a compute::Program.
using Values = Nested<compute::Var>;

/// The type of one real tensor.
Types realType(Shape shape);
Types typesOf(const Tensors& tensors);
Types typesOf(const Values& values);

/// The elements of all their tensors.
int64_t countOf(const Values& values);

/// "2x3", "{2x3, {4, 4}}". A long table is cut short.
std::string formatTypes(const Types& types);

/// The types of a tensor, or of a table of tensors and tables, in a graph. Integer tensors are
/// Index; a number is a tensor of one element. Throws RequestError for an empty tensor and for
/// anything else, and LimitError for a table that contains itself.
Types readTypes(const Graph& graph, Value value);
/// Likewise with the data. Double stays Double; Half becomes Float.
Tensors readTensors(const Graph& graph, Value value);
/// Adds host tensors and their tables to a graph. A HostTensor with no bytes becomes an empty one.
Value addTensors(Graph& graph, const Tensors& tensors);

}  // namespace wick::layers

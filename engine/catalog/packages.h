#pragma once

#include <string_view>

#include "engine/graph/graph.h"

// The Lua packages, and the classes in them that are not modules.

namespace wick {

/// The package that defines the class of any object: the catalog's, or else the name's prefix.
std::string_view packageOf(const Graph& graph, NodeId object);

/// Whether requiring the package fails on a machine without a GPU.
bool needsGpu(std::string_view package);

/// Whether this is one of the classes other than modules that Torch7's own packages define.
bool isPlumbing(std::string_view className);

/// nn.Profile saves a timer, whose raw state is no bytes at all.
inline constexpr std::string_view timerClass = "torch.Timer";
/// What an nngraph model is wired with.
inline constexpr std::string_view graphNodeClass = "nngraph.Node";
inline constexpr std::string_view graphEdgeClass = "graph.Edge";

/// What cudnn.torch calls a floating type: "CUDNN_DATA_HALF".
std::string_view cudnnNameOf(Scalar scalar);

/// How a class writes itself.
Object::Body bodyOf(std::string_view className, int version);

}  // namespace wick

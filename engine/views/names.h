#pragma once

#include <string>

#include "engine/model/inventory.h"

// Short printable names for labels, where a whole path has no room.

namespace wick {

/// The class without a leading "nn.": "Linear", "cudnn.ReLU".
std::string shortClassName(const Inventory& inventory, ModuleIndex module);
/// The same as the file spells it, which may be neither short nor printable.
std::string_view unqualifiedClassName(const Inventory& inventory, ModuleIndex module);

/// The place of a module in its parent, and its class: "3 Linear", "protos.rnn gModule", and
/// "#5 Tanh" for the fifth node of a graph.
std::string moduleLabel(const Inventory& inventory, ModuleIndex module);

/// The same for any slot of `parent` that holds a module.
std::string mentionLabel(const Inventory& inventory, ModuleIndex parent, Slot slot);

/// The name that an annotation gives the nngraph node whose `data` this is, or empty.
std::string annotatedName(const Graph& graph, NodeId data);

/// "float", "long", "cuda", "cuda-half".
std::string shortTypeName(TensorType type);
/// The same in the graph's dialect, which for Python is "float32" or "int64 cuda:0".
std::string shortTypeName(const Graph& graph, const Storage& storage);

/// "torch.FloatStorage".
std::string storageClassOf(const Storage& storage);

/// A view's path within its module: "weight", "output[2]".
std::string viewLabel(const Inventory& inventory, const View& view);

}  // namespace wick

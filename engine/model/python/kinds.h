#pragma once

#include <string>
#include <vector>

#include "engine/graph/python.h"

// What a Python value is, told by its shape and never by the name that it is kept under.

namespace wick {

/// A tensor, or a call that makes one: sparse, quantized, a subclass, or one with attributes.
bool isTensorLike(const Graph& graph, NodeId id);

/// The tensor that a tensor-like node amounts to, where its values need nothing else to be
/// understood. Otherwise noNode.
NodeId plainTensorOf(const Graph& graph, NodeId id);

/// A torch.nn.Module, or a module of TorchScript.
bool isPickledModule(const Graph& graph, NodeId id);

/// A dict of tensors by name, with weights among them.
bool isStateDict(const Graph& graph, NodeId id);

/// An optimiser, or its state_dict.
bool isOptimizer(const Graph& graph, NodeId id);

/// Whether the key of a state_dict names a statistic or a constant, and not something learned.
bool namesState(std::string_view key);

/// Whether a key names a counter, which a float must hold exactly.
bool namesCount(std::string_view key);

/// What `state_dict()` gives for a pickled module, or the entries of a state_dict or of one of its
/// key groups, without the prefix. Throws LimitError for a module that contains itself.
std::vector<Entry> stateDictOf(const Graph& graph, NodeId module);

/// The table of what a state_dict says of itself: `_metadata`, or that of safetensors. Or noNode.
NodeId metadataTableOf(const Graph& graph, NodeId stateDict);

/// A list or a dict of nothing but optimisers, or one optimiser.
bool holdsOnlyOptimizers(const Graph& graph, NodeId id);

/// What stands before every key of a state_dict because the model was wrapped when it was saved:
/// "module.", "_orig_mod." or several of these.
std::string wrapperPrefixOf(const Table& dict);

/// A key without that prefix, and without any "_orig_mod." further in.
std::string unwrappedKey(std::string_view key, std::string_view prefix);

}  // namespace wick

#pragma once

#include <string>
#include <string_view>

#include "engine/graph/walk.h"

// A path is what a Lua user would type after the loaded value: `protos.rnn.modules[3].weight`.
// The root is the empty path; the values of a file with several are `[1]`, `[2]`, ...
// `[#n]` is slot n of a node, for what Lua has no name for, such as an entry keyed by a table.
// python_path.h has the paths of the other dialect.

namespace wick {

/// The step from a slot's holder to its value: `.name`, `[3]`, `["a b"]`, `[true]` or `[#5]`.
/// Empty from an object to its fields, and for a sole root. Always printable.
std::string stepTo(const Graph& graph, Slot slot);

/// In double quotes, escaped and printable.
std::string quoteText(std::string_view text);

/// The step for a key that is a string, a number or a boolean.
std::string stepFor(Value key);

/// `path` followed by `step` or by a relative path.
std::string joinPath(std::string_view path, std::string_view step);

/// `path`, or "(root)" for the empty one, for messages.
std::string displayPath(std::string_view path);

/// Where `path` leads. `:get(n)` stands for `.modules[n]`. Throws a RequestError that says which
/// step fails and what is there instead.
Slot resolvePath(const Graph& graph, std::string_view path);

/// "3x4", "scalar" or "empty".
std::string describeShape(const Tensor& tensor);

/// A short printable form: `3`, `"text"`, `table of 2`, `nn.Linear`, `torch.FloatTensor 3x4`.
std::string describeValue(const Graph& graph, Value value);

}  // namespace wick

#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "engine/catalog/contract.h"
#include "engine/catalog/memory.h"
#include "engine/catalog/traits.h"
#include "engine/graph/graph.h"

namespace wick {

/// What a field of a class holds, which also says what clearing state does with it.
enum class FieldKind : uint8_t {
  Unknown,     ///< shown and kept
  Parameter,   ///< learned; kept
  Gradient,    ///< of a parameter
  State,       ///< running statistics and constants; kept
  Buffer,      ///< tensors, perhaps in tables: each becomes empty, and the tables keep their shape
  Transient,   ///< a buffer that the class makes when it is absent: removed
  Steps,       ///< a table with an item per time step or call: becomes {}
  CachedSize,  ///< a LongStorage with the shape that the buffers were sized for: zeroed
  Child,       ///< a module or a table of modules
  Clones,      ///< copies of a child, one per time step, which the class makes on demand
};

/// Which of a module's own values its backward pass reads.
enum class Reads : uint8_t { Nothing, Input, Output, Both };

struct ParameterFields {
  std::string_view value;
  std::string_view gradient;
};

/// All that Wick knows about one class, with what it inherits filled in.
struct ClassInfo {
  std::string_view name;
  /// `name`, or "name@package" where two packages define the name, as in "nn.LSTM@rnn".
  std::string id;
  /// The id of the class that this one takes its fields from.
  std::string_view base;
  /// What a Lua program must `require`, or the project that defines the class.
  std::string_view package;
  /// The class with the same job in the other backend (nn or cudnn), or empty.
  std::string_view twin;
  /// False for the entries that stand in for unknown classes.
  bool known = true;
  bool isCriterion = false;
  Traits traits;
  Contract contract;
  /// Never Views or InPlace, which depend on `outputViewsInput` and on a module's own fields.
  Routing routing = Routing::Computes;
  /// How many results of one time step the step module takes back in the next: output, then cell.
  int recurrentStates = 0;
  /// Containers read nothing themselves: their children decide.
  Reads backwardReads = Reads::Both;
  /// The output may be the input itself or a view of it, whatever the `inplace` field says.
  bool outputViewsInput = false;
  /// Likewise for gradInput and gradOutput.
  bool gradInputViewsGradOutput = false;
  /// The class makes its lists of clones only when they are absent, so an empty one would fail.
  bool clonesAreTransient = false;
  /// The settings as Torch prints them. See describeSettings.
  std::string_view settings;
  /// In the order of `module:parameters()`.
  std::vector<ParameterFields> parameters;
  /// The fields with the children that `parameters()` visits, where those are not `modules`.
  std::optional<std::vector<std::string_view>> parameterChildren;
  /// The buffer that a forward pass fills before it reads it, or empty.
  std::string_view scratch;
  /// A gradient that the forward pass computes in, or empty.
  std::string_view workingGradient;
  /// A view of all its children's gradients, which it makes again when that is absent, or empty.
  std::string_view flatGradients;
  std::span<const DeviceField> deviceFields;
  /// The settings of a parallel wrapper that say only where its model runs.
  std::vector<std::string_view> placement;
  /// The sizes of its buffers after a pass. See memory.h.
  std::vector<BufferRule> memory;
  /// Every known field. Children come first, in the order in which they are shown.
  std::vector<std::pair<std::string_view, FieldKind>> fields;

  bool is(Trait trait) const { return traits.has(trait); }
  FieldKind kindOf(std::string_view field) const;
  /// Whether this is the class `id` or takes its fields from it, at any remove.
  bool isA(std::string_view id) const;
};

/// Every known class, sorted by id.
std::span<const ClassInfo> allClasses();

/// By id. Null if there is none.
const ClassInfo* findClass(std::string_view id);

/// The entry for a module or criterion, with colliding names told apart by their fields. An unknown
/// class that looks like a module gets only the fields of nn.Module, unless it has those of
/// cudnn.RNN. Null for every other node.
const ClassInfo* classOf(const Graph& graph, NodeId id);
/// Whether classOf gives one entry for every object of this class, whatever its fields.
bool namesOneClass(std::string_view className);

/// The module that computes one time step of one of rnn's recurrent modules, or what an unknown
/// class holds as `recurrentModule`. Nil for other nodes.
Value recurrentStepOf(const Graph& graph, NodeId module);

/// Fields in which a module keeps the name of its tensor class.
inline constexpr std::string_view typeFields[]{"_type", "typeStr", "moduleType", "tensortype",
                                               "dtype"};

/// What the old `share()` left in both modules, where today's sets `shared`.
inline constexpr std::string_view shareMethod = "accUpdateGradParameters";

/// What a field of an nngraph node's `data` table holds.
FieldKind kindOfGraphNodeField(std::string_view field);

/// What an nngraph lists as `forwardnodes[i].data`, in forward order.
std::vector<NodeId> graphNodeData(const Graph& graph, NodeId gModule);

/// The values in `modules`, or what nngraph would put there when it loads an early graph.
std::vector<Value> listedChildren(const Graph& graph, NodeId module, const ClassInfo& info);

/// The settings of a module as Torch prints them, such as "3 -> 64, 7x7, 2,2, 3,3". Printable.
std::string describeSettings(const Graph& graph, NodeId module);

}  // namespace wick

#pragma once

#include <array>
#include <span>
#include <string>
#include <vector>

#include "engine/base/large_memory.h"
#include "engine/base/progress.h"
#include "engine/catalog/catalog.h"
#include "engine/graph/walk.h"

namespace wick {

/// What bytes are for. A byte with several uses takes the first role that applies.
enum class Role : uint8_t { Parameter, State, Gradient, Buffer, Optimizer, Other, Unreferenced };
inline constexpr std::array allRoles{Role::Parameter, Role::State, Role::Gradient,    Role::Buffer,
                                     Role::Optimizer, Role::Other, Role::Unreferenced};

/// Whether a file of this dialect can have bytes in that role.
bool hasRole(Dialect dialect, Role role);

/// "parameter", "state", ...
std::string_view nameOf(Role role);

/// Positions in the lists of one Inventory. Unlike node ids, they do not survive an edit.
using ModuleIndex = uint32_t;
using ViewIndex = uint32_t;
inline constexpr ModuleIndex noModule = UINT32_MAX;

/// One mention of a module, by another module or by the file outside all modules.
struct Mention {
  enum class Kind : uint8_t {
    Child,      ///< in a field that holds children
    Reference,  ///< in an unknown field, or outside all modules
    Clone,      ///< in a field that holds time-step clones
  };

  ModuleIndex module = noModule;
  Slot slot;
  Kind kind = Kind::Child;
  /// The module has its place elsewhere, and is counted there.
  bool isLink = false;
};

/// A module or criterion, at its one place in the tree.
struct Module {
  NodeId node = noNode;
  ModuleIndex parent = noModule;
  /// Modules are in depth-first order: the descendants are those after this one and before `end`.
  ModuleIndex end = 0;
  uint32_t depth : 31 = 0;
  /// It is a time-step clone, or inside one.
  bool inClone : 1 = false;
  /// Never null.
  const ClassInfo* info = nullptr;
};

/// One place that holds a tensor or a bare storage. A tensor in two fields gives two views.
struct View {
  NodeId node = noNode;
  /// noNode for a tensor without one.
  NodeId storage = noNode;
  Slot slot;
  /// noModule outside all modules.
  ModuleIndex module = noModule;
  Role role = Role::Other;
};

/// A slot for each node. One that was given none has the default slot.
class Places {
public:
  explicit Places(size_t nodes = 0) : slots_(nodes) {}

  Slot operator[](NodeId node) const { return {slots_[node].holder - 1, slots_[node].index}; }
  void set(NodeId node, Slot slot) { slots_[node] = {slot.holder + 1, slot.index}; }
  void grow(size_t nodes) { slots_.grow(nodes); }
  [[nodiscard]] std::jthread expectDense() { return slots_.expectDense(); }

private:
  /// Each holder is one too high, so that zeros are noNode.
  SparseArray<Slot> slots_;
};

/// The modules and tensors of one snapshot of a graph: where each is and what it is for.
/// Built in linear time, without reading tensor data. Safe to read from several threads.
class Inventory {
public:
  explicit Inventory(Graph graph, const Progress& progress = {});

  const Graph& graph() const { return graph_; }

  const std::vector<Module>& modules() const { return modules_; }
  /// noModule if `node` is not a reachable module.
  ModuleIndex moduleAt(NodeId node) const;
  /// What a module mentions, children first; for noModule, the top level of the file.
  std::span<const Mention> mentionsIn(ModuleIndex module) const;

  /// Those outside all modules, then module by module.
  const std::vector<View>& views() const { return views_; }
  /// A module's own views, or for noModule those outside all modules.
  std::span<const View> viewsIn(ModuleIndex module) const;
  /// The views of a module and of its descendants.
  std::span<const View> viewsUnder(ModuleIndex module) const;
  ViewIndex indexOf(const View& view) const { return &view - views_.data(); }

  /// The gradient that goes with a parameter. Null if that is absent or has no elements.
  const View* gradientOf(const View& parameter) const;

  /// Every reachable storage, in the order of their first views.
  const std::vector<NodeId>& storages() const { return storages_; }
  /// The views of one storage, ascending.
  std::span<const ViewIndex> viewsOf(NodeId storage) const;

  /// Reachable saved functions.
  const std::vector<NodeId>& functions() const { return functions_; }
  /// The packages that loading the file needs, sorted, without `torch` itself.
  const std::vector<std::string>& packages() const { return packages_; }

  /// Where a reachable node has its place. For a module that is its place in the tree.
  Slot placeOf(NodeId node) const { return places_[node]; }
  /// The path of a slot or node. One of hundreds of steps keeps its end, after "...".
  std::string pathOf(Slot slot) const;
  std::string pathOf(NodeId node) const { return pathOf(placeOf(node)); }
  /// The same from the module that holds the slot: "weight", "output[2]", "modules[3]".
  std::string pathWithin(ModuleIndex module, Slot slot) const;

  /// What Python calls it, or Lua. Empty for the keys of a state_dict that start alike.
  std::string_view classNameOf(ModuleIndex module) const;

  /// The top-level modules that are not criteria.
  std::vector<ModuleIndex> models() const;
  /// The top-level module that holds one.
  ModuleIndex modelAround(ModuleIndex module) const;
  /// The module at `path`, or without one the file's only model. Throws a RequestError that lists
  /// the choices.
  ModuleIndex chooseModule(const std::optional<std::string>& path) const;

private:
  friend class InventoryBuilder;

  Graph graph_;
  std::vector<Module> modules_;
  std::vector<Mention> mentions_;
  std::vector<View> views_;
  /// Where each module's mentions and views start, at its index + 1. The file's start at 0.
  std::vector<uint32_t> mentionStarts_;
  std::vector<uint32_t> viewStarts_;
  std::vector<NodeId> storages_;
  std::vector<ViewIndex> viewsByStorage_;
  std::vector<uint32_t> storageStarts_;
  /// By node: its position in `modules_` or in `storages_` counted from 1, or 0.
  SparseArray<uint32_t> positions_;
  Places places_;
  std::vector<NodeId> functions_;
  std::vector<std::string> packages_;
};

}  // namespace wick

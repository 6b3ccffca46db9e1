#pragma once

#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "engine/model/inventory.h"
#include "engine/plan/sizes.h"

// The data flow of a model as boxes and arrows. It comes from structure alone, so every model has
// one, whether or not it can be run.

namespace wick {

using BoxIndex = uint32_t;
inline constexpr BoxIndex noBox = UINT32_MAX;

/// One use of a module, or a point where data enters, meets or leaves. Texts are printable.
struct DiagramBox {
  enum class Kind : uint8_t {
    Layer,    ///< a module without children
    Folded,   ///< a container whose children are not shown
    Frame,    ///< a container around the boxes of its children; no edge ends at it
    Join,     ///< where a container concatenates the outputs of its children
    Port,     ///< an input or output of the model, or a result of the step before
    Omitted,  ///< the children for which there is no room
  };

  Kind kind = Kind::Layer;
  /// For a Join, Port or Omitted, the container that it belongs to.
  ModuleIndex module = noModule;
  /// The frame around it, which comes earlier in the list, or noBox.
  BoxIndex frame = noBox;
  std::string title;
  std::string detail;
  /// Of the output, as in "8x64" or "{8x64, 8x64}". Empty if not known.
  std::string shape;
  bool hasParameters = false;
  /// For a port of the model's input: which item of it, from 1, or 0 for all of it.
  std::optional<int64_t> inputItem;
  /// A folded block also stands for those just like it that follow.
  int repeats = 1;
};

struct DiagramEdge {
  enum class Kind : uint8_t {
    Data,
    Assumed,   ///< into or out of a child of a class whose wiring is not known
    Feedback,  ///< to the next time step; the only kind that goes to an earlier box
  };

  BoxIndex from = 0;
  BoxIndex to = 0;
  Kind kind = Kind::Data;
  /// Which item of a table it carries, from 1, or 0 for all of the output.
  int64_t item = 0;
};

/// Two boxes with the same parameters.
struct DiagramTie {
  BoxIndex first = 0;
  BoxIndex second = 0;
  /// The tied fields: "weight, bias".
  std::string fields;
};

struct Diagram {
  /// No diagram passes these by more than its depth, whatever the model.
  static constexpr size_t mostBoxes = 1500;
  static constexpr size_t mostEdges = 3000;
  static constexpr int mostLevels = 24;

  std::vector<DiagramBox> boxes;
  std::vector<DiagramEdge> edges;
  std::vector<DiagramTie> ties;
  /// A limit left something out.
  bool truncated = false;
  /// The first box of each module that has one.
  std::unordered_map<ModuleIndex, BoxIndex> firstBoxes;

  /// The box of a module or else of its nearest ancestor that has one, or noBox.
  BoxIndex boxOf(const Inventory& inventory, ModuleIndex module) const;
};

struct DiagramOptions {
  /// How many levels of containers are open. The default is as many as give a readable picture.
  std::optional<int> levels;
  /// Containers that are open (true) or folded (false) whatever their level.
  std::unordered_map<NodeId, bool> open;
};

/// `shapes` are those of a trace. Without any, the outputs that the file holds stand in.
Diagram describeDiagram(const Inventory& inventory, ModuleIndex model,
                        const DiagramOptions& options = {}, const CallShapes& shapes = {},
                        const Progress& progress = {});

}  // namespace wick

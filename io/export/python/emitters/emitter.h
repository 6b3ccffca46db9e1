#pragma once

// How each class that Wick runs is written in Python. The files here follow the families of
// engine/layers, where the comments say what the classes compute.

#include <fmt/ranges.h>

#include "io/export/python/site.h"

namespace wick::python {

using layers::invalid;
using layers::unsupported;

/// A class needs one of the four. In a `forward`, its formula is preferred. In an nn.Sequential its
/// layer is, and a formula gets a small class around it.
struct Emitter {
  /// May decline, if there is a formula.
  using Layer = std::function<std::optional<Part>(Site&)>;
  using Formula = std::function<Symbol(Site&, const Symbol& input)>;

  /// ClassInfo::ids, with spaces between.
  std::string_view classes;
  Layer layer;
  Formula formula;
  /// The child to which it leaves everything. May give noNode, if there is a layer or a formula.
  std::function<NodeId(Site&)> inner;
  /// It runs its `modules` in turn, where it has them.
  bool isChain = false;
};

using Emitters = std::vector<Emitter>;

/// By ClassInfo::id. Null if there is none.
const Emitter* findEmitter(std::string_view id);

Emitters activationEmitters();
Emitters arithmeticEmitters();
Emitters containerEmitters();
Emitters convolutionEmitters();
Emitters gradientEmitters();
Emitters linearEmitters();
Emitters noiseEmitters();
Emitters normalizationEmitters();
Emitters paddingEmitters();
Emitters poolingEmitters();
Emitters recurrentEmitters();
Emitters sequenceEmitters();
Emitters shapeEmitters();
Emitters tableEmitters();

/// An expression, with Symbols and Literals for its fields.
template <typename... Fields>
Symbol code(fmt::format_string<Fields...> text, Fields&&... fields) {
  return fmt::format(text, std::forward<Fields>(fields)...);
}

/// A layer that takes no arguments.
Emitter::Layer plain(const char* type);
/// A formula in which {x} is the input, {a} and {b} are its first two items, and any other field is
/// a number of the module: "{lambda=0.5}" has a fallback.
Emitter::Formula pattern(std::string_view text);
NodeId firstChildOf(Site& site);

/// The layer, or where the example gives it a single sample, a wrapper that lets it take one.
Part forBatches(const Site& site, Part layer, int rank);

/// One setting of each axis of a window.
Literal along(const compute::Window& window, int64_t compute::WindowAxis::* setting);

/// An nn.LSTM or nn.LSTMCell for a step module that computes just that. See sequences.cpp.
std::optional<Part> lstmOfStep(Site& site, NodeId step, bool isCell);

}  // namespace wick::python

#pragma once

#include <array>

#include "engine/base/bitmap.h"
#include "engine/run/run_model.h"

// The first sample of an input, an output or an activation, as a person would look at it.

namespace wick {

enum class Look : uint8_t {
  Picture,  ///< one or three planes, in the colours of the input
  Labels,   ///< the largest plane at each pixel, as a colour
  Planes,   ///< each plane in grey, side by side
  Classes,  ///< the largest values of a vector
};

/// "picture", "labels", "planes", "classes".
std::string_view nameOf(Look look);

struct RankedClass {
  /// From 1, as Torch7 counts.
  int64_t number = 0;
  /// Printable. Empty if the file has no names.
  std::string name;
  /// For Look::Labels, its share of the pixels.
  double value = 0;
};

struct Rendering {
  Look look = Look::Picture;
  /// Empty for Look::Classes.
  Bitmap bitmap;
  /// The best classes, or the most frequent labels.
  std::vector<RankedClass> ranks;
  /// The picture's values lay outside the input's range, so they were stretched to fill it.
  bool isStretched = false;
};

/// The first tensor in a value, however its tables nest. Null if there is none.
const Tensor* firstTensorIn(const Graph& graph, Value value);

/// The tensor that stands for a value of a run's results. That is the first, but for a recurrent
/// cell that gives its states and then one score for each name in the file. Null if there is none.
const Tensor* shownTensorIn(const Inventory& file, const ModelRun& run, Value value);

/// Renders a value of a run's results. Without `look`, it goes by the shape. `file` may hold the
/// names of the classes. Throws RequestError if the shape does not suit the look.
Rendering render(const Inventory& file, const ModelRun& run, Value value,
                 std::optional<Look> look = {});

std::array<uint8_t, 3> colourOfLabel(int64_t number);

}  // namespace wick

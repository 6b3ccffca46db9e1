#pragma once

#include "io/export/onnx/translator.h"

namespace wick::onnx {

/// A model, and the input to export it for.
struct Subject {
  /// How closely the graph must follow the example.
  enum class Origin : uint8_t {
    Data,      ///< It gives Torch7's output, even in rank.
    Shape,     ///< It may keep a batch dimension of 1 that Torch7 drops.
    Inferred,  ///< It may also take a batch where the example is one sample.
  };

  const Inventory& inventory;
  const Weights& weights;
  NodeId module = noNode;
  layers::Types example;
  layers::TraceOptions options;
  Origin origin = Origin::Shape;
};

/// For the example's shapes alone. Throws layers::LayerError.
Translation translateFixed(const Subject& subject, const Progress& progress);

/// With as many of the batch size, height and width free as the model allows, and a note on why
/// each of the others is not.
Translation translateFree(const Subject& subject, const Progress& progress);

}  // namespace wick::onnx

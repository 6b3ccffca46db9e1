#pragma once

#include <optional>
#include <string>

#include "engine/base/bitmap.h"
#include "engine/layers/trace.h"
#include "engine/model/inventory.h"

// What to run a model on.

namespace wick {

/// How the pixels of a picture become a model's numbers.
struct PictureOptions {
  /// Height and width. Without it, the picture's own if the model takes that, or else the model's.
  std::optional<Shape> size;
  /// What black and white become.
  double low = 0;
  double high = 1;
  /// Then subtracted and divided by: one value, or one for each of red, green and blue.
  std::vector<double> mean{0};
  std::vector<double> deviation{1};
  bool isBgr = false;
  /// The mean and the deviation are to be those that the checkpoint holds.
  bool usesHeldMean = false;
};

/// The RUN options of the command line, and the verification panel of the window.
struct RunSettings {
  /// The path of the module to run. See Inventory::chooseModule.
  std::optional<std::string> module;
  /// Data to run on. Without it, random data of `shape`; without that, of an inferred shape.
  std::optional<layers::Tensors> input;
  std::optional<layers::Tensors> gradOutput;
  std::optional<layers::Types> shape;
  /// See engine/compute/device.h.
  std::string device = "auto";
  uint64_t seed = 0;
  /// Data that fitPicture has yet to turn into `input`.
  std::shared_ptr<const Bitmap> picture;
  PictureOptions pictureOptions;
};

/// "1x3x224x224", or a table as "2x3,2x4" or "{2x3, {4, 4}}". Throws RequestError.
layers::Types parseTypes(std::string_view text);

struct InputShape {
  enum class Origin : uint8_t { Given, CachedBuffers, Search };

  layers::Types types;
  Origin origin = Origin::Given;
  /// Where a search found that other image sizes fit as well: "sides from 60 to 63 fit". Else
  /// empty.
  std::string others;
};

/// "given", "from cached buffers", "found by search".
std::string_view nameOf(InputShape::Origin origin);

/// The origin, and what other sizes fit: "found by search; sides from 60 to 63 fit".
std::string describeOrigin(const InputShape& input);

enum class InputSize : uint8_t {
  Small,     ///< a batch of 2 and a few time steps, where the model allows
  Least,     ///< as Small, but a single image if the model would still be slow to run
  AsCached,  ///< the shape of the last run before saving, where buffers tell it
};

/// An input shape with which the module can be traced: from its cached buffers, or else by a
/// search that starts from its first layers. Reads no tensor data. Throws layers::LayerError for a
/// class that cannot run, and a RequestError that says what to pass if no shape fits.
/// `original` is the file before it was edited, whose buffers may still tell the shape.
InputShape inferInput(const Inventory& inventory, ModuleIndex module,
                      InputSize size = InputSize::Small, const Progress& progress = {},
                      const Inventory* original = nullptr);

/// The shape of the settings' input, or their shape, or an inferred one.
InputShape chooseInput(const Inventory& inventory, ModuleIndex module, const RunSettings& settings,
                       InputSize size = InputSize::Small, const Progress& progress = {},
                       const Inventory* original = nullptr);

/// Where random real values lie.
struct ValueRange {
  double low = -1;
  double high = 1;
};

/// Seeded data for a trace's input, with valid indices where the model looks things up.
layers::Tensors randomInput(const layers::Trace& trace, uint64_t seed, ValueRange range = {});

}  // namespace wick

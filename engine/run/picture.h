#pragma once

#include <span>

#include "engine/run/input.h"

namespace wick {

/// How one family of models expects its pictures.
struct PicturePreset {
  std::string_view name;
  std::string_view families;
  PictureOptions options;
};

/// The first is the default.
std::span<const PicturePreset> picturePresets();

/// The mean or deviation for red, green or blue, or with a colour of -1 for grey.
double channelOf(const std::vector<double>& channels, int colour);

/// The mean, and perhaps the deviation, that a checkpoint keeps for its pictures.
struct HeldMean {
  std::string path;
  std::vector<double> mean;
  std::vector<double> deviation{1};
};

std::optional<HeldMean> findHeldMean(const Inventory& inventory);

/// If the settings have a picture and no input yet, makes the input that their model takes: in
/// colour or grey, as a batch of one or as a sample. It also fills in the options that it used.
/// Returns notes on what it chose, and throws RequestError if the model takes no picture.
std::vector<std::string> fitPicture(const Inventory& inventory, RunSettings& settings,
                                    const Progress& progress = {});

/// "0.485,0.456,0.406": one number or three, parted by commas or spaces. Throws RequestError.
std::vector<double> parseChannels(std::string_view text);
/// Sets the range from "0,255". Throws RequestError.
void parseRange(std::string_view text, PictureOptions& options);
/// "224" or "360x640". Throws RequestError.
Shape parsePictureSize(std::string_view text);

}  // namespace wick

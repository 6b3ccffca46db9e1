#include "cli/support/run_options.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "cli/support/terminal.h"
#include "engine/compute/device.h"
#include "engine/run/picture.h"
#include "io/input/input.h"

namespace wick::cli {
namespace {

PictureOptions readPictureOptions(const Arguments& arguments) {
  PictureOptions options;
  for (const PicturePreset& preset : picturePresets()) {
    if (arguments.find("--preset") == preset.name) options = preset.options;
  }
  if (arguments.has("--size")) options.size = parsePictureSize(arguments.get("--size"));
  if (arguments.has("--range")) parseRange(arguments.get("--range"), options);
  options.usesHeldMean = arguments.find("--mean") == "file";
  if (options.usesHeldMean && arguments.has("--std"))
    throw RequestError(
        "--mean file takes the deviation from the checkpoint too, so leave out --std");
  if (arguments.has("--mean") && !options.usesHeldMean)
    options.mean = parseChannels(arguments.get("--mean"));
  if (arguments.has("--std")) options.deviation = parseChannels(arguments.get("--std"));
  if (arguments.has("--channels")) options.isBgr = arguments.get("--channels") == "bgr";
  return options;
}

}  // namespace

std::vector<Option> withRunOptions(std::vector<Option> options) {
  const auto add = [&](const char* name, const char* value, const char* help) {
    options.push_back({.names = name, .value = value, .help = help, .group = "Running"});
  };
  add("--module", "PATH", "The module to work on, such as protos.rnn");
  add("--input", "FILE", "Data to run on: .png, .jpg, .npy, .t7 or data.h5:/dataset");
  add("--shape", "SHAPE", "Run on random data of this shape: 1x3x224x224, or 2x3,2x4 for a table");
  add("--device", "DEVICE", "auto (the default), cpu, cuda or cuda:N");
  add("--seed", "N", "For random data and dropout; 0 by default");
  const auto firstForPictures = std::ssize(options);
  std::vector<std::string> presets;
  for (const PicturePreset& preset : picturePresets()) presets.emplace_back(preset.name);
  options.push_back({"--preset", "NAME",
                     fmt::format("The model's family: {}", fmt::join(presets, ", ")), presets});
  add("--size", "HxW", "Scale the picture to this height and width");
  add("--range", "LOW,HIGH", "What black and white become; 0,1 by default");
  add("--mean", "R,G,B", "Subtract this, or with `file` the mean that the checkpoint holds");
  add("--std", "R,G,B", "Then divide by this");
  options.push_back({"--channels", "ORDER", "rgb (the default) or bgr", {"rgb", "bgr"}});
  std::for_each(options.begin() + firstForPictures, options.end(),
                [](Option& option) { option.group = "Pictures"; });
  return options;
}

RunSettings readRunSettings(const Arguments& arguments) {
  if (arguments.has("--input") && arguments.has("--shape")) {
    throw RequestError("pass --input or --shape, not both");
  }
  RunSettings settings{.module = arguments.find("--module"),
                       .device = arguments.find("--device").value_or("auto"),
                       .seed = arguments.number("--seed").value_or(0)};
  compute::checkDeviceChoice(settings.device);
  if (arguments.has("--shape")) settings.shape = parseTypes(arguments.get("--shape"));
  if (arguments.has("--input"))
    readInputInto(settings, arguments.get("--input"), terminalProgress());
  for (const char* option : {"--preset", "--size", "--range", "--mean", "--std", "--channels"}) {
    if (arguments.has(option) && !settings.picture)
      throw RequestError(fmt::format("{} is for a PNG or JPEG, which --input must name", option));
  }
  settings.pictureOptions = readPictureOptions(arguments);
  return settings;
}

Json toJson(const compute::Routes& routes) {
  return {{"library", routes.library}, {"own", routes.own}, {"declined", routes.declined}};
}

}  // namespace wick::cli

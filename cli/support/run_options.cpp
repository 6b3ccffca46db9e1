#include "cli/support/run_options.h"

#include "cli/support/terminal.h"
#include "engine/compute/device.h"
#include "io/input/input.h"

namespace wick::cli {

std::vector<Option> withRunOptions(std::vector<Option> options) {
  const auto add = [&](const char* name, const char* value, const char* help) {
    options.push_back({.names = name, .value = value, .help = help, .group = "Running"});
  };
  add("--module", "PATH", "The module to work on, such as protos.rnn");
  add("--input", "FILE", "Data to run on: .t7, .npy or data.h5:/dataset");
  add("--shape", "SHAPE", "Run on random data of this shape: 1x3x224x224, or 2x3,2x4 for a table");
  add("--device", "DEVICE", "auto (the default), cpu, cuda or cuda:N");
  add("--seed", "N", "For random data and dropout; 0 by default");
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
  if (arguments.has("--input")) {
    const InputFile file = readInput(arguments.get("--input"), terminalProgress());
    settings.input = layers::readTensors(file.graph, file.input);
    if (!file.gradOutput.isNil())
      settings.gradOutput = layers::readTensors(file.graph, file.gradOutput);
  }
  return settings;
}

Json toJson(const compute::Routes& routes) {
  return {{"library", routes.library}, {"own", routes.own}, {"declined", routes.declined}};
}

}  // namespace wick::cli

#include <algorithm>

#include "cli/support/columns.h"
#include "cli/support/json.h"
#include "cli/support/run_options.h"
#include "cli/support/terminal.h"
#include "engine/base/text.h"
#include "engine/compute/device.h"

namespace wick::cli {
namespace {

using compute::DeviceInfo;
using Devices = std::vector<DeviceInfo>;

Json orNull(const std::string& text) {
  return text.empty() ? Json() : Json(text);
}

Json toJson(const DeviceInfo& device) {
  Json json{{"name", device.name},
            {"description", orNull(device.description)},
            {"memory_bytes", device.memoryBytes == 0 ? Json() : Json(device.memoryBytes)},
            {"usable", device.problem.empty()},
            {"problem", orNull(device.problem)}};
  for (const compute::PrimitiveCheck& check : device.selfTest) {
    json["self_test"].push_back({{"primitive", check.primitive},
                                 {"cases", check.cases},
                                 {"float_error", check.floatError},
                                 {"double_error", check.doubleError},
                                 {"routes", cli::toJson(check.routes)},
                                 {"problem", orNull(check.problem())}});
  }
  return json;
}

void printDevices(const Devices& devices) {
  std::vector<Cells> rows{{"Device", "Memory", "Description"}};
  for (const DeviceInfo& device : devices) {
    std::string text = device.description;
    if (!device.problem.empty()) {
      text += (text.empty() ? "unavailable: " : "; unavailable: ") + device.problem;
    }
    rows.push_back(
        {device.name, device.memoryBytes == 0 ? "" : formatBytes(device.memoryBytes), text});
  }
  printColumns(rows, "lrl");
  std::vector<Cells> libraries;
  for (const compute::NvidiaLibrary& library : compute::cudaDriver().libraries())
    libraries.push_back({library.name, printable(library.path.string())});
  if (!libraries.empty()) {
    printHeading("Loaded");
    printColumns(libraries, "ll");
  }
  for (const DeviceInfo& device : devices) {
    if (device.selfTest.empty()) continue;
    printHeading("Self-test of " + device.name + " against the CPU");
    printRaw(compute::formatSelfTest(device.selfTest));
  }
}

Status selfTestStatus(const Devices& devices) {
  const auto tested = [](const DeviceInfo& device) { return !device.selfTest.empty(); };
  if (std::none_of(devices.begin(), devices.end(), tested)) {
    throw RequestError("there is no GPU to test: " +
                       (devices.back().problem.empty()
                            ? "this machine has " + plural(devices.size() - 1, "GPU")
                            : devices.back().problem));
  }
  const auto failed = [](const DeviceInfo& device) {
    return !compute::selfTestProblem(device.selfTest).empty();
  };
  return std::any_of(devices.begin(), devices.end(), failed) ? Status::Differs : Status::Success;
}

Status showDevices(const Arguments& arguments) {
  const bool testing = arguments.has("--self-test");
  const Devices devices =
      testing ? compute::selfTestDevices(terminalProgress(), compute::cudaDriver(),
                                         arguments.find("--device").value_or("auto"))
              : compute::listDevices();
  if (arguments.has("--json")) {
    Json list = Json::array();
    for (const DeviceInfo& device : devices) list.push_back(toJson(device));
    Json libraries = Json::array();
    for (const compute::NvidiaLibrary& library : compute::cudaDriver().libraries())
      libraries.push_back({{"name", library.name}, {"path", library.path.string()}});
    printJson({{"devices", list}, {"libraries", libraries}});
  } else {
    printDevices(devices);
  }
  return testing ? selfTestStatus(devices) : Status::Success;
}

}  // namespace

Command devicesCommand() {
  return {"devices",
          "List the devices that models can run on, or why there is no GPU",
          {{.names = "--self-test", .help = "Check each primitive on each GPU against the CPU"},
           {.names = "--device",
            .value = "DEVICE",
            .help = "Self-test only this one: cuda:N, or cpu against itself"},
           jsonOption()},
          showDevices};
}

}  // namespace wick::cli

#include "cli/support/each_file.h"

#include <algorithm>

#include "cli/support/json.h"
#include "cli/support/terminal.h"

namespace wick::cli {

Status reportEachFile(const Arguments& arguments,
                      const std::function<Status(const std::string&)>& report) {
  const std::vector<std::string> files = arguments.all("FILE");
  if (files.size() == 1) return report(files[0]);
  const bool isJson = arguments.has("--json");
  const auto quoted = [](const std::string& text) {
    return Json(text).dump(-1, ' ', true, Json::error_handler_t::replace);
  };
  Status worst = Status::Success;
  for (const std::string& file : files) {
    const bool isFirst = &file == files.data();
    if (isJson) {
      printRaw((isFirst ? R"({"files": [)" : ", ") + (R"({"input": )" + quoted(file)) +
               R"(, "report": )");
    } else {
      isFirst ? printLine("==> " + file) : printHeading("==> " + file);
    }
    std::string error = "null";
    try {
      worst = std::max(worst, report(file));
    } catch (const Cancelled&) {
      throw;
    } catch (const Error& failure) {
      worst = Status::Failure;
      printError(failure.what());
      error = quoted(failure.what());
      if (isJson) printRaw("null");
    }
    if (isJson) printRaw(R"(, "error": )" + error + "}");
  }
  if (isJson) printRaw("]}\n");
  return worst;
}

}  // namespace wick::cli

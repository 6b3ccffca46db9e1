#include "cli/support/columns.h"
#include "cli/support/json.h"
#include "engine/catalog/catalog.h"
#include "engine/layers/trace.h"
#include "io/checkpoint/export.h"

namespace wick::cli {
namespace {

Status listClasses(const Arguments& arguments) {
  Json classes = Json::array();
  std::vector<Cells> rows{{"Class", "Package", "Runs", "ONNX", "Python", "Converts to"}};
  for (const ClassInfo& info : allClasses()) {
    const bool runs = layers::canRun(info.id);
    const bool exports = canExportToOnnx(info.id);
    classes.push_back({{"class", info.name},
                       {"package", info.package},
                       {"criterion", info.isCriterion},
                       {"runs", runs},
                       {"exports", exports},
                       {"exports_to_python", canExportToPython(info.id)},
                       {"twin", info.twin.empty() ? Json() : Json(info.twin)}});
    rows.push_back({std::string(info.name), std::string(info.package), runs ? "yes" : "no",
                    exports ? "yes" : "no", canExportToPython(info.id) ? "yes" : "no",
                    std::string(info.twin)});
  }
  if (arguments.has("--json")) {
    printJson({{"classes", classes}});
  } else {
    printColumns(rows, "llllll");
  }
  return Status::Success;
}

}  // namespace

Command classesCommand() {
  return {"classes",
          "List the classes that Wick can clean, run, convert and export",
          {jsonOption()},
          listClasses};
}

}  // namespace wick::cli

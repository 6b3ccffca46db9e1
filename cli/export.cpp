#include "io/checkpoint/export.h"

#include <algorithm>
#include <sstream>

#include "cli/support/json.h"
#include "cli/support/open.h"
#include "cli/support/terminal.h"
#include "io/file/atomic_file.h"

namespace wick::cli {
namespace {

/// ".h5, .safetensors or .onnx", each after `stem`.
std::string listExtensions(std::string_view stem) {
  std::vector<ExportRow> rows(allExports().begin(), allExports().end());
  std::ranges::sort(rows, {}, &ExportRow::format);
  std::string list;
  for (const ExportRow& row : rows) {
    if (!list.empty()) list += &row == &rows.back() ? " or " : ", ";
    list.append(stem).append(row.extension);
  }
  return list;
}

ExportRequest requestOf(const Arguments& arguments) {
  const std::string& target = arguments.get("--output");
  const std::optional<ExportFormat> format = exportFormatOf(target);
  if (!format) throw RequestError(target + " must end in " + listExtensions(""));
  const std::map<std::string, Scalar> types{{"half", Scalar::Half},
                                            {"bfloat16", Scalar::BFloat16},
                                            {"float", Scalar::Float},
                                            {"double", Scalar::Double}};
  const uint64_t level = arguments.number("--compress").value_or(0);
  ExportRequest request{.target = target,
                        .format = *format,
                        .module = arguments.find("--module"),
                        .gradients = arguments.has("--gradients"),
                        .extras = arguments.has("--extras"),
                        .compression = static_cast<int>(std::min<uint64_t>(level, INT32_MAX)),
                        .input = arguments.find("--input"),
                        .shape = arguments.find("--shape"),
                        .batchStatistics = arguments.has("--batch-statistics"),
                        .fixedShapes = arguments.has("--fixed-shapes"),
                        .externalData = arguments.has("--external-data"),
                        .sidecar = arguments.has("--sidecar"),
                        .replace = arguments.has("--force"),
                        .source = arguments.get("FILE")};
  if (arguments.has("--type")) request.type = types.at(arguments.get("--type"));
  return request;
}

Json jsonOf(const std::vector<ExportedPort>& ports) {
  Json list = Json::array();
  for (const ExportedPort& port : ports) {
    Json shape = Json::array();
    for (const std::string& dimension : port.dimensions) {
      const bool isNumber = dimension.find_first_not_of("0123456789") == std::string::npos;
      shape.push_back(isNumber ? Json(std::stoll(dimension)) : Json(dimension));
    }
    list.push_back({{"name", port.name}, {"type", port.type}, {"shape", shape}});
  }
  return list;
}

Status exportModel(const Arguments& arguments) {
  const ExportRequest request = requestOf(arguments);
  const std::string& source = arguments.get("FILE");
  if (std::error_code absent; std::filesystem::equivalent(source, request.target, absent)) {
    throw RequestError("the export would replace " + source + " itself");
  }
  checkTarget(request.target, arguments.has("--force"));
  const ExportReport report = openCheckpoint(source).exportTo(request, terminalProgress());
  if (arguments.has("--json")) {
    printJson({{"output", request.target.string()},
               {"format", nameOf(request.format)},
               {"file_bytes", report.fileBytes},
               {"tensors", report.tensors},
               {"ties", report.ties},
               {"operators", report.operators},
               {"inputs", jsonOf(report.inputs)},
               {"outputs", jsonOf(report.outputs)},
               {"companions",
                std::vector<std::string>(report.companions.begin(), report.companions.end())},
               {"stubs", report.stubs},
               {"notes", report.notes}});
  } else {
    std::istringstream lines(describeExport(request, report));
    for (std::string line; std::getline(lines, line);) printLine(line);
  }
  return Status::Success;
}

}  // namespace

Command exportCommand() {
  const std::string weights = "HDF5, safetensors and .pt";
  const std::string models = "ONNX and Python";
  const std::string onnx = "ONNX";
  return {
      "export",
      "Write weights as HDF5, safetensors or a state_dict, or a model as ONNX or PyTorch source",
      {{.names = "FILE", .help = "A Torch7, PyTorch or safetensors file"},
       {.names = "-o,--output", .value = "OUT", .help = listExtensions("OUT"), .required = true},
       {.names = "--module", .value = "PATH", .help = "Export one module, such as protos.rnn"},
       {.names = "--type",
        .value = "TYPE",
        .help = "Convert floating-point tensors; ONNX is float by default",
        .choices = {"half", "bfloat16", "float", "double"}},
       {.names = "--sidecar",
        .help = "Write the vocabulary, options and the like beside OUT, as JSON"},
       {.names = "--force", .help = "Replace OUT if it exists"},
       jsonOption(),
       {.names = "--gradients", .help = "Export gradients too", .group = weights},
       {.names = "--extras",
        .help = "Export tensors outside models and in unknown fields too",
        .group = weights},
       {.names = "--compress",
        .value = "LEVEL",
        .help = "Deflate HDF5 datasets, from 1 (fast) to 9 (small)",
        .group = weights},
       {.names = "--input",
        .value = "FILE",
        .help = "An example input: .png, .jpg, .npy, .t7 or data.h5:/dataset",
        .group = models},
       {.names = "--shape",
        .value = "SHAPE",
        .help = "Its shape: 1x3x224x224, or 2x3,2x4 for a table; inferred by default",
        .group = models},
       {.names = "--batch-statistics",
        .help = "Normalise each batch by its own statistics, as pix2pix needs",
        .group = models},
       {.names = "--fixed-shapes", .help = "Leave no dimension free", .group = onnx},
       {.names = "--external-data",
        .help = "Put the weights in OUT.data, as happens past 2 GiB",
        .group = onnx}},
      exportModel};
}

}  // namespace wick::cli

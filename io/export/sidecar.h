#pragma once

#include "io/export/files.h"

namespace wick {

/// Writes what a checkpoint holds beside the weights of its models, such as a vocabulary, class
/// names and options, as a companion in JSON. Returns notes for the report. Writes no file if there
/// is nothing, unless the request asks for one.
std::vector<std::string> writeSidecar(const Inventory& inventory, const ExportRequest& request,
                                      ExportFiles& files, const Progress& progress);

}  // namespace wick

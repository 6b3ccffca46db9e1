#pragma once

#include "io/format/format.h"

namespace wick {

/// The formats in which a document can be saved. The first is the default.
const std::vector<FormatPtr>& allFormats();

/// By name. Null if there is none.
FormatPtr findFormat(std::string_view name);

/// Reads the structure of a file, in whichever format its content shows. The path may also be the
/// index or the folder of a sharded model. Throws FileError, or a
/// FormatError that names the cause.
StoredFile readStoredFile(const std::filesystem::path& path, const Progress& progress = {});
StoredFile readStoredContent(std::string_view content);

}  // namespace wick

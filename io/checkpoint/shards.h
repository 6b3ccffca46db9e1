#pragma once

#include <optional>

#include "io/format/format.h"

namespace wick {

/// The file that stands for a model's folder: its index, or else its one file of weights. For any
/// other path, the path itself.
std::filesystem::path fileOfFolder(const std::filesystem::path& path);

/// Reads the shards that an index lists as one state_dict. None if the file is no such index.
/// A shard that is missing or out of date gives a warning and a finding.
std::optional<StoredFile> readSharded(const std::shared_ptr<const FileSource>& index,
                                      std::string_view head, const Progress& progress);

}  // namespace wick

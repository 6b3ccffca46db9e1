#pragma once

#include <filesystem>

#include "engine/views/rendering.h"

namespace wick {

enum class ResultFormat : uint8_t { Torch, Npy, Png };

/// By the name's extension: .npy, .png, and otherwise a Torch7 table. Throws RequestError for the
/// name of another format.
ResultFormat resultFormatOf(const std::filesystem::path& target);

/// Writes all the results of a run as a table, its `output` as an array, or that as a picture.
/// See AtomicFile for `replace`.
void writeResults(const Inventory& file, const ModelRun& run, const std::filesystem::path& target,
                  std::optional<Look> look, bool replace, const Progress& progress = {});

/// The extension in lower case, with its dot.
std::string extensionOf(const std::filesystem::path& path);

}  // namespace wick

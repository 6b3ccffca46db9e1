#pragma once

#include <filesystem>
#include <string_view>

#include "engine/base/bitmap.h"

// PNG and JPEG files.

namespace wick {

/// By the first bytes of a file.
bool isPicture(std::string_view head);

/// With 8 bits a channel and without transparency. Throws FileError, FormatError or LimitError.
Bitmap readPicture(const std::filesystem::path& path);

/// The file appears only when it is whole. See AtomicFile for `replace`.
void writePng(const Bitmap& bitmap, const std::filesystem::path& path, bool replace);

}  // namespace wick

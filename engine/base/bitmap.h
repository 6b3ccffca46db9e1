#pragma once

#include <cstdint>
#include <vector>

namespace wick {

/// Rows of pixels from the top, each pixel as one grey byte or as red, green and blue.
struct Bitmap {
  int64_t height = 0;
  int64_t width = 0;
  int channels = 3;
  std::vector<uint8_t> bytes;
};

}  // namespace wick
